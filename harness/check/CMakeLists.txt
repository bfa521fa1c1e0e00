bindsan_library(check
  SOURCES check.cc csharp_imports.cc libtorch_version.cc linkage.cc rust_imports.cc
          signature.cc syntax.cc
  USES bindsan_scan)

bindsan_test(check_test SOURCES check_test.cc USES bindsan_check)
