#!/usr/bin/env bash
# Packs the trainers and tools, with the libraries that they need, into one archive that runs from
# wherever it is unpacked:
#
#   tools/bazel run [--config=cuda] //tools:release -- OUT.tar.gz [--without_libtorch]
#
# --without_libtorch leaves out LibTorch and CUDA's libraries, for a machine that has the same
# PyTorch wheel as LIBTORCH_ROOT. Its torch/lib folder then goes in LD_LIBRARY_PATH.
set -euo pipefail

if [[ ${1:-} != *.tar.gz || ! ${2:-} =~ ^(--without_libtorch)?$ || $# -gt 2 ]]; then
  echo "error: usage: release OUT.tar.gz [--without_libtorch]" >&2
  exit 2
fi
out=$(cd "${BUILD_WORKING_DIRECTORY:-.}" && realpath -m -- "$1")
without_libtorch=${2:-}

stage=$(mktemp -d)
trap 'rm -rf "$stage" "$out.partial"' EXIT
mkdir -p "$stage/lockstep/bin" "$stage/lockstep/lib/lockstep"
programs=(trainers/{byol,lincls,moco,nli} tools/{embed,export,gpu_check,loader_bench,pack,preview})
for program in "${programs[@]}"; do
  ../lockstep_compiler/run strip -o "$stage/lockstep/bin/${program##*/}" "$program"
done

# Links, so that gigabytes are not copied twice. The archive holds what they point to.
add() { ln -sf -- "$@" "$stage/lockstep/lib/lockstep"; }
shopt -s nullglob
ldd "${programs[@]}" | sed -n 's/.* => \(.*\) (0x.*/\1/p' | sort -u | while IFS= read -r library; do
  folder=${library%/*}
  case $library in
    /lib/* | /lib64/* | /usr/lib/* | /usr/lib64/*) continue ;; # The system's C library, and the driver.
    */torch/lib/* | */nvidia/*) [[ -z $without_libtorch ]] || continue ;;
  esac
  add "$library"
  # What else is loaded while they run.
  case ${library##*/} in
    libomp.so) add "$folder"/libgomp.so.1 ;; # A second name, which ldd hides. It must stay one file.
    libmkl_core.so*) add "$folder"/libmkl_{def,mc3,avx2,avx512,vml_*}.so.[0-9] ;;
    libcudnn.so*) add "$folder"/libcudnn_*.so.[0-9] ;;
    libtorch_cuda.so) add "$library" "$folder"/lib{torch_cuda_linalg,caffe2_nvrtc}.s[o] "$folder"/libnvrtc*.so.[0-9]* ;;
  esac
done

# tar exits 1 for a changed file, which a library becomes when a new environment links to it.
{ tar --create --dereference --owner=0 --group=0 --directory="$stage" lockstep || (($? == 1)); } |
  gzip --fast >"$out.partial"
mv -- "$out.partial" "$out"
echo "=> wrote $out"
