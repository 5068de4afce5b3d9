"""BYOL and LARS in PyTorch, in the forms of EMAN's main_byol.py and of the BYOL authors."""

import copy
from collections import OrderedDict
from collections.abc import Iterator
from typing import Any

import torch
import torch.nn.functional as F
from torch import nn

from testing.reference.method import Batch, Method, Settings, half_cosine, move_towards
from testing.reference.networks import Norm, resnet


class Lars(torch.optim.Optimizer):
    """Takes every setting from its groups, so a loaded state must have the script's keys."""

    def __init__(self, groups: list[dict[str, Any]], settings: Settings, paper: bool) -> None:
        self.paper = paper
        defaults = {"lr": settings.lr, "weight_decay": settings.wd, "momentum": 0.9}
        super().__init__(groups, {**defaults, "dampening": 0, "nesterov": False, "eta": 0.001})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            assert group["dampening"] == 0 and not group["nesterov"]
            decay, rate = group["weight_decay"], group["lr"]
            for weight in group["params"]:
                if weight.grad is None:
                    continue
                update = weight.grad + decay * weight
                if not group.get("lars_exclude"):
                    script_length = weight.grad.norm() + decay * weight.norm()
                    length = update.norm() if self.paper else script_length
                    update *= group["eta"] * weight.norm() / length
                buffer = self.state[weight].setdefault("momentum_buffer", torch.zeros_like(weight))
                buffer.mul_(group["momentum"]).add_(update if self.paper else rate * update)
                weight.sub_(rate * buffer if self.paper else buffer)


class Byol(Method):
    def __init__(
        self,
        arch: str,
        m: float,
        dim: int,
        hidden: int,
        eman: bool = False,
        paper: bool = False,
        norm: Norm | None = None,
    ) -> None:
        super().__init__()
        self.m, self.eman, self.paper = m, eman, paper

        def head(inputs: int) -> nn.Module:
            first, last = nn.Linear(inputs, hidden, bias=paper), nn.Linear(hidden, dim, bias=False)
            mlp = nn.Sequential(first, (norm or nn.BatchNorm1d)(hidden), nn.ReLU(), last)
            return nn.Sequential(OrderedDict(mlp=mlp))

        backbone: Any = resnet(arch, None, norm or nn.BatchNorm2d)
        self.online_net = nn.Sequential(
            OrderedDict(backbone=backbone, neck=head(backbone.features))
        )
        self.target_net = copy.deepcopy(self.online_net).requires_grad_(False).train(not eman)
        self.predictor = head(dim)

    def forward(self, batch: Batch) -> torch.Tensor:
        predictions = [self.predictor(self.online_net(view)) for view in batch.views]
        targets = [self.target_net(view) for view in batch.views]
        cosines = map(F.cosine_similarity, predictions, reversed(targets))
        return 4 - 2 * torch.stack(list(cosines)).sum(0).mean()

    def optimizer(self, settings: Settings) -> torch.optim.Optimizer:
        def those(exempt: bool) -> Iterator[torch.Tensor]:
            for name, tensor in self.named_parameters():
                by_name = any(part in name for part in ("bn", "downsample.1", "bias"))
                if (tensor.dim() == 1 if self.paper else by_name) == exempt:
                    yield tensor

        exempt = {"params": those(True), "weight_decay": 0.0, "lars_exclude": True}
        return Lars([exempt, {"params": those(False)}], settings, self.paper)

    def rate(self, settings: Settings, step: int, steps_per_epoch: int, batch: int) -> float:
        if not self.paper:
            return super().rate(settings, step, steps_per_epoch, batch)
        warmup, total = settings.warmup_epoch * steps_per_epoch, settings.epochs * steps_per_epoch
        shape = step / warmup if step < warmup else half_cosine((step - warmup) / (total - warmup))
        return settings.lr * batch / 256 * shape

    def after_update(self, progress: float) -> None:
        tau = 1 - (1 - self.m) * half_cosine(progress)
        move_towards(self.target_net, self.online_net, tau, self.eman)
