"""Trains MoCo v2, BYOL or DINO in PyTorch until it is killed, printing a line every few updates."""

import argparse
import itertools
import os
from collections.abc import Iterator, Sequence
from typing import Any

import torch
import torch.distributed as dist
from torch.multiprocessing.spawn import start_processes
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, DistributedSampler
from torchvision.datasets import ImageFolder

from testing.reference.byol import Byol
from testing.reference.dino import Dino, Recipe
from testing.reference.method import Batch, Method, Settings
from testing.reference.moco import Moco
from testing.reference.transforms import TwoViews, moco_v2, multi_crop
from testing.support.programs import free_port
from tools.benchmarks.transformer_peers import Vit

OnDevice = tuple[list[torch.Tensor], torch.Tensor]  # A batch's views and labels.


VIT_WIDTHS = {"vit_tiny": 192, "vit_small": 384}


def dino_loss(
    students: Sequence[torch.Tensor], teachers: torch.Tensor, center: torch.Tensor
) -> torch.Tensor:
    """The sum over all pairs of views, less those of a view with itself."""
    targets = ((teachers - center) / Recipe.teacher_temp).softmax(2)
    guesses = (torch.stack([*students]) / 0.1).log_softmax(2)
    total = (targets.sum(0) * guesses.sum(0)).sum() - (targets * guesses[:2]).sum()
    return -total / (2 * (len(students) - 1) * targets.size(1))


class TunedDino(Dino):
    """Its loss has no loop, and it clips and moves the teacher with a few multi-tensor calls."""

    loss: Any = staticmethod(dino_loss)

    def forward(self, batch: Batch) -> torch.Tensor:
        teachers = torch.stack(self.teacher(batch.views[:2]))
        loss: torch.Tensor = self.loss(self.student(batch.views), teachers, self.dino_loss.center)
        self.dino_loss.center = self.dino_loss.center.lerp(teachers.float().mean((0, 1)), 0.1)
        return loss

    def before_update(self, optimizer: torch.optim.Optimizer) -> None:
        self.student.head["last_layer"].zero_grad()  # It is frozen in the first epoch.
        gradients = [each.grad for each in self.student.parameters() if each.grad is not None]
        factors = self.recipe.clip_grad / (torch.stack(torch._foreach_norm(gradients)) + 1e-6)
        torch._foreach_mul_(gradients, factors.clamp_max(1).unbind())

    @torch.no_grad()
    def after_update(self, progress: float) -> None:
        teacher, student = list(self.teacher.parameters()), list(self.student.parameters())
        torch._foreach_lerp_([*teacher], [*student], 1 - self.recipe.momentum_teacher)


