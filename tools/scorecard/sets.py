"""The data sets that the default recipes are scored on, each as rows of one common form."""

import csv
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# A row has a `label`, and a `path`, a `text`, or a `text` and a `text_pair`.
Row = dict[str, Any]
Splits = dict[str, list[Row]]

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
DISTILBERT = "distilbert/distilbert-base-uncased"
RESNET = "timm/resnet18.a1_in1k"
DINOV2 = "facebook/dinov2-small"
MOBILENET = "timm/mobilenetv3_small_100.lamb_in1k"
EFFICIENTNET = "timm/efficientnet_b0.ra_in1k"
CONVNEXT = "timm/convnext_tiny.fb_in22k_ft_in1k"
DISEASES = ["miner", "rust", "phoma", "cercospora"]


@dataclass(frozen=True)
class DataSet:
    read: Callable[[Path], Splits]
    model: str
    metric: str
    image_size: int | None = None
    seeds: int = 1
    tuned_on: bool = False


def table(path: Path, delimiter: str = ",") -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def json_lines(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def banking77(root: Path, train: str = "train") -> Splits:
    def rows(name: str) -> list[Row]:
        read = table(root / f"text/banking77/{name}.csv")
        return [{"text": row["text"], "label": row["category"]} for row in read]

    return {"train": rows(train), "test": rows("test")}


def banking77_few(root: Path) -> Splits:
    return banking77(root, "few")


def frauds(root: Path) -> Splits:
    """Banking77's stolen card details against all its other intents, at 15 rows to 730."""
    splits = banking77(root)
    for row in splits["train"] + splits["test"]:
        row["label"] = "fraud" if row["label"] == "compromised_card" else "other"
    fraud = [row for row in splits["train"] if row["label"] == "fraud"]
    other = [row for row in splits["train"] if row["label"] == "other"]
    return splits | {"train": fraud[:15] + other[::13][:730]}


def banking_tags(root: Path) -> Splits:
    def rows(name: str) -> list[Row]:
        read = json_lines(root / f"text/banking_tags/{name}.jsonl")
        return [{"text": row["text"], "label": row["labels"]} for row in read]

    return {"train": rows("train"), "test": rows("test")}


def goemotions(root: Path) -> Splits:
    names = (root / "text/goemotions/labels.txt").read_text().split()

    def rows(name: str, count: int) -> list[Row]:
        lines = (root / f"text/goemotions/{name}.tsv").read_text().splitlines()[:count]
        cells = [line.split("\t") for line in lines]
        return [
            {"text": text, "label": [names[int(number)] for number in numbers.split(",")]}
            for text, numbers, _ in cells
        ]

    return {"train": rows("train", 3000), "test": rows("dev", 2000)}


def sick(root: Path) -> Splits:
    def rows(name: str) -> list[Row]:
        return [
            {
                "text": row["sentence_A"],
                "text_pair": row["sentence_B"],
                "label": float(row["relatedness_score"]),
            }
            for row in table(root / f"nli/SICK_{name}.txt", "\t")[::2]
        ]

    return {"train": rows("train"), "test": rows("test_annotated")}


def signs(root: Path) -> Splits:
    splits: Splits = {"train": [], "val": [], "test": []}
    for row in table(root / "signs/signs.csv"):
        if row["label"]:
            path = root / "signs" / row["path"]
            splits[row["split"]].append({"path": str(path), "label": f"sign {row['label']}"})
    return splits


def class_folders(folder: Path) -> Splits:
    def rows(name: str) -> list[Row]:
        paths = sorted(folder.glob(f"{name}/*/*"))
        return [{"path": str(path), "label": path.parent.name} for path in paths]

    return {"train": rows("train"), "test": rows("val")}


def eurosat(root: Path) -> Splits:
    return class_folders(root / "eurosat")


def eurosat_few(root: Path) -> Splits:
    rows = table(root / "eurosat/few_labels.csv")
    train = [{"path": str(root / "eurosat" / row["path"]), "label": row["label"]} for row in rows]
    return eurosat(root) | {"train": train}


def clothing(root: Path) -> Splits:
    return class_folders(root / "clothing")


def leaves(root: Path, label: Callable[[dict[str, str]], object]) -> Splits:
    splits: Splits = {"train": [], "test": []}
    for row in table(root / "leaves/leaves.csv"):
        path = root / f"leaves/images/{row['id']}.jpg"
        splits[row["split"]].append({"path": str(path), "label": label(row)})
    return splits


def leaf_diseases(root: Path) -> Splits:
    return leaves(root, lambda row: [name for name in DISEASES if row[name] == "1"])


def leaf_grades(root: Path) -> Splits:
    return leaves(root, lambda row: f"grade {row['severity']}")


SETS = {
    "banking77_few": DataSet(banking77_few, MINILM, "accuracy", seeds=3, tuned_on=True),
    "frauds": DataSet(frauds, MINILM, "balanced accuracy", seeds=3, tuned_on=True),
    "banking_tags": DataSet(banking_tags, MINILM, "micro F1", tuned_on=True),
    "signs": DataSet(signs, RESNET, "accuracy", 64, seeds=3, tuned_on=True),
    "leaf_diseases": DataSet(leaf_diseases, RESNET, "micro F1", 80, tuned_on=True),
    "eurosat_few": DataSet(eurosat_few, RESNET, "accuracy", 64, seeds=3),
    "leaf_grades": DataSet(leaf_grades, RESNET, "balanced accuracy", 80),
    "clothing": DataSet(clothing, DINOV2, "accuracy", 70, tuned_on=True),
    "eurosat": DataSet(eurosat, RESNET, "accuracy", 64, seeds=3),
    "signs_mobilenet": DataSet(signs, MOBILENET, "accuracy", 96),
    "eurosat_few_efficientnet": DataSet(eurosat_few, EFFICIENTNET, "accuracy", 64),
    "eurosat_few_convnext": DataSet(eurosat_few, CONVNEXT, "accuracy", 64),
    "banking77_few_distilbert": DataSet(banking77_few, DISTILBERT, "accuracy"),
    "goemotions": DataSet(goemotions, MINILM, "micro F1"),
    "sick_relatedness": DataSet(sick, MINILM, "Pearson"),
    "banking77": DataSet(banking77, MINILM, "accuracy"),
}
