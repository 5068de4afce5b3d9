#!/usr/bin/env bash
# Runs the tests of the code that is free of LibTorch under ASan with UBSan, and under TSan.
# Arguments go to Bazel.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# A sanitizer changes the layout of Abseil's hash maps, which its prebuilt flags library hands out.
# The CUDA emulator's fibers would confuse TSan, and its tests always run under ASan.
unfit='//third_party/libtorch + //third_party/abseil:flags + //testing/cuda_emulator:fiber'
# rdeps would load Bazel's Windows tools, and cquery finds nothing once clang-tidy's aspect has run.
all=$(tools/bazel query 'kind(cc_test, //...)' | xargs)
found=$(tools/bazel query --universe_scope="${all// /,}" --order_output=no \
  "set($all) - allrdeps($unfit)")
mapfile -t tests <<<"$found"
# The last two feed real files to the decoders, the image kernels and the tokenizers.
tools/bazel test --config=asan "$@" "${tests[@]}" //testing/parity:{images,tokenizer}_test
tools/bazel test --config=tsan "$@" "${tests[@]}"
