"""How much arithmetic a row needs, and how much the machine can do."""

import json
import time
from pathlib import Path

import torch
from torch.utils.flop_counter import FlopCounterMode

from testing.reference.networks import resnet


def peak_flops() -> float:
    """The best float32 matrix product, by PyTorch's BLAS or as a convolution by oneDNN."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    side = 8192 if device == "cuda" else 2048
    square = torch.randn(side, side, device=device)
    forms = [lambda: torch.nn.functional.linear(square, square)]
    if device == "cpu":
        image = square.view(1, 32, -1, side).permute(0, 3, 1, 2)
        forms.append(lambda: torch.nn.functional.conv2d(image, square[..., None, None]))
    best = float("inf")
    for multiply in forms * 8:
        began = time.perf_counter()
        multiply()
        if device == "cuda":
            torch.cuda.synchronize()
        best = min(best, time.perf_counter() - began)
    return 2 * side**3 / best


def image_flops(arch: str, side: int, views_with_gradient: int) -> float:
    """Of the backbones, for each image. As many views again go through the target network."""
    with torch.device("meta"), FlopCounterMode(display=False) as counter:
        network, images = resnet(arch, None), torch.empty(2, 3, side, side)
        network(images).sum().backward()
        network(images)
    return views_with_gradient * counter.get_total_flops() / 2


def dino_flops(width: int) -> float:
    """Of the twelve blocks, for each image's ten crops and the teacher's two."""

    def forward(tokens: int) -> int:
        return 12 * tokens * width * (24 * width + 4 * tokens)

    return 3 * (2 * forward(197) + 8 * forward(37)) + 2 * forward(197)


def nli_flops(model: str, rows: Path) -> float:
    """Of every encoder layer's products with its weights, for the real tokens of a mean row."""
    from transformers import AutoConfig, AutoTokenizer

    tokenizer, config = AutoTokenizer.from_pretrained(model), AutoConfig.from_pretrained(model)
    pairs = [
        (row["premise"], row["hypothesis"])
        for row in map(json.loads, rows.read_text().splitlines())
    ]
    tokens = sum(map(len, tokenizer(pairs, truncation=True, max_length=160)["input_ids"])) / len(
        pairs
    )
    matrices = 3 if config.model_type == "modernbert" else 2  # Its feed-forward network is gated.
    weights = config.hidden_size * (4 * config.hidden_size + matrices * config.intermediate_size)
    return float(6 * weights * config.num_hidden_layers * tokens)
