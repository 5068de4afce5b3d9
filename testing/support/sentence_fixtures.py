"""Generated texts for a sentence encoder, and tables of them."""

import csv
import random
from collections.abc import Mapping, Sequence
from pathlib import Path

from testing.support.text_fixtures import WORDS


def texts(count: int, seed: int = 0, longest: int = 12) -> list[str]:
    """No two are the same, in any case."""
    draw = random.Random(seed)
    found: dict[str, str] = {}
    while len(found) < count:
        text = " ".join(draw.choices(WORDS, k=draw.randint(4, longest)))
        found[text.lower()] = text
    return [*found.values()]


def columns(names: Sequence[str], rows: int) -> dict[str, list[str]]:
    all_texts = texts(rows * len(names))
    return {name: all_texts[i :: len(names)] for i, name in enumerate(names)}


def write_table(path: Path, table: Mapping[str, Sequence[object]]) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([[*table], *zip(*table.values(), strict=True)])
    return path


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))
