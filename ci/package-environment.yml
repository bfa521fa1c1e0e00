# For ci/package. The recipe names the compiler.
name: bindsan-package
channels:
  - conda-forge
  - nodefaults
dependencies:
  - rattler-build=0.63.0
