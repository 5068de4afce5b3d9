"""Run folders as a release wrote them, kept as text in testing/stored.

A record holds each file whole, except that a tensor is only its type, shape and range, which
unpacking fills with seeded numbers. Run this module to record a new version of the format, or
give it the name of a new trainer.
"""

import ast
import json
import os
import sys
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from testing.support.jobs import TRAINERS
from testing.support.programs import run

# Each is a demo, whose data a record need not hold.
FLAGS = {
    "moco": ["--precision=fp16", "--moco_k=256"],
    "byol": ["--arch=BYOLEMAN"],
    "lincls": ["--lr_sweep=0.1,1"],
    "nli": ["--eval_frequency=2", "--noeval_first"],
}
STEPS = 3
# Made again by every run, or a copy of the checkpoint.
DERIVED = (".lock", "events.", "report.html", "previous.", "model_best.")


def read(path: Path) -> Any:
    if path.suffix == ".safetensors":
        return safetensors.torch.load_file(path)
    if path.suffix in (".tar", ".pt", ".pth"):
        return torch.load(path, weights_only=True)
    return path.read_text()


def write(path: Path, content: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        path.write_text(content)
    elif path.suffix == ".safetensors":
        safetensors.torch.save_file(content, path)
    else:
        torch.save(content, path)


def map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: map_leaves(function, item) for key, item in value.items()}
    if isinstance(value, list):
        return [map_leaves(function, item) for item in value]
    return function(value)


def outline(value: Any) -> Any:
    if not isinstance(value, torch.Tensor):
        return value
    kind = str(value.dtype).removeprefix("torch.")
    return (kind, list(value.shape), value.min().item(), value.max().item())


def fill(value: Any) -> Any:
    """Tensors that were equal come out equal."""
    match value:
        case (str(kind), list(shape), low, high):
            seeded = torch.Generator().manual_seed(zlib.crc32(repr(value).encode()))
            shares = torch.rand(shape, dtype=torch.float64, generator=seeded)
            return (low + (high - low) * shares).to(getattr(torch, kind))
    return value


def unpack(record: Path, folder: Path) -> list[str]:
    """Returns the command line that the run was made with."""
    arguments, *files = ast.literal_eval(record.read_text())
    for name, content in files:
        write(folder / name, map_leaves(fill, content))
    return arguments


def record(trainer: str, out: Path) -> None:
    arguments = [f"trainers/{trainer}", *FLAGS.get(trainer, []), "--threads=1", "-p1"]
    with tempfile.TemporaryDirectory() as home:
        run(*arguments, f"--max_steps={STEPS}", "--output_dir=run", cwd=home, env={})
        folder = Path(home, "run")
        config = folder / "config.json"
        config.write_text(config.read_text().replace(home, "."))
        files = [
            (str(path.relative_to(folder)), map_leaves(outline, read(path)))
            for path in sorted(folder.rglob("*"))
            if path.is_file() and not path.name.startswith(DERIVED)
        ]
        version = json.loads(config.read_text())["format_version"]
    with (out / f"{trainer}_{version}.txt").open("x") as file:  # A released one never changes.
        file.write("[\n" + "".join(f"{entry!r},\n" for entry in [arguments, *files]) + "]\n")


def main() -> None:
    out = Path(os.environ["BUILD_WORKSPACE_DIRECTORY"], "testing/stored")
    for trainer in sys.argv[1:] or TRAINERS:
        record(trainer, out)


if __name__ == "__main__":
    main()
