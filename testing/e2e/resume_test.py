"""Runs that are stopped, damaged or moved go on as if nothing had happened."""

import os
import shutil
from pathlib import Path

import pytest

from testing import soak
from testing.support.fixtures import slow
from testing.support.jobs import small
from testing.support.parity import load
from testing.support.programs import assert_same_losses, command, free_port, losses, metrics, run

MOCO = "trainers/moco"


# The loop is the same for all trainers, and stored_formats_test.py resumes each of them.
@pytest.mark.parametrize("trainer", [slow("dino"), "moco", "nli"])
def test_kills_at_random_moments_change_nothing(trainer, photos, tmp_path):
    soak.soak(trainer, photos, tmp_path, kills=3, seed=1)


@pytest.mark.parametrize(
    ("trainer", "flag"),
    [("moco", "--bn_groups=4"), ("nli", "--dropout=0"), ("embedder", "--dropout=0")],
)
def test_from_two_ranks_to_four_to_one(trainer, flag, photos, tmp_path):
    program = f"trainers/{trainer}"
    run(
        program,
        *small(trainer, photos, tmp_path / "unbroken", flag, "--world_size=2", "--max_steps=12"),
    )
    for ranks, end in ((2, 2), (4, 7), (1, 12)):
        flags = [flag, f"--world_size={ranks}", f"--max_steps={end}", "--resume=auto"]
        run(program, *small(trainer, photos, tmp_path / "moved", *flags))
    assert_same_losses(losses(tmp_path / "moved"), losses(tmp_path / "unbroken"))


@pytest.fixture
def flags(photos, tmp_path):
    """Of a run in tmp_path/run that has made five updates, saving after each."""
    flags = small("moco", photos, tmp_path / "run", "--checkpoint_every=1", "--resume=auto")
    run(MOCO, *flags, "--max_steps=5")
    return flags


def test_auto_falls_back_past_a_damaged_checkpoint(flags, tmp_path):
    before = losses(tmp_path / "run")
    latest = tmp_path / "run/checkpoint.pth.tar"
    with latest.open("r+b") as file:
        file.seek(latest.stat().st_size // 2)
        file.write(b"damage" * 100)
    errors = run(MOCO, *flags, "--max_steps=5").stderr
    assert f"cannot read {latest}" in errors and "falling back to" in errors
    assert metrics(tmp_path / "run", "resume")[-1]["step"] == 4
    assert losses(tmp_path / "run") == before


def test_a_full_disk_leaves_the_last_checkpoint(flags, tmp_path):
    (tmp_path / "run/checkpoint.pth.tar.partial").symlink_to("/dev/full")
    errors = run(MOCO, *flags, "--world_size=2", code=1).stderr
    assert "checkpoint.pth.tar: No space left on device; free some space" in errors
    assert load(tmp_path / "run")["lockstep"]["step"] == 5
    run(MOCO, *flags, "--max_steps=6")


@pytest.mark.parametrize("trainer", ["moco", "nli"])
def test_only_rank_zero_needs_the_run_folder(trainer, start, photos, tmp_path):
    program = f"trainers/{trainer}"
    # Each process finds its own working directory there.
    flags = small(trainer, photos, Path("/proc/self/cwd/run"), "--resume=auto")
    for place in ("both", "other"):
        (tmp_path / place).mkdir()
    run(program, *flags, "--max_steps=2", "--world_size=2", cwd=tmp_path / "both")
    shutil.copytree(tmp_path / "both", tmp_path / "zero")
    run(program, *flags, "--max_steps=5", "--world_size=2", cwd=tmp_path / "both")
    line = command(program, *flags, "--max_steps=5")
    job = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port(), "WORLD_SIZE": 2}
    first = start(["env", "-C", tmp_path / "zero", *line], RANK=0, **job)
    second = start(["env", "-C", tmp_path / "other", *line], RANK=1, **job)
    assert (first.wait(), second.wait()) == (0, 0), second.errors
    assert losses(tmp_path / "zero/run") == losses(tmp_path / "both/run")
    assert not list((tmp_path / "other").iterdir())


def test_rewinding_nli_keeps_its_models_and_predictions(photos, tmp_path):
    def contents(folder):
        parts = ("best", "checkpoints", "final", "predictions")
        files = (path for part in parts for path in (folder / part).rglob("*") if path.is_file())
        return {path.relative_to(folder): path.read_bytes() for path in files}

    folder = tmp_path / "run"
    flags = small("nli", photos, folder, "--total_step=9", "--save_prediction")
    run("trainers/nli", *flags, "--max_steps=4")
    earlier = shutil.copy(folder / "checkpoint.pth.tar", tmp_path)
    run("trainers/nli", *flags, "--resume=auto")
    before = contents(folder)
    assert {path.parts[0] for path in before} == {"best", "checkpoints", "final", "predictions"}

    run("trainers/nli", *flags, "--resume", earlier, "--max_steps=5")
    assert not list(folder.glob("checkpoints/*"))
    assert [line["step"] for line in metrics(folder, "train")] == [1, 2, 3, 4, 5]
    run("trainers/nli", *flags, "--resume=auto", "--learning_rate=1e-4")
    (aside,) = folder.glob("superseded-*")
    assert contents(aside) == before != contents(folder)


