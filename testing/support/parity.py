"""Runs a trainer and its PyTorch reference on the same batches, and compares them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import torch
from numpy.testing import assert_allclose

from testing.reference.method import Method, Settings, with_state_dict
from testing.reference.train import Job, train
from testing.support.programs import losses, run

SEED = 7
BATCH = 16
PRECISIONS = {
    torch.float32: "fp32",
    torch.float64: "fp64",
    torch.bfloat16: "bf16",
    torch.float16: "fp16",
}


def load(folder: Path) -> dict[str, Any]:
    return with_state_dict(torch.load(folder / "checkpoint.pth.tar", weights_only=True))


def buffers(checkpoint: dict[str, Any]) -> dict[int, torch.Tensor]:
    state = checkpoint["optimizer"]["state"]
    (name,) = {"momentum_buffer", "exp_avg", "mu"}.intersection(*state.values())
    return {number: state[number][name] for number in sorted(state)}


def assert_tensors_agree(ours: dict[Any, torch.Tensor], theirs: dict[Any, torch.Tensor]) -> None:
    """To 1e-8 relative. The floor is for tensors that hold nothing but rounding noise."""
    assert list(ours) == list(theirs)
    for name, expected in theirs.items():
        assert (ours[name].dtype, ours[name].shape) == (expected.dtype, expected.shape), name
        error = (ours[name] - expected).double().norm() / expected.double().norm().clamp_min(1e-5)
        assert error <= 1e-8, f"{name} is off by {error}"


def assert_gradients_agree(
    ours: dict[Any, torch.Tensor], theirs: dict[Any, torch.Tensor], per_tensor: float
) -> None:
    """Holds a float32 gradient to 5e-3 of its norm, and each tensor to `per_tensor` of its own.

    Some true gradients are zero, such as those of a bias before batch norm and of attention's key
    bias. They hold only rounding noise, so every tensor may also be off by 2e-6 of the whole norm.
    """
    assert list(ours) == list(theirs)
    errors = torch.stack([(ours[name] - expected).norm() for name, expected in theirs.items()])
    norms = torch.stack([expected.norm() for expected in theirs.values()])
    assert errors.norm() < 5e-3 * norms.norm()
    for name, error, norm in zip(theirs, errors, norms, strict=True):
        assert error <= per_tensor * norm + 2e-6 * norms.norm(), f"{name} is off by {error / norm}"


@dataclass
class Case:
    trainer: str
    recipe: str  # As //testing/probes:batch_dump names it.
    method: Callable[[], Method]
    settings: Settings
    flags: list[object] = field(default_factory=list)
    side: int = 16
    reference_ranks: int = 2  # PyTorch has no SyncBatchNorm on the CPU, but one rank equals it.
    dump_flags: list[object] = field(default_factory=list)


@dataclass
class Comparison:
    case: Case
    data: Path
    folder: Path
    dtype: torch.dtype = torch.float64

    def __post_init__(self) -> None:
        self.batches = self.folder / "batches"
        run(
            "testing/probes/batch_dump",
            *(self.data, self.batches, "--recipe", self.case.recipe, "--steps", 12),
            *("--seed", SEED, "--batch_size", BATCH, "--image_size", self.case.side),
            *self.case.dump_flags,
        )
        self.steps_per_epoch = torch.load(self.batches, weights_only=True)["steps_per_epoch"]

    def ours(self, name: str, end: int, *flags: object) -> Path:
        run(
            f"trainers/{self.case.trainer}",
            *(self.data, "--output_dir", self.folder / name, "--max_steps", end, "--world_size=2"),
            *("--seed", SEED, "-b", BATCH, "--image_size", self.case.side, "-p1", "--eval_freq=0"),
            *("--precision", PRECISIONS[self.dtype], *self.case.settings.flags()),
            *self.case.flags,
            *flags,
        )
        return self.folder / name

    def theirs(self, end: int, resume: Path | None) -> tuple[list[float], dict[str, Any]]:
        case = self.case
        return train(
            Job(
                case.method,
                case.settings,
                self.batches,
                end,
                self.dtype,
                resume,
                case.reference_ranks,
            )
        )

    def from_our_start(self, steps: int) -> tuple[Path, list[float], dict[str, Any]]:
        start = self.ours("start", 0) / "checkpoint.pth.tar"
        return self.ours("ours", steps), *self.theirs(steps, start)


def check_ten_steps_in_float64(case: Case, data: Path, folder: Path) -> None:
    ours, expected_losses, expected = Comparison(case, data, folder).from_our_start(10)
    assert_allclose(losses(ours), expected_losses, rtol=1e-8)
    assert_tensors_agree(load(ours)["state_dict"], expected["state_dict"])
    assert_tensors_agree(buffers(load(ours)), buffers(expected))


def check_one_step_in_float32(
    case: Case, data: Path, folder: Path, zero: Sequence[int] = ()
) -> None:
    """With no decay, SGD's first momentum buffer is the gradient, and the others' are multiples.

    The parameters numbered in `zero` are held to their true gradient of 0, not to PyTorch's noise.
    """
    case = replace(case, settings=replace(case.settings, wd=0))
    ours, expected_losses, expected = Comparison(case, data, folder, torch.float32).from_our_start(
        1
    )
    assert_allclose(losses(ours), expected_losses, rtol=1e-5)
    # Tensors agree to 1e-5, unless rounding moves an input across a ReLU's zero. That has changed
    # one of ResNet-18's by 4e-3, and can happen to any network on another processor.
    theirs = buffers(expected)
    for number in zero:
        assert theirs[number].norm() < 1e-5
        theirs[number].zero_()
    assert_gradients_agree(buffers(load(ours)), theirs, per_tensor=2e-2)


def check_runs_cross_over(case: Case, data: Path, folder: Path, **extra_keys: object) -> None:
    """Each side trains an epoch, and the other continues from its checkpoint."""
    comparison = Comparison(case, data, folder)
    epoch = comparison.steps_per_epoch

    _, checkpoint = comparison.theirs(epoch, None)
    theirs = folder / "theirs.pth.tar"
    torch.save({**checkpoint, **extra_keys}, theirs, _use_new_zipfile_serialization=False)
    continued = comparison.ours("continued", 2 * epoch, "--resume", theirs)
    unbroken, _ = comparison.theirs(2 * epoch, None)
    assert_allclose(losses(continued), unbroken[epoch:], rtol=1e-8)

    ours = comparison.ours("first", epoch) / "checkpoint.pth.tar"
    their_losses, _ = comparison.theirs(2 * epoch, ours)
    unbroken = losses(comparison.ours("unbroken", 2 * epoch))
    assert_allclose(their_losses, unbroken[epoch:], rtol=1e-8)
