"""The benchmark's data: stand-ins for what the user does not name, and sets made from the rest."""

import io
import itertools
import json
import math
import random
import shutil
from pathlib import Path

import numpy as np
from PIL import Image

from testing.support.pictures import picture

IMAGENET_SIZE = (500, 375)
IMAGENET_BYTES = 110_000
NLI_ROWS = 64


def generated_images(root: Path, count: int, size: tuple[int, int]) -> Path:
    (root / "train/all").mkdir(parents=True)
    for number in range(count):
        picture(number, *size).save(root / f"train/all/{number}.jpg")
    return root


def repeated(photos: Path, root: Path, count: int) -> Path:
    """At least `count` images, as classes that are all links to the photos."""
    (root / "train").mkdir(parents=True)
    for number in range(math.ceil(count / len(list(photos.glob("train/*/*"))))):
        (root / f"train/{number}").symlink_to(photos / "train")
    return root


def first_photos(photos: Path, root: Path, count: int) -> Path:
    (root / "all").mkdir(parents=True, exist_ok=True)
    for number, path in enumerate(
        itertools.islice(itertools.cycle(sorted(photos.glob("train/*/*"))), count)
    ):
        shutil.copyfile(path, root / f"all/{number}.jpg")
    return root


def imagenet_like(photos: Path, root: Path) -> Path:
    """The photos at ImageNet's typical size, with grain added up to its typical file size.

    Three in four have full-resolution chroma, as 76% of ImageNet's do."""
    (root / "train/all").mkdir(parents=True)
    noise = np.random.default_rng(0).normal(size=(*reversed(IMAGENET_SIZE), 3))
    for number, path in enumerate(sorted(photos.glob("train/*/*"))[:256]):
        pixels = np.array(Image.open(path).convert("RGB").resize(IMAGENET_SIZE))
        low, high = 0.0, 32.0
        for _ in range(7):
            grain, file = (low + high) / 2, io.BytesIO()
            Image.fromarray((pixels + grain * noise).clip(0, 255).astype(np.uint8)).save(
                file, "JPEG", quality=96, subsampling="4:2:0" if number % 4 == 0 else "4:4:4"
            )
            low, high = (grain, high) if file.tell() < IMAGENET_BYTES else (low, grain)
        (root / f"train/all/{number}.jpg").write_bytes(file.getvalue())
    return root


def texts(source: Path | None, path: Path, count: int) -> Path:
    """The premises and hypotheses of the source's rows, or of generated ones, in turn."""
    sentences = (row[key] for row in _pairs(source) for key in ("premise", "hypothesis"))
    chosen = itertools.islice(itertools.cycle(sentences), count)
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in chosen))
    return path


def _pairs(source: Path | None) -> list[dict[str, str]]:
    if source:
        return [json.loads(line) for line in source.read_text().splitlines()]
    draw = random.Random(0)
    lengths = [
        (int(draw.lognormvariate(3, 0.6)), int(draw.lognormvariate(2.3, 0.4))) for _ in range(1000)
    ]
    return [
        {"premise": "word " * a, "hypothesis": "word " * b, "label": "neutral"} for a, b in lengths
    ]


def nli_rows(source: Path | None, path: Path) -> Path:
    """Rows at evenly spaced ranks of length. So few that a turn is as long as an epoch."""
    rows = _pairs(source)
    rows.sort(key=lambda row: len(row["premise"] + row["hypothesis"]))
    chosen = (rows[(2 * i + 1) * len(rows) // (2 * NLI_ROWS)] for i in range(NLI_ROWS))
    path.write_text("".join(json.dumps(row) + "\n" for row in chosen))
    return path
