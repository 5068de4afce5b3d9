#!/usr/bin/env bash
# Runs the tests of the code that is free of LibTorch under ASan with UBSan, and under TSan.
# Arguments go to Bazel.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

found=$(tools/bazel query 'kind(cc_test, //...) except rdeps(//..., //third_party/libtorch)')
mapfile -t tests <<<"$found"
# These two feed real files to the decoders and the image kernels.
tools/bazel test --config=asan "$@" "${tests[@]}" //testing:augment_test //testing:image_files_test
tools/bazel test --config=tsan "$@" "${tests[@]}"
