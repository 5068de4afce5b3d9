"""Distillation of pooled features in PyTorch."""

from typing import Any

import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch import nn

from testing.reference.method import Batch, Method, Settings, half_cosine


class Distill(Method):
    def __init__(self, student: Any, teacher: Any, teacher_size: int) -> None:
        super().__init__()
        self.backbone = student
        self.projection_head = nn.Linear(student.features, teacher.features)
        self.teachers = [teacher.eval().requires_grad_(False)]  # A list keeps it out of the state.
        self.teacher_size = teacher_size

    def forward(self, batch: Batch) -> torch.Tensor:
        (images,) = batch.views
        seen = F.interpolate(images, self.teacher_size, mode="bilinear", antialias=True)
        features = F.normalize(self.teachers[0].to(images.dtype)(seen))
        dist.all_reduce(mean := features.mean(0) / dist.get_world_size())
        targets = features - mean
        return (
            2 - 2 * F.cosine_similarity(self.projection_head(self.backbone(images)), targets)
        ).mean()

    def optimizer(self, settings: Settings) -> torch.optim.Optimizer:
        vectors = [each for each in self.parameters() if each.dim() == 1]
        others = [each for each in self.parameters() if each.dim() > 1]
        groups: list[dict[str, Any]] = [
            {"params": vectors, "weight_decay": 0.0},
            {"params": others},
        ]
        return torch.optim.AdamW(groups, weight_decay=settings.wd)

    def rate(self, settings: Settings, step: int, steps_per_epoch: int, batch: int) -> float:
        return settings.lr * half_cosine(step / steps_per_epoch / settings.epochs)
