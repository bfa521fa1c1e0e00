# nvcc, g++ and a CUDA libtorch, for ci/gpu on a machine that has none. It takes 3 GB to download.
name: bindsan-cuda
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libtorch=2.10.0=cuda130_mkl*
  - cuda-nvcc=13.0.88
  - cuda-cudart-dev=13.0.96
  - cmake=4.4.4
  - ninja=1.13.2
