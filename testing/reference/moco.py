"""MoCo in PyTorch, with main_moco.py's tensor names and its way of shuffling by gathering."""

import copy

import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch import nn

from testing.reference.method import Batch, Method, move_towards
from testing.reference.networks import resnet


def gathered(rows: torch.Tensor) -> torch.Tensor:
    parts = [torch.empty_like(rows) for _ in range(dist.get_world_size())]
    dist.all_gather(parts, rows.contiguous())
    return torch.cat(parts)


def my_part(rows: torch.Tensor) -> torch.Tensor:
    return rows.chunk(dist.get_world_size())[dist.get_rank()]


class Moco(Method):
    queue: torch.Tensor
    queue_ptr: torch.Tensor

    def __init__(
        self, arch: str, k: int, m: float, t: float, mlp: bool = False, eman: bool = False
    ) -> None:
        super().__init__()
        self.m, self.t, self.eman = m, t, eman
        self.encoder_q = resnet(arch, 128)
        if mlp:
            last = self.encoder_q.fc
            assert isinstance(last, nn.Linear)
            hidden = nn.Linear(last.in_features, last.in_features)
            self.encoder_q.fc = nn.Sequential(hidden, nn.ReLU(), last)
        self.encoder_k = copy.deepcopy(self.encoder_q).requires_grad_(False).train(not eman)
        self.register_buffer("queue", F.normalize(torch.randn(128, k), dim=0))
        self.register_buffer("queue_ptr", torch.zeros(1, dtype=torch.long))

    def forward(self, batch: Batch) -> torch.Tensor:
        queries = F.normalize(self.encoder_q(batch.views[0]))
        keys = self.all_keys(batch)
        positive = (queries * my_part(keys)).sum(1, keepdim=True)
        logits = torch.cat([positive, queries @ self.queue.clone()], 1) / self.t

        start = int(self.queue_ptr)
        self.queue[:, start : start + len(keys)] = keys.T
        self.queue_ptr[0] = (start + len(keys)) % self.queue.shape[1]
        return F.cross_entropy(
            logits, torch.zeros(len(logits), dtype=torch.long, device=logits.device)
        )

    @torch.no_grad()
    def all_keys(self, batch: Batch) -> torch.Tensor:
        if self.eman:
            # Every rank averages rank 0's statistics, as in Lockstep. EMAN's script takes each
            # rank's own, and DDP then overwrites the result with rank 0's a step later.
            for buffer in self.encoder_q.buffers():
                dist.broadcast(buffer.data, 0)
        move_towards(self.encoder_k, self.encoder_q, self.m, self.eman)
        images = gathered(batch.views[1])[my_part(batch.shuffle)]
        return gathered(F.normalize(self.encoder_k(images)))[batch.shuffle.argsort()]
