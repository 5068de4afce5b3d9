"""Runs the programs of a CUDA build on the dry runtime, and reads its census."""

import json
import os
import tempfile
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from testing.support.programs import RUNFILES, run

LIBRARY = RUNFILES / "testing/dry_cuda/libcuda.so.1"


@dataclass
class Census:
    """What one process asked of its GPU."""

    at_reads: list[dict[str, int]]  # The counts so far, each time that it read the GPU's memory.
    names: dict[str, int]
    peak_bytes: int

    @property
    def spans(self) -> list[dict[str, int]]:
        """The counts between each read and the next."""
        return [{key: b[key] - a[key] for key in a} for a, b in pairwise(self.at_reads)]


def read_censuses(folder: Path) -> list[Census]:
    return [Census(**json.loads(path.read_text())) for path in folder.iterdir()]


@dataclass
class DryRun:
    out: str
    errors: str
    processes: list[Census]

    def count(self, part: str) -> int:
        """Counts the launches whose names hold `part`, be they eager or captured."""
        names = sum((Counter(process.names) for process in self.processes), Counter[str]())
        return sum(count for name, count in names.items() if part in name)


def dry_run(
    program: str,
    *arguments: object,
    gpus: int = 1,
    capability: int = 90,
    code: int = 0,
    **variables: object,
) -> DryRun:
    with tempfile.TemporaryDirectory() as census:
        settings = {"LD_PRELOAD": LIBRARY, "DRY_GPUS": gpus, "DRY_CAPABILITY": capability}
        settings |= {"DRY_CENSUS": census, **variables}
        environment = os.environ | {name: str(value) for name, value in settings.items()}
        result = run(program, *arguments, code=code, env=environment)
        assert "on the CPU" not in result.stdout, result.stdout
        assert "stray CUDA context" not in result.stderr, result.stderr
        assert "DRY_FAULT" in variables or "dry CUDA" not in result.stderr, result.stderr
        return DryRun(result.stdout, result.stderr, read_censuses(Path(census)))


def assert_replays(result: DryRun) -> None:
    """The last update of a run on one rank that logs each was replayed, with few other launches."""
    (process,) = result.processes
    last = [span for span in process.spans if span["replays"]][-1]
    assert "updates are replayed" in result.out and last["launches"] <= 60, last
