"""SimCLR in PyTorch, with PyTorch's own differentiable gather."""

import math
from typing import Any

import torch
import torch.distributed as dist
import torch.distributed.nn.functional as differentiable
import torch.nn.functional as F
from torch import nn

from testing.reference.byol import Lars
from testing.reference.method import Batch, Method, Settings, half_cosine
from testing.reference.networks import resnet


class Simclr(Method):
    def __init__(self, arch: str, dim: int, hidden: int, temperature: float) -> None:
        super().__init__()
        self.temperature = temperature
        backbone: Any = resnet(arch, None)
        self.backbone = backbone
        self.projection_head = nn.Sequential(
            nn.Linear(backbone.features, hidden, bias=False),
            nn.BatchNorm1d(hidden),
            nn.ReLU(),
            nn.Linear(hidden, dim, bias=False),
            nn.BatchNorm1d(dim),
        )

    def forward(self, batch: Batch) -> torch.Tensor:
        mine = F.normalize(self.projection_head(self.backbone(torch.cat(batch.views))))
        logits = mine @ torch.cat(differentiable.all_gather(mine)).T / self.temperature
        own = torch.arange(len(mine)) + len(mine) * dist.get_rank()
        logits = logits.masked_fill(F.one_hot(own, logits.shape[1]).bool(), -math.inf)
        return F.cross_entropy(logits, own.roll(len(mine) // 2))

    def optimizer(self, settings: Settings) -> torch.optim.Optimizer:
        vectors = [tensor for tensor in self.parameters() if tensor.dim() == 1]
        others = [tensor for tensor in self.parameters() if tensor.dim() > 1]
        exempt = {"params": vectors, "weight_decay": 0.0, "lars_exclude": True}
        return Lars([exempt, {"params": others}], settings, paper=True)

    def rate(self, settings: Settings, step: int, steps_per_epoch: int, batch: int) -> float:
        warmup, total = settings.warmup_epoch * steps_per_epoch, settings.epochs * steps_per_epoch
        shape = step / warmup if step < warmup else half_cosine((step - warmup) / (total - warmup))
        return settings.lr * math.sqrt(batch) * shape


class Adapt(Simclr):
    """It has frozen statistics, and a head that first learns alone, at ten times the rate."""

    def __init__(self, arch: str, head_only_steps: int) -> None:
        super().__init__(arch, dim=128, hidden=2048, temperature=0.3)
        self.backbone.eval()
        self.head_only_steps = head_only_steps

    def begin(self, settings: Settings, step: int, steps_per_epoch: int) -> None:
        self.waits = step < self.head_only_steps

    def before_update(self, optimizer: torch.optim.Optimizer) -> None:
        if self.waits:
            self.backbone.zero_grad()

    def optimizer(self, settings: Settings) -> torch.optim.Optimizer:
        vectors = [each for each in self.backbone.parameters() if each.dim() == 1]
        others = [each for each in self.backbone.parameters() if each.dim() > 1]
        head: dict[str, Any] = {"params": self.projection_head.parameters(), "lr_scale": 10}
        groups: list[dict[str, Any]] = [
            {"params": vectors},
            {"params": others, "weight_decay": settings.wd},
            head,
        ]
        return torch.optim.AdamW(groups, weight_decay=0)

    def rate(self, settings: Settings, step: int, steps_per_epoch: int, batch: int) -> float:
        return super().rate(settings, step, steps_per_epoch, batch=1)
