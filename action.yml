name: bindsan
description: Fuzzes a native binding, and fails a pull request only for what it has broken.
inputs:
  build:
    description: >-
      The shell command that builds the library which bindsan.toml names. It runs in a checkout of
      the base too. CC, CXX, CFLAGS and CXXFLAGS are set to bindsan's clang and its sanitizer flags.
    required: true
  options:
    description: More options of `bindsan fuzz`, between spaces, such as `--time 5m`.
  working-directory:
    description: The folder that holds bindsan.toml.
    default: .
  base:
    description: The commit to compare with, if not the event's own. With `none`, any finding fails.
  channel:
    description: A conda channel that has bindsan. By default it is built once, and cached.
  name:
    description: Names the corpus, the artifact and the alerts. Each job of a matrix needs its own.
    default: bindsan
  sarif:
    description: Whether to upload the findings to code scanning.
    default: "true"
outputs:
  status:
    description: 0 if nothing is new, 1 for new findings, and more if the change could not be tested.
    value: ${{ steps.gate.outputs.status }}
runs:
  using: composite
  steps:
    - uses: mamba-org/setup-micromamba@v3
      with:
        init-shell: none
        post-cleanup: none
    - id: sources
      shell: bash
      run: '"$GITHUB_ACTION_PATH/ci/action" hash'
    - id: package
      if: ${{ inputs.channel == '' }}
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/bindsan/package
        key: bindsan-package-${{ steps.sources.outputs.hash }}
    - id: install
      shell: bash
      env:
        BINDSAN_CHANNEL: ${{ inputs.channel }}
      run: '"$GITHUB_ACTION_PATH/ci/action" install'
    - if: ${{ inputs.channel == '' && steps.package.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/bindsan/package
        key: bindsan-package-${{ steps.sources.outputs.hash }}
    - uses: actions/cache/restore@v5
      with:
        path: ${{ steps.install.outputs.out }}/corpus
        key: corpus/${{ inputs.name }}/${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: corpus/${{ inputs.name }}/
    - id: gate
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BINDSAN_PREFIX: ${{ steps.install.outputs.prefix }}
        BINDSAN_BUILD: ${{ inputs.build }}
        BINDSAN_OPTIONS: ${{ inputs.options }}
        BINDSAN_BASE: ${{ inputs.base }}
        BINDSAN_EVENT_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
      run: '"$GITHUB_ACTION_PATH/ci/action" gate'
    - if: ${{ !cancelled() && steps.gate.outputs.tested == 'true' }}
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.install.outputs.out }}/corpus
        key: corpus/${{ inputs.name }}/${{ github.run_id }}-${{ github.run_attempt }}
    - if: ${{ !cancelled() && steps.install.outputs.out != '' }}
      uses: actions/upload-artifact@v6
      with:
        name: ${{ inputs.name }}
        path: ${{ steps.install.outputs.out }}
        if-no-files-found: ignore
    # An empty report would close every alert. A repository without code scanning refuses the upload.
    - if: ${{ !cancelled() && steps.gate.outputs.tested == 'true' && inputs.sarif == 'true' }}
      continue-on-error: true
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.install.outputs.out }}/findings.sarif
        category: ${{ inputs.name }}
