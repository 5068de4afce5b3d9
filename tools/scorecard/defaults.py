"""Lockstep with its default flags, as a user runs it: one command to train, and one to answer."""

import json
import subprocess
import tempfile
from pathlib import Path

from tools.scorecard.labels import Labels
from tools.scorecard.sets import DataSet, Row, Splits, json_lines


def training_command(data: DataSet, splits: Splits, folder: Path) -> list[object]:
    labels = Labels(splits["train"])
    kind = ["--multi_label"] if labels.several else ["--regression"] if labels.numbers else []
    if data.image_size:
        val = [f"--val_data={folder}/val.jsonl"] if "val" in splits else []
        model = [f"--pretrained={data.model}", f"--image_size={data.image_size}"]
        return ["trainers/finetune", folder / "train.jsonl", *model, *val, *kind]
    columns = ["--text_column=text"]
    if "text_pair" in splits["train"][0]:
        columns = ["--premise_column=text", "--hypothesis_column=text_pair"]
    files = [f"--model={data.model}", f"--train_data={folder}/train.jsonl"]
    return ["trainers/nli", *files, *columns, *(kind or ["--labels=auto"])]


def run(*command: object) -> None:
    result = subprocess.run([*map(str, command)], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise RuntimeError(f"{command} failed:\n{result.stderr}")


def answers(data: DataSet, splits: Splits, seed: int) -> list[Row]:
    unlabelled = [{k: v for k, v in row.items() if k != "label"} for row in splits["test"]]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for split, rows in (splits | {"test": unlabelled}).items():
            (folder / f"{split}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        run(*training_command(data, splits, folder), f"--seed={seed}", f"--output_dir={folder}/run")
        run("tools/predict", folder / "run", folder / "test.jsonl", folder / "answers.jsonl")
        rows = json_lines(folder / "answers.jsonl")
    if not data.image_size:
        return rows
    # Images come back sorted by path, and with their likeliest class under `label`.
    by_path = {row["path"]: {"prediction": row.get("label")} | row for row in rows}
    return [by_path[row["path"]] for row in unlabelled]
