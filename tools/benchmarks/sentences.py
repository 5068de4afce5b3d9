"""Times `embed` and `embedder` beside sentence-transformers on the CPU, and finds their memory."""

import argparse
import itertools
import json
import os
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from testing.support.programs import RUNFILES
from tools.benchmarks.benchmark import race
from tools.benchmarks.rows import Command, Row, peer

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
DISTILBERT = "distilbert/distilbert-base-uncased"
ENCODED, BATCH, UPDATES = 4000, 64, 2
Triple = dict[str, str]


def write(path: Path, rows: Iterable[dict[str, str]]) -> Path:
    with path.open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return path


def triples_of(path: Path) -> list[Triple]:
    by_premise: dict[str, dict[str, str]] = defaultdict(dict)
    for row in map(json.loads, path.read_text().splitlines()):
        by_premise[row["premise"]][row["label"]] = row["hypothesis"]
    return [
        {"anchor": premise, "positive": others["entailment"], "negative": others["contradiction"]}
        for premise, others in by_premise.items()
        if {"entailment", "contradiction"} <= others.keys()
    ]


def texts_of(triples: list[Triple], count: int, scratch: Path) -> Path:
    texts = itertools.cycle({"text": text} for triple in triples for text in triple.values())
    return write(scratch / f"{count}.jsonl", itertools.islice(texts, count))


def encoding_row(triples: list[Triple], precision: str, scratch: Path) -> Row:
    def ours(count: int) -> Command:
        files = [texts_of(triples, count, scratch), scratch / "out.npy"]
        return [RUNFILES / "tools/embed", MINILM, *files, f"--eval_precision={precision}"]

    commands = {"Lockstep": ours(ENCODED + 1)}
    texts = texts_of(triples, ENCODED, scratch)
    for batch in (32, 128):
        commands[f"library, batch {batch}"] = peer(
            "pytorch_sentences", "encode", MINILM, texts, precision, batch
        )
    return Row(f"embed, {MINILM}, {precision}", commands, ENCODED, 1, 1, for_one_input=ours(1))


def training_row(triples: list[Triple], precision: str, scratch: Path) -> Row:
    """The triples are at even steps through the set, and so few that a turn is an epoch."""
    count = BATCH * UPDATES
    rows = write(scratch / "triples.jsonl", triples[:: len(triples) // count][:count])
    flags = [f"--model={DISTILBERT}", f"--precision={precision}", f"--batch_size={BATCH}", "-p1"]
    flags += ["--epochs=1000", "--val_fraction=0", f"--output_dir={scratch}/{precision}"]
    commands: dict[str, Command] = {
        "Lockstep": [RUNFILES / "trainers/embedder", rows, *flags],
        "library": peer("pytorch_sentences", "train", DISTILBERT, rows, precision, BATCH),
    }
    return Row(f"embedder, {DISTILBERT}, {precision}", commands, BATCH, UPDATES, 1)


def peak_megabytes(*command: object) -> int:
    with subprocess.Popen([*map(str, command)], stdout=subprocess.DEVNULL) as job:
        _, status, usage = os.wait4(job.pid, 0)
    if status != 0:
        raise RuntimeError(f"{command} failed")
    return usage.ru_maxrss * 1024 // 10**6


def measure_memory(triples: list[Triple], scratch: Path) -> None:
    """The model is the demo's, which is so small that it would not hide any growth."""
    embedder, run = RUNFILES / "trainers/embedder", scratch / "demo"
    peak_megabytes(embedder, "--max_steps=0", f"--output_dir={run}")
    for count in (100_000, 1_000_000):
        files = [texts_of(triples, count, scratch), scratch / "out.npy"]
        print(f"embed, {count} rows: {peak_megabytes(RUNFILES / 'tools/embed', run, *files)} MB")

    marked = (
        {key: f"{text} {i}" for key, text in row.items()}
        for i, row in zip(range(2048), itertools.cycle(triples))
    )
    line = [
        embedder,
        write(scratch / "many.jsonl", marked),
        f"--model={MINILM}",
        "--max_steps=1",
        "--val_fraction=0",
    ]
    for batch in (64, 2048):
        peak = peak_megabytes(*line, f"--batch_size={batch}", f"--output_dir={scratch}/{batch}")
        print(f"embedder, {MINILM}, batch {batch}: {peak} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mnli", type=Path, help="JSON lines of premise, hypothesis and label")
    parser.add_argument(
        "--precisions", nargs="*", choices=["fp32", "bf16"], default=["fp32", "bf16"]
    )
    parser.add_argument(
        "--jobs",
        nargs="*",
        choices=["encode", "train", "memory"],
        default=["encode", "train", "memory"],
    )
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    triples = triples_of(Path(os.environ.get("BUILD_WORKING_DIRECTORY", "."), options.mnli))
    with tempfile.TemporaryDirectory() as folder:
        for job, make in (("encode", encoding_row), ("train", training_row)):
            for precision in options.precisions if job in options.jobs else []:
                if race(make(triples, precision, Path(folder)), options.rounds, peak=0):
                    raise SystemExit("error: a peer was not timed")
        if "memory" in options.jobs:
            measure_memory(triples, Path(folder))


if __name__ == "__main__":
    main()
