"""Public image models and their inputs, for the baselines."""

from collections.abc import Callable

import timm
import torch
import transformers
from PIL import Image
from torch.utils.data import Dataset
from torchvision import transforms as T

from testing.reference.transforms import MEAN, STD
from tools.scorecard.sets import Row

BICUBIC = T.InterpolationMode.BICUBIC


class Images(Dataset[tuple[torch.Tensor, int]]):
    """Gives each row's pixels and its number."""

    def __init__(self, rows: list[Row], *view: Callable[[Image.Image], Image.Image]) -> None:
        self.rows = rows
        self.view = T.Compose([*view, T.ToTensor(), T.Normalize(MEAN, STD)])

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        return self.view(Image.open(self.rows[index]["path"]).convert("RGB")), index


class TransformersClassifier(torch.nn.Module):
    def __init__(self, name: str, outputs: int) -> None:
        super().__init__()
        self.model = transformers.AutoModelForImageClassification.from_pretrained(
            name, num_labels=outputs
        )

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.model(pixels).logits
        return logits


def classifier(name: str, outputs: int) -> torch.nn.Module:
    """With no outputs, it gives the features that a classifier would read."""
    if not name.startswith("timm/"):
        return TransformersClassifier(name, outputs)
    model: torch.nn.Module = timm.create_model(f"hf-hub:{name}", True, num_classes=outputs)
    return model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def outputs_of(model: torch.nn.Module, images: Images) -> torch.Tensor:
    model.eval()
    with torch.no_grad():
        return torch.cat([model(pixels) for pixels, _ in torch.utils.data.DataLoader(images, 64)])
