"""//trainers:dino as a user runs it."""

import re
import shutil

import torch

from testing.support import pretrainers
from testing.support.parity import load
from testing.support.programs import metrics, run


def test_the_demo_learns(tmp_path):
    first, *_, last = pretrainers.run_demo("dino", tmp_path)
    assert last > first + 5


def test_ranks_and_simulated_gpus_give_the_same_losses(photos, tmp_path):
    pretrainers.check_ranks_and_simulated_gpus("dino", photos, tmp_path)


def test_a_vit_on_our_gpu_kernels_follows_the_cpu(photos, tmp_path):
    calls = pretrainers.check_a_vit_on_our_gpu_kernels("dino", photos, tmp_path)
    assert "lockstep::dino_loss_backward" in calls


def test_a_vit_resumes_bit_for_bit_with_drop_path(photos, tmp_path):
    pretrainers.check_a_vit_resumes_with_drop_path("dino", photos, tmp_path)


def test_dinos_three_commands(photos, tmp_path):
    folder = tmp_path / "run"
    train = f"""
        --arch deit_tiny --patch_size 8 --data_path {photos}/train --output_dir {folder}
        --epochs 2 --warmup_epochs 1 --batch_size_per_gpu 4 --num_workers 1 --norm_last_layer
        false --use_fp16 False --global_crops_scale 0.25 1 --local_crops_number 1 --out_dim 16
        --saveckp_freq 0 --local_rank=0 --image_size=16 --hidden_dim=16 --single_checkpoint
    """.split()
    assert "global batch 4" in run("trainers/dino", *train, "--max_steps=1").stdout
    checkpoint = torch.load(folder / "checkpoint.pth.tar", weights_only=True)
    assert checkpoint["teacher"]["backbone.pos_embed"].shape == (1, 5, 192)
    shutil.rmtree(folder)
    folder.mkdir()
    del checkpoint["lockstep"]
    torch.save({**checkpoint, "epoch": 1}, folder / "checkpoint.pth")
    assert "stopped at step 21" in run("trainers/dino", *train, "--max_steps=21").stdout

    shared = [
        "--arch=vit_tiny",
        "--patch_size=8",
        "--pretrained_weights",
        folder / "checkpoint.pth",
        "--data_path",
        photos,
        "--image_size=16",
    ]
    out = run(
        "trainers/dino",
        "--evaluate",
        *shared,
        "--checkpoint_key=student",
        "--nb_knn",
        5,
        10,
        "--temperature",
        0.07,
        cwd=tmp_path,
    ).stdout
    assert re.findall(r"(\d+)-NN", out) == ["5", "10"] and "under 'student.backbone.'" in out
    probe = tmp_path / "probe"
    run(
        "trainers/lincls",
        "--recipe=dino",
        *shared,
        "--epochs=1",
        "--num_labels=4",
        "--output_dir",
        probe,
    )
    assert load(probe)["state_dict"]["module.head.weight"].shape == (4, 4 * 192)
    assert metrics(probe, "train")[0]["lr"] == 0.001 * 128 / 256
