"""Supervised training in PyTorch: the ImageNet example's recipe, and the one for public weights."""

from typing import Any

import torch
import torch.nn.functional as F

from testing.reference.method import Batch, Method, Settings, half_cosine


class Supervised(Method):
    def __init__(self, network: Any, smoothing: float = 0) -> None:
        super().__init__()
        self.classify = network.train().requires_grad_().forward
        self.smoothing = smoothing
        # Adopting the parts, not the network, keeps their names free of a prefix.
        for name, parameter in network.named_parameters(recurse=False):
            self.register_parameter(name, parameter)
        for name, layer in network.named_children():
            self.add_module(name, layer)

    def forward(self, batch: Batch) -> torch.Tensor:
        return self.loss(self.classify(batch.views[0]), batch.labels)

    def loss(self, logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        return F.cross_entropy(logits, labels, label_smoothing=self.smoothing)


class Finetune(Supervised):
    def __init__(self, network: Any, layer_decay: float = 1) -> None:
        super().__init__(network, smoothing=0.1)
        self.layer_decay = layer_decay
        self.depth = len(getattr(network, "blocks", []))

    def layers_above(self, name: str) -> int:
        if self.layer_decay == 1 or name.startswith(("norm.", "head.")):
            return 0
        if name.startswith(
            ("stem.", "stages.")
        ):  # The third stage of this ConvNeXt has four blocks.
            last_of_third = name.startswith("stages.2.blocks.3.")
            return (
                6
                if name.startswith("stem.")
                else 2
                if last_of_third
                else [5, 4, 3, 1][int(name.split(".")[1])]
            )
        return (
            self.depth - int(name.split(".")[1]) if name.startswith("blocks.") else self.depth + 1
        )

    def optimizer(self, settings: Settings) -> torch.optim.Optimizer:
        kinds: dict[tuple[int, bool], list[torch.Tensor]] = {}
        for name, parameter in self.named_parameters():
            decays = parameter.dim() > 1 and not name.endswith(("_token", "pos_embed"))
            kinds.setdefault((self.layers_above(name), decays), []).append(parameter)
        return torch.optim.AdamW(
            {
                "params": kinds[above, decays],
                "weight_decay": settings.wd * decays,
                "lr_scale": self.layer_decay**above,
            }
            for above, decays in sorted(kinds)
        )

    def rate(self, settings: Settings, step: int, steps_per_epoch: int, batch: int) -> float:
        warmup, total = settings.warmup_epoch * steps_per_epoch, settings.epochs * steps_per_epoch
        return settings.lr * (
            (step + 1) / warmup
            if step < warmup
            else half_cosine((step - warmup) / (total - warmup))
        )
