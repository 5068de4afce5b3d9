"""//trainers:moco as a user runs it."""

import json
import os
import re
import shutil

import pytest
import torch
import torchvision

from testing.support.parity import buffers, load
from testing.support.programs import assert_same_losses, free_port, losses, metrics, refusal, run

MOCO = "trainers/moco"
SMALL = ["-a=resnet8_cifar", "--image_size=16", "-b=16", "--moco_k=40", "--mlp", "--aug_plus"]
SMALL += ["--cos", "--epochs=3", "-p=1", "--eval_freq=1"]


def test_the_demo_learns_where_the_user_typed_it(tmp_path):
    run(MOCO, "--world_size=2", env={**os.environ, "BUILD_WORKING_DIRECTORY": str(tmp_path)})
    (folder,) = (tmp_path / "runs").iterdir()
    before, after = metrics(folder, "eval")
    assert before["step"] == 0 and after["count"] == 384
    assert after["top1"] > before["top1"] + 15


def test_the_original_command_line_gives_an_encoder_for_torchvision(photos, tmp_path):
    line = f"""-a resnet50 --lr 0.03 --batch-size 4 --dist-url tcp://localhost:{free_port()}
        --multiprocessing-distributed --world-size 1 --rank 0 --mlp --moco-t 0.2 --aug-plus --cos"""
    result = run(MOCO, *line.split(), photos, "--max_steps=1", cwd=tmp_path)
    meters = "\t".join(
        rf"{name} +\S+ \( *\S+\)" for name in ["Time", "Data", "Loss", "Acc@1", "Acc@5"]
    )
    assert re.search(rf"^Epoch: \[0\]\[ 1/20\]\t{meters}$", result.stdout, re.M)

    (folder,) = (tmp_path / "runs").iterdir()
    checkpoint = load(folder)
    assert list(checkpoint) == ["epoch", "arch", "state_dict", "optimizer", "lockstep"]
    assert checkpoint["state_dict"]["module.queue"].shape == (128, 65536)
    encoder = {
        name.removeprefix("module.encoder_q."): tensor
        for name, tensor in checkpoint["state_dict"].items()
        if name.startswith("module.encoder_q.") and ".fc." not in name
    }
    result = torchvision.models.resnet50().load_state_dict(encoder, strict=False)
    assert result == (["fc.weight", "fc.bias"], [])
    options = json.loads((folder / "config.json").read_text())["options"]
    assert (options["moco_t"], options["seed"]) == (0.2, checkpoint["lockstep"]["seed"])


@pytest.mark.parametrize(("precision", "rate"), [("fp32", 0.03 * 16 / 256), ("fp64", 0.03)])
def test_the_losses_do_not_depend_on_ranks_or_workers(precision, rate, photos, tmp_path):
    for ranks, workers in [(1, 0), (2, 5), (4, 4)]:
        flags = [f"--world_size={ranks}", f"-j={workers}", "--bn_groups=4", "--seed=1"]
        flags += [f"--precision={precision}", f"--lr={rate}"]
        run(MOCO, photos, *SMALL, *flags, "--output_dir", tmp_path / str(ranks))
        assert_same_losses(losses(tmp_path / str(ranks)), losses(tmp_path / "1"), precision)
        assert [line["count"] for line in metrics(tmp_path / str(ranks), "eval")] == [23] * 3


def test_a_resumed_run_equals_an_unbroken_one(photos, tmp_path):
    whole, parts = tmp_path / "whole", tmp_path / "parts"
    flags = [photos, *SMALL, "--world_size=2"]
    run(MOCO, *flags, "--output_dir", parts, "--resume=auto", "--max_steps=3")
    run(MOCO, *flags, "--output_dir", parts, "--resume=auto", "--max_steps=10")
    run(MOCO, *flags, "--resume", parts / "checkpoint_0001.pth.tar", "-b=8", cwd=tmp_path)
    run(MOCO, *flags, "--output_dir", whole, "--seed", load(parts)["lockstep"]["seed"])

    assert [line["step"] for line in metrics(parts, "resume")] == [3, 10]
    assert losses(parts) == losses(whole)
    assert metrics(parts, "eval") == metrics(whole, "eval")
    for tensors in (lambda checkpoint: checkpoint["state_dict"], buffers):
        torch.testing.assert_close(tensors(load(parts)), tensors(load(whole)), rtol=0, atol=0)


def test_a_later_first_epoch_and_narrower_keys(photos, tmp_path):
    run(MOCO, photos, *SMALL, "--start-epoch=2", "--moco-dim=24", "--output_dir", tmp_path)
    lines = metrics(tmp_path, "train")
    assert [line["step"] for line in lines] == [11, 12, 13, 14, 15]
    assert lines[0]["lr"] == pytest.approx(0.03 / 4)  # Two thirds down the cosine.
    assert load(tmp_path)["state_dict"]["module.queue"].shape == (24, 40)


