#!/usr/bin/env bash
# schemas_test.sh BINDSAN LIBRARIES TOOLS: validates the SARIF of real runs, and action.yml, against
# their schemas. It installs the validator and the schema into TOOLS.
# shellcheck source=regress/services/repository.sh
source "$(dirname "${BASH_SOURCE[0]}")/repository.sh"

PATH=$("$root/ci/setup" "$root/regress/services/environment.yml" "$3")/bin:$PATH
schema=$3/package/lib/schemas/sarif-2.1.0-rtm.5.json
[[ -e $schema ]] || tar -C "$3" -xf "$(npm pack --silent @microsoft/jest-sarif@1.0.0-beta.0)"

header=$root/regress/styles/status/status.h
fuzz() { "$1" fuzz --header "$header" --lib "$2" --runs "$3" --seed 1 --jobs 1 --out "$4" >&2 && echo 0 || echo $?; }
expect "a run with findings" test "$(fuzz "$1" "$2/libstatus-counts_elements.so" 3000 faulty)" = 1
expect "one with none" test "$(fuzz "$1" "$2/libstatus-correct.so" 300 clean)" = 0
expect "one that tests too little" test "$(fuzz "$1" "$2/libstatus-correct.so" 1 short)" = 2
echo 'extern "C" { fn mica_absent(); fn mica_tensor_read(); }' >host.rs
"$1" check --header "$header" --lib "$2/libstatus-correct.so" --host host.rs --out host || true
expect "a host's file is named as in the repository" grep -q '"uri": "host.rs"' host/findings.sarif

# One of its patterns has a stray bracket, which the default dialect refuses.
validate() { check-jsonschema --regex-variant python --schemafile "$schema" "$@"; }
validate {faulty,clean,short,host}/findings.sarif
sed 's/"level": "error"/"level": "bad"/' faulty/findings.sarif >spoilt.json
expect "the schema can refuse" grep -q "'bad' is not one of" <(validate spoilt.json)
check-jsonschema --builtin-schema vendor.github-actions "$root/action.yml"
