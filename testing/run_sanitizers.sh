#!/usr/bin/env bash
# Runs the tests of the code that is free of LibTorch under ASan with UBSan, and under TSan.
# Arguments go to Bazel.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# A sanitizer changes the layout of Abseil's hash maps, which its prebuilt flags library hands out.
unfit='//third_party/libtorch + //third_party/abseil:flags'
found=$(tools/bazel cquery "kind(cc_test, //...) - rdeps(//..., $unfit)" | cut -d' ' -f1)
mapfile -t tests <<<"$found"
# The last three feed real files to the decoders, the image kernels and the tokenizers.
tools/bazel test --config=asan "$@" "${tests[@]}" //testing:{augment,image_files,tokenizer}_test
tools/bazel test --config=tsan "$@" "${tests[@]}"
