name: nightly fuzzing
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
permissions:
  contents: read
defaults:
  run:
    shell: bash -el {0}
env:
  # Options of `bindsan fuzz`. Make the baseline with `bindsan accept`.
  TARGET: --profile aoti
  BASELINE: bindsan-baseline.json
jobs:
  fuzz:
    runs-on: ubuntu-24.04
    timeout-minutes: 100
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache/restore@v4
        with:
          path: bindsan-out
          key: campaign-${{ github.run_id }}
          restore-keys: campaign-
      - run: |
          read -ra options <<<"$TARGET"
          [[ ! -e $BASELINE ]] || options+=(--baseline "$BASELINE")
          ci/nightly "${options[@]}" --exit-zero
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: bindsan-out
  merge:
    needs: fuzz
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - run: |
          ci/build bindsan
          options=()
          [[ ! -e $BASELINE ]] || options+=(--baseline "$BASELINE")
          build/bin/bindsan merge shards/* "${options[@]}"
      - if: ${{ !cancelled() && hashFiles('bindsan-out/findings.json') != '' }}
        uses: actions/cache/save@v4
        with:
          path: bindsan-out
          key: campaign-${{ github.run_id }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: campaign
          path: bindsan-out
      - if: ${{ !cancelled() }}
        uses: github/codeql-action/upload-sarif@v3
        with:
          sarif_file: bindsan-out/findings.sarif
  # bindsan's own code. Leave it out when you adopt this workflow.
  self-check:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: ci/self-check
