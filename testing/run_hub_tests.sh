#!/usr/bin/env bash
# Downloads the models in hub_models.txt, hub_image_models.txt and hub_sentence_models.txt (3 GB), or
# those that HUB_MODELS, HUB_IMAGE_MODELS and HUB_SENTENCE_MODELS list, and runs the tests that need
# them, offline. Arguments go to Bazel.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

export HF_HUB_CACHE=${HF_HUB_CACHE:-${HF_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/huggingface}/hub}
export HUB_MODELS=${HUB_MODELS:-$(xargs <testing/hub_models.txt)}
for model in $HUB_MODELS; do
  tools/bazel run "$@" //trainers:nli -- --download_only --model="$model"
done
export HUB_IMAGE_MODELS=${HUB_IMAGE_MODELS:-$(xargs <testing/hub_image_models.txt)}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
for model in $HUB_IMAGE_MODELS; do
  tools/bazel run "$@" //tools:export -- "$model" "$scratch/model.safetensors"
done
export HUB_SENTENCE_MODELS=${HUB_SENTENCE_MODELS:-$(xargs <testing/hub_sentence_models.txt)}
echo word >"$scratch/text.txt"
for model in $HUB_SENTENCE_MODELS; do
  tools/bazel run "$@" //tools:embed -- "$model" "$scratch/text.txt" "$scratch/text.npy"
done
tools/bazel test "$@" --test_env=HF_HUB_CACHE --test_env=HUB_MODELS --test_env=HUB_IMAGE_MODELS \
  --test_env=HUB_SENTENCE_MODELS //testing:hub_sentence_models_test \
  //testing:hub_models_test //testing:hub_image_models_test
