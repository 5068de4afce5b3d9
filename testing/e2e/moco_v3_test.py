"""//trainers:moco_v3 as a user runs it."""

import json

import torch

from testing.support import pretrainers
from testing.support.parity import load
from testing.support.programs import run


def test_the_demo_learns(tmp_path):
    first, *_, last = pretrainers.run_demo("moco_v3", tmp_path)
    assert last > first + 5


def test_ranks_and_simulated_gpus_give_the_same_losses(photos, tmp_path):
    pretrainers.check_ranks_and_simulated_gpus("moco_v3", photos, tmp_path)


def test_a_vit_on_our_gpu_kernels_follows_the_cpu(photos, tmp_path):
    calls = pretrainers.check_a_vit_on_our_gpu_kernels("moco_v3", photos, tmp_path)
    assert "lockstep::dino_loss_backward" not in calls


def test_moco_v3s_three_commands(photos, tmp_path):
    train = [
        "-a",
        "vit_tiny",
        "-b",
        "8",
        "--optimizer=adamw",
        "--lr=1.5e-4",
        "--weight-decay=.1",
        "--epochs=300",
        "--warmup-epochs=40",
        "--stop-grad-conv1",
        "--moco-m-cos",
        "--moco-t=.2",
        "--crop-min=.2",
        "--moco-mlp-dim",
        "16",
        "--image_size=16",
        "--max_steps=1",
        "--single_checkpoint",
    ]
    run("trainers/moco_v3", *train, "--output_dir", tmp_path / "run", photos)
    checkpoint = load(tmp_path / "run")
    del checkpoint["lockstep"]
    torch.save(checkpoint, file := tmp_path / "theirs.pth.tar")
    run(
        "trainers/lincls",
        "--recipe=moco_v3",
        "-a",
        "vit_tiny",
        "--lr=3",
        "--pretrained",
        file,
        photos,
        "--image_size=16",
        "--epochs=1",
        "--output_dir",
        tmp_path / "probe",
    )
    assert load(tmp_path / "probe")["lockstep"]["task"]["architecture"]["settings"]["heads"] == 12
    assert (
        json.loads((tmp_path / "probe/config.json").read_text())["options"]["global_batch_size"]
        == 1024
    )
    run("tools/export", "--format=deit", "--input", file, "--output", tmp_path / "deit.pth")
    prefix = "module.base_encoder."
    expected = {
        name.removeprefix(prefix): tensor
        for name, tensor in checkpoint["state_dict"].items()
        if name.startswith(prefix) and ".head." not in name
    }
    torch.testing.assert_close(torch.load(tmp_path / "deit.pth")["model"], expected, rtol=0, atol=0)
