#!/usr/bin/env bash
# Downloads the models in hub_models.txt (2.9 GB), and runs the tests that need them, offline.
# Arguments go to Bazel.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

export HF_HUB_CACHE=${HF_HUB_CACHE:-${HF_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/huggingface}/hub}
mapfile -t models <testing/hub_models.txt
for model in "${models[@]}"; do
  tools/bazel run "$@" //trainers:nli -- --download_only --model="$model"
done
tools/bazel test "$@" --test_env=HF_HUB_CACHE //testing:hub_models_test
