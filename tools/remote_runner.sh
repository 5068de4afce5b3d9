#!/usr/bin/env bash
# The worker of tools/remote. It gives BuildBox's runner what a worker's image would hold.
set -euo pipefail

mounts=()
for folder in /bin /etc /lib /lib64 /sbin /sys /usr "$LOCKSTEP_ENVIRONMENTS"/*; do
  # Bazel keeps its outputs in its own environment, and an action must not see those.
  [[ ! -d $folder || ${folder##*/} == bazel-* ]] || mounts+=("--ro-bind-mount=$(realpath "$folder"):$folder")
done
exec buildbox-run --staging-mode=copy-or-link "${mounts[@]}" "$@"
