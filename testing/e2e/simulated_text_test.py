"""NLI on simulated GPUs, against itself on the CPU, for each kind of trunk."""

import json

import pytest
import torch
from numpy.testing import assert_allclose

from testing.support.fixtures import slow
from testing.support.programs import assert_same_losses, losses, run
from testing.support.simulation import assert_no_read_back, simulate
from testing.support.text_fixtures import (
    BASELINES,
    TRUNKS,
    logits,
    rows,
    tiny_gpu_model,
    tiny_model,
    write_rows,
)

EPSILON = {"bf16": 2**-7, "fp16": 2**-10}


@pytest.fixture
def nli(tmp_path):
    """The flags of twelve updates of the model in tmp_path/model, and one evaluation."""
    train = write_rows(tmp_path / "train.jsonl", rows(96))
    dev = write_rows(tmp_path / "dev.jsonl", rows(11, seed=1))
    return lambda name, *flags: [
        *("--model", tmp_path / "model", "--output_dir", tmp_path / name),
        *(f"--train_data=t:{train}", f"--eval_data=dev:{dev}", "--save_prediction"),
        *("--global_batch_size=8", "--epochs=1", "--learning_rate=1e-3", "--weight_decay=0.01"),
        *("--dropout=0", "-p1", "--threads=1", *flags),
    ]


@pytest.mark.parametrize("family", [slow(f) if f == "albert" else f for f in [*TRUNKS, *BASELINES]])
def test_every_precision_follows_the_cpu(family, nli, tmp_path):
    tiny_gpu_model(tmp_path / "model", family)
    run("trainers/nli", *nli("cpu"))
    expected, expected_logits = losses(tmp_path / "cpu"), logits(tmp_path / "cpu", "dev")

    simulation = simulate("nli", nli("fp32", "--world_size=2"), gpus=2)
    assert_same_losses(simulation.losses, expected)
    torch.testing.assert_close(logits(simulation.folder, "dev"), expected_logits, atol=1e-3, rtol=0)
    assert "FlashAttention" not in simulation.out
    if family not in BASELINES:  # Between ranks, those have to ask which parameters were used.
        assert_no_read_back(simulation, 4)
        assert len(simulation.replayed_steps) >= 4

    # DeBERTa's relative terms could overflow in fp16, and autocast runs an LSTM in it.
    overflows = family in ("bert", "deberta-v2", "lstm-resencoder")
    for precision in ["bf16", "fp16"] if overflows else ["bf16"]:
        flags = [f"--precision={precision}", f"--eval_precision={precision}"]
        simulation = simulate("nli", nli(precision, *flags))
        count = 3 if precision == "bf16" else 1  # In fp16 the first updates may be skipped.
        assert_allclose(simulation.losses[:count], expected[:count], rtol=4 * EPSILON[precision])
        assert len(logits(simulation.folder, "dev")) == 11
        flash = family not in ("xlnet", "deberta-v2", "mpnet", *BASELINES)
        assert ("attention runs FlashAttention" in simulation.out) == flash
        assert ("aten::_flash_attention_backward" in simulation.in_step(4, "call")) == flash
        assert_no_read_back(simulation, 4)


def test_debertas_convolution_regression_and_prediction_follow_the_cpu(nli, tmp_path):
    tiny_model(tmp_path / "model", "deberta-v2", heads=2, settings={"conv_kernel_size": 3})
    for name in ("train", "dev"):
        write_rows(
            tmp_path / f"{name}.jsonl", [{**row, "label": i % 5} for i, row in enumerate(rows(96))]
        )
    run("trainers/nli", *nli("cpu", "--regression"))
    simulation = simulate("nli", nli("gpu", "--regression"))
    assert_same_losses(simulation.losses, losses(tmp_path / "cpu"))
    assert_no_read_back(simulation, 4)

    flags = ["--model", tmp_path / "cpu", "--predict", tmp_path / "dev.jsonl"]
    on_gpu = ["--device=cuda", "--kernels=own"]
    cpu, gpu = (
        [json.loads(line)["prediction"] for line in run(program, *flags, *more).stdout.splitlines()]
        for program, more in (("trainers/nli", []), ("testing/simulated_nli", on_gpu))
    )
    assert gpu == pytest.approx(cpu, abs=1e-4) and len(cpu) == 96


@pytest.mark.parametrize("family", ["bert", slow("bart")])
def test_gloo_and_compressed_gradients_follow_the_cpu(family, nli, tmp_path):
    tiny_gpu_model(tmp_path / "model", family)
    run("trainers/nli", *nli("cpu"))
    expected = losses(tmp_path / "cpu")
    shared = simulate("nli", nli("gloo", "--world_size=2", "--dist_backend=gloo"), gpus=1)
    assert_same_losses(shared.losses, expected)
    for backend in ("nccl", "gloo"):
        flags = ["--world_size=2", f"--dist_backend={backend}", "--gradient_compression=fp16"]
        simulation = simulate("nli", nli(backend + "16", *flags), gpus=2)
        assert_allclose(simulation.losses, expected, rtol=4 * EPSILON["fp16"])


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_dropout_repeats_in_recomputed_layers(precision, nli, tmp_path):
    tiny_gpu_model(tmp_path / "model", "bert")
    flags = ["--dropout=0.2", f"--precision={precision}", "--world_size=2", "--deterministic"]
    flags += ["--gradient_accumulation_steps=2"]
    # A run with graphs has fillers, and so draws other masks.
    plain, recomputed = (
        simulate("nli", nli(name, *flags, "--graphs=off", f"--{name}"), gpus=2).losses
        for name in ("nogradient_checkpointing", "gradient_checkpointing")
    )
    assert recomputed == plain
