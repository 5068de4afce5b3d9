"""Counts the launches, host time and GPU memory of the benchmark's GPU rows on the dry runtime.

dry_costs.sh runs it with the dry runtime preloaded, under PyTorch's CUDA wheel.
"""

import os
import subprocess
import tempfile
from pathlib import Path
from statistics import median

from testing.support.dry_gpus import read_censuses
from tools.benchmarks import data, rows

LINES = 8  # Each program prints so many, and the first half are its warm-up.


def measure(name: str, command: rows.Command) -> None:
    words = [*map(str, command)]
    (updates,) = (int(word.split("=")[1]) for word in words if word.startswith("--print_freq"))
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            [*words, f"--max_steps={LINES * updates}"],
            env=os.environ | {"DRY_CENSUS": folder},
            stdout=subprocess.DEVNULL,
            check=True,
        )
        (census,) = read_censuses(Path(folder))
    # A program reads the GPU's memory to print a line, and not in the updates between two.
    spans = [span for span in census.spans if span["launches"] >= 2 * updates][-LINES // 2 :]
    launches = median(span["launches"] for span in spans) / updates
    host_ms = median(span["host_ns"] for span in spans) / updates / 1e6
    print(f"  {name:28}{launches:8,.0f}{host_ms:8.2f}{census.peak_bytes / 1e6:8,.0f}", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        photos = data.generated_images(scratch / "photos", 512, (400, 533))
        for row in (
            rows.gpu_image_row("moco", photos, ["tuned"], False, scratch),
            rows.gpu_image_row("dino", photos, ["tuned"], False, scratch),
            rows.gpu_nli_row(["tuned"], False, scratch),
        ):
            print(f"{row.title}: launches and host ms of an update, peak MB", flush=True)
            ours = row.commands["Lockstep"]
            eager = {"Lockstep, --graphs=off": rows.variant(ours, "--graphs=off")}
            commands = eager | row.commands
            for name, command in commands.items():
                measure(name, command)


if __name__ == "__main__":
    main()
