"""//trainers:simclr as a user runs it."""

import pytest

from testing.support.jobs import small
from testing.support.programs import assert_same_losses, losses, metrics, run

SIMCLR = "trainers/simclr"


def test_the_demo_learns_and_export_finds_its_backbone(tmp_path):
    run(SIMCLR, "--world_size=2", "--output_dir", tmp_path / "run")
    scores = [line["top1"] for line in metrics(tmp_path / "run", "eval")]
    assert scores[-1] > scores[0] + 15
    out = run("tools/export", tmp_path / "run/model_best.pth.tar", tmp_path / "out.pth").stdout
    assert "wrote resnet8_cifar" in out


# 22 images do not divide among four ranks. At the recipe's learning rate, so small a batch
# amplifies float32's rounding, so that case runs in float64.
@pytest.mark.parametrize(
    ("groups", "batch", "precision", "lr"),
    [(1, 22, "fp64", 0.075), (4, 24, "fp32", 0.01), (1, 24, "fp32", 0.01)],
)
def test_one_and_four_ranks_give_the_same_losses(groups, batch, precision, lr, photos, tmp_path):
    for ranks in (1, 4):
        flags = [f"--bn_groups={groups}", f"--global_batch_size={batch}", f"--world_size={ranks}"]
        flags += [f"--precision={precision}", f"--lr={lr}"]
        run(SIMCLR, *small("simclr", photos, tmp_path / str(ranks), *flags, "--max_steps=12"))
        assert_same_losses(losses(tmp_path / str(ranks)), losses(tmp_path / "1"), precision)