def run_rank(rank: int, options: argparse.Namespace, port: int) -> None:
    ranks, tuned = options.world_size, options.style != "plain"
    device = torch.device(f"cuda:{rank}" if torch.cuda.is_available() else "cpu")
    if device.type == "cuda":
        torch.cuda.set_device(device)
        torch.backends.cudnn.benchmark = True
    torch.set_num_threads(max(1, len(os.sched_getaffinity(0)) // ranks))
    dist.init_process_group(init_method=f"tcp://127.0.0.1:{port}", rank=rank, world_size=ranks)

    layout = torch.channels_last if tuned else torch.contiguous_format
    method: Method
    if options.method == "moco":
        method = Moco(options.arch, options.moco_k, m=0.999, t=0.2, mlp=True)
        networks = [method.encoder_q, method.encoder_k]
    elif options.method == "dino":
        recipe = Recipe(out_dim=options.out_dim)
        method = (TunedDino if tuned else Dino)(
            lambda: Vit(VIT_WIDTHS[options.arch], options.image_size), recipe
        )
        method.teacher.eval()
        both = (method.student, method.teacher)
        networks = [part for each in both for part in (each.backbone, each.head["mlp"])]
        if options.style == "compiled":
            TunedDino.loss = staticmethod(torch.compile(dino_loss))
    else:
        method = Byol(options.arch, m=0.996, dim=256, hidden=4096)
        networks = [method.online_net, method.target_net]
    method.to(device, memory_format=layout)  # type: ignore[call-overload]
    for network in networks if options.style == "compiled" else []:
        network.compile(dynamic=False)  # DINO's two sizes of crop each get their own code.
    model: torch.nn.Module = method
    if ranks > 1 or (options.method != "dino" and not options.preloaded):
        model = DistributedDataParallel(
            method, gradient_as_bucket_view=tuned, broadcast_buffers=not tuned
        )
    settings = Settings(lr=0.001, epochs=1, wd=1e-4)
    optimizer = method.optimizer(settings)
    method.begin(settings, step=0, steps_per_epoch=1)
    if tuned and options.method == "dino":
        groups = [{"params": group["params"]} for group in optimizer.param_groups]
        optimizer = torch.optim.AdamW(groups, fused=True)
    if tuned and options.method == "moco":
        optimizer = torch.optim.SGD(method.parameters(), 0.001, 0.9, weight_decay=1e-4, fused=True)
        method.queue_ptr = method.queue_ptr.cpu()  # Reading it would wait for the GPU.

    def on_device(crops: torch.Tensor | list[torch.Tensor], labels: torch.Tensor) -> OnDevice:
        if isinstance(crops, list):
            views = [crop.to(device, non_blocking=True) for crop in crops]
        else:
            views = list(crops.to(device, non_blocking=True).unbind(1))
        return [view.contiguous(memory_format=layout) for view in views], labels

    two_views = TwoViews(moco_v2(options.image_size, options.blur_prob))
    images = ImageFolder(
        f"{options.data}/train",
        multi_crop(options.image_size) if options.method == "dino" else two_views,
    )
    batch_size = options.batch_size // ranks
    batches: Iterator[OnDevice]
    if options.preloaded:
        batches = itertools.repeat(on_device(*next(iter(DataLoader(images, batch_size)))))
    else:
        loader = DataLoader(
            images,
            batch_size,
            sampler=DistributedSampler(images),
            num_workers=options.workers // ranks,
            pin_memory=device.type == "cuda",
            drop_last=True,
            persistent_workers=True,
            multiprocessing_context="fork",
        )
        batches = (on_device(*batch) for _ in itertools.count() for batch in loader)
    for step, (views, labels) in enumerate(itertools.islice(batches, options.max_steps), 1):
        dist.broadcast(shuffle := torch.randperm(options.batch_size, device=device), 0)
        with torch.autocast(device.type, torch.bfloat16, enabled=options.precision == "bf16"):
            loss = model(Batch(views, labels, shuffle))
        optimizer.zero_grad()
        loss.backward()
        method.before_update(optimizer)
        optimizer.step()
        method.after_update(0)
        if rank == 0 and step % options.print_freq == 0:
            print("Epoch:", loss.item(), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("style", choices=["plain", "tuned", "compiled"])
    parser.add_argument("method", choices=["moco", "byol", "dino"])
    parser.add_argument("data", help="the folder that holds train/")
    parser.add_argument("--backbone", "--arch", dest="arch")
    parser.add_argument("--out_dim", type=int, default=Recipe.out_dim)
    parser.add_argument("--blur_prob", type=float, default=0.5)
    parser.add_argument("--precision", choices=["fp32", "bf16"], default="fp32")
    parser.add_argument(
        "--preloaded",
        action="store_true",
        help="repeat one batch that is already on the device, and use no DDP on one rank",
    )
    for name in ("world_size", "workers", "batch_size", "image_size", "moco_k", "print_freq"):
        parser.add_argument(f"--{name}", type=int)
    parser.add_argument("--max_steps", type=int)
    options = parser.parse_args()
    os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    start_processes(run_rank, (options, free_port()), options.world_size)


if __name__ == "__main__":
    main()
