"""What a step asks of a GPU, and that the simulated GPUs catch each planted fault."""

import json
import os
import re
from pathlib import Path

import pytest
from safetensors.numpy import load_file, save_file

from testing.support.jobs import TRAINERS, small
from testing.support.programs import metrics
from testing.support.simulation import assert_no_read_back, simulate

# Larger batches add only the launch that joins the parts of a norm with few groups.
# With so few values in a norm's group the gradients are huge, so the rate is tiny.
RESNET50 = ["--backbone=resnet50", "--image_size=16", "-b=16", "--lr=1e-30", "--noeval_first"]
DEMO = RESNET50[1:]
FLAGS = {
    "moco": ["--arch=resnet50", *RESNET50[1:], "--moco_k=64"],
    "adapt": [*DEMO, "--head_only_steps=0"],
    "byol": RESNET50,
    "dino": DEMO,
    "distill": DEMO,
    "moco_v3": DEMO,
    "finetune": DEMO,
    "lincls": RESNET50,
    "simclr": ["--arch=resnet50", *RESNET50[1:]],
}


def bert_base(folder):
    """Flags for a narrow BERT of twelve layers, made from the demo's saved model."""
    simulate("nli", ["--output_dir", folder / "demo", "--max_steps=0", "--noeval_first"])
    model = folder / "demo/final"
    tensors = load_file(model / "model.safetensors")
    first = {name: tensor for name, tensor in tensors.items() if ".layer.0." in name}
    for layer in range(12):
        tensors |= {name.replace(".0.", f".{layer}."): each for name, each in first.items()}
    save_file(tensors, model / "model.safetensors")
    config = json.loads((model / "config.json").read_text()) | {"num_hidden_layers": 12}
    (model / "config.json").write_text(json.dumps(config))
    row = {"premise": "a dog is running", "hypothesis": "a dog", "label": "entailment"}
    (folder / "rows.jsonl").write_text(f"{json.dumps(row)}\n" * 64)
    return ["--model", model, f"--train_data=rows:{folder}/rows.jsonl"]


def documented_calls():
    """The table's cells by trainer and by column."""
    pattern = r"^\| Calls in a step \|.*\n(?:\|.*\n)+"
    (table,) = re.findall(pattern, Path("docs/gpus.md").read_text(), re.M)
    heading, _, *rows = (line.strip("| ").split(" | ") for line in table.splitlines())
    return {row[0].split("`")[1]: dict(zip(heading[1:], row[1:], strict=True)) for row in rows}


@pytest.mark.parametrize("trainer", TRAINERS)
def test_a_step_makes_the_documented_calls_and_no_read_back(trainer, tmp_path):
    model = FLAGS.get(trainer) or bert_base(tmp_path)
    counted = {}
    for column, flags in {
        "fp32": ["--kernels=own", "--precision=fp32"],
        "bf16": ["--kernels=own", "--precision=bf16"],
        "bf16, `--kernels=aten`": ["--kernels=aten", "--precision=bf16"],
    }.items():
        folder = tmp_path / str(len(counted))
        simulation = simulate(trainer, [*model, *flags, "--max_steps=2", "--output_dir", folder])
        assert_no_read_back(simulation, 1)
        assert not any(simulation.names("nccl"))
        counted[column] = simulation.in_step(1, "call").total()
    if trainer == "moco":
        assert "--bn_groups=8" in simulation.out and max(counted["fp32"], counted["bf16"]) <= 900
    if trainer == "nli":
        assert counted["bf16"] <= 500
    assert {column: f"{count:,}" for column, count in counted.items()} == documented_calls()[
        trainer
    ]


@pytest.fixture
def moco(photos, tmp_path):
    return small("moco", photos, tmp_path / "run", "--max_steps=3", "--eval_freq=0")


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("cpu_operand", "same device, but in aten::add_, other is on cpu"),
        ("wrong_gpu", "rank 1: .*same device, but in aten::add_, other is on cuda:0"),
        ("missing_wait", "aten::neg_ writes a tensor on stream .* which no event orders"),
        ("bad_kernel", "illegal memory access.*\n.*run again with --kernels=aten"),
        ("nccl_thread", "error: rank .*NCCL error: remote process exited"),
    ],
)
def test_a_planted_fault_ends_the_run(fault, message, moco):
    assert re.search(message, simulate("moco", moco, 2, code=1, SIMULATED_FAULT=fault).errors)


def test_a_planted_stray_context_fails_a_test(moco):
    with pytest.raises(AssertionError, match="stray CUDA context was created on GPU 0"):
        simulate("moco", moco, 2, SIMULATED_FAULT="stray_context")


def test_a_planted_read_back_fails_a_test(moco):
    simulation = simulate("moco", moco, SIMULATED_FAULT="read_back")
    with pytest.raises(AssertionError, match="_local_scalar_dense"):
        assert_no_read_back(simulation, 1)


def test_running_out_of_memory_suggests_the_fix(moco):
    errors = simulate("moco", moco, code=1, SIMULATED_GPU_MB=2).errors
    assert "out of memory; lower --batch_size" in errors and "CUDA out of memory" in errors


def test_the_log_names_the_kernels_and_the_metrics_are_the_gpus(moco):
    simulation = simulate("moco", [*moco, "--workers=0", "--image_size=32"])
    assert "on one GPU without NCCL" in simulation.out
    assert re.search(r"batch norm runs Lockstep's kernel \(a pass takes", simulation.out)
    first, second, _ = metrics(simulation.folder, "train")
    # The host waits for every batch, but a simulated GPU always has work queued.
    assert second["data_wait"] == 0
    assert first["peak_memory_mb"] > second["peak_memory_mb"] > 0


def test_a_rank_that_is_pinned_to_one_core_is_warned(moco):
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        errors = simulate("moco", moco).errors
    finally:
        os.sched_setaffinity(0, cores)
    assert ("this rank is confined to 1 of" in errors) == (os.cpu_count() > 1)
