#!/usr/bin/env bash
# Runs the tests of the code that is free of LibTorch under ASan with UBSan, and under TSan.
# Arguments go to Bazel.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# shellcheck disable=SC2016 # The variable is Bazel's.
found=$(tools/bazel cquery \
  'let all = kind(cc_test, //...) in $all except rdeps($all, //third_party/libtorch)' | cut -d' ' -f1)
mapfile -t tests <<<"$found"
# The last three feed real files to the decoders, the image kernels and the tokenizers.
tools/bazel test --config=asan "$@" "${tests[@]}" //testing:{augment,image_files,tokenizer}_test
tools/bazel test --config=tsan "$@" "${tests[@]}"
