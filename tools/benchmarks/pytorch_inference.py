"""Runs a hub's image model over JPEG files until it is killed, and prints a line for each batch."""

import argparse
import os
import tempfile
from collections.abc import Callable
from typing import Any

import onnxruntime
import torch
import transformers
from torch.utils.data import DataLoader
from torchvision import transforms as T
from torchvision.datasets import ImageFolder

from testing.reference.transforms import MEAN, STD

BATCH, SIDE = 32, 224


class Features(torch.nn.Module):
    """With `classes`, the features go through a classifier and a softmax."""

    def __init__(self, name: str, classes: int) -> None:
        super().__init__()
        self.trunk = transformers.AutoModel.from_pretrained(name)
        self.head = torch.nn.Sequential(torch.nn.Flatten())
        if classes:
            self.head.extend([torch.nn.LazyLinear(classes), torch.nn.Softmax(1)])

    def forward(self, images: torch.Tensor) -> Any:
        return self.head(self.trunk(images).pooler_output)


def runner(style: str, model: Features) -> Callable[[torch.Tensor], object]:
    example = torch.zeros(BATCH, 3, SIDE, SIDE)
    model(example[:1])
    if style == "plain":
        return torch.inference_mode()(model)
    if style == "tuned":
        model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        return torch.inference_mode()(lambda x: model(x.to(memory_format=torch.channels_last)))
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = len(os.sched_getaffinity(0))
    with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
        torch.onnx.export(model, (example,), file.name, input_names=["images"], dynamo=False)
        session = onnxruntime.InferenceSession(file.name, settings)
    return lambda images: session.run(None, {"images": images.numpy()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("style", choices=["plain", "tuned", "onnxruntime"])
    parser.add_argument("model")
    parser.add_argument("data", help="a folder that holds CLASS/*.jpg")
    parser.add_argument("--classes", type=int, default=0)
    options = parser.parse_args()
    with torch.no_grad():
        run = runner(options.style, Features(options.model, options.classes).eval())
    resize = T.Resize(256, T.InterpolationMode.BICUBIC)
    view = T.Compose([resize, T.CenterCrop(SIDE), T.ToTensor(), T.Normalize(MEAN, STD)])
    images = ImageFolder(options.data, view)
    loader = DataLoader(images, BATCH, num_workers=1, drop_last=True, persistent_workers=True)
    while True:
        for batch, _ in loader:
            run(batch)
            print("Epoch:", flush=True)


if __name__ == "__main__":
    main()
