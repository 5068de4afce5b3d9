"""The ANLI repository's training recipe, on transformers."""

import math
from typing import Any

import torch

BETAS = (0.9, 0.999)
EPSILON = 1e-8


class Recipe:
    """Clipping, a linear warm-up and decay, and the AdamW that transformers used to have."""

    def __init__(
        self, model: Any, rate: float, total: int, warmup: int, decay: float = 0, fused: bool = True
    ) -> None:
        self.model, self.rate, self.total, self.warmup, self.decay = (
            model,
            rate,
            total,
            warmup,
            decay,
        )
        self.optimizer = torch.optim.AdamW(
            model.parameters(), betas=BETAS, weight_decay=0, fused=fused
        )
        self.steps = 0

    def update(self) -> None:
        step, warmup = self.steps, self.warmup
        shape = step / warmup if step < warmup else (self.total - step) / (self.total - warmup)
        self.steps += 1
        torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)
        # The old formula adds epsilon before the bias correction, and decays after the step.
        epsilon = EPSILON / math.sqrt(1 - BETAS[1] ** self.steps)
        self.optimizer.param_groups[0].update(lr=self.rate * shape, eps=epsilon)
        self.optimizer.step()
        for name, parameter in self.model.named_parameters():
            if self.decay and "bias" not in name and "LayerNorm.weight" not in name:
                parameter.data.mul_(1 - self.rate * shape * self.decay)
        self.optimizer.zero_grad()
