# Validates files against the services' schemas. npm fetches the one for SARIF.
name: bindsan-schemas
channels:
  - conda-forge
  - nodefaults
dependencies:
  - check-jsonschema=0.35.0
  - nodejs=22.22.3
