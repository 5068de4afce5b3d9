"""A folder of pictures and background jobs for the tests, as a pytest plugin."""

import gc
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from PIL import Image

from testing.support.jobs import Start, starter
from testing.support.pictures import picture

CLASSES = ["ant", "Bee", "cat", "dög"]


def slow(*values: object) -> Any:
    """Marks one case of a parametrised test to run only with --config=slow."""
    return pytest.param(*values, marks=pytest.mark.slow)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "slow: runs only with --config=slow")
    # At the default threshold, collecting garbage takes a third of the time of importing PyTorch.
    gc.set_threshold(200_000)
    # With more ranks than cores, Gloo's polling thread pre-empts the thread whose lock it then
    # spins on. Under this policy, which the programs inherit, a thread that wakes pre-empts none.
    os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def pytest_unconfigure() -> None:
    gc.freeze()  # The collections at exit then pass over all that was imported.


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
