"""The original scripts' views, in torchvision on Pillow images."""

import random
from collections.abc import Callable

import torch
from PIL import Image, ImageFilter
from torchvision import transforms as T

MEAN = (0.485, 0.456, 0.406)
STD = (0.229, 0.224, 0.225)


def random_blur(image: Image.Image) -> Image.Image:
    return image.filter(ImageFilter.GaussianBlur(random.uniform(0.1, 2.0)))


def moco_v2(side: int, blur_probability: float = 0.5) -> Callable[[Image.Image], torch.Tensor]:
    return _view(side, 0.2, T.ColorJitter(0.4, 0.4, 0.4, 0.1), blur_probability)


def simclr(side: int, blur_probability: float = 0.5) -> Callable[[Image.Image], torch.Tensor]:
    return _view(side, 0.08, T.ColorJitter(0.8, 0.8, 0.8, 0.2), blur_probability)


def _view(
    side: int, min_area: float, jitter: T.ColorJitter, blur_probability: float
) -> Callable[[Image.Image], torch.Tensor]:
    return T.Compose(
        [
            T.RandomResizedCrop(side, scale=(min_area, 1.0)),
            T.RandomApply([jitter], p=0.8),
            T.RandomGrayscale(p=0.2),
            T.RandomApply([random_blur], p=blur_probability),
            T.RandomHorizontalFlip(),
            T.ToTensor(),
            T.Normalize(MEAN, STD),
        ]
    )


def evaluation(side: int) -> Callable[[Image.Image], torch.Tensor]:
    short_side = side if side <= 64 else round(side * 8 / 7)
    return T.Compose(
        [T.Resize(short_side), T.CenterCrop(side), T.ToTensor(), T.Normalize(MEAN, STD)]
    )


class TwoViews:
    def __init__(self, transform: Callable[[Image.Image], torch.Tensor]) -> None:
        self.transform = transform

    def __call__(self, image: Image.Image) -> torch.Tensor:
        return torch.stack([self.transform(image), self.transform(image)])


def normalize(pixels: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """Bytes [N, H, W, 3] to what ToTensor and Normalize would make of them."""
    return T.Normalize(MEAN, STD)(pixels.permute(0, 3, 1, 2).contiguous().to(dtype) / 255)


def multi_crop(
    side: int,
    local_crops: int = 8,
    areas: tuple[float, float] = (0.4, 0.05),
    bicubic: bool = True,
    blurs: bool = True,
) -> Callable[[Image.Image], list[torch.Tensor]]:
    """DINO's views. With no local crops and bilinear resizing, they are MoCo v3's."""

    def view(size: int, scale: tuple[float, float], blur: float, solarize: float = 0) -> T.Compose:
        mode = T.InterpolationMode.BICUBIC if bicubic else T.InterpolationMode.BILINEAR
        return T.Compose(
            [
                T.RandomResizedCrop(size, scale, interpolation=mode),
                T.RandomHorizontalFlip(),
                T.RandomApply([T.ColorJitter(0.4, 0.4, 0.2, 0.1)], p=0.8),
                T.RandomGrayscale(p=0.2),
                T.RandomApply([random_blur], p=blur * blurs),
                T.RandomSolarize(128, p=solarize),
                T.ToTensor(),
                T.Normalize(MEAN, STD),
            ]
        )

    views = [view(side, (areas[0], 1), 1), view(side, (areas[0], 1), 0.1, 0.2)]
    views += [view(round(side * 96 / 224), (areas[1], 0.4), 0.5)] * local_crops
    return lambda image: [each(image) for each in views]
