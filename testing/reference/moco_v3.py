"""MoCo v3 in PyTorch, with the tensor names and the optimizer state of its main_moco.py."""

from collections.abc import Callable
from typing import Any

import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch import nn

from testing.reference.method import Batch, Method, Settings, half_cosine, move_towards


class MatrixLars(torch.optim.Optimizer):
    """It decays and scales only the tensors of more than one dimension."""

    def __init__(self, parameters: Any, wd: float) -> None:
        super().__init__(
            parameters, {"lr": 0, "weight_decay": wd, "momentum": 0.9, "trust_coefficient": 0.001}
        )

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in (each for each in group["params"] if each.grad is not None):
                update = weight.grad
                if weight.dim() > 1:
                    update = update + group["weight_decay"] * weight
                    if weight.norm() > 0 and update.norm() > 0:
                        update = update * group["trust_coefficient"] * weight.norm() / update.norm()
                buffer = self.state[weight].setdefault("mu", torch.zeros_like(weight))
                weight.sub_(group["lr"] * buffer.mul_(group["momentum"]).add_(update))


def mlp(widths: list[int], last_norm: bool) -> nn.Module:
    layers: list[nn.Module] = []
    for inputs, outputs in zip(widths[:-2], widths[1:-1], strict=True):
        layers += [nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs), nn.ReLU()]
    layers += [nn.Linear(widths[-2], widths[-1], bias=False)]
    return nn.Sequential(*layers, *[nn.BatchNorm1d(widths[-1], affine=False)] * last_norm)


class MocoV3(Method):
    """Its momentum rises along a cosine, and a ViT's patch embedding is frozen."""

    def __init__(
        self, backbone: Callable[[], Any], dim: int, hidden: int, m: float, t: float, adamw: bool
    ) -> None:
        super().__init__()
        self.first_m, self.m, self.t, self.adamw = m, m, t, adamw
        self.base_encoder, self.momentum_encoder = backbone(), backbone()
        is_vit = hasattr(self.base_encoder, "pos_embed")
        for encoder in (self.base_encoder, self.momentum_encoder):
            head = mlp([encoder.features, *[hidden] * (1 + is_vit), dim], last_norm=True)
            setattr(encoder, "head" if is_vit else "fc", head)
        self.predictor = mlp([dim, hidden, dim], last_norm=is_vit)
        for name, parameter in self.base_encoder.named_parameters():
            parameter.requires_grad_(not name.startswith(("pos_embed", "patch_embed")))
        for layer in self.base_encoder.modules():
            if hasattr(layer, "bn2"):
                nn.init.zeros_(getattr(layer, "bn3", layer.bn2).weight)
        self.momentum_encoder.load_state_dict(self.base_encoder.state_dict())
        self.momentum_encoder.requires_grad_(False)

    def begin(self, settings: Settings, step: int, steps_per_epoch: int) -> None:
        self.m = 1 - (1 - self.first_m) * half_cosine(step / steps_per_epoch / settings.epochs)

    def contrast(self, queries: torch.Tensor, keys: torch.Tensor) -> torch.Tensor:
        everyones = [torch.empty_like(keys) for _ in range(dist.get_world_size())]
        dist.all_gather(everyones, keys)
        logits = F.normalize(queries) @ F.normalize(torch.cat(everyones)).T / self.t
        return (
            2
            * self.t
            * F.cross_entropy(logits, torch.arange(len(keys)) + len(keys) * dist.get_rank())
        )

    def forward(self, batch: Batch) -> torch.Tensor:
        queries = [self.predictor(self.base_encoder(view)) for view in batch.views]
        move_towards(self.momentum_encoder, self.base_encoder, self.m, eman=False)
        keys = [self.momentum_encoder(view) for view in batch.views]
        return self.contrast(queries[0], keys[1]) + self.contrast(queries[1], keys[0])

    def optimizer(self, settings: Settings) -> torch.optim.Optimizer:
        if self.adamw:
            return torch.optim.AdamW(self.parameters(), weight_decay=settings.wd)
        return MatrixLars(self.parameters(), settings.wd)

    def rate(self, settings: Settings, step: int, steps_per_epoch: int, batch: int) -> float:
        epoch, warmup = step / steps_per_epoch, settings.warmup_epoch
        shape = (
            epoch / warmup
            if epoch < warmup
            else half_cosine((epoch - warmup) / (settings.epochs - warmup))
        )
        return settings.lr * batch / 256 * shape
