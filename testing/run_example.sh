#!/usr/bin/env bash
# Builds and runs docs/example as a workspace of its own, which takes this repository's last commit
# by its git URL. Arguments go to Bazel.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
workspace=$(mktemp -d)
trap '"$root/tools/bazel" clean --expunge 2>/dev/null; rm -rf "$workspace"' EXIT
cd "$workspace"

cp -R "$root/docs/example/." .
text=$(<WORKSPACE)
text=${text/COMMIT/"$(git -C "$root" rev-parse HEAD)"}
echo "${text/GIT_URL/"file://$root"}" >WORKSPACE

"$root/tools/bazel" run "$@" //:train -- 2 | tee output
awk '$1 == "step" && $2 == 300 && $4 < 0.01 { learnt = 1 } END { exit !learnt }' output
