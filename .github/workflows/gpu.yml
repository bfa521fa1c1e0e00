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
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: ci/bundle && tar -C build -cf bundle.tar bundle
      - uses: actions/upload-artifact@v4
        with:
          name: bundle
          path: bundle.tar
  gpu:
    needs: bundle
    runs-on: ${{ vars.GPU_RUNNER }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: bundle
      - uses: actions/cache/restore@v4
        with:
          path: history
          key: benchmarks-${{ github.run_id }}
          restore-keys: benchmarks-
      - run: |
          tar -xf bundle.tar
          libtorch=$(python3 -c 'import torch; print(torch.__path__[0])')
          BINDSAN_BUNDLE=bundle BINDSAN_LIBTORCH=$libtorch ci/gpu
          mkdir -p history
          cp build/gpu/benchmarks.json "history/$GITHUB_RUN_ID.json"
      - uses: actions/cache/save@v4
        with:
          path: history
          key: benchmarks-${{ github.run_id }}
      # The first run on a machine has nothing to compare with, and fails here.
      - run: bundle/bin/bindsan trend history
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: trend
          path: bindsan-out/trend.html
