"""Generated pictures and background jobs for the tests, as a pytest plugin."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from testing.jobs import Start, starter

CLASSES = ["ant", "Bee", "cat", "dög"]


def picture(seed: int, width: int, height: int) -> Image.Image:
    """Smooth colour, hard edges and grain, which each trouble another kind of filter."""
    random = np.random.default_rng(seed)
    coarse = Image.fromarray(random.integers(0, 256, (5, 5, 3), dtype=np.uint8))
    pixels = np.array(coarse.resize((width, height), Image.Resampling.BICUBIC), dtype=np.float64)
    for _ in range(6):
        x, y = random.integers(width), random.integers(height)
        pixels[y : y + height // 4, x : x + width // 4] = random.integers(0, 256, 3)
    pixels += random.normal(0, 8, pixels.shape)
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


@pytest.fixture(scope="session")
def photos(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return write_photos(tmp_path_factory.mktemp("photos"))


@pytest.fixture
def start(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Start]:
    with starter(tmp_path_factory.mktemp("logs")) as start_job:
        yield start_job


def write_photos(root: Path) -> Path:
    """83 training and 23 validation images in class folders: counts that nothing divides."""
    for split, numbers in {"train": range(83), "val": range(100, 123)}.items():
        for number in numbers:
            label = number % len(CLASSES)
            folder = root / split / CLASSES[label]
            folder.mkdir(parents=True, exist_ok=True)
            size = (60 + number % 17, 50 + number % 29)
            image = Image.blend(picture(number, *size), picture(1000 + label, *size), 0.5)
            image.save(folder / f"{number}.{'png' if number % 5 == 0 else 'jpg'}")
    return root
