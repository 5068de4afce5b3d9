"""Runs Lockstep and its peers in turns, on the same cores and data, and prints median ratios."""

import argparse
import functools
import itertools
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median

import torch

from tools.benchmarks import arithmetic, data, rows
from tools.benchmarks.contender import Contender, Tool
from tools.benchmarks.rows import Row

# Each has the tool, the model, and the inputs in a turn in fp32. In int8 a turn has twice as many.
INFERENCE = {
    "resnet50": ("predict", "timm/resnet50.a1_in1k", 224),
    "mobilenet": ("predict", "timm/mobilenetv3_small_100.lamb_in1k", 960),
    "distilbert": ("predict", "distilbert/distilbert-base-uncased-finetuned-sst-2-english", 1536),
    "minilm": ("embed", "sentence-transformers/all-MiniLM-L6-v2", 4096),
}
CPU_ROWS = [
    "loader",
    "multi_crop",
    "cifar",
    "moco",
    "byol",
    "dino",
    "finetune",
    "convnext",
    "mobilenet",
    "nli",
    "moco_bf16",
    "dino_bf16",
    "nli_bf16",
    *(f"{name}_{precision}" for name in INFERENCE for precision in ("fp32", "int8")),
    "launch",
]
GPU_ROWS = ["one_gpu", "gpu_dino", "gpu_nli"]


def report(name: str, values: list[float], ratios: list[float], *more: str) -> None:
    spread = (
        f"{median(ratios):.2f}x ({min(ratios):.2f} to {max(ratios):.2f})"
        if name != "Lockstep"
        else ""
    )
    print(
        f"  {name:22}{median(values):9.2f}  {spread:26}" + "".join(f"{text:>10}" for text in more),
        flush=True,
    )


@contextmanager
def ready(row: Row, name: str) -> Iterator[Contender | Tool]:
    command, for_one_input = row.commands[name], row.for_one_input if name == "Lockstep" else None
    contender = Tool(command, for_one_input) if for_one_input else Contender(command, row.cores)
    with closing(contender):
        contender.warm_up(row.warm_up)
        yield contender


def race(row: Row, rounds: int, peak: float) -> list[str]:
    """Prints each peer's line as soon as it is known, and returns the peers that failed."""
    print(
        f"{row.title}: examples/s, Lockstep's lead, memory, share of the peak in fp32", flush=True
    )

    def line(name: str, batch_rates: list[float], ratios: list[float], peak_bytes: int) -> None:
        rates = [row.batch * rate for rate in batch_rates]
        share = f"{median(rates) * row.flops / peak:.0%}" if row.flops else ""
        report(name, rates, ratios, f"{peak_bytes / 1e9:.2f} GB" if peak_bytes else "", share)

    failed = []
    with ready(row, "Lockstep") as ours:
        our_rates: list[float] = []
        # One peer at a time, as all of them together would not fit in memory.
        for name in list(row.commands)[1:]:
            try:
                with ready(row, name) as theirs:
                    both = (ours, theirs)
                    turns = [[each.turn(row.batches) for each in both] for _ in range(rounds)]
            except RuntimeError as error:
                print(f"  {name} was not timed: {error}", flush=True)
                failed.append(name)
                continue
            our_rates += [a for a, _ in turns]
            line(name, [b for _, b in turns], [a / b for a, b in turns], theirs.peak_bytes)
        our_rates = our_rates or [ours.turn(row.batches) for _ in range(rounds)]
    line("Lockstep", our_rates, [1.0], ours.peak_bytes)
    return failed


def time_launches(row: Row, rounds: int) -> None:
    print(f"Launch to first update of {row.title}: seconds, Lockstep's lead", flush=True)
    times: dict[str, list[float]] = {name: [] for name in row.commands}
    for _ in range(rounds):
        for name, command in row.commands.items():
            with closing(Contender(command)) as contender:
                times[name].append(contender.await_batches(1) - contender.started)
    for name, seconds in times.items():
        report(name, seconds, [a / b for a, b in zip(seconds, times["Lockstep"], strict=True)])


