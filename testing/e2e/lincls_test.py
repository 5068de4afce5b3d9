"""//trainers:lincls as a user runs it."""

import shutil

import pytest
import safetensors.torch
import torch
from torchvision.datasets import ImageFolder

from testing.reference.networks import resnet
from testing.reference.transforms import evaluation
from testing.support.parity import load
from testing.support.programs import losses, metrics, refusal, run

LINCLS = "trainers/lincls"
SMALL = ["--image_size=16", "-b=20", "--epochs=3", "-p=1", "--seed=0"]


@pytest.fixture(scope="module")
def pretrained(photos, tmp_path_factory):
    """A MoCo and a BYOL checkpoint, by the prefix of their backbone."""
    files = {}
    for trainer, prefix in {"moco": "encoder_q", "byol": "online_net.backbone"}.items():
        folder = tmp_path_factory.mktemp(trainer)
        flags = ["--backbone=resnet8_cifar", "--max_steps=3", "--output_dir", folder]
        run(f"trainers/{trainer}", photos, *SMALL, *flags)
        files[prefix] = folder / "checkpoint.pth.tar"
    return files


@pytest.fixture
def probe(photos, pretrained, tmp_path):
    def run_probe(name, *flags):
        weights = ["--pretrained", pretrained["encoder_q"]]
        run(LINCLS, photos, *SMALL, *weights, "--output_dir", tmp_path / name, *flags)
        return tmp_path / name

    return run_probe


def test_the_demo_learns(tmp_path):
    run(LINCLS, "--world_size=2", "--output_dir", tmp_path)
    scores = [line["top1"] for line in metrics(tmp_path, "eval")]
    assert scores[-1] > scores[0] + 15


@pytest.mark.parametrize("prefix", ["encoder_q", "online_net.backbone"])
def test_finds_the_backbone_and_never_changes_it(prefix, pretrained, probe):
    saved = load(probe("run", "--pretrained", pretrained[prefix], "--world_size=2"))["state_dict"]
    source = load(pretrained[prefix].parent)["state_dict"]
    assert saved.pop("module.fc.weight").shape == (4, 64) and saved.pop("module.fc.bias").any()
    for name, tensor in saved.items():
        assert torch.equal(tensor, source[name.replace("module.", f"module.{prefix}.")])


def test_evaluation_scores_each_image_once_as_pytorch_does(photos, probe, tmp_path):
    folder = probe("run", "--lr=1", "--cls=7")
    best = torch.load(folder / "model_best.pth.tar", weights_only=True)
    assert best["best_acc1"] == pytest.approx(max(e["top1"] for e in metrics(folder, "eval")))
    network = resnet("resnet8_cifar", 7).eval()
    network.load_state_dict({k.removeprefix("module."): v for k, v in best["state_dict"].items()})
    images, labels = zip(*ImageFolder(photos / "val", evaluation(16)), strict=True)
    hits = network(torch.stack(images)).topk(5).indices == torch.tensor(labels)[:, None]

    safetensors.torch.save_file(network.state_dict(), tmp_path / "bare.safetensors")
    resume = ["--resume", folder / "model_best.pth.tar"]
    sources = [resume, resume, resume, ["--pretrained", tmp_path / "bare.safetensors"]]
    for ranks, source in enumerate(sources, 1):
        (score,) = metrics(probe(str(ranks), "-e", f"--world_size={ranks}", *source), "eval")
        assert score["count"] == 23
        assert abs(score["top1"] * 0.23 - hits[:, 0].sum()) < 1.01
        assert abs(score["top5"] * 0.23 - hits.sum()) < 1.01


@pytest.mark.parametrize("cache", ["--nocache_features", "--cache_features"])
def test_a_rank_with_no_images_in_the_last_batch_still_takes_part(cache, probe):
    flags = [cache, "--lr=0.1", "-b=81"]  # The last batch has two images.
    expected = losses(probe("one", *flags))
    assert losses(probe("three", *flags, "--world_size=3")) == pytest.approx(expected, rel=1e-4)


def test_cached_features_are_those_of_the_unaugmented_images(photos, probe):
    start = load(probe("start", "--max_steps=0"))["state_dict"]
    network = resnet("resnet8_cifar", 4).eval()
    network.load_state_dict({k.removeprefix("module."): v for k, v in start.items()})
    images, labels = zip(*ImageFolder(photos / "train", evaluation(16)), strict=True)
    loss = torch.nn.functional.cross_entropy(network(torch.stack(images)), torch.tensor(labels))
    cached = probe("cached", "--cache_features", "-b=83")
    assert losses(cached)[0] == pytest.approx(loss.item(), rel=1e-4)


