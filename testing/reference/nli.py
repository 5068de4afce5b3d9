"""The ANLI repository's training recipe, on transformers."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import torch

BETAS = (0.9, 0.999)


def is_spared(model: Any, name: str, spares_norms: bool = False) -> bool:
    """The scripts spare parameters from weight decay by name. They never trained ModernBERT."""
    is_norm = isinstance(model.get_submodule(name.rpartition(".")[0]), torch.nn.LayerNorm)
    by_kind = spares_norms or "ModernBert" in type(model).__name__
    return "bias" in name or "LayerNorm.weight" in name or (by_kind and is_norm)


@contextmanager
def wholly_in_float64() -> Iterator[None]:
    """Has transformers compute DeBERTa's scale and ModernBERT's rotation in float64 too."""
    from transformers.models.deberta_v2 import modeling_deberta_v2 as deberta
    from transformers.models.modernbert import modeling_modernbert as modernbert

    def scale(heads: torch.Tensor, terms: int) -> torch.Tensor:
        return torch.tensor(heads.size(-1) * terms, dtype=torch.float64).sqrt()

    def angles(self: Any, _: Any, positions: torch.Tensor, layer_type: str) -> Any:
        size = self.config.hidden_size // self.config.num_attention_heads
        theta = self.config.rope_parameters[layer_type]["rope_theta"]
        frequencies = theta ** (-torch.arange(0, size, 2, dtype=torch.float64) / size)
        turns = (positions[:, None, :, None] * frequencies).tile(2)
        return turns.cos(), turns.sin()

    def rotate(q: Any, k: Any, cos: Any, sin: Any, **_: Any) -> list[torch.Tensor]:
        return [x * cos + modernbert.rotate_half(x) * sin for x in (q, k)]

    with (
        patch.object(deberta, "scaled_size_sqrt", scale),
        patch.object(modernbert.ModernBertRotaryEmbedding, "forward", angles),
        patch.object(modernbert, "apply_rotary_pos_emb", rotate),
    ):
        yield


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
        spares_norms: bool = False,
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
            groups[is_spared(model, name, spares_norms)]["params"].append(parameter)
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
