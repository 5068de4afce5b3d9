"""Trains a reference method under PyTorch's DDP, and saves and resumes as the scripts do."""

import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from torch.multiprocessing.spawn import start_processes
from torch.nn.parallel import DistributedDataParallel

from testing.reference.method import Batch, Method, Settings, with_state_dict
from testing.reference.transforms import normalize


@dataclass
class Job:
    method: Callable[[], Method]
    settings: Settings
    batches: Path  # From //testing/probes:batch_dump.
    end: int  # The step to stop at.
    dtype: torch.dtype
    resume: Path | None = None
    world_size: int = 2


def train(job: Job) -> tuple[list[float], dict[str, Any]]:
    """Returns each update's loss over the global batch, and the last checkpoint."""
    with tempfile.TemporaryDirectory() as folder:
        start_processes(_run_rank, (job, Path(folder)), job.world_size, start_method="fork")
        return torch.load(Path(folder, "result"), weights_only=True)


def _run_rank(rank: int, job: Job, folder: Path) -> None:
    dist.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=job.world_size)
    torch.manual_seed(0)
    weights = torch.promote_types(job.dtype, torch.float32)
    scaler = torch.GradScaler("cpu", enabled=job.dtype == torch.float16)
    method = job.method().to(weights)
    model = DistributedDataParallel(method)
    optimizer = method.optimizer(job.settings)
    scales = [group.get("lr_scale", 1) for group in optimizer.param_groups]
    dump = torch.load(job.batches, weights_only=True)
    steps_per_epoch = dump["steps_per_epoch"]
    start = 0
    if job.resume:
        checkpoint = with_state_dict(torch.load(job.resume, weights_only=True))
        model.load_state_dict(checkpoint["state_dict"])
        optimizer.load_state_dict(checkpoint["optimizer"])
        start = checkpoint["epoch"] * steps_per_epoch

    losses = []
    for step, whole in list(enumerate(dump["batches"]))[start : job.end]:
        size = len(whole["labels"])
        for group, scale in zip(optimizer.param_groups, scales, strict=True):
            group["lr"] = scale * method.rate(job.settings, step, steps_per_epoch, size)
        method.begin(job.settings, step, steps_per_epoch)
        mine = slice(size * rank // job.world_size, size * (rank + 1) // job.world_size)
        views = [normalize(view[mine], weights) for view in whole["views"]]
        # The weight is 1 unless the last batch is short, which the scripts would pad with repeats.
        weight = len(views[0]) * job.world_size / size
        with torch.autocast("cpu", job.dtype, enabled=job.dtype != weights):
            loss = weight * model(Batch(views, whole["labels"][mine], whole["shuffle"]))
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        method.before_update(optimizer)
        scaler.step(optimizer)
        scaler.update()
        method.after_update(step / (job.settings.epochs * steps_per_epoch))
        dist.all_reduce(total := loss.detach().double())
        losses.append(total.item() / job.world_size)

    if rank == 0:
        state: dict[str, object] = {
            "state_dict": model.state_dict(),
            "optimizer": optimizer.state_dict(),
            **method.script_keys(),
        }
        state["scaler"] = scaler.state_dict() or None
        torch.save((losses, {"epoch": job.end // steps_per_epoch, **state}), folder / "result")
    dist.barrier()
    os._exit(0)  # PyTorch's teardown can deadlock: it holds the GIL that a Gloo thread waits for.
