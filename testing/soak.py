"""Kills each trainer, on three ranks, at random moments, and compares with an unbroken run."""

import argparse
import os
import random
import signal
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch

from testing.support.fixtures import write_photos
from testing.support.jobs import SMALL, Job, small, starter
from testing.support.parity import load
from testing.support.programs import command, metrics, run

MOST_UPDATES_A_LIFE = 6


def saved_step(folder: Path) -> int:
    return load(folder)["lockstep"]["step"] if (folder / "checkpoint.pth.tar").exists() else 0


def log(folder: Path) -> list[dict[str, Any]]:
    lines = metrics(folder, "train") + metrics(folder, "eval")
    return [{**line, "samples_per_s": None, "data_wait": None} for line in lines]


def kill_at_random(job: Job, draw: random.Random) -> None:
    """The launcher, one rank or all, while starting, training, evaluating or saving."""
    if draw.random() < 0.2:
        time.sleep(draw.uniform(0.1, 0.6))
    else:
        job.await_updates(draw.randint(1, MOST_UPDATES_A_LIFE))
        time.sleep(draw.uniform(0, 0.03))
    processes = job.processes()
    assert job.process.poll() is None, "the run ended before it was killed"
    for pid in processes if draw.random() < 0.2 else [draw.choice(processes)]:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    assert job.wait() != 0


def soak(
    trainer: str, photos: Path, folder: Path, kills: int, seed: int, more_flags: Sequence[str] = ()
) -> list[int]:
    """Returns the saved step after each kill."""
    updates = 2 * MOST_UPDATES_A_LIFE * kills + 30
    length = f"--total_step={updates}" if trainer == "nli" else f"--epochs={updates // 3}"
    flags = [
        "--world_size=3",
        "--checkpoint_every=2",
        "--keep_checkpoints=1",
        length,
        "--resume=auto",
        *more_flags,
    ]
    if trainer in ("adapt", "dino", "distill", "moco_v3"):
        flags.append("--bn_groups=3")  # Synchronised batch norm is slow, and SimCLR covers it.
    program, whole, broken = f"trainers/{trainer}", folder / "whole", folder / "broken"
    run(program, *small(trainer, photos, whole, *flags))

    draw, steps = random.Random(seed), [0]
    with starter(folder / "logs") as start:
        for _ in range(kills):
            job = start(command(program, *small(trainer, photos, broken, *flags)))
            kill_at_random(job, draw)
            if steps[-1] > 0 and "Epoch:" in job.out:
                assert metrics(broken, "resume")[-1]["step"] == steps[-1]
            steps.append(saved_step(broken))
    assert steps == sorted(steps), "saved work was lost"
    run(program, *small(trainer, photos, broken, *flags))

    assert log(broken) == log(whole)
    ours, expected = load(broken), load(whole)
    torch.testing.assert_close(ours["state_dict"], expected["state_dict"], rtol=0, atol=0)
    torch.testing.assert_close(
        ours["optimizer"]["state"], expected["optimizer"]["state"], rtol=0, atol=0
    )
    return steps[1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--trainers", nargs="+", choices=SMALL, default=list(SMALL))
    parser.add_argument("--shard_optimizer", action="store_true")
    arguments = parser.parse_args()
    flags = ["--shard_optimizer"] * arguments.shard_optimizer
    with tempfile.TemporaryDirectory() as folder:
        photos = write_photos(Path(folder, "photos"))
        for trainer in arguments.trainers:
            steps = soak(
                trainer, photos, Path(folder, trainer), arguments.kills, arguments.seed, flags
            )
            print(
                f"{trainer}: equal after {len(steps)} kills, at {len(set(steps))} saved steps",
                flush=True,
            )


if __name__ == "__main__":
    main()
