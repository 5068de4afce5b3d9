"""Runs Lockstep and its peers in turns, on the same cores and data, and prints median ratios."""

import argparse
import functools
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import torch

from testing.support.programs import RUNFILES
from tools.benchmarks import arithmetic, data, source_peers
from tools.benchmarks.contender import Contender

ROWS = ["loader", "multi_crop", "cifar", "moco", "byol", "finetune", "nli", "launch", "one_gpu"]
Command = list[object]


@dataclass
class Row:
    title: str
    commands: dict[str, Command]  # Lockstep's first, and then the baseline's.
    batch: int
    batches: int  # In a turn.
    warm_up: int
    flops: float = 0  # For each example.
    cores: set[int] | None = None


def peer(module: str, *arguments: object, python: object = sys.executable) -> Command:
    return [python, "-m", f"tools.benchmarks.{module}", *arguments]


def image_trainer(method: str, flags: Command, scratch: Path) -> Command:
    recipe = ["--mlp", "--aug_plus", "--moco_t=0.2"] if method == "moco" else []
    output = f"--output_dir={tempfile.mkdtemp(dir=scratch)}"
    run = ["--lr=0.001", "--eval_freq=0", "--resume=auto", output]
    return [RUNFILES / "trainers" / method, *flags, *recipe, *run]


def loader_row(title: str, folder: Path) -> Row:
    commands: dict[str, Command] = {
        "Lockstep": [
            RUNFILES / "tools/loader_bench",
            folder,
            "--samples=1000000000",
            "--report_batches",
        ],
        "torchvision": peer("other_loaders", "torchvision", folder),
        "albumentations": peer("other_loaders", "albumentations", folder),
        "DALI": peer("other_loaders", "dali", folder, python=RUNFILES / "../lockstep_dali/python"),
    }
    for name, loader in {"Pillow-SIMD": "torchvision", "FFCV": "ffcv"}.items():
        try:
            path = source_peers.python_path(name.lower().replace("-", "_"))
            commands[name] = ["env", path, *peer("other_loaders", loader, folder)]
        except subprocess.CalledProcessError:
            print(f"{name} does not install here, and is left out; see pip's message above")
    return Row(
        f"Two views of {title}, one core", commands, 32, 16, 2, cores={min(os.sched_getaffinity(0))}
    )


def multi_crop_row(title: str, folder: Path) -> Row:
    ours: Command = [
        RUNFILES / "tools/loader_bench",
        folder,
        "--recipe=dino",
        "--samples=1000000000",
        "--report_batches",
    ]
    commands = {"Lockstep": ours, "torchvision": peer("other_loaders", "dino", folder)}
    return Row(
        f"DINO's ten crops of {title}, one core",
        commands,
        32,
        6,
        2,
        cores={min(os.sched_getaffinity(0))},
    )


def finetune_row(tiles: Path, styles: list[str], scratch: Path) -> Row:
    flags: Command = [
        tiles,
        "--optimizer=adamw",
        "--label_smoothing=0.1",
        "--crop_min=0.5",
        "--image_size=64",
        "-b=32",
        "-p1",
        "--world_size=1",
    ]
    commands = {"Lockstep": image_trainer("finetune", flags, scratch)}
    commands |= {f"PyTorch, {style}": peer("pytorch_finetune", style, tiles) for style in styles}
    return Row("Fine-tuning resnet18, 64 px, batch 32", commands, 32, 10, 3)


