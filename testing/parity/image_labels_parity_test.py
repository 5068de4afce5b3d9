"""Several labels and numbers for images, against PyTorch and transformers' pipeline."""

import csv
import json

import numpy as np
import pytest
import torch
import torch.nn.functional as F
import transformers
from PIL import Image
from scipy import stats

from testing.reference.finetune import Supervised
from testing.reference.method import Settings
from testing.reference.networks import resnet
from testing.support import parity
from testing.support.image_models import SIDE, save_model
from testing.support.programs import assert_same_losses, losses, metrics, run
from testing.support.simulation import assert_no_read_back, simulate

# An image's labels follow from its class, which is all that the reference's batches give.
TAGS = ["", "dark;small", "small", "dark;round"]
MARKS = torch.tensor([[name in tags for name in ("dark", "round", "small")] for tags in TAGS])
PRICES = torch.tensor([400_000, 150_000, 275_500.5, 910_000], dtype=torch.float64)
FLAGS = {
    "multi_label": ["--multi_label", "--label_column=tags", "--label_separator=;"],
    "regression": ["--regression", "--label_column=price"],
}


@pytest.fixture(scope="module")
def table(photos, tmp_path_factory):
    path = tmp_path_factory.mktemp("table") / "photos.csv"
    with path.open("w") as file:
        file.write("path,label,tags,price,split\n")
        for image in sorted(photos.glob("*/*/*")):
            i = int(image.stem) % 4
            file.write(f"{image},{i},{TAGS[i]},{PRICES[i]},{image.parts[-3]}\n")
    return path


class Tagger(Supervised):
    def loss(self, logits, labels):
        return F.binary_cross_entropy_with_logits(logits, MARKS[labels].to(logits))


class Regressor(Supervised):
    def loss(self, logits, labels):
        trained_on = PRICES[torch.arange(83) % 4]
        wanted = (PRICES[labels] - trained_on.mean()) / trained_on.std(correction=0)
        return F.mse_loss(logits[:, 0], wanted.to(logits))


@pytest.mark.parametrize(
    "check", [parity.check_ten_steps_in_float64, parity.check_one_step_in_float32]
)
@pytest.mark.parametrize(
    ("kind", "method", "outputs"), [("multi_label", Tagger, 3), ("regression", Regressor, 1)]
)
def test_two_ranks_train_as_pytorch_does(check, kind, method, outputs, table, tmp_path):
    case = parity.Case(
        "finetune",
        "probe",
        lambda: method(resnet("resnet8_cifar", outputs)),
        Settings(lr=0.01, epochs=4, wd=1e-4, schedule=(1,)),
        ["-a=resnet8_cifar", "--bn_groups=1", *FLAGS[kind]],
        reference_ranks=1,
    )
    check(case, table, tmp_path)


@pytest.fixture(scope="module", params=FLAGS)
def trained(request, table, tmp_path_factory):
    home = tmp_path_factory.mktemp(request.param)
    save_model("timm_vit", home / "start")
    line = [table, "--pretrained", home / "start", *FLAGS[request.param], "--world_size=2"]
    line += ["--epochs=3", "-b=16", "--lr=1e-3", "--mixup=0.8", "--seed=0", "-p1", "--threads=1"]
    run("trainers/finetune", *line, "--output_dir", home / "run")
    return home, line, request.param


def test_a_run_folder_resumes_exactly_with_no_other_flag(trained, tmp_path):
    home, line, _ = trained
    run("trainers/finetune", *line, "--output_dir", tmp_path, "--max_steps=7")
    run("trainers/finetune", "--resume", tmp_path)
    assert losses(tmp_path) == losses(home / "run")
    assert metrics(tmp_path, "eval") == metrics(home / "run", "eval")
    resumed, unbroken = parity.load(tmp_path), parity.load(home / "run")
    torch.testing.assert_close(resumed["state_dict"], unbroken["state_dict"], rtol=0, atol=0)


def test_simulated_gpus_give_the_same_losses(trained, tmp_path):
    home, line, _ = trained
    simulation = simulate("finetune", [*line, "--output_dir", tmp_path / "run"], gpus=2)
    assert_same_losses(simulation.losses, losses(home / "run"))
    assert_no_read_back(simulation, 3)


