"""Times the CIFAR-10 MoCo recipe of docs/performance.md in plain PyTorch, on two CPU ranks."""

import argparse
import itertools
import json
import os
import tempfile
import time

import torch
import torch.distributed as dist
from torch.multiprocessing.spawn import start_processes
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, DistributedSampler
from torchvision.datasets import ImageFolder

from testing.reference.method import Batch, Settings
from testing.reference.moco import Moco
from testing.reference.transforms import TwoViews, moco_v2

RANKS = 2
BATCH = 256
WARM_UP_STEPS = 5


def run_rank(rank: int, data: str, steps: int, store: str) -> None:
    torch.set_num_threads(max(1, len(os.sched_getaffinity(0)) // RANKS))
    dist.init_process_group("gloo", f"file://{store}", rank=rank, world_size=RANKS)
    images = ImageFolder(f"{data}/train", TwoViews(moco_v2(32, blur_probability=0)))
    loader = DataLoader(images, BATCH // RANKS, sampler=DistributedSampler(images), num_workers=1)
    method = Moco("resnet8_cifar", k=4096, m=0.99, t=0.2, mlp=True)
    model = DistributedDataParallel(method)
    optimizer = method.optimizer(Settings(lr=0.06, epochs=3, wd=5e-4))

    for step, (views, labels) in enumerate(itertools.islice(loader, WARM_UP_STEPS + steps), 1):
        dist.broadcast(shuffle := torch.randperm(BATCH), 0)
        loss = model(Batch([view.contiguous() for view in views.unbind(1)], labels, shuffle))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if step == WARM_UP_STEPS:
            start = time.perf_counter()
    if rank == 0:
        rate = (step - WARM_UP_STEPS) * BATCH / (time.perf_counter() - start)
        print(json.dumps({"samples_per_s": rate}), flush=True)
    dist.destroy_process_group()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the folder that holds train/")
    parser.add_argument("--steps", type=int, default=40)
    arguments = parser.parse_args()
    os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    with tempfile.TemporaryDirectory() as folder:
        start_processes(run_rank, (arguments.data, arguments.steps, f"{folder}/store"), RANKS)


if __name__ == "__main__":
    main()
