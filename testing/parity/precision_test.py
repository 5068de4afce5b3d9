"""Mixed precision against torch.autocast and GradScaler, and what a step may ask of its device."""

import json
from dataclasses import replace

import pytest
import torch
from numpy.testing import assert_allclose

from testing.reference.byol import Byol
from testing.reference.method import Settings
from testing.reference.moco import Moco
from testing.support import parity
from testing.support.jobs import small
from testing.support.parity import Case, Comparison, load
from testing.support.programs import losses, metrics, refusal, run

CASES = {
    "moco": Case(
        "moco",
        "moco_v2",
        lambda: Moco("resnet8_cifar", 64, 0.999, 0.2, mlp=True),
        Settings(lr=0.03, epochs=4, cos=True),
        ["-a", "resnet8_cifar", "--moco-k=64", "--mlp", "--moco-t=0.2", "--aug-plus"],
    ),
    "byol": Case(
        "byol",
        "byol",
        lambda: Byol("resnet8_cifar", 0.996, 16, 64),
        Settings(lr=0.5, epochs=4, cos=True),
        ["--backbone=resnet8_cifar", "--byol-dim=16", "--hid-dim=64"],
    ),
}


def gradient(checkpoint):
    return torch.cat([tensor.flatten() for tensor in parity.buffers(checkpoint).values()])


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("name", CASES)
def test_losses_follow_pytorchs(name, dtype, photos, tmp_path):
    comparison = Comparison(CASES[name], photos, tmp_path, dtype)
    ours, expected, checkpoint = comparison.from_our_start(6)
    epsilon = torch.finfo(dtype).eps
    near, wanted = ours, expected
    if (name, dtype) == ("byol", torch.bfloat16):
        # At the full rate, PyTorch's own third loss is over four epsilons from that in float64.
        gentle = replace(CASES[name], settings=replace(CASES[name].settings, lr=0.1))
        (tmp_path / "gentle").mkdir()
        near, wanted, _ = Comparison(gentle, photos, tmp_path / "gentle", dtype).from_our_start(3)
    assert_allclose(losses(near)[:3], wanted[:3], rtol=epsilon)
    # Rounding then grows with each step, so the measure is how far PyTorch strays from float64.
    start = tmp_path / "start/checkpoint.pth.tar"
    exact = torch.tensor(replace(comparison, dtype=torch.float64).theirs(6, start)[0])
    our_error, their_error = (
        (torch.tensor(x) / exact - 1).abs().max() for x in (losses(ours), expected)
    )
    assert our_error < 2 * their_error + epsilon
    if dtype == torch.float16:
        # An update that the loss scaler skips takes both sides far from float64, which skips none.
        assert_allclose(losses(ours), expected, rtol=4 * epsilon)
    assert load(ours)["lockstep"]["loss_scaler"] == checkpoint["scaler"]
    assert {tensor.dtype for tensor in load(ours)["state_dict"].values()} == {
        torch.float32,
        torch.int64,
    }


@pytest.mark.parametrize("name", CASES)
def test_a_bf16_gradient_is_as_near_the_exact_one_as_pytorchs(name, photos, tmp_path):
    comparison = Comparison(CASES[name], photos, tmp_path, torch.bfloat16)
    ours, _, theirs = comparison.from_our_start(1)
    _, exact = replace(comparison, dtype=torch.float64).theirs(
        1, tmp_path / "start/checkpoint.pth.tar"
    )
    our_error, their_error = ((gradient(c) - gradient(exact)).norm() for c in (load(ours), theirs))
    assert their_error / 10 < our_error < 1.5 * their_error


@pytest.mark.parametrize("trainer", ["dino", "moco", "nli"])
def test_float16_with_compression_resumes_exactly(trainer, photos, tmp_path):
    flags = ["--precision=fp16", "--gradient_compression=fp16", "--world_size=2", "--resume=auto"]
    flags += ["--image_size=8"] * (trainer != "nli")  # Most CPUs convolve slowly in float16.
    for name, ends in (("whole", [7]), ("broken", [4, 7])):
        for end in ends:
            run(
                f"trainers/{trainer}",
                *small(trainer, photos, tmp_path / name, *flags, f"--max_steps={end}"),
            )
    whole, broken = (load(tmp_path / name) for name in ("whole", "broken"))
    assert whole["lockstep"]["loss_scaler"] == broken["lockstep"]["loss_scaler"]
    assert (
        metrics(tmp_path / "whole", "train")[-1]["loss_scale"]
        == whole["lockstep"]["loss_scaler"]["scale"]
    )
    assert losses(tmp_path / "whole") == losses(tmp_path / "broken")


def test_apex_flags_say_what_they_mean(photos, tmp_path):
    errors = run(
        "trainers/nli",
        *small("nli", photos, tmp_path, "--max_steps=1", "--fp16", "--fp16_opt_level", "O2"),
    ).stderr
    assert (
        "O2 is taken as --precision=fp16" in errors
        and "loss_scale" in metrics(tmp_path, "train")[0]
    )
    assert "disagree" in refusal("trainers/nli", "--fp16", "--precision=bf16")


READS = {"aten::_local_scalar_dense", "aten::nonzero", "aten::equal", "aten::masked_select"}
# These have CUDA kernels of their own, and it is only their CPU kernels that read a scalar.
CPU_KERNELS = {
    "aten::_fused_adamw_",
    "aten::_fused_sgd_",
    "aten::_foreach_mul_",
    "aten::_amp_update_scale_",
    "aten::index_copy_",
}


def read_backs(trainer, photos, folder, *flags):
    """How many there are in the fifth update, which ends no epoch."""
    flags = ["--profile", "--max_steps=7", "--world_size=2", *flags]
    run(f"trainers/{trainer}", *small(trainer, photos, folder, *flags))
    events = [
        e for e in json.loads((folder / "trace.json").read_text())["traceEvents"] if "dur" in e
    ]

    def within(inner, outer):
        return outer["ts"] <= inner["ts"] <= outer["ts"] + outer["dur"]

    update = max((e for e in events if e["name"] == "update"), key=lambda e: e["ts"])
    events = [e for e in events if within(e, update)]
    assert any("Backward" in e["name"] for e in events)
    kernels = [e for e in events if e["name"] in CPU_KERNELS]
    return sum(e["name"] in READS and not any(within(e, k) for k in kernels) for e in events)


# On a GPU, every trainer is held to this by the capture of its graphs.
@pytest.mark.parametrize("trainer", ["moco", "nli"])
def test_a_step_reads_nothing_back(trainer, photos, tmp_path):
    assert read_backs(trainer, photos, tmp_path, "--print_freq=100", "--precision=fp16") == 0


def test_a_step_that_logs_does(photos, tmp_path):
    assert read_backs("moco", photos, tmp_path, "--print_freq=1") > 0
