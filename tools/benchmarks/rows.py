"""The benchmark's rows: the commands that do the same work in Lockstep and in its peers."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch

from testing.support.programs import RUNFILES
from tools.benchmarks import arithmetic, data, pytorch_bert, source_peers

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
    for_one_input: Command | None = None  # If it is set, Lockstep's program is a Tool.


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


def finetune_row(
    arch: str, side: int, batches: int, images: Path, styles: list[str], scratch: Path
) -> Row:
    flags: Command = [
        images,
        f"--arch={arch}",
        "--optimizer=adamw",
        "--label_smoothing=0.1",
        "--crop_min=0.5",
        f"--image_size={side}",
        "-b=32",
        "-p1",
        "--world_size=1",
    ]
    commands = {"Lockstep": image_trainer("finetune", flags, scratch)}
    python = RUNFILES / "../lockstep_reference/python"
    commands |= {
        f"PyTorch, {style}": peer("pytorch_finetune", style, arch, side, images, python=python)
        for style in styles
    }
    return Row(
        f"Fine-tuning {arch}, {side} px, batch 32", commands, 32, batches, min(3, batches + 1)
    )


def image_row(
    method: str,
    small: bool,
    folder: Path,
    styles: list[str],
    scratch: Path,
    precision: str = "fp32",
) -> Row:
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
        f"--precision={precision}",
    ]
    flags += ["--blur_prob=0"] if small else []
    flags += [f"--moco_k={4096 if small else 65536}"] if method == "moco" else []
    commands = {"Lockstep": image_trainer(method, flags, scratch)}
    commands |= {
        f"PyTorch, {style}": peer("pytorch_images", style, method, *flags) for style in styles
    }
    flops = arithmetic.image_flops(arch, side, views_with_gradient=1 if method == "moco" else 2)
    name = "MoCo" if method == "moco" else "BYOL"
    title = f"{name}, {arch}, {side} px, batch {batch}, {ranks} ranks, {precision}"
    return Row(title, commands, batch, 10 if small or gpus else 1, 3, flops)


def dino_row(photos: Path, styles: list[str], scratch: Path, precision: str) -> Row:
    flags = [
        photos,
        "--arch=vit_small",
        "--image_size=224",
        "--batch_size=8",
        f"--precision={precision}",
    ]
    flags += ["--world_size=1", "--workers=2", "--print_freq=1"]
    commands = {"Lockstep": image_trainer("dino", flags, scratch)}
    commands |= {
        f"PyTorch, {style}": peer("pytorch_images", style, "dino", *flags) for style in styles
    }
    return Row(
        f"DINO, ViT-S/16, ten crops, batch 8, {precision}",
        commands,
        8,
        1,
        3,
        arithmetic.dino_flops(384),
    )


def inference_row(
    tool: str, model: str, precision: str, inputs: Callable[[int], Path], count: int, scratch: Path
) -> Row:
    """`inputs` gives a folder with so many photos, or a file with so many texts."""
    are_photos = inputs(1).is_dir()

    def ours(some: int) -> Command:
        on_cpu = ["env", "CUDA_VISIBLE_DEVICES="]  # As the peers are.
        files = [inputs(some), scratch / ("out.csv" if tool == "predict" else "out.npy")]
        flags = [f"--eval_precision={precision}", *([] if are_photos else ["--text_column=text"])]
        return [*on_cpu, RUNFILES / "tools" / tool, model, *files, *flags]

    runtimes = {"ONNX Runtime": "onnxruntime", "OpenVINO": "openvino"}
    if precision == "fp32" and are_photos:
        runtimes["PyTorch, tuned"] = "pytorch"
    python = RUNFILES / "../lockstep_openvino/python"
    commands = {"Lockstep": ours(count + 1)} | {
        name: peer("runtimes", runtime, precision, tool, model, inputs(count), python=python)
        for name, runtime in runtimes.items()
    }
    title = f"{tool}, {model}, {precision}, from {'JPEG files' if are_photos else 'texts'}"
    return Row(title, commands, count, 1, 1, for_one_input=ours(1))


def variant(command: Command, flag: str) -> Command:
    """Returns Lockstep's command with one more flag, and a run folder of its own if it has one."""
    folder = [f"{word}{flag}" for word in command if str(word).startswith("--output_dir")]
    return [*command, *folder, flag]


