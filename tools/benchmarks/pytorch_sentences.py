"""Runs sentence-transformers until it is killed, and prints a line for each round of work."""

import argparse
import itertools
import json
from pathlib import Path

import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.losses import MultipleNegativesRankingLoss


def encode(model: SentenceTransformer, rows: list[dict[str, str]], batch: int) -> None:
    while True:
        model.encode([row["text"] for row in rows], batch_size=batch)
        print("Epoch:", flush=True)


def train(model: SentenceTransformer, rows: list[dict[str, str]], batch: int, bf16: bool) -> None:
    """Does what the library's trainer does in an update, without its bookkeeping."""
    loss = MultipleNegativesRankingLoss(model.train())
    optimizer = torch.optim.AdamW(model.parameters(), 2e-5, fused=True)
    for some in itertools.batched(itertools.cycle(rows), batch):
        features = [model.preprocess([row[column] for row in some]) for column in rows[0]]
        with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
            value = loss(features, None)
        value.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()
        print("Epoch:", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["encode", "train"])
    parser.add_argument("model")
    parser.add_argument("rows", type=Path)
    parser.add_argument("precision", choices=["fp32", "bf16"])
    parser.add_argument("batch", type=int)
    options = parser.parse_args()
    model, bf16 = SentenceTransformer(options.model, device="cpu"), options.precision == "bf16"
    rows = [json.loads(line) for line in options.rows.read_text().splitlines()]
    if options.job == "train":
        train(model, rows, options.batch, bf16)
    else:
        encode(model.bfloat16() if bf16 else model, rows, options.batch)


if __name__ == "__main__":
    main()
