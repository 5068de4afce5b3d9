"""The image programs on simulated GPUs, against themselves on the CPU."""

import functools
import os
import signal

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from testing.support.fixtures import slow
from testing.support.image_models import save_model
from testing.support.jobs import on_weights, small
from testing.support.parity import load
from testing.support.programs import assert_same_losses, command, losses, metrics, refusal, run
from testing.support.simulation import assert_no_read_back, simulate

STEPS = "--max_steps=12"
TWO, GLOO = "--world_size=2", "--dist_backend=gloo"
OWN, ATEN = "--kernels=own", "--kernels=aten"
EPSILON = {"bf16": 2**-7, "fp16": 2**-10}


@pytest.fixture(scope="module")
def on_cpu(photos, tmp_path_factory):
    @functools.cache
    def folder_of(trainer, *flags):
        folder = tmp_path_factory.mktemp("cpu")
        run(f"trainers/{trainer}", *small(trainer, photos, folder, STEPS, *flags))
        return folder

    return folder_of


def scores(folder):
    return [line["top1"] for line in metrics(folder, "eval")]


@pytest.mark.parametrize(
    ("trainer", "model", "flags"),
    [
        ("moco", "--bn_groups=8", ATEN),
        ("moco", "--bn_groups=8", f"{TWO} {GLOO} {OWN}"),
        ("moco", "--bn_groups=1", f"{TWO} {OWN}"),
        ("moco", "--bn_groups=1", f"{TWO} {ATEN}"),
        ("moco", "--bn_groups=2 --eman", TWO),
        ("byol", "--recipe=paper", f"{TWO} {OWN}"),
        # In a head of 32 channels, each group would hold one value.
        ("byol", "--norm=GN --hid_dim=256 --lr=0.003", TWO),
        ("byol", "--norm=IN --bn_groups=2 --lr=0.003", OWN),
        ("simclr", "--bn_groups=1 --lr=0.01", f"{TWO} {OWN}"),
        ("finetune", "--bn_groups=2", f"{TWO} {OWN}"),
        ("lincls", "--lr=0.1", OWN),
        ("lincls", "--cache_features", f"{TWO} {OWN}"),
    ],
)
def test_float32_has_the_cpus_losses_and_scores(trainer, model, flags, on_cpu, photos, tmp_path):
    all_flags = small(trainer, photos, tmp_path / "run", STEPS, *model.split(), *flags.split())
    simulation = simulate(trainer, all_flags, gpus=2 if TWO in flags else 1)
    expected = on_cpu(trainer, *model.split())
    assert_same_losses(simulation.losses, losses(expected))
    # One of the 23 validation images may fall on the other side of a boundary.
    assert scores(expected)
    assert_allclose(scores(simulation.folder), scores(expected), atol=100 / 11)
    assert simulation.replayed_steps
    calls = set().union(*simulation.names("call"))
    assert ("lockstep::normalize_pixels" in calls) == (ATEN not in flags)
    assert any(simulation.names("nccl")) == (TWO in flags and GLOO not in flags)
    if GLOO not in flags:  # Gloo goes through the host.
        assert_no_read_back(simulation, 4 if trainer != "lincls" else 5)


@pytest.mark.parametrize("layout", ["timm_convnext_v2", "timm_tf_mobilenet", "timm_dinov3_plus"])
def test_each_later_family_has_the_cpus_losses(layout, photos, tmp_path):
    save_model(layout, tmp_path / "model")

    def flags(folder):
        line = small(
            "finetune",
            photos,
            tmp_path / folder,
            "--max_steps=4",
            "--image_size=32",
            "--nofit_head",
        )
        return [*on_weights(line, tmp_path / "model"), "--lr=1e-5", "--eval_freq=0"]

    run("trainers/finetune", *flags("cpu"))
    simulation = simulate("finetune", [*flags("gpu"), OWN])
    assert_allclose(simulation.losses, losses(tmp_path / "cpu"), rtol=1e-4)
    assert simulation.replayed_steps


def test_float64_runs_atens_kernels_and_agrees_to_1e_8(on_cpu, photos, tmp_path):
    model = ["--precision=fp64", "--bn_groups=4"]
    simulation = simulate("moco", small("moco", photos, tmp_path / "run", STEPS, OWN, *model), 2)
    assert_same_losses(simulation.losses, losses(on_cpu("moco", *model)), "fp64")
    assert "--kernels=own has no effect" in simulation.errors


