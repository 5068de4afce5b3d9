"""Jobs that run in the background: small runs of each trainer, their processes and their faults."""

import os
import runpy
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from testing.support.programs import DEADLINE_SECONDS, RUNFILES, command, free_port

TRAINERS: list[str] = runpy.run_path(str(RUNFILES / "trainers/trainers.bzl"))["TRAINER_NAMES"]
TEXT_TRAINERS = ["embedder", "nli"]
_IMAGES = ["--image_size=16", "--global_batch_size=24", "--workers=1", "--eval_freq=1"]

# Each makes an epoch of a few updates on the `photos` fixture. Those of text train their demos.
SMALL = {trainer: [*_IMAGES, "-a=resnet8_cifar"] for trainer in TRAINERS} | {
    "moco": [*_IMAGES, "-a=resnet8_cifar", "--moco_k=64", "--lr=0.003", "--mlp", "--aug_plus"],
    "byol": [*_IMAGES, "--backbone=resnet8_cifar", "--hid_dim=32", "--byol_dim=16"],
    "finetune": [*_IMAGES, "-a=resnet8_cifar", "--lr=0.01", "--mixup=0.8", "--cutmix=1"],
    "adapt": [*_IMAGES, "-a=resnet8_cifar", "--hid_dim=32", "--head_only_steps=2"],
    "dino": [
        *_IMAGES,
        "-a=resnet8_cifar",
        "--out_dim=32",
        "--hidden_dim=32",
        "--local_crops_number=2",
    ],
    "distill": [*_IMAGES, "-a=resnet8_cifar", "--teacher=untrained", "--lr=3e-4", "--mixup=1"],
    "moco_v3": [*_IMAGES, "-a=resnet8_cifar", "--moco_dim=16", "--moco_mlp_dim=32"],
    "lincls": [*_IMAGES, "-a=resnet8_cifar", "--lr=0.1"],
    "embedder": ["--global_batch_size=24", "--mini_batch_tokens=200", "--eval_frequency=3"],
    "nli": ["--global_batch_size=24", "--gradient_accumulation_steps=2", "--eval_frequency=3"],
}

# With every epoch's checkpoint kept, the run would warn on some disks that it does not fit.
ENDLESS = ["--epochs=100000", "--keep_checkpoints=1"]


def small(trainer: str, photos: Path, folder: Path, *flags: object) -> list[object]:
    data = [] if trainer in TEXT_TRAINERS else [photos]
    return [
        *data,
        *SMALL[trainer],
        "--seed=0",
        "-p1",
        "--threads=1",
        "--output_dir",
        folder,
        *flags,
    ]


def on_weights(flags: list[object], weights: Path) -> list[object]:
    """Returns a small run's flags with those weights in place of its architecture."""
    return [*(flag for flag in flags if "resnet8_cifar" not in str(flag)), "--pretrained", weights]


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + DEADLINE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def _parents() -> dict[int, int]:
    """Of each live process."""
    parents = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            state, parent = (folder / "stat").read_text().rpartition(")")[2].split()[:2]
            if state != "Z":
                parents[int(folder.name)] = int(parent)
    return parents


class Job:
    """One command, with its output in files so that no pipe can hold it up."""

    def __init__(self, arguments: list[str], logs: Path, variables: dict[str, str]) -> None:
        logs.mkdir(parents=True, exist_ok=True)
        self._out, self._errors = logs / "out", logs / "errors"
        self._mark = f"LOCKSTEP_TEST_JOB={os.getpid()}-{time.monotonic_ns()}"
        environment = {**os.environ, **variables, **dict([self._mark.split("=")])}
        environment.pop("GLOO_SOCKET_IFNAME", None)
        with self._out.open("w") as out, self._errors.open("w") as errors:
            self.process = subprocess.Popen(
                arguments, stdin=subprocess.DEVNULL, stdout=out, stderr=errors, env=environment
            )

    @property
    def out(self) -> str:
        return self._out.read_text()

    @property
    def errors(self) -> str:
        return self._errors.read_text()

    def await_updates(self, count: int = 1) -> None:
        wait_until(lambda: self.out.count("Epoch:") >= count or self.process.poll() is not None)
        assert self.process.poll() is None, self.errors

    def processes(self) -> list[int]:
        """All that the command has started and that still live, itself included."""
        found = []
        for pid in _parents():
            with suppress(OSError):
                if self._mark.encode() in Path(f"/proc/{pid}/environ").read_bytes():
                    found.append(pid)
        return sorted(found)

    def ranks(self) -> list[int]:
        return sorted(pid for pid, parent in _parents().items() if parent == self.process.pid)

    def wait(self) -> int:
        """The exit code, once no process of the job is left."""
        code = self.process.wait(DEADLINE_SECONDS)
        wait_until(lambda: not self.processes())
        return code

    def kill(self) -> None:
        for pid in self.processes():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.process.wait()


Start = Callable[..., Job]


@contextmanager
def starter(logs: Path) -> Iterator[Start]:
    """Gives start(arguments, **variables), and kills what is left of those jobs at the end."""
    jobs: list[Job] = []

    def start(arguments: list[object], **variables: object) -> Job:
        texts = {name: str(value) for name, value in variables.items()}
        jobs.append(Job([*map(str, arguments)], logs / str(len(jobs)), texts))
        return jobs[-1]

    try:
        yield start
    finally:
        for job in jobs:
            job.kill()


@dataclass
class Fault:
    """For the trainers that are linked with fault_injector.cc."""

    kind: str
    rank: int
    activity: str
    mark: Path
    step: int = 0

    def variables(self) -> dict[str, object]:
        fault = f"{self.kind} {self.rank} {self.step} {self.activity}"
        return {"LOCKSTEP_FAULT": fault, "LOCKSTEP_FAULT_MARK": self.mark}


def start_apart(
    start: Start, program: str, flags: list[object], ranks: int, **variables: object
) -> list[Job]:
    """Starts each rank by a command of its own, so that no launcher watches over them."""
    place = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port(), "WORLD_SIZE": ranks}
    return [start(command(program, *flags), RANK=r, **place, **variables) for r in range(ranks)]
