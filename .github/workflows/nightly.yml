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
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v3
      - uses: actions/cache/restore@v5
        with:
          path: bindsan-out
          key: campaign-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: campaign-
      - run: |
          read -ra options <<<"$TARGET"
          [[ ! -e $BASELINE ]] || options+=(--baseline "$BASELINE")
          ci/nightly "${options[@]}" --exit-zero
      - uses: actions/upload-artifact@v6
        with:
          name: shard-${{ matrix.shard }}
          path: bindsan-out
  merge:
    needs: fuzz
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    permissions:
      actions: read # The upload asks about its own run, which a private repository guards.
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v3
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          path: shards
      - run: |
          ci/build bindsan
          options=()
          [[ ! -e $BASELINE ]] || options+=(--baseline "$BASELINE")
          # A lone artifact gets no folder of its own.
          shards=(shards/*)
          [[ ! -e shards/findings.json ]] || shards=(shards)
          status=0
          build/bin/bindsan merge "${shards[@]}" "${options[@]}" || status=$?
          echo "status=$status" >>"$GITHUB_OUTPUT"
          exit "$status"
        id: merge
      - if: ${{ !cancelled() && hashFiles('bindsan-out/findings.json') != '' }}
        uses: actions/cache/save@v5
        with:
          path: bindsan-out
          key: campaign-${{ github.run_id }}-${{ github.run_attempt }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: campaign
          path: bindsan-out
      # The report of a run that tested nothing would close every alert.
      - if: ${{ !cancelled() && (steps.merge.outputs.status == '0' || steps.merge.outputs.status == '1') }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: bindsan-out/findings.sarif
  # bindsan's own code. Leave these two out when you adopt this workflow.
  self-check:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v3
      - run: ci/self-check
  package:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v3
      - run: ci/package
      - uses: actions/upload-artifact@v6
        with:
          name: conda-channel
          path: build/package
