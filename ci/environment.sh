# shellcheck shell=bash
# Sourced by the other scripts: sets up the toolchain, puts it on PATH, and enters the checkout.
set -euo pipefail

BINDSAN_TOOLCHAIN=$("$(dirname "${BASH_SOURCE[0]}")/setup")
export BINDSAN_TOOLCHAIN
export PATH=$BINDSAN_TOOLCHAIN/bin:$PATH
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
