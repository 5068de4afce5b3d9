"""DINO, MoCo v3, distill and adapt as a user runs them, and the controls of every pre-trainer."""

import json
import re
import shutil

import numpy as np
import pytest
import torch

from testing.support.image_models import save_model
from testing.support.jobs import small
from testing.support.parity import load
from testing.support.programs import assert_same_losses, losses, metrics, refusal, run
from testing.support.simulation import assert_no_read_back, simulate

METHODS = ["adapt", "dino", "distill", "moco_v3"]


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    """Holds a tiny ViT, and in `resnet` the run of adapt's demo."""
    folder = tmp_path_factory.mktemp("weights")
    save_model("timm_vit", folder / "vit")
    run("trainers/adapt", "--seed=0", "--output_dir", folder / "resnet")
    return folder


def scores(folder):
    return [line["top1"] for line in metrics(folder, "eval") if line["name"] == "val"]


def on_vit(trainer, weights, photos, folder, *flags):
    line = [
        flag for flag in small(trainer, photos, folder, *flags) if not str(flag).startswith("-a=")
    ]
    return [*line, "--pretrained", weights / "vit"]


@pytest.mark.parametrize("trainer", METHODS)
def test_the_demo_learns(trainer, weights, tmp_path):
    folder = weights / "resnet" if trainer == "adapt" else tmp_path
    if trainer != "adapt":
        run(f"trainers/{trainer}", "--seed=0", "--output_dir", folder)
    if trainer == "distill":
        assert metrics(folder, "train")[-1]["cosine"] > 0.7
    else:
        assert scores(folder)[-1] > scores(folder)[0] + 5


@pytest.mark.parametrize("trainer", METHODS)
def test_ranks_and_simulated_gpus_give_the_same_losses(trainer, photos, tmp_path):
    def flags(name, *more):
        return small(trainer, photos, tmp_path / name, "--max_steps=12", "--eval_freq=0", *more)

    for ranks in (1, 2, 4):
        run(f"trainers/{trainer}", *flags(str(ranks), f"--world_size={ranks}"))
        assert_same_losses(losses(tmp_path / str(ranks)), losses(tmp_path / "1"))
    exact = simulate(trainer, flags("fp32", "--precision=fp32", "--kernels=own"))
    assert_same_losses(exact.losses, losses(tmp_path / "1"))
    half = simulate(trainer, flags("bf16", "--precision=bf16", "--max_steps=5"), gpus=2)
    assert half.losses[:3] == pytest.approx(exact.losses[:3], rel=2**-6)
    assert_no_read_back(half, 4)


@pytest.mark.parametrize("trainer", ["dino", "moco_v3"])
def test_a_vit_on_our_gpu_kernels_follows_the_cpu(trainer, weights, photos, tmp_path):
    def flags(name, *more):
        brisk = ["--optimizer=adamw", "--lr=0.01", "--warmup_epochs=0", "--drop_path=0"]
        return on_vit(
            trainer,
            weights,
            photos,
            tmp_path / name,
            *brisk,
            "--max_steps=12",
            "--precision=fp32",
            *more,
        )

    run(f"trainers/{trainer}", *flags("cpu"))
    expected = losses(tmp_path / "cpu")
    exact = simulate(trainer, flags("fp32", "--kernels=own"))
    assert_same_losses(exact.losses, expected)
    assert {"lockstep::add_norm_backward", "lockstep::activate_backward", "lockstep::adamw"} <= set(
        exact.in_step(4, "call")
    )
    assert ("lockstep::dino_loss_backward" in exact.in_step(4, "call")) == (trainer == "dino")
    for name, more in {"whole": [], "sharded": ["--shard_optimizer"]}.items():
        half = simulate(
            trainer,
            flags(name, "--kernels=own", "--precision=bf16", "--max_steps=6", *more),
            gpus=2,
        )
        assert half.losses == pytest.approx(expected[:6], rel=2**-6)
        assert_no_read_back(half, 4)


@pytest.mark.parametrize("trainer", METHODS)
def test_a_vit_resumes_bit_for_bit_with_drop_path(trainer, weights, photos, tmp_path):
    flags = ["--drop_path=0.3", "--quarter_turns", "--world_size=2", "--resume=auto"]
    for name, end in (("whole", 7), ("broken", 1), ("broken", 7)):
        run(
            f"trainers/{trainer}",
            *on_vit(trainer, weights, photos, tmp_path / name, *flags, f"--max_steps={end}"),
        )
    torch.testing.assert_close(
        *(load(tmp_path / name)["state_dict"] for name in ("whole", "broken")), rtol=0, atol=0
    )
    half = simulate(
        trainer,
        on_vit(
            trainer,
            weights,
            photos,
            tmp_path / "gpu",
            flags[0],
            "--max_steps=2",
            "--precision=bf16",
        ),
    )
    assert_no_read_back(half, 1)


