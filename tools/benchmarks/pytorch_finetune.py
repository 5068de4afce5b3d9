"""Fine-tunes one of timm's networks until it is killed, and prints a line a step."""

import argparse
from typing import Any

import timm
import torch
import torch.nn.functional as F
import torchvision
from torch.utils.data import DataLoader
from torchvision import transforms as T

from testing.reference.transforms import MEAN, STD


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("style", choices=["plain", "tuned", "compiled"])
    parser.add_argument("arch")
    parser.add_argument("side", type=int)
    parser.add_argument("data", help="the folder that holds train/")
    options = parser.parse_args()
    tuned = options.style != "plain"
    device = "cuda" if torch.cuda.is_available() else "cpu"
    layout = torch.channels_last if tuned else torch.contiguous_format

    view = [
        T.RandomResizedCrop(options.side, (0.5, 1)),
        T.RandomHorizontalFlip(),
        T.ToTensor(),
        T.Normalize(MEAN, STD),
    ]
    images = torchvision.datasets.ImageFolder(f"{options.data}/train", T.Compose(view))
    loader = DataLoader(
        images,
        32,
        shuffle=True,
        drop_last=True,
        num_workers=2,
        persistent_workers=True,
        multiprocessing_context="fork",
    )
    model: Any = timm.create_model(options.arch, num_classes=len(images.classes)).to(
        device, memory_format=layout
    )
    if options.style == "compiled":
        model.compile()
    optimizer = torch.optim.AdamW(model.parameters(), 1e-3, weight_decay=0.05, fused=tuned or None)
    while True:
        for pixels, labels in loader:
            loss = F.cross_entropy(
                model(pixels.to(device, memory_format=layout)),
                labels.to(device),
                label_smoothing=0.1,
            )
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            print("Epoch:", loss.item(), flush=True)


if __name__ == "__main__":
    main()
