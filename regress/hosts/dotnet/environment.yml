# What the tests' managed hosts run on. The tests install it into the build folder.
name: bindsan-hosts
channels:
  - conda-forge
  - nodefaults
dependencies:
  - dotnet-sdk=10.0.401
