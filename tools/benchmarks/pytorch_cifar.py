"""Trains DINO or MoCo v3 in PyTorch by the manual's short CIFAR-10 recipe, and scores it by kNN."""

import argparse
import json
import random
from functools import partial
from typing import Any

import torch
import torch.distributed as dist
from torch.utils.data import DataLoader
from torchvision.datasets import ImageFolder

from testing.reference.dino import Dino, Recipe
from testing.reference.method import Batch, Settings
from testing.reference.moco_v3 import MocoV3
from testing.reference.networks import resnet
from testing.reference.transforms import multi_crop
from tools.benchmarks.pytorch_simclr import knn_top1

SIDE, BATCH = 32, 128


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method", choices=["dino", "moco_v3"])
    parser.add_argument("data", help="the folder that holds train/ and val/")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.manual_seed(options.seed)
    random.seed(options.seed)
    dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)

    backbone = partial(resnet, "resnet8_cifar", None)
    method: Any
    if options.method == "dino":
        recipe = Recipe(
            4096,
            512,
            128,
            use_bn_in_head=True,
            momentum_teacher=0.99,
            weight_decay_end=0.04,
            freeze_last_layer=0,
        )
        method = Dino(backbone, recipe)
        settings = Settings(lr=0.002, epochs=3, wd=0.04)
        views, scored = multi_crop(SIDE, 0, (0.2, 0), blurs=False), method.teacher.backbone
    else:
        method = MocoV3(backbone, dim=128, hidden=512, m=0.9, t=0.2, adamw=True)
        settings = Settings(lr=0.01, epochs=1, wd=0.05)
        views, scored = (
            multi_crop(SIDE, 0, (0.2, 0), bicubic=False, blurs=False),
            method.base_encoder,
        )
    method.to(memory_format=torch.channels_last)
    optimizer = method.optimizer(settings)
    loader = DataLoader(
        ImageFolder(f"{options.data}/train", views), BATCH, shuffle=True, drop_last=True
    )
    batches = (batch for _ in range(settings.epochs) for batch in loader)
    for step, (crops, labels) in enumerate(batches):
        for group in optimizer.param_groups:
            group["lr"] = method.rate(settings, step, len(loader), BATCH)
        method.begin(settings, step, len(loader))
        optimizer.zero_grad()
        loss = method(Batch(crops, labels, torch.empty(0)))
        loss.backward()
        method.before_update(optimizer)
        optimizer.step()
        method.after_update(step / len(loader) / settings.epochs)
    scored.fc = torch.nn.Identity()
    print(json.dumps({"last_loss": loss.item(), "knn_top1": knn_top1(scored, options.data, SIDE)}))


if __name__ == "__main__":
    main()
