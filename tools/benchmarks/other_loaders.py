"""Makes MoCo v2's two views on one thread until it is killed, and prints a line for each batch."""

import argparse
import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

BATCH = 32
SIDE = 224
MEAN = (0.485, 0.456, 0.406)
STD = (0.229, 0.224, 0.225)


def batches_of(files: list[Path]) -> Iterator[list[Path]]:
    endless = itertools.cycle(files)
    while True:
        yield list(itertools.islice(endless, BATCH))


def torchvision_batches(files: list[Path]) -> Iterator[Any]:
    import torch
    from torchvision.datasets.folder import pil_loader

    from testing.reference.transforms import TwoViews, moco_v2

    torch.set_num_threads(1)
    views = TwoViews(moco_v2(SIDE))
    for batch in batches_of(files):
        yield torch.stack([views(pil_loader(str(file))) for file in batch])


def dino_batches(files: list[Path]) -> Iterator[Any]:
    """Makes DINO's ten crops with torchvision."""
    import torch
    from torchvision.datasets.folder import pil_loader

    from testing.reference.transforms import multi_crop

    torch.set_num_threads(1)
    views = multi_crop(SIDE)
    for batch in batches_of(files):
        yield torch.utils.data.default_collate([views(pil_loader(str(file))) for file in batch])


def albumentations_batches(files: list[Path]) -> Iterator[Any]:
    import albumentations as A
    import cv2
    import numpy as np

    cv2.setNumThreads(0)
    view = A.Compose(
        [
            A.RandomResizedCrop(SIDE, SIDE, scale=(0.2, 1)),
            A.ColorJitter(0.4, 0.4, 0.4, 0.1, p=0.8),
            A.ToGray(p=0.2),
            A.GaussianBlur((3, 13), (0.1, 2), p=0.5),
            A.HorizontalFlip(),
            A.Normalize(MEAN, STD),
        ]
    )
    for batch in batches_of(files):
        images = (cv2.imread(str(file), cv2.IMREAD_COLOR_RGB) for file in batch)
        yield np.stack([view(image=image)["image"] for image in images for _ in range(2)])


def dali_batches(files: list[Path]) -> Iterator[Any]:
    from nvidia.dali import fn, pipeline_def, types

    def around(centre: float, reach: float) -> Any:
        return fn.random.uniform(range=(centre - reach, centre + reach))

    def view(image: Any) -> Any:
        image = fn.random_resized_crop(image, size=SIDE, random_area=(0.2, 1))
        # Jitter and grey are one colour matrix, which is the fastest way to have both here.
        jitter, colour = (fn.random.coin_flip(probability=0.8) for _ in range(2))
        image = fn.color_twist(
            image,
            brightness=1 + jitter * around(0, 0.4),
            contrast=1 + jitter * around(0, 0.4),
            saturation=colour * (1 + jitter * around(0, 0.4)),
            hue=jitter * around(0, 36),
        )
        blur = fn.random.coin_flip()
        sharp, soft = fn._conditional.split(image, predicate=blur)
        image = fn._conditional.merge(
            fn.gaussian_blur(
                sharp, sigma=fn._conditional.split(around(1.05, 0.95), predicate=blur)[0]
            ),
            soft,
            predicate=blur,
        )
        mean, std = ([255 * value for value in values] for values in (MEAN, STD))
        return fn.crop_mirror_normalize(
            image,
            mean=mean,
            std=std,
            mirror=fn.random.coin_flip(),
            dtype=types.FLOAT,
            output_layout="HWC",
        )

    def both() -> Any:
        image = fn.decoders.image(fn.readers.file(files=[*map(str, files)])[0])
        return view(image), view(image)

    pipeline = pipeline_def(both)(batch_size=BATCH, num_threads=1, device_id=None)
    while True:
        yield pipeline.run()


def ffcv_batches(files: list[Path]) -> Iterator[Any]:
    """It has no hue, grey or blur, and would normalise on a GPU, so it does less than the rest."""
    import numpy as np
    import setuptools  # noqa: F401  # For the distutils that FFCV imports.
    from ffcv import DatasetWriter, Loader, transforms
    from ffcv.fields import RGBImageField, decoders
    from torchvision.datasets.folder import pil_loader

    def view() -> list[Any]:
        return [
            decoders.RandomResizedCropRGBImageDecoder((SIDE, SIDE), scale=(0.2, 1)),
            transforms.RandomBrightness(0.4, p=0.8),
            transforms.RandomContrast(0.4, p=0.8),
            transforms.RandomSaturation(0.4, p=0.8),
            transforms.RandomHorizontalFlip(),
        ]

    # It reads only a file of its own, and a field has one pipeline.
    views = ["first", "second"]
    with tempfile.NamedTemporaryFile() as packed:
        writer = DatasetWriter(packed.name, {v: RGBImageField("jpg") for v in views}, num_workers=1)
        writer.from_indexed_dataset([(np.array(pil_loader(str(f))),) * 2 for f in files[:512]])
        loader = Loader(packed.name, BATCH, 1, pipelines={name: view() for name in views})
        while True:
            yield from loader


def main() -> None:
    loaders = {
        "torchvision": torchvision_batches,
        "albumentations": albumentations_batches,
        "dino": dino_batches,
        "dali": dali_batches,
        "ffcv": ffcv_batches,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("loader", choices=loaders)
    parser.add_argument("data", type=Path, help="the folder that holds train/")
    options = parser.parse_args()
    for _ in loaders[options.loader](sorted(options.data.glob("train/*/*"))):
        print("Epoch:", flush=True)


if __name__ == "__main__":
    main()