@pytest.mark.parametrize("trainer", ["moco", "adapt"])
def test_a_run_that_spoils_its_weights_says_so_and_hands_on_the_start(
    trainer, weights, photos, tmp_path
):
    start, folder = weights / "resnet", tmp_path / "run"
    # So much decay wipes out the weights at once.
    spoil = [
        "--pretrained",
        start,
        "--lr=1",
        "--wd=1",
        "--momentum=0",
        "--head_only_steps=0",
        "--epochs=2",
        "--num_nn=3",
        "--resume=auto",
    ]
    run(f"trainers/{trainer}", *small(trainer, photos, folder, *spoil, "--max_steps=1"))
    result = run(f"trainers/{trainer}", *small(trainer, photos, folder, *spoil))
    before, *_, after = scores(folder)
    assert result.stderr.count(f"below the starting weights' {before:.2f}%") == 1
    assert f"{before:.2f}% before and {after:.2f}% after; nothing was gained" in result.stdout
    for name, model in (("start", start), ("best", folder)):
        run("tools/embed", model, photos / "val", tmp_path / f"{name}.npy", "--image_size=16")
    assert np.array_equal(np.load(tmp_path / "start.npy"), np.load(tmp_path / "best.npy"))


def test_frozen_statistics_and_a_waiting_backbone(weights, photos, tmp_path):
    def backbone(steps):
        flags = [
            "--pretrained",
            weights / "resnet",
            "--freeze_bn",
            "--head_only_steps=2",
            f"--max_steps={steps}",
        ]
        run("trainers/moco", *small("moco", photos, tmp_path / str(steps), *flags))
        return {
            name: tensor
            for name, tensor in load(tmp_path / str(steps))["state_dict"].items()
            if "encoder_q" in name
        }

    start, waited, trained = backbone(0), backbone(2), backbone(3)
    assert {name.split(".")[2] for name in start if not torch.equal(start[name], waited[name])} == {
        "fc"
    }
    assert {
        name.split(".")[-1] for name in start if not torch.equal(start[name], trained[name])
    } == {"weight", "bias"}
    simulate(
        "adapt",
        small(
            "adapt",
            photos,
            tmp_path / "gpu",
            "--pretrained",
            weights / "resnet",
            "--max_steps=12",
            "--kernels=own",
        ),
    )
    # The statistics stay frozen in a resumed run that no longer names the weights.
    on_cpu = small("adapt", photos, tmp_path / "cpu", "--resume=auto")
    run("trainers/adapt", *on_cpu, "--pretrained", weights / "resnet", "--max_steps=4")
    assert "freeze_bn" not in run("trainers/adapt", *on_cpu, "--max_steps=12").stderr
    assert_same_losses(losses(tmp_path / "gpu"), losses(tmp_path / "cpu"))


def test_labels_may_come_from_a_bank_or_part_of_a_list(weights, photos, tmp_path):
    files = sorted(photos.glob("train/*/*"))
    (tmp_path / "flat").mkdir()
    for file in files:
        shutil.copy(file, tmp_path / "flat")
    (tmp_path / "few.csv").write_text(
        "file,label\n" + "".join(f"{file},{file.parent.name}\n" for file in files[::4])
    )
    (tmp_path / "part.csv").write_text(
        "file,label\n"
        + "".join(f"{file},{'' if n % 4 else file.parent.name}\n" for n, file in enumerate(files))
    )

    def start(data, *flags):
        folder = tmp_path / f"run{len(list(tmp_path.iterdir()))}"
        out = run(
            "trainers/adapt",
            *small("adapt", data, folder, "--pretrained", weights / "resnet", "--epochs=1", *flags),
        ).stdout
        assert "83 training images" in out
        return out, scores(folder)

    bank, val = f"--knn_data={tmp_path}/few.csv", f"--val_data={photos}/val"
    out, (first, _) = start(photos, bank)
    assert "21 in the kNN bank" in out
    assert start(tmp_path / "flat", bank, val)[1][0] == first
    out, (same, _) = start(tmp_path / "part.csv", val)
    assert same == first and "62 of them have no label" in out
    assert re.search(
        r" (9|1[0-2]) for validation, (9|1[0-2]) in the kNN bank",
        start(tmp_path / "flat", bank, "--val_fraction=0.5")[0],
    )
    out, none = start(tmp_path / "flat")
    assert "nothing can be scored" in out and out.count("Effective rank") == 2 and not none
    assert "has no labels" in refusal(
        "trainers/adapt", *small("adapt", photos, tmp_path / "no", f"--knn_data={tmp_path}/flat")
    )
    blind = load(weights / "resnet")["state_dict"]
    blind["module.backbone.conv1.weight"].zero_()
    torch.save(blind, tmp_path / "blind.pth")
    flags = ["--pretrained", tmp_path / "blind.pth", "--max_steps=1"]
    assert (
        "collapsed"
        in run(
            "trainers/adapt", *small("adapt", tmp_path / "flat", tmp_path / "blind", *flags)
        ).stderr
    )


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
