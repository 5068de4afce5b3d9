"""Image sets in the shapes that people publish: each is read as meant, or refused with its fix."""

import json
import os
import shutil
import zipfile

import numpy as np
import openpyxl
import pytest
from PIL import Image, ImageDraw

from testing.support.pictures import picture
from testing.support.programs import RUNFILES, refusal, run

SMALL = ["-a=resnet8_cifar", "--image_size=16", "-b4", "--threads=1", "-j1"]
PLACES = ["field", "lake", "town"]


@pytest.fixture(autouse=True)
def _in_its_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOCKSTEP_CACHE", str(tmp_path / "cache"))


def write(paths, texts=None):
    for seed, path in enumerate(paths):
        os.makedirs(os.path.dirname(path), exist_ok=True)
        picture(seed, 16, 16).save(path)
    for path, text in (texts or {}).items():
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "w") as file:
            file.write(text)


def in_classes(*folders, count=3):
    return [f"{top}/{name}/{i}.jpg" for top in folders for name in PLACES for i in range(count)]


def trained(data, *flags):
    """Returns the classes, the numbers of training and validation images, and all that was said."""
    shutil.rmtree("run", ignore_errors=True)
    result = run("trainers/finetune", data, *SMALL, "--epochs=1", *flags, "--output_dir=run")
    with open("run/config.json") as file:
        seen = json.load(file)["data"]
    return (
        seen["classes"],
        seen["train_images"],
        seen["val_images"],
    ), result.stdout + result.stderr


def refused(data, *flags):
    return refusal("trainers/finetune", data, *SMALL, *flags)


def test_doubled_split_folders():
    write(
        [*in_classes("d/seg_train/seg_train", "d/seg_test/seg_test"), "d/seg_pred/seg_pred/0.jpg"]
    )
    seen, said = trained("d", "--epochs=2")
    assert seen == (PLACES, 9, 9)
    assert "class folders of d/seg_train/seg_train; no images are taken from 'seg_pred'" in said
    assert "That is the test split" in said and "=> last top-1" in said


def test_oxford_pets():
    stems = [f"{breed}_{i}" for breed in ("Tabby", "short_haired_hound") for i in range(4)]
    lists = {
        f"d/annotations/{name}.txt": "".join(f"{s} 1 1 1\n" for s in stems if s[-1] in ends)
        for name, ends in {"trainval": "012", "test": "3"}.items()
    }
    masks = [f"d/annotations/trimaps/{stem}.png" for stem in stems]
    write([f"d/images/{stem}.jpg" for stem in stems] + masks, lists)
    assert trained("d")[0] == (["Tabby", "short_haired_hound"], 6, 2)
    assert "name its folder" in refused("d/annotations/trainval.txt", "--path_column=0")
    os.remove("d/annotations/trainval.txt")
    assert "d/annotations is no class" in refused("d")


def test_food_101_and_cub():
    paths = [path.removeprefix("d/images/") for path in in_classes("d/images")]
    lists = {
        f"d/meta/{name}.txt": "".join(f"{path[:-4]}\n" for path in paths if path[-5] in ends)
        for name, ends in {"train": "01", "test": "2"}.items()
    }
    write(in_classes("d/images"), lists)
    assert trained("d")[0] == (PLACES, 6, 3)
    os.remove("d/meta/train.txt")
    assert trained("d")[0] == (PLACES, 9, 0)
    numbered = list(enumerate(paths, 1))
    lists = {
        "d/images.txt": "".join(f"{i} {path}\n" for i, path in numbered),
        "d/train_test_split.txt": "".join(f"{i} {int(i % 3 > 0)}\n" for i, _ in numbered),
    }
    write([], lists)
    assert trained("d")[0] == (PLACES, 6, 3)


def test_parts_of_a_data_set_are_never_classes():
    write(in_classes("d"), {"d/meta/notes.json": "{}"})
    assert trained("d")[0] == (PLACES, 9, 0)
    write(["d/images/0.jpg"])
    assert "d/images is named as a part of a data set" in refused("d")


def test_roboflows_lists():
    for split, count in (("train", 6), ("valid", 4)):
        rows = "".join(f"{i}.jpg, {i % 2}, {1 - i % 2}\n" for i in range(count))
        text = {f"d/{split}/_classes.csv": "filename, ripe, unripe\n" + rows}
        write([f"d/{split}/{i}.jpg" for i in range(count)], text)
    seen, said = trained("d")
    assert seen == (["ripe", "unripe"], 6, 4)
    assert "the path from 'filename', the labels from 2 columns" in said
    assert "4 of the 4 validation images also train" in said


