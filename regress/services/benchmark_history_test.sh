#!/usr/bin/env bash
# Each run starts from a new clone, as on a runner, and must find the results of all before it.
# shellcheck source=regress/services/repository.sh
source "$(dirname "${BASH_SOURCE[0]}")/repository.sh"

touch code
commit "Begin"
for run in 1 2; do
  git clone --quiet --depth 1 "file://$folder/origin" "$folder/$run"
  echo "$run" >"$folder/$run/result"
  env -C "$folder/$run" "$root/ci/benchmark-history" result "$run.json" history
done
expect "the second run has both results, and no code" test "$(cat "$folder"/2/history/*)" = $'1\n2'
expect "main is as it was" test "$(git rev-list --count main)" = 1
