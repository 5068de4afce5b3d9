#!/bin/sh
# Tells Bazel the commit that --version names.
echo "STABLE_COMMIT $(git describe --always --dirty --abbrev=12 --exclude='*' 2>/dev/null)"
