include(Variants.cmake)

binding_objects(specimen_correct specimen/boundary.cc specimen/error_text.cc specimen/handles.cc
                specimen/module.cc specimen/tensor.cc)
binding_objects(specimen_faults specimen/faults/module_faults.cc specimen/faults/tensor_faults.cc)
foreach(objects specimen_correct specimen_faults)
  target_link_libraries(${objects} PRIVATE libtorch)
  # Only what specimen.h declares is exported.
  target_compile_options(${objects} PRIVATE -fvisibility=hidden)
endforeach()
set(specimen_libraries libtorch)
binding_variants(specimen "${CMAKE_CURRENT_SOURCE_DIR}/specimen")
# No correct host meets these two, so they are not among the faults that fuzzing must find.
binding_variant_from_file(specimen raw_handles specimen/faults/raw_handles.cc)
binding_variant_from_file(specimen other_abi specimen/faults/other_abi.cc)
target_compile_definitions(specimen_other_abi_objects PRIVATE _GLIBCXX_USE_CXX11_ABI=0)

foreach(style status outerror)
  binding_objects(${style}_correct styles/${style}/${style}.cc)
  binding_objects(${style}_faults styles/${style}/faults.cc)
  binding_variants(${style} "${CMAKE_CURRENT_SOURCE_DIR}/styles/${style}")
endforeach()