@pytest.mark.parametrize(
    ("trainer", "model", "kernels", "precision"),
    [
        ("moco", "--bn_groups=8", OWN, "bf16"),
        ("moco", "--bn_groups=8", ATEN, "fp16"),
        slow("byol", "--bn_groups=1", OWN, "fp16"),
        ("byol", "--bn_groups=1", ATEN, "bf16"),
        ("lincls", "--lr=0.1", OWN, "bf16"),
    ],
)
def test_16_bits_stay_near_float32(trainer, model, kernels, precision, on_cpu, photos, tmp_path):
    flags = [model, kernels, f"--precision={precision}", f"--eval_precision={precision}"]
    simulation = simulate(
        trainer, small(trainer, photos, tmp_path / "run", "--max_steps=7", *flags), 2
    )
    # In fp16 the first updates may be skipped, so only the first loss can be compared.
    count = 3 if precision == "bf16" else 1
    expected = losses(on_cpu(trainer, model))
    assert_allclose(simulation.losses[:count], expected[:count], rtol=4 * EPSILON[precision])
    assert scores(simulation.folder)
    assert_no_read_back(simulation, 5)


@pytest.mark.parametrize(
    ("trainer", "precision", "gpus"),
    [("moco", "fp16", 2), slow("byol", "bf16", 1)],
)
def test_a_resumed_run_equals_an_unbroken_one(trainer, precision, gpus, photos, tmp_path):
    for name, ends in (("whole", [7]), ("broken", [2, 7])):
        for end in ends:
            flags = [f"--precision={precision}", "--resume=auto", f"--max_steps={end}"]
            simulate(trainer, small(trainer, photos, tmp_path / name, *flags), gpus)
    assert losses(tmp_path / "whole") == losses(tmp_path / "broken")
    whole, broken = (load(tmp_path / name)["state_dict"] for name in ("whole", "broken"))
    torch.testing.assert_close(broken, whole, rtol=0, atol=0)


@pytest.mark.parametrize("backend", ["nccl", "gloo"])
def test_eight_ranks_each_touch_only_their_own_gpu(backend, on_cpu, photos, tmp_path):
    flags = small("moco", photos, tmp_path / "run", STEPS, f"--dist_backend={backend}")
    simulation = simulate("moco", flags, gpus=8)
    assert sorted(map(sorted, simulation.names("context"))) == [[str(gpu)] for gpu in range(8)]
    assert_same_losses(simulation.losses, losses(on_cpu("moco", "--bn_groups=8")))


def test_a_signal_saves_while_a_vote_is_under_way(on_cpu, start, photos, tmp_path):
    flags = small(
        "moco", photos, tmp_path / "run", "--bn_groups=8", "--eval_freq=0", "--resume=auto"
    )
    job = start(command("testing/simulated_moco", *flags), SIMULATED_GPUS=2)
    job.await_updates(2)
    os.kill(job.ranks()[1], signal.SIGTERM)
    assert job.wait() == 128 + signal.SIGTERM
    assert load(tmp_path / "run")["lockstep"]["step"] == len(losses(tmp_path / "run"))
    resumed = simulate("moco", [*flags, STEPS], gpus=2)
    assert_same_losses(resumed.losses[:12], losses(on_cpu("moco", "--bn_groups=8")))


def test_embed_gives_the_cpus_features(on_cpu, photos, tmp_path):
    def features(program, *flags):
        checkpoint = on_cpu("moco", "--bn_groups=8") / "checkpoint.pth.tar"
        out = run(program, checkpoint, photos / "val", tmp_path / "f.npy", *flags).stdout
        return np.load(tmp_path / "f.npy"), out

    expected, _ = features("tools/embed")
    for flag, bound in ((OWN, 1e-5), (ATEN, 1e-5), ("--eval_precision=bf16", 4 * EPSILON["bf16"])):
        actual, out = features("testing/simulated_embed", flag)
        assert actual.dtype == np.float32
        assert np.abs(actual - expected).max() < bound * np.abs(expected).max()
        assert ("batch norm runs Lockstep's kernel" in out) == (flag != ATEN)
    assert np.abs(actual - expected).max() > 1e-4 * np.abs(expected).max(), "bf16 had no effect"


def test_an_overflow_in_evaluation_is_no_result(on_cpu, photos, tmp_path):
    checkpoint = load(on_cpu("moco", "--bn_groups=8"))
    checkpoint["state_dict"]["module.encoder_q.bn1.weight"] *= 1e6
    torch.save(checkpoint, tmp_path / "large.pth")
    arguments = [
        tmp_path / "large.pth",
        photos / "val",
        tmp_path / "f.npy",
        "--eval_precision=fp16",
    ]
    assert "overflow under --eval_precision=fp16" in refusal("testing/simulated_embed", *arguments)
    assert not (tmp_path / "f.npy").exists()
