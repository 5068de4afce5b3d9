"""Fine-tunes with transformers, dynamic padding and fused AdamW, at batch 16 and rate 5e-5."""

import argparse
import csv
import itertools
import json
import math
import time

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from testing.reference.nli import Recipe

BATCH = 16
WARM_UP_STEPS = 2  # Left out of the timing.
LABELS = ["entailment", "neutral", "contradiction"]
Row = tuple[str, str, str]


def read(path: str) -> list[Row]:
    """SICK's files, or JSON lines of premise, hypothesis and label."""
    with open(path, encoding="utf-8") as file:
        if path.endswith(".jsonl"):
            return [(r["premise"], r["hypothesis"], r["label"]) for r in map(json.loads, file)]
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [(r["sentence_A"], r["sentence_B"], r["entailment_judgment"].lower()) for r in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("train")
    parser.add_argument("--test")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--max_steps", type=int)
    arguments = parser.parse_args()
    torch.manual_seed(1)
    tokenizer = AutoTokenizer.from_pretrained(arguments.model)
    model = AutoModelForSequenceClassification.from_pretrained(
        arguments.model, num_labels=3
    ).train()

    def inputs(rows: list[Row]) -> dict[str, torch.Tensor]:
        premises, hypotheses, labels = map(list, zip(*rows, strict=True))
        encoded = tokenizer(
            premises, hypotheses, truncation=True, max_length=160, padding=True, return_tensors="pt"
        )
        return {**encoded, "labels": torch.tensor([LABELS.index(label) for label in labels])}

    train = read(arguments.train)
    total = arguments.epochs * math.ceil(len(train) / BATCH)
    recipe = Recipe(model, 5e-5, total, total // 10)
    batches = [b for _ in range(arguments.epochs) for b in torch.randperm(len(train)).split(BATCH)]
    for batch in batches[: arguments.max_steps]:
        model(**inputs([train[i] for i in batch])).loss.backward()
        recipe.update()
        if recipe.steps == WARM_UP_STEPS:
            start = time.perf_counter()
    result = {
        "samples_per_s": (recipe.steps - WARM_UP_STEPS) * BATCH / (time.perf_counter() - start)
    }

    if arguments.test:
        test = sorted(read(arguments.test), key=lambda row: len(row[0] + row[1]))
        with torch.no_grad():
            parts = (inputs(list(rows)) for rows in itertools.batched(test, 64))
            hits = sum((model.eval()(**x).logits.argmax(1) == x["labels"]).sum() for x in parts)
        result["top1"] = 100 * int(hits) / len(test)
    print(json.dumps(result))


if __name__ == "__main__":
    main()