def test_undoing_a_rewind_keeps_both_branches(flags, tmp_path):
    folder = tmp_path / "run"
    original = losses(folder)
    run(MOCO, *flags, "--resume", folder / "checkpoint_0000.pth.tar", "--lr=0.1", "--max_steps=4")
    branch = (folder / "checkpoint.pth.tar").read_bytes(), losses(folder)
    assert len(branch[1]) == 4
    (first,) = folder.glob("superseded-*")
    run(MOCO, *flags, "--resume", first / "checkpoint.pth.tar", "--max_steps=7")
    (second,) = set(folder.glob("superseded-*")) - {first}
    assert ((second / "checkpoint.pth.tar").read_bytes(), losses(second)) == branch
    assert [line["step"] for line in metrics(folder, "train")] == [1, 2, 3, 4, 5, 6, 7]
    assert losses(folder)[:5] == original


def test_nli_in_a_new_folder_has_a_best_and_scores_under_its_epoch(photos, tmp_path):
    flags = small("nli", photos, tmp_path / "a", "--total_step=4", "--learning_rate=1e-30")
    run("trainers/nli", *flags, "--max_steps=2")
    resume = ["--resume", tmp_path / "a/checkpoint.pth.tar", "--output_dir", tmp_path / "b"]
    run("trainers/nli", *flags, *resume)
    assert (tmp_path / "b/best/model.safetensors").exists()
    run("trainers/nli", *flags, *resume, "--evaluate")
    assert len(list((tmp_path / "b/evaluation/predictions").glob("e(0)|i(2)|*"))) == 1


def test_other_options_and_data_are_named(flags, photos, tmp_path):
    shutil.copytree(photos, tmp_path / "fewer", ignore=shutil.ignore_patterns("1.jpg"))
    errors = run(MOCO, tmp_path / "fewer", *flags[1:], "--max_steps=5", "--precision=bf16").stderr
    assert (
        '--precision from "fp32" to "bf16"' in errors and "training images are not those" in errors
    )


def test_pruning_is_on_request_and_spares_other_files(flags, tmp_path):
    def numbered():
        return sorted(path.name[11:15] for path in (tmp_path / "run").glob("checkpoint_*"))

    shutil.copy(tmp_path / "run/checkpoint_0000.pth.tar", tmp_path / "run/checkpoint_mine.pth.tar")
    run(MOCO, *flags, "--max_steps=9")
    assert numbered() == ["0000", "0001", "0002", "mine"]
    run(MOCO, *flags, "--max_steps=12", "--keep_checkpoints=2")
    assert numbered() == ["0002", "0003", "mine"]


def test_nli_prunes_its_checkpoint_folders(photos, tmp_path):
    run("trainers/nli", *small("nli", photos, tmp_path, "--total_step=9", "--keep_checkpoints=1"))
    (kept,) = (tmp_path / "checkpoints").iterdir()
    assert "i(9)" in kept.name and len(list(kept.iterdir())) == 4


def test_a_restart_reuses_the_tokens_until_the_data_changes(tmp_path):
    run("trainers/nli", "--max_steps=0", "--output_dir", tmp_path / "start")
    rows = "".join(f"a dog {'is ' * (i % 9)},the park,{'enc'[i % 3]}\n" for i in range(20_000))
    (data := tmp_path / "rows.csv").write_text("premise,hypothesis,label\n" + rows)

    def reuses(name, steps):
        flags = [
            "--model",
            tmp_path / "start",
            "--train_data",
            data,
            "--resume=auto",
            "-g=2",
            "-p1",
        ]
        result = run(
            "trainers/nli", *flags, "--output_dir", tmp_path / name, f"--max_steps={steps}"
        )
        return "are reused" in result.stdout

    assert [reuses("whole", 4), reuses("run", 2), reuses("run", 4)] == [False, False, True]
    assert losses(tmp_path / "run") == losses(tmp_path / "whole")
    data.write_text(data.read_text().replace("park", "barn"))
    assert [reuses("run", 5), reuses("run", 6)] == [False, True]


def test_a_restart_reuses_the_listing_until_the_data_changes(photos, tmp_path):
    data = shutil.copytree(photos, tmp_path / "data")
    for path in (data, *data.rglob("*")):
        os.utime(path, (1e9, 1e9))
    flags = small(
        "moco", data, tmp_path / "run", "--resume=auto", "--max_steps=1", "--world_size=2"
    )
    assert ["is reused" in run(MOCO, *flags).stdout for _ in range(2)] == [False, True]
    shutil.copy(data / "train/Bee/1.jpg", data / "train/cat/new.jpg")
    assert "84 training images" in run(MOCO, *flags).stdout
