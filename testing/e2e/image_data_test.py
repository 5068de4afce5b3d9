"""Training on each kind of data set, and on damaged ones."""

import gzip
import shutil
import struct
import tarfile

import numpy as np
import pytest
import webdataset
from PIL import Image
from torchvision.datasets import ImageFolder

from testing.support.jobs import small
from testing.support.parity import load
from testing.support.pictures import picture
from testing.support.programs import assert_same_losses, losses, metrics, refusal, run


def train(trainer, data, folder, *flags):
    result = run(f"trainers/{trainer}", *small(trainer, data, folder, "--resume=auto", *flags))
    return result, losses(folder), metrics(folder, "eval")


@pytest.fixture(scope="module")
def shards(photos, tmp_path_factory):
    root = tmp_path_factory.mktemp("shards")
    for split in ("train", "val"):
        with webdataset.ShardWriter(
            f"{root}/photos-{split}-%03d.tar", maxcount=20, verbose=0
        ) as writer:
            for number, (image, label) in enumerate(ImageFolder(photos / split)):
                writer.write(
                    {"__key__": f"{'long/' * 30}{number}", "png": image, "cls": label, "json": {}}
                )
    return root


def test_the_librarys_shards_resume_exactly_and_on_any_number_of_ranks(shards, tmp_path):
    flags = ["--epochs=4", "--bn_groups=6"]
    _, expected, scores = train("moco", shards, tmp_path / "whole", *flags, "--world_size=3")
    assert [score["count"] for score in scores] == [23] * 4
    train("moco", shards, tmp_path / "broken", *flags, "--world_size=3", "--max_steps=4")
    assert train("moco", shards, tmp_path / "broken", *flags, "--world_size=3")[1] == expected
    assert_same_losses(train("moco", shards, tmp_path / "one", *flags)[1], expected)


def test_every_form_of_one_set_scores_alike(photos, shards, tmp_path):
    for split in ("train", "val"):
        rows = [f"{path};{label}" for path, label in ImageFolder(photos / split).samples]
        (tmp_path / f"{split}.csv").write_text("\n".join(["Path;Label", *rows]))
    forms = {
        "folder": [photos],
        "shards": [shards],
        "lists": [tmp_path / "train.csv", "--val_data", tmp_path / "val.csv"],
        "range": [
            shards / "photos-train-{000..004}.tar",
            "--val_data",
            shards / "photos-val-{000..001}.tar",
        ],
    }
    scores = []
    for name, (data, *flags) in forms.items():
        run("trainers/moco", *small("moco", data, tmp_path / name, "--evaluate", *flags))
        scores += metrics(tmp_path / name, "eval")
    assert scores == [scores[0]] * 4


@pytest.mark.parametrize("kind", [tarfile.GNU_FORMAT, tarfile.USTAR_FORMAT])
def test_a_plain_archive_is_an_unlabelled_set(kind, photos, tmp_path):
    with tarfile.open(tmp_path / "all.tar", "w", format=kind) as archive:
        archive.add(photos, "a" * 99)
    assert (
        "106 training images without labels"
        in train("moco", tmp_path / "all.tar", tmp_path / "run", "--max_steps=4")[0].stdout
    )
    assert not (tmp_path / "run/bad_images.txt").exists()


