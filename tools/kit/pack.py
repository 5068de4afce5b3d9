"""Packs the GPU kit from the programs as they are built. //tools:gpu_kit chooses the build."""

import argparse
import lzma
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from testing.support.jobs import TRAINERS

PROGRAMS = [
    *(f"trainers/{name}" for name in TRAINERS),
    "tools/gpu_check",
    "models/ops/cuda/kernels_test",
]
MODULES = [
    "tools/benchmarks/*.py",
    "testing/support/pictures.py",
    "testing/support/programs.py",
    "testing/reference/*.py",
]
LIMIT_MIB = 45  # It must fit, with a checkout, through a channel that takes 64.


def stage(kit: Path) -> None:
    subprocess.run(["tools/bundle.sh", kit, "--without_libtorch", *PROGRAMS], check=True)
    copies: dict[Path, Path] = {}
    for link in sorted((kit / "lib/lockstep").iterdir()):
        library = link.resolve()
        link.unlink()
        if library in copies:  # A library with two names must stay one file.
            link.symlink_to(copies[library].name)
        else:
            strip = ["../lockstep_compiler/run", "strip", "--strip-unneeded"]
            subprocess.run([*strip, "-o", str(link), str(library)], check=True)
            copies[library] = link

    for source in (path for pattern in MODULES for path in Path().glob(pattern)):
        (kit / "python" / source.parent).mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, kit / "python" / source)
        for package in source.parents[:-1]:  # Or an installed package of that name would win.
            (kit / "python" / package / "__init__.py").touch()
    (kit / "python/trainers").symlink_to("../bin")  # Where the benchmark looks for them.
    shutil.copyfile("tools/kit/stages.py", kit / "stages.py")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", help="the .tar.xz file to write")
    out = Path(os.environ.get("BUILD_WORKING_DIRECTORY", "."), parser.parse_args().out)
    with tempfile.TemporaryDirectory() as folder:
        kit, archive = Path(folder, "lockstep"), Path(folder, "kit.tar.xz")
        stage(kit)
        # The first filter makes machine code compress better, and preset 9's dictionary of 64 MiB
        # finds the repeats in the large libraries.
        filters = [{"id": lzma.FILTER_X86}, {"id": lzma.FILTER_LZMA2, "preset": 9}]
        with lzma.open(archive, "w", filters=filters) as xz, tarfile.open(None, "w", xz) as tar:
            tar.add(kit, kit.name)
        size = archive.stat().st_size / 2**20
        if size >= LIMIT_MIB:
            sys.exit(f"error: the kit takes {size:.1f} MiB, and must stay under {LIMIT_MIB}")
        shutil.move(archive, out)
    print(f"=> wrote {out}, {size:.1f} MiB")


if __name__ == "__main__":
    main()
