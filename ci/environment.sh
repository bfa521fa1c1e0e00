# shellcheck shell=bash
# Sourced by the other scripts: sets up the toolchain, puts it on PATH, and enters the checkout.
set -euo pipefail

BINDSAN_TOOLCHAIN=$("$(dirname "${BASH_SOURCE[0]}")/setup")
export BINDSAN_TOOLCHAIN
export PATH=$BINDSAN_TOOLCHAIN/bin:$PATH
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# copy_needed_libraries FOLDER FILE...: all that those files load, but for the system's own.
copy_needed_libraries() {
  LD_LIBRARY_PATH=$BINDSAN_TOOLCHAIN/lib ldd "${@:2}" | sed -n 's|.* => \(/.*\) (0x.*|\1|p' |
    grep -Ev '^/(usr/)?lib' | sort -u | xargs -d '\n' -n 1 cp --dereference --update --target-directory "$1"
}