def test_gzipped_idx_files_train_as_the_same_pictures_in_folders(tmp_path):
    (tmp_path / "idx").mkdir()
    for split, prefix, count in (("train", "train", 48), ("test", "t10k", 12)):
        images = [picture(number, 20, 28).convert("L") for number in range(count)]
        labels = bytes(3 * number // count for number in range(count))
        for number, image in enumerate(images):
            (tmp_path / f"png/{split}/{labels[number]}").mkdir(parents=True, exist_ok=True)
            image.save(tmp_path / f"png/{split}/{labels[number]}/{number:02}.png")
        pixels = struct.pack(">4I", 0x803, count, 28, 20) + np.stack(images).tobytes()
        (tmp_path / f"idx/{prefix}-images-idx3-ubyte.gz").write_bytes(gzip.compress(pixels))
        (tmp_path / f"idx/{prefix}-labels-idx1-ubyte").write_bytes(
            struct.pack(">2I", 0x801, count) + labels
        )
    first, second = (
        train("lincls", tmp_path / name, tmp_path / f"run_{name}", "--epochs=2")[1:]
        for name in ("idx", "png")
    )
    assert first == second and len(first[1]) == 2


@pytest.fixture(scope="module")
def damaged(tmp_path_factory):
    """312 training images of which 3 are broken, and 24 for validation of which 1 is."""
    root = tmp_path_factory.mktemp("damaged")
    for number in range(336):
        folder = root / ("train" if number < 312 else "val") / "ab"[number % 2]
        folder.mkdir(parents=True, exist_ok=True)
        picture(number, 24, 24).save(folder / f"{number}.jpg")
    (root / "train/a/10.jpg").write_text("<html>")
    (root / "train/b/11.jpg").write_bytes((root / "train/b/11.jpg").read_bytes()[:-99])
    (root / "train/b/13.jpg").unlink()
    (root / "train/b/13.jpg").symlink_to("nowhere")
    (root / "val/a/320.jpg").write_bytes(b"")
    return root


def named(text):
    return sorted(
        line.split(": ")[0].rpartition("/")[2]
        for line in text.splitlines()
        if line.startswith("cannot read")
    )


@pytest.mark.parametrize(
    ("trainer", "flag"),
    [("moco", "--bn_groups=3"), ("lincls", "--cos"), ("lincls", "--cache_features")],
)
def test_broken_files_are_listed_and_ranks_stay_in_step(trainer, flag, damaged, tmp_path):
    _, three, (score,) = train(
        trainer, damaged, tmp_path / "three", "--epochs=1", flag, "--world_size=3"
    )
    assert named((tmp_path / "three/bad_images.txt").read_text()) == [
        "10.jpg",
        "11.jpg",
        "13.jpg",
        "320.jpg",
    ]
    assert (score["count"], score["unreadable"]) == (23, 1)
    assert_same_losses(three, train(trainer, damaged, tmp_path / "one", "--epochs=1", flag)[1])


def test_too_many_stop_the_run_after_a_checkpoint(damaged, tmp_path):
    error = refusal(
        "trainers/moco", *small("moco", damaged, tmp_path, "--max_bad_images=2", "--world_size=2")
    )
    assert "3 training images cannot be read" in error and "bad_images.txt" in error
    assert load(tmp_path)["lockstep"]["step"] == len(losses(tmp_path))


def test_check_data_lists_the_problems_and_writes_nothing(damaged, photos, tmp_path):
    result = run("trainers/byol", damaged, "--check_data", "--world_size=2", code=2, cwd=tmp_path)
    assert named(result.stdout) == ["10.jpg", "11.jpg", "13.jpg", "320.jpg"]
    assert (
        "of 83 images, 0 cannot"
        in run("trainers/lincls", photos, "--check_data", cwd=tmp_path).stdout
    )
    assert not list(tmp_path.iterdir())


def test_exif_orientation_is_applied_unless_a_run_was_made_without(photos, tmp_path):
    data = shutil.copytree(photos, tmp_path / "data")
    exif = Image.Exif()
    exif[0x112] = 6
    for path in data.glob("train/*/*.png"):
        Image.open(path).transpose(Image.Transpose.ROTATE_90).save(path, exif=exif)
    expected = train("moco", photos, tmp_path / "upright", "--max_steps=3")[1]
    assert train("moco", data, tmp_path / "applied", "--max_steps=3")[1] == expected
    result, ignored, _ = train(
        "moco", data, tmp_path / "ignored", "--max_steps=3", "--noexif_rotate"
    )
    assert result.stderr.count("has an EXIF orientation") == 1 and ignored != expected
    said = run("tools/embed", tmp_path / "ignored", data, tmp_path / "a.npy").stdout
    assert "with --noexif_rotate, as in training" in said
    run("tools/pack", data, tmp_path / "shards", "--noexif_rotate", "--short_side=8")
    assert "pack it again" in refusal("trainers/moco", tmp_path / "shards", "--exif_rotate")