def test_resumes_on_ranks_that_do_not_divide_the_batch(photos, tmp_path):
    flags = [photos, *SMALL, "--output_dir", tmp_path, "--resume=auto"]
    run(MOCO, *flags, "--world_size=2", "--max_steps=2")
    warnings = run(MOCO, *flags, "--world_size=3", "--nocos").stderr
    assert "one group per rank" in warnings and "it had: --cos from true to false\n" in warnings
    assert [line["step"] for line in metrics(tmp_path, "train")] == list(range(1, 16))


def test_trains_on_a_flat_folder_from_pretrained_weights(photos, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    flags = [photos / "train/cat", *SMALL]
    assert "without labels" in run(MOCO, *flags, "--output_dir", first).stdout
    assert metrics(first, "eval") == []
    weights = {k: v for k, v in load(first)["state_dict"].items() if "encoder_q" in k}
    torch.save({"state_dict": weights}, tmp_path / "released.pth")

    assert "--pretrained" in refusal(MOCO, *flags, "--resume", tmp_path / "released.pth")
    run(
        MOCO,
        *flags,
        "--output_dir",
        second,
        "--pretrained",
        tmp_path / "released.pth",
        "--max_steps=0",
    )
    started = load(second)["state_dict"]
    for name, tensor in weights.items():
        assert torch.equal(started[name], tensor)
        assert torch.equal(started[name.replace("_q.", "_k.")], tensor)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--data=gone"], "gone cannot be opened"),
        (["--data=."], "no images"),
        (["--data="], "shell variable"),
        (["--resume=gone.pth"], "gone.pth: No such file"),
        (["--pretrained=gone.pth"], "gone.pth: No such file"),
        (["-b=128"], "83 images, fewer than one global batch"),
        (["-a=vgg16"], "'vgg16' is unknown"),
        (["--moco_k=8"], "larger than the queue"),
        (["--moco_m=1.5"], "--moco_m=1.5 is out of range"),
        (["--moco_t=0"], "--moco_t=0 is out of range"),
        (["--lr=nan"], "--lr=nan is out of range"),
        (["--epochs=0"], "--epochs=0 is out of range"),
        (["--schedule", "1.5"], "whole numbers"),
        (["--bn_groups=3"], "neither a multiple nor a divisor"),
        (["--global_batch_size=8"], "both given"),
        (["--moco-temp=1"], "did you mean --moco_t?"),
        (["--dist-backend=nccl"], "needs GPUs"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(flags, cause, photos, tmp_path):
    result = run(MOCO, photos, *SMALL, "--world_size=2", *flags, code=2, cwd=tmp_path)
    assert cause in result.stderr and result.stderr.count("\n") == 1
    assert "Epoch" not in result.stdout and not list(tmp_path.iterdir())


def test_a_run_is_not_overwritten_by_mistake(photos, tmp_path):
    flags = [*SMALL, "--output_dir", tmp_path, "--world_size=2"]
    run(MOCO, photos, *flags, "--max_steps=1")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert "already holds a run" in refusal(MOCO, photos, *flags)
    assert "shell variable" in refusal(MOCO, *flags, "--resume=auto")
    assert "shell variable" in refusal(MOCO, "--dist-url=tcp://localhost:1", cwd=tmp_path)
    assert "encoder_q.fc.weight" in refusal(MOCO, photos, *flags, "--resume=auto", "--nomlp")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_an_unreadable_image_is_named_and_costs_no_update(photos, tmp_path):
    data, folder = shutil.copytree(photos, tmp_path / "data"), tmp_path / "run"
    flags = [data, *SMALL, "--world_size=2", "--seed=3", "--output_dir", folder, "--resume=auto"]
    (data / "train/cat/2.jpg").write_text("<html>")
    assert "--max_bad_images=0" in refusal(MOCO, *flags, "--max_bad_images=0")
    assert "train/cat/2.jpg" in (folder / "bad_images.txt").read_text()
    assert load(folder)["lockstep"]["step"] == len(losses(folder))
    shutil.copy(photos / "train/cat/2.jpg", data / "train/cat")
    run(MOCO, *flags)
    assert len(losses(folder)) == 15


def test_a_run_that_diverges_leaves_its_last_good_checkpoint(photos, tmp_path):
    flags = [photos, *SMALL, "--world_size=2", "--output_dir", tmp_path, "--resume=auto"]
    run(MOCO, *flags, "--max_steps=1")
    assert "not finite at step" in run(MOCO, *flags, "--lr=1e38", "-p=100", code=1).stderr
    assert load(tmp_path)["lockstep"]["step"] == 1


def test_help_has_groups_and_an_example():
    text = run(MOCO, "--helpfull").stdout
    assert "For example" in text and "\nMoCo:\n" in text and "\nRanks and devices:\n" in text
    assert "--batch_size, -b  (default: 256)" in text
