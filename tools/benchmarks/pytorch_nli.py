"""Fine-tunes with transformers and dynamic padding at batch 16, and prints each update."""

import argparse
import csv
import itertools
import json
import math

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from testing.reference.nli import Recipe

BATCH = 16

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
    parser.add_argument("--precision", choices=["fp32", "bf16"], default="fp32")
    parser.add_argument("--style", choices=["plain", "tuned", "compiled"], default="tuned")
    parser.add_argument(
        "--order", help="a line of row numbers for each epoch, from `text_probe order`"
    )
    arguments = parser.parse_args()
    torch.manual_seed(1)
    tokenizer = AutoTokenizer.from_pretrained(arguments.model)
    model = AutoModelForSequenceClassification.from_pretrained(
        arguments.model, num_labels=3
    ).train()

    device = "cuda" if torch.cuda.is_available() else "cpu"
    model.to(device)
    if arguments.style == "compiled":
        model.compile(dynamic=True)

    def inputs(rows: list[Row]) -> dict[str, torch.Tensor]:
        premises, hypotheses, labels = map(list, zip(*rows, strict=True))
        encoded = tokenizer(
            premises, hypotheses, truncation=True, max_length=160, padding=True, return_tensors="pt"
        )
        encoded["labels"] = torch.tensor([LABELS.index(label) for label in labels])
        return dict(encoded.to(device))

    train = read(arguments.train)
    total = arguments.epochs * math.ceil(len(train) / BATCH)
    recipe = Recipe(model, 5e-5, total, total // 10, fused=arguments.style != "plain")
    orders = [torch.randperm(len(train)) for _ in range(arguments.epochs)]
    if arguments.order:
        with open(arguments.order) as file:
            orders = [torch.tensor([int(word) for word in line.split()]) for line in file]
    for batch in (batch for order in orders for batch in order.split(BATCH)):
        with torch.autocast(device, torch.bfloat16, enabled=arguments.precision == "bf16"):
            loss = model(**inputs([train[i] for i in batch])).loss
        loss.backward()
        recipe.update()
        print("Epoch:", loss.item(), flush=True)

    if arguments.test:
        test = sorted(read(arguments.test), key=lambda row: len(row[0] + row[1]))
        with torch.no_grad():
            parts = (inputs(list(rows)) for rows in itertools.batched(test, 64))
            hits = sum((model.eval()(**x).logits.argmax(1) == x["labels"]).sum() for x in parts)
        print(json.dumps({"top1": 100 * int(hits) / len(test)}))


if __name__ == "__main__":
    main()
