"""Scores Lockstep's default recipes on real data sets, beside two baselines in Python."""

import argparse
import json
import statistics
import time
from pathlib import Path

from tools.scorecard import defaults, frozen, usual
from tools.scorecard.scores import METRICS, calibration_error
from tools.scorecard.sets import SETS, Row, json_lines

CONTENDERS = {"lockstep": defaults.answers, "frozen": frozen.answers, "usual": usual.answers}


def measure(root: Path, name: str, contender: str, seed: int) -> Row:
    """The time is that of loading the model, training it and answering the test rows."""
    data = SETS[name]
    splits = data.read(root.resolve())
    began = time.perf_counter()
    answers = CONTENDERS[contender](data, splits, seed)
    result: Row = {"set": name, "contender": contender, "seed": seed}
    result["seconds"] = time.perf_counter() - began
    result["score"] = METRICS[data.metric](splits["test"], answers)
    if data.metric == "accuracy":
        result["calibration_error"] = calibration_error(splits["test"], answers)
    return result


def cell(runs: list[Row]) -> str:
    scores = [run["score"] for run in runs]
    spread = f" ({min(scores):.1f} to {max(scores):.1f})" if len(runs) > 1 else ""
    seconds = statistics.mean(run["seconds"] for run in runs)
    return f"{statistics.mean(scores):.1f}{spread} in {seconds:.0f} s"


def table(results: list[Row]) -> str:
    """Returns a line for each set that every contender has run, and the mean lead."""
    lines = [
        "| Set | Score | Lockstep | Frozen features | Usual fine-tuning | Lead "
        "| Calibration error |",
        "|---|---|---|---|---|---|---|",
    ]
    leads = []
    for name, data in SETS.items():
        runs = [[r for r in results if (r["set"], r["contender"]) == (name, c)] for c in CONTENDERS]
        if not all(runs):
            continue
        ours, *theirs = (statistics.mean(run["score"] for run in each) for each in runs)
        leads.append(ours - max(theirs))
        errors = [run["calibration_error"] for run in runs[0] if "calibration_error" in run]
        error = f"{statistics.mean(errors):.3f}" if errors else ""
        title = f"`{name}`" + (", tuned on" if data.tuned_on else "")
        cells = [title, data.metric, *map(cell, runs), f"{leads[-1]:+.1f}", error]
        lines.append("| " + " | ".join(cells) + " |")
    if leads:
        lines += ["", f"The mean lead over the better baseline is {statistics.mean(leads):+.1f}."]
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the data sets")
    parser.add_argument("results", type=Path, help="a JSON lines file; its runs are not repeated")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=[*SETS])
    parser.add_argument("--contenders", nargs="+", choices=CONTENDERS, default=[*CONTENDERS])
    options = parser.parse_args()

    options.results.touch()
    done = {(r["set"], r["contender"], r["seed"]) for r in json_lines(options.results)}
    for name in options.sets:
        for contender in options.contenders:
            for seed in range(SETS[name].seeds):
                if (name, contender, seed) in done:
                    continue
                line = json.dumps(measure(options.data, name, contender, seed))
                print(line, flush=True)
                with options.results.open("a") as file:
                    print(line, file=file)
    print(table(json_lines(options.results)))


if __name__ == "__main__":
    main()
