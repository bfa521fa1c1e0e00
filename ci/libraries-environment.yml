# The libraries that ci/libraries fuzzes with no profile.
name: bindsan-libraries
channels:
  - conda-forge
  - nodefaults
dependencies:
