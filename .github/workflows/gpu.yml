name: GPU tests and benchmarks
on:
  push:
    branches: [main]
  workflow_dispatch:
permissions:
  contents: read
defaults:
  run:
    shell: bash -el {0}
jobs:
  bundle:
    # Set this variable to the label of a runner that has a GPU, g++, nvcc, CMake and PyTorch.
    if: ${{ vars.GPU_RUNNER != '' }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v3
      - run: ci/bundle && tar -C build -cf bundle.tar bundle
      - uses: actions/upload-artifact@v6
        with:
          name: bundle
          path: bundle.tar
  gpu:
    needs: bundle
    runs-on: ${{ vars.GPU_RUNNER }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v7
        with:
          name: bundle
      - run: |
          tar -xf bundle.tar
          libtorch=$(python3 -c 'import torch; print(torch.__path__[0])')
          BINDSAN_BUNDLE=bundle BINDSAN_LIBTORCH=$libtorch ci/gpu
      - uses: actions/upload-artifact@v6
        with:
          name: benchmarks
          path: build/gpu/benchmarks.json
  trend:
    needs: gpu
    runs-on: ubuntu-24.04
    # Two at once could not both push.
    concurrency: benchmark-history
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v7
        with:
          name: bundle
      - uses: actions/download-artifact@v7
        with:
          name: benchmarks
      - run: |
          tar -xf bundle.tar
          ci/benchmark-history benchmarks.json "$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT.json" history
      # The first run on a machine has nothing to compare with, and fails here.
      - run: bundle/bin/bindsan trend history
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: trend
          path: bindsan-out/trend.html
