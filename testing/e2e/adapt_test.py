"""//trainers:adapt as a user runs it, and the controls of every pre-trainer."""

import re
import shutil

import numpy as np
import pytest
import torch

from testing.support import pretrainers
from testing.support.jobs import small
from testing.support.parity import load
from testing.support.pretrainers import scores
from testing.support.programs import assert_same_losses, losses, refusal, run
from testing.support.simulation import simulate


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    """The run of the demo."""
    folder = tmp_path_factory.mktemp("weights")
    pretrainers.run_demo("adapt", folder)
    return folder


def test_the_demo_learns(weights):
    assert scores(weights)[-1] > scores(weights)[0] + 5


def test_ranks_and_simulated_gpus_give_the_same_losses(photos, tmp_path):
    pretrainers.check_ranks_and_simulated_gpus("adapt", photos, tmp_path)


@pytest.mark.parametrize("trainer", ["moco", "adapt"])
def test_a_run_that_spoils_its_weights_says_so_and_hands_on_the_start(
    trainer, weights, photos, tmp_path
):
    start, folder = weights, tmp_path / "run"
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
            weights,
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
            weights,
            "--max_steps=12",
            "--kernels=own",
        ),
    )
    # The statistics stay frozen in a resumed run that no longer names the weights.
    on_cpu = small("adapt", photos, tmp_path / "cpu", "--resume=auto")
    run("trainers/adapt", *on_cpu, "--pretrained", weights, "--max_steps=4")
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
            *small("adapt", data, folder, "--pretrained", weights, "--epochs=1", *flags),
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
    blind = load(weights)["state_dict"]
    blind["module.backbone.conv1.weight"].zero_()
    torch.save(blind, tmp_path / "blind.pth")
    flags = ["--pretrained", tmp_path / "blind.pth", "--max_steps=1"]
    assert (
        "collapsed"
        in run(
            "trainers/adapt", *small("adapt", tmp_path / "flat", tmp_path / "blind", *flags)
        ).stderr
    )