def on_one_gpu(title: str, commands: dict[str, Command], examples: int, aten: bool) -> Row:
    """With no GPU, a tiny job on the CPU rehearses the row. A line stands for so many examples."""
    if aten:
        ours = commands["Lockstep"]
        commands = {"Lockstep": ours, "Lockstep, ATen": variant(ours, "--kernels=aten")} | commands
    if torch.cuda.is_available():
        return Row(f"{title}, bf16, one rank", commands, examples, batches=8, warm_up=5)
    return Row(f"A rehearsal on the CPU of {title}", commands, examples, batches=1, warm_up=1)


def gpu_image_row(method: str, photos: Path, styles: list[str], aten: bool, scratch: Path) -> Row:
    gpu = torch.cuda.is_available()
    if method == "moco":
        arch, side, batch = ("resnet50", 224, 256) if gpu else ("resnet8_cifar", 8, 16)
        own = [f"--moco_k={65536 if gpu else 64}"]
    else:
        arch, side, batch = ("vit_small", 224, 64) if gpu else ("vit_tiny", 48, 2)
        own = [f"--out_dim={65536 if gpu else 64}"]
    updates = 10 if gpu else 1  # Between two lines, as printing a loss waits for the GPU.
    flags = [
        # An epoch outlasts the race, since its end would stop the loaders and save a checkpoint.
        data.repeated(photos, scratch / f"repeated for {method}", 2000 * batch),
        f"--arch={arch}",
        f"--image_size={side}",
        f"--batch_size={batch}",
        "--world_size=1",
        f"--workers={min(32, len(os.sched_getaffinity(0)))}",
        f"--print_freq={updates}",
        "--precision=bf16",
        *own,
    ]
    commands = {"Lockstep": image_trainer(method, flags, scratch)}
    if "plain" in styles:
        commands["PyTorch, plain"] = peer("pytorch_images", "plain", method, *flags)
    # Pillow cannot feed a fast GPU, and would hide what these styles and our kernels are worth.
    commands |= {
        f"{style}, no loading": peer("pytorch_images", style, method, *flags, "--preloaded")
        for style in styles
    }
    title = f"{'MoCo v2' if method == 'moco' else 'DINO'}, {arch}, {side} px, batch {batch}"
    return on_one_gpu(title, commands, updates * batch, aten)


def gpu_nli_row(styles: list[str], aten: bool, scratch: Path) -> Row:
    """The weights are random and the rows generated, as the GPU's machine may have no network."""
    gpu = torch.cuda.is_available()
    shape, batch, updates = ((768, 12, 30522), 32, 50) if gpu else ((64, 1, 64), 2, 1)
    model = pytorch_bert.save(scratch / "bert", *shape)
    rows = data.nli_rows(None, scratch / "generated.jsonl")
    rows.write_text(rows.read_text() * 200)
    flags = [f"--global_batch_size={batch}", f"--print_freq={updates}"]
    ours = [f"--model={model}", f"--train_data=rows:{rows}", "--epochs=1000", "--debug_mode"]
    commands: dict[str, Command] = {
        "Lockstep": [RUNFILES / "trainers/nli", *ours, *flags, "--precision=bf16", "--world_size=1"]
    }
    commands |= {
        f"PyTorch, {style}": peer("pytorch_bert", style, model, rows, *flags) for style in styles
    }
    return on_one_gpu(
        f"NLI, BERT of width {shape[0]}, batch {batch}", commands, updates * batch, aten
    )


def nli_row(model: str, rows: Path, styles: list[str], precision: str) -> Row:
    shared = ["--epochs=1000", f"--precision={precision}"]
    flags = [
        f"--model={model}",
        f"--train_data=rows:{rows}",
        *shared,
        "--debug_mode",
        "-p1",
    ]
    commands: dict[str, Command] = {"Lockstep": [RUNFILES / "trainers/nli", *flags]}
    commands |= {
        f"PyTorch, {style}": peer("pytorch_nli", model, rows, *shared, "--style", style)
        for style in styles
    }
    epoch = data.NLI_ROWS // 16
    return Row(
        f"NLI, {model}, batch 16, {precision}",
        commands,
        16,
        epoch,
        3,
        arithmetic.nli_flops(model, rows),
    )
