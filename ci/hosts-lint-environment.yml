# The linters for C# and Python.
name: bindsan-hosts-lint
channels:
  - conda-forge
  - nodefaults
dependencies:
  - dotnet-sdk=10.0.401
  - mypy=2.3.0
  - ruff=0.16.9
