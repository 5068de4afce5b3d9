"""The default recipe of `finetune --pretrained`, on a user's own labels."""

import csv
import json
import re
import shutil

import numpy as np
import onnxruntime
import pytest
import timm
import torch
import transformers
from PIL import Image

from testing.reference.networks import resnet
from testing.support.fixtures import slow
from testing.support.image_models import predict, save_model
from testing.support.pictures import picture
from testing.support.programs import losses, metrics, refusal, run

FINETUNE = "trainers/finetune"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Wide images, of which only the left end shows the class. Three in four are of one class."""
    home = tmp_path_factory.mktemp("wide")
    with (home / "list.csv").open("w") as file:
        file.write("path,label,person,split\n")
        for i in range(120):
            label = "sick" if i % 4 == 0 else "healthy"
            pixels = np.array(picture(i, 96, 32)) // 4 + 96
            pixels[:, :16] = (255, 0, 0) if label == "sick" else (0, 255, 0)
            Image.fromarray(pixels).save(home / f"{i}.png")
            split = "train" if i < 72 else "val" if i < 96 else "test"
            file.write(f"{i}.png,{'' if 64 <= i < 72 else label},p{i // 8},{split}\n")
    save_model("timm_vit", home / "vit")
    return home


def line(home, folder, *more):
    start = [home / "list.csv", "--pretrained", home / "vit", "--image_size=16", "-b=16", "-p1"]
    return [*start, "--seed=0", "--threads=1", "--output_dir", folder, *more]


def test_a_partly_labelled_list_gives_a_tested_model_that_sees_whole_images(home, tmp_path):
    result = run(FINETUNE, *line(home, tmp_path / "run", "--epochs=3", "--world_size=2"))
    assert "8 of the 72 training images have no label" in result.stderr
    assert metrics(tmp_path / "run", "eval")[0]["step"] == 0
    (test,) = metrics(tmp_path / "run", "test")
    assert test["top1"] == 100 and test["count"] == 24
    for text in (result.stdout, (tmp_path / "run/report.html").read_text()):
        assert "on test, accuracy is 100.0% (95% interval: 86.2 to 100.0)" in text
        assert "gives 75.0%" in text
    assert not (tmp_path / "run/previous.pth.tar").exists()

    run(FINETUNE, *line(home, tmp_path / "cropped", "--epochs=3", "--resize=crop"))
    assert metrics(tmp_path / "cropped", "test")[0]["top1"] < 90


def test_patience_ends_a_run_that_gains_nothing_also_across_a_resume(home, tmp_path):
    run(FINETUNE, *line(home, tmp_path, "--lr=0", "--patience=2", "--epochs=9", "--max_steps=10"))
    for _ in range(2):
        assert "finished early at step 12 of 36" in run(FINETUNE, "--resume", tmp_path).stdout
    assert len(metrics(tmp_path, "test")) == 1


def test_a_run_that_only_gets_worse_hands_on_its_calibrated_start(home, tmp_path):
    harmful = line(home, tmp_path, "--lr=1", "--best_by=loss", "--epochs=2", "--world_size=2")
    assert "at step 0; last" in run(FINETUNE, *harmful).stdout

    # The test rows are scored by the best model, with its temperature.
    (test,) = metrics(tmp_path, "test")
    run("tools/predict", tmp_path, home, tmp_path / "all.csv")
    rows = {row["path"]: row for row in csv.DictReader((tmp_path / "all.csv").open())}
    own = [rows[f"{i}.png"]["p_sick" if i % 4 == 0 else "p_healthy"] for i in range(96, 120)]
    assert -np.log(np.array(own, float)).mean() == pytest.approx(test["loss"], abs=1e-4)


@pytest.mark.parametrize("family", ["resnet", "vit"])
def test_the_head_trains_from_blank_whether_or_not_a_fitted_one_competed(family, home, tmp_path):
    torch.save(resnet("resnet8_cifar", 4).state_dict(), tmp_path / "start.pth")
    weights = tmp_path / "start.pth" if family == "resnet" else home / "vit"
    start = ["--pretrained", weights, "--max_steps=3"]
    assert "linear model" in run(FINETUNE, *line(home, tmp_path / "a", *start)).stdout
    run(FINETUNE, *line(home, tmp_path / "b", *start, "--eval_freq=0"))
    run(FINETUNE, *line(home, tmp_path / "c", *start, "--max_steps=0"))
    run(FINETUNE, "--resume", tmp_path / "c", "--max_steps=3")
    assert losses(tmp_path / "a") == losses(tmp_path / "b") == losses(tmp_path / "c")
    assert losses(tmp_path / "a")[0] == pytest.approx(np.log(2), abs=0.05)


def test_a_named_test_set_chooses_nothing_and_a_broken_split_stops_nothing(home, photos, tmp_path):
    data = tmp_path / "data"
    shutil.copytree(photos / "train", data / "train")
    shutil.copytree(photos / "val", data / "test")
    short = [data, *line(home, tmp_path / "a", "--epochs=1")[1:]]
    run(FINETUNE, *short, "--test_data", data / "test")
    assert not metrics(tmp_path / "a", "eval") and len(metrics(tmp_path / "a", "test")) == 1

    check = ["--test_data", data / "train", "--check_data", "--output_dir", tmp_path / "check"]
    leaky = run(FINETUNE, *short, *check)
    assert re.search(r"(\d+) of the \1 test images also train", leaky.stderr)

    for path in data.glob("test/*/*"):
        path.write_text("no image")
    result = run(FINETUNE, *short, "--val_fraction=0.2", "--output_dir", tmp_path / "b")
    assert "That test set is left out" in result.stderr and "use it with" in result.stdout


def test_groups_stay_on_one_side_of_a_split(home, tmp_path):
    grouped = ["--group_column=person", "--val_fraction=0.3", "--max_steps=0"]
    result = run(FINETUNE, *line(home, tmp_path / "a", *grouped))
    data = json.loads((tmp_path / "a/config.json").read_text())["data"]
    assert data["val_images"] % 8 == 0 < data["val_images"] and "group" not in result.stderr
    leaky = run(FINETUNE, *line(home, tmp_path / "b", "--group_column=label", "--max_steps=0"))
    assert "24 of the 24 rows of the test set are in a group that also trains" in leaky.stderr
    assert "'owner'" in refusal(FINETUNE, *line(home, tmp_path / "c", "--group_column=owner"))


def test_a_resumed_run_keeps_the_recipe_that_its_data_chose(home, tmp_path):
    run(FINETUNE, *line(home, tmp_path / "whole", "--max_steps=4"))
    run(FINETUNE, *line(home, tmp_path / "parts", "--max_steps=2"))
    again = run(FINETUNE, "--resume", tmp_path / "parts", "--max_steps=4")
    assert losses(tmp_path / "parts") == losses(tmp_path / "whole")
    assert "stopped at step 4 of 400" in again.stdout and "other flags" not in again.stderr


@pytest.mark.parametrize(
    ("layout", "resize"),
    [("timm_vit", "pad"), ("hf_resnet", "squash"), slow("timm_vit", "crop")],
)
def test_an_oblong_model_gives_the_same_answers_in_every_export(layout, resize, home, tmp_path):
    save_model(layout, tmp_path / "start")
    oblong = ["--pretrained", tmp_path / "start", "--image_size=32x48", f"--resize={resize}"]
    run(FINETUNE, *line(home, tmp_path / "run", *oblong, "--epochs=1", "--nofit_head"))
    (tmp_path / "new").mkdir()
    for number, size in enumerate([(96, 32), (50, 70), (48, 32)]):
        picture(number, *size).save(tmp_path / f"new/{number}.png")
    images = [Image.open(path) for path in sorted((tmp_path / "new").iterdir())]
    _, ours = predict(tmp_path / "run", tmp_path / "new", tmp_path / "a.csv")

    run("tools/export", tmp_path / "run", tmp_path / "timm", "--format=timm")
    model = timm.create_model(f"local-dir:{tmp_path}/timm", pretrained=True).eval()
    view = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    pixels = torch.stack([view(image) for image in images])
    assert pixels.shape[2:] == (32, 48)
    torch.testing.assert_close(model(pixels).softmax(1), ours, atol=3e-3, rtol=0)
    _, reopened = predict(tmp_path / "timm", tmp_path / "new", tmp_path / "b.csv")
    torch.testing.assert_close(reopened, ours, atol=2e-5, rtol=0)

    run("tools/export", tmp_path / "run", tmp_path / "m.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    logits = torch.tensor(session.run(None, {"pixel_values": pixels.numpy()})[0])
    torch.testing.assert_close(logits, model(pixels), atol=1e-4, rtol=1e-4)

    to_transformers = [tmp_path / "run", tmp_path / "hf", "--format=transformers"]
    if resize != "squash":
        assert "image processors cannot" in refusal("tools/export", *to_transformers)
        return
    run("tools/export", *to_transformers)
    answers = transformers.pipeline("image-classification", str(tmp_path / "hf"))(images)
    assert [each[0]["score"] for each in answers] == pytest.approx(ours.amax(1).tolist(), abs=3e-3)


def test_heat_maps_show_the_end_that_has_the_class(home, tmp_path):
    run(FINETUNE, *line(home, tmp_path / "run", "--epochs=1"))
    maps = ["--heat_maps", tmp_path / "maps"]
    run("tools/predict", tmp_path / "run", home / "0.png", *maps)
    both = np.array(Image.open(tmp_path / "maps/1_0.png"), float)
    assert both.shape == (149, 2 * 448, 3)
    lit = both[:, 448:, 0].mean(0) / both[:, :448, 0].mean(0)
    assert lit[:60].mean() > 0.6 > 0.5 > lit[224:].mean()

    (tmp_path / "maps/1_0.png").write_text("mine")
    again = [tmp_path / "run", home / "0.png", tmp_path / "out.csv", *maps]
    assert "--overwrite" in refusal("tools/predict", *again)
