#!/usr/bin/env bash
# Builds the kit that checks and times Lockstep on a GPU machine with no Bazel and no network:
#
#   tools/bazel run //tools:gpu_kit -- OUT.tar.xz [BAZEL_FLAGS...]
#
# It builds against the wheel of PyTorch 2.11.0+cu130, which it fetches, or against LIBTORCH_ROOT.
set -euo pipefail

if [[ ${1:-} != *.tar.xz ]]; then
  echo "error: usage: gpu_kit OUT.tar.xz [BAZEL_FLAGS...]" >&2
  exit 2
fi
out=$(cd "$BUILD_WORKING_DIRECTORY" && realpath -m -- "$1")
cd "$BUILD_WORKSPACE_DIRECTORY"
[[ -n ${LIBTORCH_ROOT:-} ]] || LIBTORCH_ROOT=$(tools/wheels third_party/wheel/torch.txt)/torch
export LIBTORCH_ROOT
exec tools/bazel run --platform_suffix=kit --define=parquet=off "${@:2}" //tools/kit:pack -- "$out"
