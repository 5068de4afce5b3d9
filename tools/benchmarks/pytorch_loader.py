"""What //tools:loader_bench measures, with torchvision and Pillow on one thread."""

import argparse
import itertools
import json
import time

import torch
from torchvision.datasets import ImageFolder

from testing.reference.transforms import TwoViews, moco_v2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the folder that holds train/")
    parser.add_argument("--samples", type=int, default=1000)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    images = ImageFolder(f"{arguments.data}/train", TwoViews(moco_v2(224)))
    order = list(itertools.islice(itertools.cycle(range(len(images))), arguments.samples))

    start = time.perf_counter()
    count = sum(len(views) for views, _ in torch.utils.data.DataLoader(images, 32, sampler=order))
    print(json.dumps({"samples_per_s": count / (time.perf_counter() - start), "samples": count}))


if __name__ == "__main__":
    main()
