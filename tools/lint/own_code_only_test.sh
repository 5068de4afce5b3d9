#!/usr/bin/env bash
# Usage: own_code_only_test.sh RUN
#
# With the plugin, clang-tidy still finds faults in a source and in a header of ours, by checks that
# need the parents of a node.
set -euo pipefail
root=$PWD
cd "$TEST_TMPDIR"
mkdir models trainers
echo 'typedef int Count;' >models/count.h
cat >trainers/sign.cc <<'END'
#include "models/count.h"
Count __sign(Count x) { if (x < 0) { return -1; } else { return 1; } }
END
"$root/$1" clang-tidy --load="$root/tools/lint/own_code_only.so" --config-file="$root/.clang-tidy" \
  trainers/sign.cc -- -std=c++20 -iquote . >found || true
for check in modernize-use-using bugprone-reserved-identifier readability-else-after-return; do
  grep "\[$check" found
done
