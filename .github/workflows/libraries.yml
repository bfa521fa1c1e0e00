name: real libraries with no profile
on:
  schedule:
    - cron: "47 3 * * *"
  workflow_dispatch:
permissions:
  contents: read
defaults:
  run:
    shell: bash -el {0}
jobs:
  libraries:
    # To run it every night, set the repository's variable BINDSAN_LIBRARIES to "nightly".
    if: ${{ github.event_name == 'workflow_dispatch' || vars.BINDSAN_LIBRARIES == 'nightly' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v3
      - run: ci/libraries
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: libraries
          path: bindsan-out/libraries
