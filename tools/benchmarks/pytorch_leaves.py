"""Learns the coffee leaves' diseases or severity in PyTorch, by the recipe of `finetune`."""

import argparse
import csv
import math
import pathlib

import timm
import torch
import torch.nn.functional as F
from PIL import Image
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms as T

from testing.reference.transforms import MEAN, STD

COLUMNS = {"diseases": ["miner", "rust", "phoma", "cercospora"], "severity": ["severity"]}
BICUBIC = T.InterpolationMode.BICUBIC


class Leaves(Dataset[tuple[torch.Tensor, torch.Tensor]]):
    def __init__(self, folder: pathlib.Path, split: str, task: str, view: list[object]) -> None:
        with open(folder / "leaves.csv") as file:
            rows = [row for row in csv.DictReader(file) if row["split"] == split]
        self.paths = [folder / "images" / f"{row['id']}.jpg" for row in rows]
        self.labels = torch.tensor([[float(row[name]) for name in COLUMNS[task]] for row in rows])
        self.view = T.Compose([*view, T.ToTensor(), T.Normalize(MEAN, STD)])

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, torch.Tensor]:
        return self.view(Image.open(self.paths[index]).convert("RGB")), self.labels[index]


def train(model: torch.nn.Module, leaves: Leaves, task: str, epochs: int) -> None:
    loader = DataLoader(leaves, 32, shuffle=True, drop_last=True)
    total = epochs * len(loader)
    warmup = round(total / 10)
    groups = [
        {"params": [p for p in model.parameters() if p.dim() > 1], "weight_decay": 0.05},
        {"params": [p for p in model.parameters() if p.dim() == 1], "weight_decay": 0},
    ]
    optimizer = torch.optim.AdamW(groups, 1e-3, fused=True)

    def share_of_lr(step: int) -> float:
        if step < warmup:
            return (step + 1) / warmup
        return (1 + math.cos(math.pi * (step - warmup) / (total - warmup))) / 2

    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, share_of_lr)
    for _ in range(epochs):
        for pixels, labels in loader:
            if task == "diseases":
                loss = F.binary_cross_entropy_with_logits(model(pixels), labels)
            else:
                standardised = (labels - leaves.labels.mean()) / leaves.labels.std(correction=0)
                loss = F.mse_loss(model(pixels), standardised)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=pathlib.Path, help="it holds leaves.csv and images/")
    parser.add_argument("task", choices=COLUMNS)
    parser.add_argument("--image_size", type=int, default=224)
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.manual_seed(options.seed)
    side, task = options.image_size, options.task

    model = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=len(COLUMNS[task]))
    model.to(memory_format=torch.channels_last)
    crop = [T.RandomResizedCrop(side, (0.5, 1), interpolation=BICUBIC), T.RandomHorizontalFlip()]
    training = Leaves(options.folder, "train", task, crop)
    if task == "diseases":
        model.get_parameter("fc.bias").detach().copy_(training.labels.mean(0).logit())
    train(model, training, task, options.epochs)

    centre = [T.Resize(int(side / model.pretrained_cfg["crop_pct"]), BICUBIC), T.CenterCrop(side)]
    test = Leaves(options.folder, "test", task, centre)
    model.eval()
    with torch.no_grad():
        outputs = torch.cat([model(pixels) for pixels, _ in DataLoader(test, 64)])
    if task == "diseases":
        predicted = (outputs > 0).float()
        right, both = (predicted * test.labels).sum(0), (predicted + test.labels).sum(0)
        micro, macro = 2 * right.sum() / both.sum(), (2 * right / both).mean()
        print(f"Micro F1: {micro:.4f} Macro F1: {macro:.4f}")
    else:
        grades = outputs * training.labels.std(correction=0) + training.labels.mean()
        pearson = torch.cat([grades, test.labels], 1).T.corrcoef()[0, 1]
        print(f"Pearson: {pearson:.4f} MAE: {F.l1_loss(grades, test.labels):.4f}")


if __name__ == "__main__":
    main()