def test_predict_repeats_the_best_score_with_no_flag(trained, table, tmp_path):
    home, _, kind = trained
    out = run("tools/predict", home / "run", table, tmp_path / "answers.csv").stdout
    with (tmp_path / "answers.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if "/val/" in row["path"]]
    classes = [int(row["path"].rsplit("/")[-1][:-4]) % 4 for row in rows]
    best = [line for line in metrics(home / "run", "eval") if line.get("best")][-1]

    if kind == "regression":
        values, gold = np.array([float(row["prediction"]) for row in rows]), PRICES[classes].numpy()
        assert 150_000 < values.mean() < 910_000
        assert best["pearson"] == pytest.approx(stats.pearsonr(values, gold)[0], abs=1e-4)
        assert best["mae"] == pytest.approx(np.abs(values - gold).mean(), rel=1e-4)
        assert f"Pearson: {best['pearson']:.3f}"[:-1] in out
        return
    pairs = [
        (set(json.loads(row["predictions"])), set(TAGS[i].split(";")) - {""})
        for row, i in zip(rows, classes, strict=True)
    ]
    f1 = 2 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)
    assert best["micro_f1"] == pytest.approx(100 * f1) and f"val: Micro F1: {f1:.4f}" in out


@pytest.mark.parametrize("trained", ["multi_label"], indirect=True)
def test_an_evaluation_keeps_the_models_order_of_classes(trained, table, tmp_path):
    home, _, _ = trained
    flags = ["--evaluate", "--multi_label", "--labels=small,dark,round", "--output_dir", tmp_path]
    run("trainers/finetune", table, "--pretrained", home / "run", *flags)
    best = [line for line in metrics(home / "run", "eval") if line.get("best")][-1]
    (ours,) = metrics(tmp_path, "eval")
    assert ours["labels"] == best["labels"] and ours["map"] == pytest.approx(best["map"])


def test_the_export_answers_alike_here_and_in_the_pipeline(trained, photos, tmp_path):
    home, _, kind = trained
    run("tools/export", home / "run", tmp_path / "model", "--format=transformers")
    processor = tmp_path / "model/preprocessor_config.json"
    side = json.loads(processor.read_text())["size"]["height"]
    assert side >= SIDE
    # At this size neither program resizes the image, which would differ by a grey level.
    Image.open(photos / "train/ant/4.jpg").resize((side, side)).save(image := tmp_path / "a.png")

    ours = json.loads(run("tools/predict", home / "run", image).stdout)
    assert json.loads(run("tools/predict", tmp_path / "model", image).stdout) == pytest.approx(ours)
    pipeline = transformers.pipeline("image-classification", str(tmp_path / "model"))
    if kind == "regression":
        (theirs,) = pipeline(str(image), function_to_apply="none")
        assert ours["prediction"] == pytest.approx(theirs["score"], rel=1e-5)
    else:
        theirs = {f"p_{each['label']}": each["score"] for each in pipeline(str(image))}
        assert len(theirs) == 3
        assert {name: ours[name] for name in theirs} == pytest.approx(theirs, abs=1e-5)


def test_shards_keep_the_labels_and_the_pixel_settings(table, tmp_path):
    reading = [*FLAGS["multi_label"], "--bands=3,2,1"]
    run("tools/pack", table, tmp_path / "shards", *reading)
    small = ["-a=resnet8_cifar", "--image_size=16", "-b=16", "--epochs=1", "--multi_label"]
    run("trainers/finetune", tmp_path / "shards", *small, "--output_dir", tmp_path / "run")

    outs = [
        run("tools/predict", tmp_path / "run", *data, tmp_path / "answers.jsonl").stdout
        for data in ([tmp_path / "shards"], [table, *reading[1:3]])
    ]
    scores = [
        sorted(line.split("Micro")[1] for line in o.splitlines() if "Micro" in line) for o in outs
    ]
    assert "--bands=3,2,1, as in training" in outs[1]
    assert len(scores[0]) == 2 and scores[0] == scores[1]
