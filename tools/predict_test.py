import csv
import json
import shutil

import pytest

from testing.support.jobs import small
from testing.support.programs import metrics, refusal, run

PREDICT = "tools/predict"


@pytest.fixture(scope="module", params=["finetune", "lincls"])
def trained(request, photos, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    run(f"trainers/{request.param}", *small(request.param, photos, folder, "--epochs=3"))
    return folder


def test_a_run_folder_gives_its_best_score(trained, photos, tmp_path):
    out = run(PREDICT, trained, photos / "val", tmp_path / "out.csv").stdout
    rows = list(csv.DictReader((tmp_path / "out.csv").open()))
    assert [row["path"] for row in rows] == sorted(
        str(path.relative_to(photos / "val")) for path in photos.glob("val/*/*")
    )
    right = sum(row["path"].startswith(row["label"] + "/") for row in rows)
    assert 100 * right / 23 == pytest.approx(
        max(line["top1"] for line in metrics(trained, "eval")), abs=1e-3
    )
    assert f"{right} of 23" in out


def test_an_unreadable_image_keeps_its_row(trained, photos, tmp_path):
    shutil.copytree(photos / "val/ant", tmp_path / "new")
    (tmp_path / "new/=broken.jpg").write_text("no image")
    errors = run(PREDICT, trained, tmp_path / "new", tmp_path / "out.jsonl").stderr
    *good, broken = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert broken["path"] == "=broken.jpg" and broken["label"] is None and broken["error"]
    assert len(good) == 6 and all(row["probability"] == row["p_" + row["label"]] for row in good)
    assert "1 of the 7 images cannot be read" in errors


def test_refusals_overwrite_nothing(trained, photos, tmp_path):
    labels = tmp_path / "labels.csv"
    labels.write_text(text := f"file,label\n{photos}/val/ant/100.png,ant\n")
    assert "labels.csv" in refusal(PREDICT, trained, labels, labels)
    assert "--overwrite" in refusal(PREDICT, trained, photos, labels)
    assert labels.read_text() == text
    run("tools/export", trained, tmp_path / "bare.pth")
    assert "has no classifier" in refusal(
        PREDICT, tmp_path / "bare.pth", photos, tmp_path / "out.csv"
    )
    assert not (tmp_path / "out.csv").exists()
