"""Runs the trainers on simulated GPUs, and reads the census of what they asked of them."""

import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from testing.support.programs import losses, run

# The host waits for the GPU in these phases by design.
READING_ACTIVITIES = {
    "logging",
    "checkpoint",
    "evaluation",
    "shutdown",
    "checking a graph",
    "waiting for the GPU",
}


@dataclass
class Simulation:
    folder: Path
    out: str
    errors: str
    # For each process that used a GPU: step, activity, kind, name and count.
    census: list[list[list[str]]]

    @property
    def losses(self) -> list[float]:
        return losses(self.folder)

    @property
    def replayed_steps(self) -> list[int]:
        return [step for step in range(len(self.losses)) if self.in_step(step, "graph")]

    def names(self, kind: str) -> list[set[str]]:
        """Of each process, over the whole run."""
        return [{row[3] for row in rows if row[2] == kind} for rows in self.census]

    def in_step(self, step: int, kind: str) -> Counter[str]:
        """Of all processes together, from the end of that many updates to the end of the next."""
        counts: Counter[str] = Counter()
        for rows in self.census:
            for at, activity, its_kind, name, count in rows:
                if (int(at), its_kind) == (step, kind) and activity not in READING_ACTIVITIES:
                    counts[name] += int(count)
        return counts


def simulate(
    trainer: str, flags: list[object], gpus: int = 1, code: int = 0, **variables: object
) -> Simulation:
    """`flags` must name the run folder, as two arguments."""
    folder = Path(str(flags[flags.index("--output_dir") + 1]))
    census = folder.with_name(f"{folder.name}.census")
    census.mkdir(exist_ok=True)
    settings = {"SIMULATED_GPUS": gpus, "SIMULATED_CENSUS": census, **variables}
    environment = os.environ | {name: str(value) for name, value in settings.items()}
    result = run(f"testing/simulated_{trainer}", *flags, code=code, env=environment)
    rows = [[line.split("\t") for line in f.read_text().splitlines()] for f in census.iterdir()]
    assert "stray CUDA context" not in result.stderr, result.stderr
    assert "SIMULATED_FAULT" in variables or "without graphs" not in result.stderr, result.stderr
    return Simulation(folder, result.stdout, result.stderr, rows)


def assert_no_read_back(simulation: Simulation, step: int) -> None:
    assert simulation.in_step(step, "call"), "there was no such step"
    assert not simulation.in_step(step, "wait"), simulation.in_step(step, "wait")
