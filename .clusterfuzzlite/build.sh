#!/usr/bin/env bash
# Run from the checkout, it builds a fuzzer of the specimen.
# A binding's own project gives ci/oss-fuzz its library and headers instead.
set -euo pipefail

env -u CC -u CXX -u CFLAGS -u CXXFLAGS ci/build specimen-correct
ci/oss-fuzz specimen_fuzzer "$PWD/build/lib/variants/libspecimen-correct.so" \
  --profile "$PWD/regress/specimen/specimen.toml"
