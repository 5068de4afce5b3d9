"""The ANLI repository's training recipe, on transformers."""

import math
from typing import Any

import torch

BETAS = (0.9, 0.999)


class Recipe:
    """Clipping, a linear warm-up and decay, and the AdamW that transformers used to have."""

    def __init__(
        self,
        model: Any,
        rate: float,
        total: int,
        warmup: int,
        decay: float = 0,
        fused: bool = True,
        plain_adam: bool = False,
        epsilon: float = 1e-8,
        max_norm: float = 1,
    ) -> None:
        """`plain_adam` is the LSTM's recipe: torch's Adam, at a constant rate."""
        self.model, self.rate, self.decay, self.plain_adam = model, rate, decay, plain_adam
        self.total, self.warmup, self.steps = total, warmup, 0
        self.epsilon, self.max_norm = epsilon, max_norm
        groups: list[dict[str, Any]] = [
            {"params": [], "weight_decay": decay if plain_adam else 0},
            {"params": []},
        ]
        for name, parameter in model.named_parameters():
            groups["bias" in name or "LayerNorm.weight" in name]["params"].append(parameter)
        self.optimizer = torch.optim.Adam(groups, rate, BETAS, epsilon, fused=fused)

    def update(self) -> None:
        step, warmup = self.steps, self.warmup
        shape = step / warmup if step < warmup else (self.total - step) / (self.total - warmup)
        self.steps += 1
        torch.nn.utils.clip_grad_norm_(self.model.parameters(), self.max_norm)
        # The old formula adds epsilon before the bias correction, and decays after the step.
        for group in [] if self.plain_adam else self.optimizer.param_groups:
            group.update(
                lr=self.rate * shape, eps=self.epsilon / math.sqrt(1 - BETAS[1] ** self.steps)
            )
        self.optimizer.step()
        for parameter in self.optimizer.param_groups[0]["params"]:
            if self.decay and not self.plain_adam and parameter.grad is not None:
                parameter.data.mul_(1 - self.rate * shape * self.decay)
        self.optimizer.zero_grad()
