"""Trains with sentence-transformers on NLI rows by embedder's recipe, and scores on SICK."""

import argparse
import csv
import json
import random
import time
from collections import defaultdict
from pathlib import Path

import torch
import transformers
from sentence_transformers import InputExample, SentenceTransformer
from sentence_transformers.sentence_transformer import datasets, evaluation, losses


def triples_of(paths: list[Path]) -> list[InputExample]:
    others: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for path in paths:
        for row in map(json.loads, path.read_text().splitlines()):
            others[row["premise"]][row["label"]].append(row["hypothesis"])
            others[row["hypothesis"]][row["label"]].append(row["premise"])
    triples = []
    for anchor, by_label in others.items():
        positives, negatives = by_label["entailment"], by_label["contradiction"]
        if positives and negatives:
            triples.append([anchor, random.choice(positives), random.choice(negatives)])
            triples.append([random.choice(positives), anchor, random.choice(negatives)])
    return [InputExample(texts=texts) for texts in triples]


def spearman(model: SentenceTransformer, sick: Path) -> float:
    with sick.open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    first, second = ([row[f"sentence_{side}"] for row in rows] for side in "AB")
    scores = [float(row["relatedness_score"]) for row in rows]
    return evaluation.EmbeddingSimilarityEvaluator(first, second, scores)(model)["spearman_cosine"]


def train(model: SentenceTransformer, triples: list[InputExample]) -> None:
    """Takes one epoch in batches of 64, under bfloat16 autocast."""
    batches = datasets.NoDuplicatesDataLoader(triples, 64)
    loss = losses.MultipleNegativesRankingLoss(model.train())
    groups = [
        {"params": [p for p in model.parameters() if p.dim() > 1], "weight_decay": 0.01},
        {"params": [p for p in model.parameters() if p.dim() == 1], "weight_decay": 0},
    ]
    optimizer = torch.optim.AdamW(groups, 2e-5, fused=True)
    steps = len(batches)
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, steps // 10, steps)
    for batch in batches:
        features = [model.preprocess([row.texts[i] for row in batch]) for i in range(3)]
        with torch.autocast("cpu", torch.bfloat16):
            value = loss(features, None)
        value.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("sick", type=Path, help="the absolute path of SICK's test file")
    parser.add_argument("nli", type=Path, nargs="+", help="absolute paths of JSON lines files")
    options = parser.parse_args()
    transformers.set_seed(0)
    model = SentenceTransformer(options.model, device="cpu")
    model.max_seq_length = 75
    triples, began = triples_of(options.nli), time.perf_counter()
    train(model, triples)
    print(f"{len(triples)} triples in {time.perf_counter() - began:.0f} s", flush=True)
    print(f"Spearman {spearman(model, options.sick):.4f}")


if __name__ == "__main__":
    main()
