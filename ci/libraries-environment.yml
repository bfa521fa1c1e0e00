# The libraries that ci/libraries fuzzes with no profile.
name: bindsan-libraries
channels:
  - conda-forge
  - nodefaults
dependencies:
  - liblightgbm=4.7.0=cpu*
  - libtensorflow=2.19.1=cpu*
  - llama.cpp=9222=cpu* # For ggml.
  - libxgboost=3.4.2=cpu*
  - onednn=3.13.4
