"""Times zero-shot scoring beside transformers' pipeline, and measures the memory of --predict."""

import argparse
import csv
import itertools
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import transformers

from testing.support.programs import command, run

CANDIDATES = ["politics", "travel", "money", "family", "science"]
TEXTS_A_TURN = 16


def compare_zero_shot(model: str, texts: list[str], multi_label: bool, rounds: int) -> None:
    """Both keep their model loaded, and the first turn is not timed."""
    pipeline: Any = transformers.pipeline("zero-shot-classification", model)
    flags = [f"--model={model}", "--predict=-", f"--zero_shot={','.join(CANDIDATES)}"]
    line = command("trainers/nli", *flags, f"--multi_label={multi_label}")
    rates: dict[str, list[float]] = {"Lockstep": [], "pipeline": [], "batch_size=32": []}
    error = 0.0
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as job:
        assert job.stdin and job.stdout
        turns = [texts[:2], *itertools.batched(texts[: rounds * TEXTS_A_TURN], TEXTS_A_TURN)]
        for some in turns:
            for name, values in rates.items():
                start = time.perf_counter()
                if name == "Lockstep":
                    print(
                        "\n".join(json.dumps({"text": t}) for t in some), file=job.stdin, flush=True
                    )
                    ours = [json.loads(job.stdout.readline()) for _ in some]
                else:
                    size = 1 if name == "pipeline" else 32
                    theirs = pipeline(
                        list(some), CANDIDATES, multi_label=multi_label, batch_size=size
                    )
                values.append(len(some) / (time.perf_counter() - start))
            for answer, expected in zip(ours, theirs, strict=True):
                for label, score in zip(expected["labels"], expected["scores"], strict=True):
                    error = max(error, abs(answer[f"p_{label}"] - score))
    print(
        f"Zero-shot, multi_label={multi_label}: rows/s, Lockstep's lead; largest error {error:.1e}"
    )
    for name, values in rates.items():
        leads = [a / b for a, b in zip(rates["Lockstep"][1:], values[1:], strict=True)]
        spread = f"{median(leads):.2f}x ({min(leads):.2f} to {max(leads):.2f})"
        print(f"  {name:16}{median(values[1:]):7.2f}  {spread}")


def measure_memory(rows: list[dict[str, str]], folder: Path) -> None:
    """The model is the demo's, which is so small that it hides no growth."""
    run("trainers/nli", "--max_steps=0", "--output_dir", folder / "run")
    for count in (100_000, 1_000_000):
        with (folder / "rows.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, ["premise", "hypothesis"], extrasaction="ignore")
            writer.writeheader()
            writer.writerows(itertools.islice(itertools.cycle(rows), count))
        flags = [
            "--model",
            folder / "run",
            "--predict",
            folder / "rows.csv",
            "--out",
            folder / "out.csv",
        ]
        # A child's ru_maxrss would start from this process's own peak.
        with subprocess.Popen(command("trainers/nli", *flags), stdout=subprocess.DEVNULL) as job:
            peak = 0
            while job.poll() is None:
                status = Path(f"/proc/{job.pid}/status").read_text().partition("VmHWM:")[2]
                peak = int(status.split()[0]) if status else peak
                time.sleep(0.1)
        assert job.returncode == 0
        print(f"Predicting {count:,} rows: {peak * 1024 / 1e6:.0f} MB at the peak", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mnli", help="JSON lines of premise and hypothesis")
    parser.add_argument("--model", default="cross-encoder/nli-deberta-v3-small")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=["zero_shot", "memory"])
    options = parser.parse_args()
    path = Path(os.environ.get("BUILD_WORKING_DIRECTORY", "."), options.mnli)
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    if options.only != "memory":
        # Beyond ASCII, transformers 5 does not tokenize as DeBERTa's tokenizer.json says.
        texts = list(dict.fromkeys(row["premise"] for row in rows if row["premise"].isascii()))
        for multi_label in (False, True):
            compare_zero_shot(options.model, texts, multi_label, options.rounds)
    if options.only != "zero_shot":
        with tempfile.TemporaryDirectory() as folder:
            measure_memory(rows, Path(folder))


if __name__ == "__main__":
    main()
