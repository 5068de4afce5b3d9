#!/usr/bin/env bash
# Packs the trainers and tools, with the libraries that they need, into one archive that runs from
# wherever it is unpacked:
#
#   tools/bazel run [--config=cuda] //tools:release -- OUT.tar[.gz] [--without_libtorch]
#
# --without_libtorch leaves out LibTorch and CUDA's libraries, for a machine that has the same
# PyTorch wheel as LIBTORCH_ROOT. Its torch/lib folder then goes in LD_LIBRARY_PATH.
set -euo pipefail
shopt -s extglob

if [[ ${1:-} != *.tar?(.gz) || ! ${2:-} =~ ^(--without_libtorch)?$ || $# -gt 2 ]]; then
  echo "error: usage: release OUT.tar[.gz] [--without_libtorch]" >&2
  exit 2
fi
out=$(cd "${BUILD_WORKING_DIRECTORY:-.}" && realpath -m -- "$1")

stage=$(mktemp -d)
trap 'rm -rf "$stage" "$out.partial"' EXIT
# In the runfiles, trainers/ holds just trainers.bzl and the programs that it lists.
tools/bundle.sh "$stage/lockstep" "${2:---with_libtorch}" trainers/!(*.bzl) \
  tools/{audit,embed,export,gpu_check,loader_bench,lockstep,pack,predict,preview,search}

compress() { if [[ $out == *.gz ]]; then gzip --fast; else cat; fi; }
# tar exits 1 for a changed file, which a library becomes when a new environment links to it.
{ tar --create --dereference --owner=0 --group=0 --directory="$stage" lockstep || (($? == 1)); } |
  compress >"$out.partial"
mv -- "$out.partial" "$out"
echo "=> wrote $out"
