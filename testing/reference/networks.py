"""torchvision's ResNets, and Lockstep's other architectures built from torchvision's parts."""

import math
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
import torchvision
from torch import nn
from torchvision.models.resnet import BasicBlock, Bottleneck

Norm = Callable[[int], nn.Module]


def resnet(name: str, outputs: int | None, norm: Norm = nn.BatchNorm2d) -> nn.Module:
    """With `outputs` None, the network ends at its pooled features."""
    if name == "resnet8_cifar":
        network = _restaged(BasicBlock, 16, [1, 1, 1], norm)
    elif name == "resnet50w2x":
        network = _restaged(Bottleneck, 128, [3, 4, 6, 3], norm)
    else:
        network = torchvision.models.get_model(name.removesuffix("_cifar"), norm_layer=norm)
    if name.endswith("_cifar"):
        network.conv1 = _convolution(network.conv1.out_channels, kernel=3, stride=1)
        network.maxpool = nn.Identity()
    network.features = network.fc.in_features
    network.fc = nn.Identity() if outputs is None else nn.Linear(network.features, outputs)
    return network


def _convolution(width: int, kernel: int, stride: int) -> nn.Conv2d:
    stem = nn.Conv2d(3, width, kernel, stride, kernel // 2, bias=False)
    nn.init.kaiming_normal_(stem.weight, mode="fan_out")
    return stem


def _restaged(
    block: type[BasicBlock | Bottleneck], width: int, depths: list[int], norm: Norm
) -> torchvision.models.ResNet:
    network = torchvision.models.resnet18(norm_layer=norm)
    network.conv1, network.bn1 = _convolution(width, kernel=7, stride=2), norm(width)
    network.inplanes, network.layer4 = width, nn.Identity()
    for stage, depth in enumerate(depths):
        layer = network._make_layer(block, width << stage, depth, stride=2 if stage else 1)
        setattr(network, f"layer{stage + 1}", layer)
    network.fc = nn.Linear(network.inplanes, 1)
    for module in network.modules():
        if isinstance(module, nn.Conv2d):
            nn.init.kaiming_normal_(module.weight, mode="fan_out")
    return network


def any_size_vit(network: Any) -> Any:
    """Takes the head off timm's ViT, and resizes its positions in their own precision."""

    def add_positions(patches: torch.Tensor) -> torch.Tensor:
        first, table = network.pos_embed[:, :1], network.pos_embed[:, 1:]
        old, new = math.isqrt(table.shape[1]), math.isqrt(patches.shape[1])
        if new != old:
            grid = F.interpolate(
                table.mT.unflatten(2, (old, old)), new, mode="bicubic", antialias=True
            )
            table = grid.flatten(2).mT
        return torch.cat(
            [(network.cls_token + first).expand(len(patches), -1, -1), patches + table], 1
        )

    network.reset_classifier(0)
    network.patch_embed.strict_img_size = False
    network._pos_embed = add_positions
    network.features = network.num_features
    return network.train().requires_grad_()