def image_row(method: str, small: bool, folder: Path, styles: list[str], scratch: Path) -> Row:
    gpus = torch.cuda.device_count()
    ranks = min(2, gpus or 2)
    arch, side, batch = (
        ("resnet8_cifar", 32, 256) if small else ("resnet50", 224, 64 * ranks if gpus else 16)
    )
    workers = max(1, len(os.sched_getaffinity(0)) // ranks) * ranks
    flags = [
        folder,
        f"--backbone={arch}",
        f"--image_size={side}",
        f"--batch_size={batch}",
        f"--world_size={ranks}",
        f"--workers={workers}",
        "--print_freq=1",
    ]
    flags += ["--blur_prob=0"] if small else []
    flags += [f"--moco_k={4096 if small else 65536}"] if method == "moco" else []
    commands = {"Lockstep": image_trainer(method, flags, scratch)}
    commands |= {
        f"PyTorch, {style}": peer("pytorch_images", style, method, *flags) for style in styles
    }
    flops = arithmetic.image_flops(arch, side, views_with_gradient=1 if method == "moco" else 2)
    title = (
        f"{'MoCo' if method == 'moco' else 'BYOL'}, {arch}, {side} px, batch {batch}, {ranks} ranks"
    )
    return Row(title, commands, batch, 10 if small or gpus else 1, 3, flops)


def one_gpu_row(photos: Path, styles: list[str], aten: bool, scratch: Path) -> Row:
    """With no GPU, a tiny job on the CPU rehearses it."""
    gpu = torch.cuda.is_available()
    arch, side, batch, keys = ("resnet50", 224, 256, 65536) if gpu else ("resnet8_cifar", 8, 16, 64)
    updates = 10 if gpu else 1  # Between two lines, as printing a loss waits for the GPU.
    flags = [
        # An epoch outlasts the race, since its end would stop the loaders and save a checkpoint.
        data.repeated(photos, scratch / "repeated", 2000 * batch),
        f"--backbone={arch}",
        f"--image_size={side}",
        f"--batch_size={batch}",
        "--world_size=1",
        f"--workers={min(32, len(os.sched_getaffinity(0)))}",
        f"--moco_k={keys}",
        f"--print_freq={updates}",
        "--precision=bf16",
    ]
    commands = {"Lockstep": image_trainer("moco", flags, scratch)}
    if aten:
        commands["Lockstep, ATen"] = image_trainer("moco", [*flags, "--kernels=aten"], scratch)
    if "plain" in styles:
        commands["PyTorch, plain"] = peer("pytorch_images", "plain", "moco", *flags)
    # Pillow cannot feed a fast GPU, and would hide what these styles and our kernels are worth.
    commands |= {
        f"{style}, no loading": peer("pytorch_images", style, "moco", *flags, "--preloaded")
        for style in styles
    }
    title = f"MoCo v2, {arch}, {side} px, batch {batch}, bf16, one rank"
    if gpu:
        return Row(title, commands, updates * batch, batches=8, warm_up=5)
    return Row(
        f"A rehearsal on the CPU of {title}", commands, updates * batch, batches=1, warm_up=1
    )


def nli_row(model: str, rows: Path, styles: list[str]) -> Row:
    flags = [
        f"--model={model}",
        f"--train_data=rows:{rows}",
        "--epochs=1000",
        "--debug_mode",
        "-p1",
    ]
    commands: dict[str, Command] = {"Lockstep": [RUNFILES / "trainers/nli", *flags]}
    commands |= {
        f"PyTorch, {style}": peer("pytorch_nli", model, rows, "--epochs=1000", "--style", style)
        for style in styles
    }
    epoch = data.NLI_ROWS // 16
    return Row(f"NLI, {model}, batch 16", commands, 16, epoch, 3, arithmetic.nli_flops(model, rows))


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
def ready(row: Row, name: str) -> Iterator[Contender]:
    with closing(Contender(row.commands[name], row.cores)) as contender:
        contender.warm_up(row.warm_up)
        yield contender


def race(row: Row, rounds: int, peak: float) -> list[str]:
    """Prints each peer's line as soon as it is known, and returns the peers that failed."""
    print(f"{row.title}: examples/s, Lockstep's lead, memory, share of peak", flush=True)

    def line(name: str, batch_rates: list[float], ratios: list[float], peak_bytes: int) -> None:
        rates = [row.batch * rate for rate in batch_rates]
        share = f"{median(rates) * row.flops / peak:.0%}" if row.flops else ""
        report(name, rates, ratios, f"{peak_bytes / 1e9:.2f} GB", share)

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
    default_rows = ROWS if torch.cuda.is_available() else ROWS[:-1]
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=default_rows)
    parser.add_argument(
        "--aten", action="store_true", help="in the one_gpu row, also time --kernels=aten"
    )
    parser.add_argument(
        "--styles",
        nargs="*",
        choices=["plain", "tuned", "compiled"],
        default=["plain", "tuned", "compiled"],
    )
    parser.add_argument("--rounds", type=int, default=3)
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
        makers: dict[str, Callable[[], list[Row]]] = {
            "loader": lambda: [
                loader_row("the photos", photos()),
                loader_row("ImageNet-like photos", like()),
            ],
            "multi_crop": lambda: [multi_crop_row("ImageNet-like photos", like())],
            "finetune": lambda: [finetune_row(images("tiles", 3000, (64, 64)), styles, scratch)],
            "cifar": lambda: [image_row("moco", True, cifar(), styles, scratch)],
            "moco": lambda: [image_row("moco", False, photos(), styles, scratch)],
            "byol": lambda: [image_row("byol", False, photos(), styles, scratch)],
            "one_gpu": lambda: [one_gpu_row(photos(), styles, options.aten, scratch)],
            "nli": lambda: [
                nli_row(options.model, data.nli_rows(options.mnli, scratch / "rows.jsonl"), styles)
            ],
        }
        failed = []
        for name in options.rows:
            if name == "launch":
                time_launches(image_row("moco", True, cifar(), styles[:1], scratch), options.rounds)
            for row in makers[name]() if name in makers else []:
                gpus = min(1 if name == "nli" else 2, torch.cuda.device_count())
                failed += race(row, options.rounds, peak * max(1, gpus))
    if failed:
        sys.exit(f"error: these were not timed: {'; '.join(failed)}")


if __name__ == "__main__":
    main()
