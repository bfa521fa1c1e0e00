#!/usr/bin/env bash
# action_test.sh BIN TOOLCHAIN: runs the Action's gate on pull requests to a small repository, each
# checked out as the runner does: merged, and with no history.
export PATH=$1:$PATH BINDSAN_PREFIX=$2
# shellcheck source=regress/services/repository.sh
source "$(dirname "${BASH_SOURCE[0]}")/repository.sh"

mkdir "my binding"
printf 'header = "nn.h"\nlib = "libnn.so"\n' >"my binding/bindsan.toml"
echo 'extern "C" { int nn_at(int index); int nn_old(int mode); }' >"my binding/nn.h"
source="my binding/nn.cc"
cat >"$source" <<'END'
#include <stdexcept>
#include "nn.h"
int items[4] = {1, 2, 3, 4};
int nn_at(int index) { return index >= 0 && index < 4 ? items[index] : -1; }
int nn_old(int mode) { if (mode == 1) throw std::runtime_error("</details> an old bug"); return 0; }
END
commit "Begin"
stale=$(git rev-parse HEAD)
# It changes a result, and is no part of any pull request.
sed -i 's/{1, 2/{7, 2/' "$source"
commit "Move on"

export RUNNER_TEMP=$folder/temp GITHUB_OUTPUT=$folder/output GITHUB_STEP_SUMMARY=$folder/summary
export GITHUB_EVENT_NAME=pull_request BINDSAN_EVENT_BASE=$stale BINDSAN_OPTIONS='--runs 500 --seed 1 --jobs 1'
# shellcheck disable=SC2016 # The Action expands them.
export BINDSAN_BUILD='$CXX $CXXFLAGS -shared -fPIC nn.cc -o libnn.so'
sarif=$RUNNER_TEMP/bindsan/out/findings.sarif

# gate_on SED-SCRIPT: prints the status for a pull request that makes this edit.
gate_on() {
  git checkout --quiet -B change main
  sed -i "$1" "$source"
  commit "Change"
  git checkout --quiet -B merged main
  git merge --quiet --no-ff --no-edit change
  rm -rf "$folder/checkout" "$RUNNER_TEMP" "$GITHUB_OUTPUT" "$GITHUB_STEP_SUMMARY"
  git clone --quiet --depth 1 --branch merged "file://$PWD" "$folder/checkout"
  GITHUB_SHA=$(git rev-parse HEAD) env -C "$folder/checkout/my binding" "$root/ci/action" gate >&2 && echo 0 || echo $?
}

harmless='s/index < 4/index <= 3/'
expect "a harmless change passes" test "$(gate_on "$harmless")" = 0
expect "the old bug is met" grep -q '0 new findings, and 1 old' "$GITHUB_STEP_SUMMARY"
expect "its text stays text" test "$(grep -c '^ \{0,3\}</details>' "$GITHUB_STEP_SUMMARY")" = 1
expect "it is no alert" lacks nn_old "$sarif"

expect "a harmful change fails" test "$(gate_on 's/index < 4/index <= 4/')" = 1
expect "the summary begins with it" grep -q 'buffer-overflow in nn_at  nn.cc:4' <(head -n 4 "$GITHUB_STEP_SUMMARY")
expect "its alert is in the repository" grep -q '"uri": "my%20binding/nn.cc"' "$sarif"
expect "and is uploaded" grep -qx tested=true "$GITHUB_OUTPUT"

expect "with no base, the old bug fails" test "$(BINDSAN_BASE=none gate_on "$harmless")" = 1
expect "a base that is missing is no pass" test "$(BINDSAN_BASE=absent gate_on "$harmless")" = 2
expect "nor is a build that fails" test "$(gate_on 's/return 0;/return/')" = 2
expect "nothing is then uploaded" lacks tested "$GITHUB_OUTPUT"
expect "nor is one that makes no library" test "$(BINDSAN_BUILD=true gate_on "$harmless")" = 2
