bindsan_library(check
  SOURCES allocation.cc callers.cc check.cc csharp_assemblies.cc csharp_constants.cc csharp_imports.cc
          fortran_imports.cc fortran_statements.cc fortran_types.cc host_sources.cc
          linkage.cc own_imports.cc ownership.cc python_imports.cc
          python_names.cc python_values.cc rust_imports.cc signature.cc syntax.cc
  USES bindsan_linking bindsan_scan pugixml::pugixml)

bindsan_test(check_test
  SOURCES allocation_test.cc callers_test.cc check_test.cc csharp_imports_test.cc fixture.cc
          fortran_imports_test.cc python_imports_test.cc rust_imports_test.cc signature_test.cc
  USES bindsan_check)
