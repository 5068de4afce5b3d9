"""What the reference loop needs of a training method."""

import math
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn


@dataclass
class Settings:
    """The flags that the scripts share."""

    lr: float
    epochs: int
    wd: float = 0.0
    cos: bool = False
    schedule: tuple[int, ...] = ()
    warmup_epoch: int = 0

    def flags(self) -> list[object]:
        return [
            *("--lr", self.lr, "--epochs", self.epochs, "--wd", self.wd),
            *("--warmup-epoch", self.warmup_epoch, "--schedule", *self.schedule),
            f"--cos={self.cos}",
        ]


@dataclass
class Batch:
    """One rank's part of a batch."""

    views: list[torch.Tensor]
    labels: torch.Tensor
    shuffle: torch.Tensor  # Of the global batch.


def half_cosine(progress: float) -> float:
    return (1 + math.cos(math.pi * progress)) / 2


class Method(nn.Module):
    """`forward` takes a Batch, and returns the mean loss of its images."""

    def optimizer(self, settings: Settings) -> torch.optim.Optimizer:
        return torch.optim.SGD(self.parameters(), settings.lr, 0.9, weight_decay=settings.wd)

    def rate(self, settings: Settings, step: int, steps_per_epoch: int, batch: int) -> float:
        epoch, warmup = step // steps_per_epoch, settings.warmup_epoch
        if epoch < warmup:
            return settings.lr * (step + 1) / (warmup * steps_per_epoch)
        if settings.cos:
            return settings.lr * half_cosine((epoch - warmup) / (settings.epochs - warmup))
        return settings.lr * 0.1 ** sum(epoch >= milestone for milestone in settings.schedule)

    def begin(self, settings: Settings, step: int, steps_per_epoch: int) -> None:
        """Sets what is scheduled, besides the learning rate, before the forward pass."""

    def before_update(self, optimizer: torch.optim.Optimizer) -> None:
        """May change the gradients, and the optimizer's settings."""

    def script_keys(self) -> dict[str, object]:
        """Returns what the script's checkpoint holds in place of a `state_dict`."""
        return {}

    def after_update(self, progress: float) -> None:
        """`progress` is the share of all updates that came before this one."""


def with_state_dict(checkpoint: dict[str, Any]) -> dict[str, Any]:
    """Joins the three parts of a DINO checkpoint under the key that the others have."""
    if "student" not in checkpoint:
        return checkpoint
    joined = {
        f"module.{part}.{name.removeprefix('module.')}": tensor
        for part in ("student", "teacher", "dino_loss")
        for name, tensor in checkpoint[part].items()
    }
    return {**checkpoint, "state_dict": joined}


@torch.no_grad()
def move_towards(target: nn.Module, online: nn.Module, momentum: float, eman: bool) -> None:
    pairs = list(zip(target.parameters(), online.parameters(), strict=True))
    buffers = list(zip(target.buffers(), online.buffers(), strict=True))
    for old, new in [*pairs, *(buffers if eman else [])]:
        old.copy_(old * momentum + new * (1 - momentum) if old.is_floating_point() else new)