def test_each_head_of_a_sweep_trains_as_it_would_alone_even_if_resumed(probe):
    probe("sweep", "--lr_sweep=0.001,1", "--max_steps=7", "--world_size=2")
    sweep = probe("sweep", "--resume=auto", "--world_size=2")
    final = {line["name"]: line for line in metrics(sweep, "eval")}
    alone = {rate: probe(str(rate), f"--lr={rate}", "--world_size=2") for rate in (0.001, 1)}
    for head, (rate, folder) in enumerate(alone.items()):
        swept = [line["sweep_losses"][head] for line in metrics(sweep, "train")]
        assert swept == pytest.approx(losses(folder), rel=1e-5)
        assert final[f"val/lr={rate}"]["top1"] == metrics(folder, "eval")[-1]["top1"]
    assert final["val"]["top1"] == max(line["top1"] for line in final.values())
    best = load(alone[final["val"]["lr"]])
    torch.testing.assert_close(load(sweep)["state_dict"], best["state_dict"])


def test_trainindex_counts_in_torchvisions_listing(photos, pretrained, tmp_path):
    chosen = [3, 20, 21, 47, 70, 82]
    data = shutil.copytree(photos, tmp_path / "data")
    (data / "indexes").mkdir()
    (data / "indexes/some.csv").write_text("ImageID,Index\n" + "".join(f"x,{i}\n" for i in chosen))
    (tmp_path / "some.csv").write_text("Index\n0\n")
    for number, (path, _) in enumerate(ImageFolder(data / "train").samples):
        if number not in chosen:
            open(path, "w").close()  # Reading it would fail the run.
    flags = [data, *SMALL, "--pretrained", pretrained["encoder_q"], "--trainindex"]
    assert "6 training images" in run(LINCLS, *flags, "some.csv", cwd=tmp_path).stdout
    assert "indexes/other.csv" in refusal(LINCLS, *flags, "other.csv", cwd=tmp_path)


def test_an_evaluation_keeps_the_trained_size_and_class_numbers(photos, probe, tmp_path):
    checkpoint = probe("run", "--lr=1") / "checkpoint.pth.tar"
    hits = 0
    for part, left_out in enumerate([("ant", "Bee"), ("cat", "dög")]):
        data = shutil.copytree(photos, tmp_path / f"data{part}", ignore=lambda *_, x=left_out: x)
        run(LINCLS, data, "-e", "--resume", checkpoint, "--output_dir", tmp_path / str(part))
        (score,) = metrics(tmp_path / str(part), "eval")
        hits += score["top1"] * score["count"]
    assert hits == pytest.approx(23 * metrics(checkpoint.parent, "eval")[-1]["top1"])


def test_a_resumed_probe_refuses_another_backbone(photos, pretrained, probe):
    flags = ["--output_dir", probe("run", "--max_steps=1"), "--resume=auto"]
    other = ["--pretrained", pretrained["online_net.backbone"]]
    assert "not that of --pretrained" in refusal(LINCLS, photos, *SMALL, *flags, *other)


def test_a_bad_validation_image_on_another_rank_is_named_and_counted(photos, tmp_path):
    data = shutil.copytree(photos, tmp_path / "data")
    (data / "val/dög/zzz.jpg").touch()
    flags = ["-a=resnet8_cifar", "--world_size=2", "--output_dir", tmp_path / "run"]
    assert "zzz.jpg" in run(LINCLS, data, *SMALL, *flags).stderr
    assert {(s["count"], s["unreadable"]) for s in metrics(tmp_path / "run", "eval")} == {(23, 1)}


def test_files_that_do_not_fit_are_refused(photos, pretrained, tmp_path):
    def refused(*flags, data=photos):
        return refusal(LINCLS, data, *SMALL, "--world_size=2", *flags, cwd=tmp_path)

    moco = pretrained["encoder_q"]
    (tmp_path / "cut.pth").write_bytes(moco.read_bytes()[:100000])
    torch.save(torch.nn.Linear(1, 1).state_dict(), tmp_path / "foreign.pth")
    assert "cut.pth: it is truncated" in refused("--pretrained=cut.pth")
    assert "holds no ResNet" in refused("--pretrained=foreign.pth")
    assert "its ResNet is no resnet18; drop --arch" in refused("--pretrained", moco, "-a=resnet18")
    assert "'encoder_q.'" in refused("--pretrained", moco, "--model-prefix=online_net.backbone")
    assert "--norm" in refused("--pretrained", moco, "--norm=GN")
    assert "--pretrained" in refused("--resume", moco)
    assert "no trained classifier" in refused("--pretrained", moco, "--evaluate")
    assert "the data has 4" in refused("--cls=3")
    assert "no labels" in refused(data=photos / "train/cat")
    assert not (tmp_path / "runs").exists()
