"""Holds //tools:embed to PyTorch on real ResNet-18 weights, and trains PyTorch's linear probe.

The probe is the counterpart of `lincls --cache_features --cos`.
"""

import argparse
import json

import numpy as np
import safetensors.torch
import torch
import torch.nn.functional as F
from torchvision.datasets import ImageFolder

from testing.reference.method import half_cosine
from testing.reference.networks import resnet
from testing.reference.transforms import evaluation


@torch.no_grad()
def embed(network: torch.nn.Module, images: ImageFolder) -> torch.Tensor:
    return torch.cat([network(batch) for batch, _ in torch.utils.data.DataLoader(images, 32)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", help="a .safetensors file")
    parser.add_argument("data", help="the folder that holds train/ and val/")
    parser.add_argument("features", help="what embed wrote for the whole of that folder")
    parser.add_argument("--lr", type=float, default=0.1)
    parser.add_argument("--epochs", type=int, default=30)
    parser.add_argument("--batch_size", type=int, default=64)
    arguments = parser.parse_args()
    torch.manual_seed(0)

    network = resnet("resnet18", None).eval()
    weights = safetensors.torch.load_file(arguments.weights)
    network.load_state_dict({k: v for k, v in weights.items() if not k.startswith("fc.")})
    train, val = (ImageFolder(f"{arguments.data}/{s}", evaluation(224)) for s in ("train", "val"))
    features, val_features = embed(network, train), embed(network, val)
    ours = torch.from_numpy(np.load(arguments.features))
    cosines = F.cosine_similarity(ours, torch.cat([features, val_features]))

    head = torch.nn.Linear(features.shape[1], len(train.classes))
    torch.nn.init.normal_(head.weight, std=0.01)
    torch.nn.init.zeros_(head.bias)
    optimizer = torch.optim.SGD(head.parameters(), arguments.lr, momentum=0.9)
    for epoch in range(arguments.epochs):
        optimizer.param_groups[0]["lr"] = arguments.lr * half_cosine(epoch / arguments.epochs)
        for rows in torch.randperm(len(train)).split(arguments.batch_size):
            optimizer.zero_grad()
            F.cross_entropy(head(features[rows]), torch.tensor(train.targets)[rows]).backward()
            optimizer.step()
    top1 = (head(val_features).argmax(1) == torch.tensor(val.targets)).float().mean() * 100
    print(json.dumps({"lowest_cosine": cosines.min().item(), "probe_top1": top1.item()}))


if __name__ == "__main__":
    main()
