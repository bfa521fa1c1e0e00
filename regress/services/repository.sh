# shellcheck shell=bash
# Sourced by the tests here: makes a git repository in a temporary folder, and enters it.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
export root GIT_CONFIG_GLOBAL=/dev/null GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=
git init --quiet --initial-branch main "$folder/origin"
cd "$folder/origin"

commit() { git add --all && git commit --quiet --allow-empty -m "$1"; }

# expect WHAT COMMAND...
expect() { "${@:2}" || { echo "FAILED: $1" >&2 && exit 1; }; }
lacks() { ! grep -q "$@"; }
