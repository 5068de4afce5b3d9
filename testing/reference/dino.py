"""DINO in PyTorch, with the tensor names and the checkpoint keys of main_dino.py."""

import itertools
import warnings
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch import nn

from testing.reference.method import Batch, Method, Settings, half_cosine, move_towards
from testing.reference.moco_v3 import MatrixLars


@dataclass
class Recipe:
    """Each has the name and the default of its flag."""

    out_dim: int = 65536
    hidden_dim: int = 2048
    bottleneck_dim: int = 256
    norm_last_layer: bool = True
    use_bn_in_head: bool = False
    momentum_teacher: float = 0.996
    warmup_teacher_temp: float = 0.04
    teacher_temp: float = 0.04
    warmup_teacher_temp_epochs: int = 0
    weight_decay_end: float = 0.4
    min_lr: float = 1e-6
    clip_grad: float = 3
    freeze_last_layer: int = 1
    optimizer: str = "adamw"

    def flags(self) -> list[object]:
        return [word for name, value in asdict(self).items() for word in (f"--{name}", value)]


class Network(nn.Module):
    def __init__(self, backbone: Any, recipe: Recipe) -> None:
        super().__init__()
        self.backbone = backbone
        layers: list[nn.Module] = []
        for inputs in (backbone.features, recipe.hidden_dim):
            layers += [
                nn.Linear(inputs, recipe.hidden_dim),
                *[nn.BatchNorm1d(recipe.hidden_dim)] * recipe.use_bn_in_head,
                nn.GELU(),
            ]
        mlp = nn.Sequential(*layers, nn.Linear(recipe.hidden_dim, recipe.bottleneck_dim))
        for layer in mlp:
            if isinstance(layer, nn.Linear):
                nn.init.normal_(layer.weight, std=0.02)
                nn.init.zeros_(layer.bias)
        with warnings.catch_warnings(action="ignore"):  # This old form has the script's names.
            last: Any = nn.utils.weight_norm(
                nn.Linear(recipe.bottleneck_dim, recipe.out_dim, bias=False)
            )
        nn.init.ones_(last.weight_g).requires_grad_(not recipe.norm_last_layer)
        self.head = nn.ModuleDict({"mlp": mlp, "last_layer": last})

    def forward(self, views: list[torch.Tensor]) -> tuple[torch.Tensor, ...]:
        features = [
            self.backbone(torch.cat(list(same)))
            for _, same in itertools.groupby(views, torch.Tensor.size)
        ]
        return self.head["last_layer"](F.normalize(self.head["mlp"](torch.cat(features)))).chunk(
            len(views)
        )


class Dino(Method):
    def __init__(self, backbone: Callable[[], Any], recipe: Recipe) -> None:
        super().__init__()
        self.recipe = recipe
        self.student, self.teacher = Network(backbone(), recipe), Network(backbone(), recipe)
        self.teacher.requires_grad_(False).load_state_dict(self.student.state_dict())
        self.dino_loss: Any = nn.Module()
        self.dino_loss.register_buffer("center", torch.zeros(1, recipe.out_dim))

    def begin(self, settings: Settings, step: int, steps_per_epoch: int) -> None:
        recipe = self.recipe
        self.epoch = step // steps_per_epoch
        ramp = np.linspace(
            recipe.warmup_teacher_temp, recipe.teacher_temp, recipe.warmup_teacher_temp_epochs
        )
        self.temperature = ramp[self.epoch] if self.epoch < len(ramp) else recipe.teacher_temp
        left = half_cosine(step / steps_per_epoch / settings.epochs)
        self.decay = recipe.weight_decay_end + (settings.wd - recipe.weight_decay_end) * left

    def forward(self, batch: Batch) -> torch.Tensor:
        teachers, students = self.teacher(batch.views[:2]), self.student(batch.views)
        targets = [
            ((logits - self.dino_loss.center) / self.temperature).softmax(1) for logits in teachers
        ]
        guesses = [(logits / 0.1).log_softmax(1) for logits in students]
        terms = [
            -(target * guess).sum(1).mean()
            for t, target in enumerate(targets)
            for s, guess in enumerate(guesses)
            if s != t
        ]
        dist.all_reduce(mean := torch.cat(teachers).mean(0) / dist.get_world_size())
        self.dino_loss.center = 0.9 * self.dino_loss.center + 0.1 * mean
        return torch.stack(terms).mean()

    def before_update(self, optimizer: torch.optim.Optimizer) -> None:
        optimizer.param_groups[0]["weight_decay"] = self.decay
        for name, parameter in self.student.named_parameters():
            if parameter.grad is not None and self.recipe.clip_grad:
                nn.utils.clip_grad_norm_(parameter, self.recipe.clip_grad)
            if "last_layer" in name and self.epoch < self.recipe.freeze_last_layer:
                parameter.grad = None

    def after_update(self, progress: float) -> None:
        move_towards(
            self.teacher,
            self.student,
            1 - (1 - self.recipe.momentum_teacher) * half_cosine(progress),
            eman=False,
        )

    def optimizer(self, settings: Settings) -> torch.optim.Optimizer:
        trained = [each for each in self.student.parameters() if each.requires_grad]
        groups: list[dict[str, Any]] = [
            {"params": [each for each in trained if each.dim() > 1]},
            {"params": [each for each in trained if each.dim() == 1], "weight_decay": 0.0},
        ]
        if self.recipe.optimizer == "lars":
            return MatrixLars(groups, 0)
        return (
            torch.optim.SGD(groups, momentum=0.9)
            if self.recipe.optimizer == "sgd"
            else torch.optim.AdamW(groups)
        )

    def rate(self, settings: Settings, step: int, steps_per_epoch: int, batch: int) -> float:
        peak, low = settings.lr * batch / 256, self.recipe.min_lr
        warmup, total = settings.warmup_epoch * steps_per_epoch, settings.epochs * steps_per_epoch
        if step < warmup:
            return float(np.linspace(0, peak, warmup)[step])
        return low + (peak - low) * half_cosine((step - warmup) / (total - warmup))

    def script_keys(self) -> dict[str, object]:
        wrapper = "module." if any(True for _ in self.teacher.buffers()) else ""
        return {
            "student": self.student.state_dict(prefix="module."),
            "teacher": self.teacher.state_dict(prefix=wrapper),
            "dino_loss": self.dino_loss.state_dict(),
        }