def test_labels_in_a_list():
    def listed(*labels, paths=range(6)):
        rows = [f"{i}.jpg,{label}\n" for i, label in zip(paths, labels * 3, strict=False)]
        write([f"d/images/{i}.jpg" for i in range(6)], {"d/a.csv": "image,tag\n" + "".join(rows)})
        return "d/a.csv"

    assert trained(listed(1, -1))[0] == (["-1", "1"], 6, 0)
    assert "Where -1 is a class" in refused(listed(1, -1, 0))
    assert trained(listed("['a']", "['b']"))[0] == (["a", "b"], 6, 0)
    assert "--multi_label --label_separator=' '" in refused(listed("a", "b", "a b"))
    assert trained("d/a.csv", "--single_label")[0] == (["a", "a b", "b"], 6, 0)
    assert "lines 2 and 3 give '0.jpg' different" in refused(listed("a", "b", paths=[0, 0, 1]))
    assert "both 'a' and 'b'" in refused("d/a.csv", "--label_column=a", "--label_column=b")

    book = openpyxl.Workbook()
    for row in [["image", "tag"], *([f"{i}.jpg", PLACES[i % 3]] for i in range(6))]:
        book.active.append(row)
    book.save("d/labels.xlsx")
    assert trained("d")[0] == (PLACES, 6, 0)


def test_a_zip_archive_is_unpacked_once():
    write([*in_classes("photos/train"), "photos/train/lake/été.jpg", "photos/val/lake/0.png"])
    shutil.make_archive("photos", "zip", ".", "photos")
    shutil.rmtree("photos")
    first, again = trained("photos.zip"), trained("photos.zip", "--world_size=2")
    assert first[0] == again[0] == (PLACES, 10, 1)
    assert "unpacking" in first[1] and "unpacking" not in again[1]

    with zipfile.ZipFile("outside.zip", "w") as archive:
        archive.writestr("a/0.jpg", "")
        archive.writestr("../../../escaped.jpg", "")
    assert "lies outside the archive" in refused("outside.zip")
    assert not os.path.exists("escaped.jpg")


def test_the_hubs_parquet_files_of_images():
    hub = RUNFILES / "testing/cases/hub_parquet_images"
    assert "with pack" in refusal("trainers/moco", hub, *SMALL)
    assert trained(hub)[0] == (PLACES, 9, 6)
    assert trained(hub / "data/train-00000-of-00001.parquet")[0] == (PLACES, 9, 0)


def test_formats_that_are_not_read_are_named():
    write([], {"scans/a/0.dcm": "DICM"})
    np.savez("arrays.npz", images=np.zeros(1))
    assert "a/0.dcm, a DICOM file, which is not read" in refused("scans")
    assert "NumPy arrays, which is not read" in refused("arrays.npz")


def test_copies_stay_on_one_side_of_the_split():
    paths = in_classes("d", count=5)
    write(paths)
    for path in paths:
        for copy in (" (1).jpg", " (2).jpg"):
            shutil.copy(path, path.replace(".jpg", copy))
    # That share of a class is two files, and so all three files of one picture.
    assert trained("d", "--val_fraction=0.14")[0] == (PLACES, 36, 9)
    checked = run("trainers/finetune", "d", "--check_data").stdout
    assert "30 of the training images are copies" in checked


def test_resuming_without_the_weights_flag_names_it():
    write(in_classes("d/train", "d/val"))
    trained("d")
    run("trainers/finetune", "d", "--pretrained=run", "--max_steps=1", "--output_dir=tuned")
    resumed = ["--resume=tuned/checkpoint.pth.tar", "--output_dir=again"]
    assert "repeat its --pretrained" in refusal("trainers/finetune", "d", *resumed)


def test_new_labels_choose_the_best_model_afresh_and_a_renamed_class_is_refused():
    write(in_classes("d/train", "d/val"))
    trained("d")
    os.rename("d/val/lake/0.jpg", "d/val/town/3.jpg")
    said = run("trainers/finetune", "--resume=run", "--epochs=2").stderr
    assert "chosen afresh" in said and "the best model for the old images is kept in" in said
    for split in ("train", "val"):
        os.rename(f"d/{split}/town", f"d/{split}/Town")
    assert "the class 'Town', which is none of the model's" in refused(
        "d", "-e", "--pretrained=run"
    )


def test_a_bare_pretrained_before_the_data_is_a_switch():
    write(in_classes("d"))
    assert "timm/resnet18.tv_in1k" in refusal("trainers/finetune", "--pretrained", "d")


@pytest.mark.parametrize("extension", ["png", "gif", "webp", "tiff"])
def test_a_drawing_on_a_transparent_ground_is_seen(extension):
    os.makedirs("drawn")
    os.makedirs("white")
    drawing = Image.new("RGBA", (16, 16))
    ImageDraw.Draw(drawing).ellipse((2, 2, 13, 13), outline=(0, 0, 0, 255), width=2)
    drawing.save(f"drawn/0.{extension}", lossless=True, exact=True)
    Image.alpha_composite(Image.new("RGBA", (16, 16), "white"), drawing).save("white/0.png")
    for name in ("drawn", "white"):
        run("tools/preview", name, f"{name}.png", "--recipe=evaluation", "--image_size=16")
    assert np.array_equal(Image.open("drawn.png"), Image.open("white.png"))
    assert np.ptp(np.array(Image.open("drawn.png"))) == 255