def main() -> None:
    def users_path(text: str) -> Path:
        return Path(os.environ.get("BUILD_WORKING_DIRECTORY", "."), text).absolute()

    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Data that is not named is generated."
    )
    parser.add_argument("--photos", type=users_path, help="a folder that holds train/CLASS/*.jpg")
    parser.add_argument("--cifar", type=users_path, help="the same, of 32-pixel images")
    parser.add_argument("--tiles", type=users_path, help="the same, of 64-pixel images")
    parser.add_argument(
        "--mnli", type=users_path, help="JSON lines of premise, hypothesis and label"
    )
    parser.add_argument("--model", default="google-bert/bert-base-uncased")
    default_rows = CPU_ROWS + GPU_ROWS if torch.cuda.is_available() else CPU_ROWS
    parser.add_argument("--rows", nargs="+", choices=CPU_ROWS + GPU_ROWS, default=default_rows)
    parser.add_argument(
        "--aten", action="store_true", help="in the rows for one GPU, also time --kernels=aten"
    )
    parser.add_argument(
        "--styles",
        nargs="*",
        choices=["plain", "tuned", "compiled"],
        default=["plain", "tuned", "compiled"],
    )
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--brief", action="store_true", help="time one batch of each program, to see that it runs"
    )
    options = parser.parse_args()

    # torch.compile needs the C++ compiler of the peers' environment.
    os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
    peak, styles = arithmetic.peak_flops(), options.styles
    device = (
        torch.cuda.get_device_name()
        if torch.cuda.is_available()
        else f"{len(os.sched_getaffinity(0))} cores"
    )
    print(f"PyTorch {torch.__version__} on {device}; matrix peak {peak / 1e9:.0f} GFLOP/s")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        os.environ["TMPDIR"] = folder  # Killed peers cannot clear up after themselves.

        @functools.cache
        def images(name: str, count: int, size: tuple[int, int]) -> Path:
            root = getattr(options, name) or data.generated_images(scratch / name, count, size)
            for path in root.glob("train/*/*"):
                path.read_bytes()  # So that no program waits for the disk where another did not.
            return root

        photos = functools.partial(images, "photos", 512, (400, 533))
        cifar = functools.partial(images, "cifar", 16384, (32, 32))
        like = functools.cache(lambda: data.imagenet_like(photos(), scratch / "like"))
        pairs = functools.partial(data.nli_rows, options.mnli, scratch / "rows.jsonl")
        makers: dict[str, Callable[[], list[Row]]] = {
            "loader": lambda: [
                rows.loader_row("the photos", photos()),
                rows.loader_row("ImageNet-like photos", like()),
            ],
            "multi_crop": lambda: [rows.multi_crop_row("ImageNet-like photos", like())],
            "finetune": lambda: [
                rows.finetune_row(
                    "resnet18", 64, 10, images("tiles", 3000, (64, 64)), styles, scratch
                )
            ],
            "convnext": lambda: [
                rows.finetune_row("convnext_tiny", 224, 1, photos(), styles, scratch)
            ],
            "mobilenet": lambda: [
                rows.finetune_row("mobilenetv3_small_100", 224, 4, photos(), styles, scratch)
            ],
            "cifar": lambda: [rows.image_row("moco", True, cifar(), styles, scratch)],
            "moco": lambda: [rows.image_row("moco", False, photos(), styles, scratch)],
            "byol": lambda: [rows.image_row("byol", False, photos(), styles, scratch)],
            "dino": lambda: [rows.dino_row(photos(), styles, scratch, "fp32")],
            "moco_bf16": lambda: [rows.image_row("moco", False, photos(), styles, scratch, "bf16")],
            "dino_bf16": lambda: [rows.dino_row(photos(), styles, scratch, "bf16")],
            "one_gpu": lambda: [
                rows.gpu_image_row("moco", photos(), styles, options.aten, scratch)
            ],
            "gpu_dino": lambda: [
                rows.gpu_image_row("dino", photos(), styles, options.aten, scratch)
            ],
            "gpu_nli": lambda: [rows.gpu_nli_row(styles, options.aten, scratch)],
            "nli": lambda: [rows.nli_row(options.model, pairs(), styles, "fp32")],
            "nli_bf16": lambda: [rows.nli_row(options.model, pairs(), styles, "bf16")],
        }

        def inference(name: str, precision: str) -> list[Row]:
            def inputs(count: int) -> Path:
                if model.startswith("timm/"):
                    return data.first_photos(photos(), scratch / f"{count} photos", count)
                return data.texts(options.mnli, scratch / f"{count}.jsonl", count)

            tool, model, count = INFERENCE[name]
            count *= 2 if precision == "int8" else 1
            return [rows.inference_row(tool, model, precision, inputs, count, scratch)]

        for name, precision in itertools.product(INFERENCE, ("fp32", "int8")):
            makers[f"{name}_{precision}"] = functools.partial(inference, name, precision)
        failed = []
        for name in options.rows:
            if name == "launch":
                time_launches(
                    rows.image_row("moco", True, cifar(), styles[:1], scratch), options.rounds
                )
            for row in makers[name]() if name in makers else []:
                gpus = min(1 if name in ("nli", "dino") else 2, torch.cuda.device_count())
                if options.brief:
                    row.batches = row.warm_up = options.rounds = 1
                failed += race(row, options.rounds, peak * max(1, gpus))
    if failed:
        sys.exit(f"error: these were not timed: {'; '.join(failed)}")


if __name__ == "__main__":
    main()
