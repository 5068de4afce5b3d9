"""//trainers:byol as a user runs it."""

import re
import shutil

import pytest
import torch
from torchvision.datasets import ImageFolder

from testing.reference.networks import resnet
from testing.reference.transforms import evaluation
from testing.support.parity import load
from testing.support.programs import assert_same_losses, free_port, losses, metrics, refusal, run

BYOL = "trainers/byol"
SMALL = ["--backbone=resnet8_cifar", "--image_size=16", "-b=16", "--hid-dim=32", "--byol-dim=16"]
SMALL += ["--lr=0.5", "--epochs=3", "-p=1", "--seed=0"]


@pytest.fixture(scope="module")
def trained(photos, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    run(BYOL, photos, *SMALL, "--output_dir", folder)
    return folder


def test_the_demo_learns(tmp_path):
    run(BYOL, "--world_size=2", "--output_dir", tmp_path)
    scores = [line["top1"] for line in metrics(tmp_path, "eval")]
    assert scores[-1] > scores[0] + 15


def test_the_scripts_command_line_log_and_checkpoint_names(photos, tmp_path):
    line = f"""--arch BYOLEMAN --backbone resnet18_encoder --lr 1.8 -b 32 --wd 0.000001
        --byol-m 0.98 --epochs 4 --warmup-epoch 1 --dist-url tcp://localhost:{free_port()}
        --multiprocessing-distributed --world-size 1 --rank 0 --schedule 2 --save-freq 3"""
    out = run(
        BYOL, *line.split(), photos, "--image_size=16", "-p1", "--output_dir", tmp_path
    ).stdout
    assert re.search(r"^Epoch: \[0/4\]\t\[1/2\]\tLR 0.9\tMOM 0.98\tTime .*\tLoss ", out, re.M)
    assert re.search(r"^ \* NN Acc@1 \d+\.\d{3}$", out, re.M)
    names = {path.name.removesuffix(".pth.tar") for path in tmp_path.glob("*.pth.tar")}
    assert names == {"checkpoint", "checkpoint_0001", "checkpoint_0002", "model_best", "previous"}
    assert list(load(tmp_path))[:5] == ["epoch", "arch", "state_dict", "best_acc1", "optimizer"]


@pytest.mark.parametrize(
    ("arch", "groups", "precision", "rate"),
    [("BYOL", 1, "fp32", 1.8 * 16 / 512), ("BYOLEMAN", 2, "fp64", 0.5)],
)
def test_groups_that_span_ranks_give_one_ranks_losses(
    arch, groups, precision, rate, photos, tmp_path
):
    for ranks in (1, 4):
        flags = [f"--arch={arch}", f"--bn_groups={groups}", f"--world_size={ranks}"]
        flags += [f"--precision={precision}", f"--lr={rate}"]
        run(BYOL, photos, *SMALL, *flags, "--output_dir", tmp_path / str(ranks))
    assert_same_losses(losses(tmp_path / "4"), losses(tmp_path / "1"), precision)


def test_a_resumed_run_equals_an_unbroken_one(photos, tmp_path):
    flags = [photos, *SMALL, "--arch=BYOLEMAN", "--world_size=2", "--resume=auto", "--output_dir"]
    run(BYOL, *flags, tmp_path / "whole")
    run(BYOL, *flags, tmp_path / "parts", "--max_steps=7")
    run(BYOL, *flags, tmp_path / "parts")
    assert losses(tmp_path / "parts") == losses(tmp_path / "whole")


def test_the_knn_monitor_is_the_scripts_on_any_world_size(trained, photos, tmp_path):
    shutil.copytree(trained, tmp_path, dirs_exist_ok=True)
    backbone = resnet("resnet8_cifar", None).eval()
    state, prefix = load(tmp_path)["state_dict"], "module.online_net.backbone."
    backbone.load_state_dict({k.removeprefix(prefix): v for k, v in state.items() if prefix in k})

    def first_half_of_each_class(split):
        images = ImageFolder(photos / split, evaluation(16))
        labels = torch.tensor(images.targets)
        members = [(labels == label).nonzero()[:, 0] for label in labels.unique()]
        chosen = torch.cat([some[: round(len(some) / 2)] for some in members])
        features = backbone(torch.stack([images[i][0] for i in chosen]))
        return torch.nn.functional.normalize(features), labels[chosen]

    (bank, bank_labels), (queries, labels) = map(first_half_of_each_class, ("train", "val"))
    votes = bank_labels[torch.cdist(queries, bank).topk(5, largest=False).indices]
    hits = (torch.nn.functional.one_hot(votes).sum(1).argmax(1) == labels).sum().item()
    for ranks in (1, 3):
        flags = ["-e", "--num-nn=5", "--nn-mem-percent=0.5", f"--world_size={ranks}"]
        run(BYOL, photos, *SMALL, *flags, "--resume=auto", "--output_dir", tmp_path)
        (score,) = metrics(tmp_path / "evaluation", "eval")
        assert score["count"] == len(labels)
        assert abs(score["top1"] * len(labels) / 100 - hits) < 1.01


def test_a_deeper_projector(photos, tmp_path):
    run(BYOL, photos, *SMALL, "--num-neck-mlp=3", "--max_steps=1", "--output_dir", tmp_path)
    state = load(tmp_path)["state_dict"]
    matrices = [v.shape for k, v in state.items() if "online_net.neck" in k and v.dim() == 2]
    assert matrices == [(32, 64), (32, 32), (16, 32)]


def test_the_flags_of_the_knn_monitor(trained, photos, tmp_path):
    shutil.copytree(trained, tmp_path, dirs_exist_ok=True)

    def score(*flags):
        whole = ["-e", "--resume=auto", "--nn-mem-percent=1", "--nn-query-percent=1"]
        run(BYOL, photos, *SMALL, *whole, *flags, "--output_dir", tmp_path)
        return metrics(tmp_path / "evaluation", "eval")[-1]

    labels = torch.tensor(ImageFolder(photos / "val").targets)
    one_answer = [pytest.approx(100 * int(count) / len(labels)) for count in labels.bincount()]
    nearest = score("--num-nn=1")
    assert nearest["top1"] not in one_answer
    assert score("--num-nn=1000", "--knn_t=1e-9") == nearest
    assert score("--num-nn=1000", "--knn_t=0")["top1"] in one_answer
    assert score("--num-nn=1", "--knn_bank=1")["top1"] in one_answer
    assert score("--nn-query-percent=0.01")["count"] == len(one_answer)


def test_warns_when_the_features_collapse(photos, tmp_path):
    flags = [photos, *SMALL, "--resume=auto", "--output_dir", tmp_path]
    assert "collapsed" not in run(BYOL, *flags, "--max_steps=2").stderr
    checkpoint = load(tmp_path)
    checkpoint["state_dict"]["module.online_net.neck.mlp.1.bias"] += 1000
    torch.save(checkpoint, tmp_path / "checkpoint.pth.tar")
    assert run(BYOL, *flags, "--max_steps=4").stderr.count("the features have collapsed") == 1
    spreads = [line["feature_spread"] for line in metrics(tmp_path, "train")]
    assert min(spreads[:2]) > 0.1 > 0.01 > max(spreads[2:])


def test_unknown_choices_are_refused(photos, tmp_path):
    for flag in ("--arch=resnet50", "--norm=LN", "--recipe=mine", "--backbone=vit"):
        assert "choose one of" in refusal(BYOL, photos, flag, cwd=tmp_path)


def test_super_pretrained_is_taken_and_never_read(photos, tmp_path):
    for name, flags in (("without", []), ("with", ["--super-pretrained", tmp_path / "none.pth"])):
        run(BYOL, photos, *SMALL, "--max_steps=2", "--output_dir", tmp_path / name, *flags)
    assert len(losses(tmp_path / "with")) == 2
    assert losses(tmp_path / "with") == losses(tmp_path / "without")
