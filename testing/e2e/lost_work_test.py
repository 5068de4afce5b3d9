"""Changed data, replaced folders and interrupted tools lose no result."""

import os
import shutil
import signal

import numpy as np

from testing.support.jobs import small, wait_until
from testing.support.parity import load
from testing.support.programs import metrics, refusal, run, start
from testing.support.text_fixtures import rows, tiny_model, write_rows


def names(folder):
    return {path.name for path in folder.iterdir() if not path.name.startswith((".", "events"))}


def test_resuming_on_less_data_sets_the_results_aside(photos, tmp_path):
    data, folder = shutil.copytree(photos, tmp_path / "data"), tmp_path / "run"
    line = ["trainers/moco", *small("moco", data, folder, "--resume=auto")]
    run(*line, "--max_steps=10")
    before = (folder / "metrics.jsonl").read_text()
    shutil.rmtree(data / "train/ant")
    assert "goes back to an earlier step" in run(*line, "--max_steps=7").stderr
    (aside,) = folder.glob("superseded-*")
    assert (aside / "metrics.jsonl").read_text() == before
    assert load(aside)["lockstep"]["step"] == 10 and load(folder)["lockstep"]["step"] == 7


def test_every_folder_gets_a_best_model(photos, tmp_path):
    run("trainers/lincls", *small("lincls", photos, tmp_path / "a", "--epochs=3"))
    flags = ["--epochs=4", "--lr=0", "--resume", tmp_path / "a/model_best.pth.tar"]
    run("trainers/lincls", *small("lincls", photos, tmp_path / "b", *flags))
    assert "model_best.pth.tar" in names(tmp_path / "b")
    said = run(
        "trainers/lincls", *small("lincls", photos, tmp_path / "b", "--epochs=1", "--resume=auto")
    ).stdout
    assert "nothing to train: the run is at step 16, and its flags ask for 4" in said


def test_a_job_whose_folder_is_replaced_leaves_the_new_run_alone(photos, tmp_path):
    folder = tmp_path / "run"
    old = start(
        "trainers/moco",
        *small("moco", photos, folder, "--seed=5", "-p100", "--epochs=10000", "--eval_freq=0"),
    )
    try:
        wait_until((folder / "checkpoint.pth.tar").exists)
        old.send_signal(signal.SIGSTOP)
        os.waitpid(old.pid, os.WUNTRACED)  # A thread that is saving first ends its system call.
        shutil.rmtree(folder)
        run("trainers/moco", *small("moco", photos, folder, "--seed=6", "--epochs=1"))
        before = {path: path.read_bytes() for path in folder.iterdir()}
    finally:
        old.send_signal(signal.SIGTERM)
        old.send_signal(signal.SIGCONT)
        said = old.communicate()[1]
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    (recovered,) = tmp_path.glob("run-recovered-*")
    assert recovered.name in said and load(recovered)["lockstep"]["seed"] == 5


def test_nli_keeps_its_batch_its_old_best_and_on_request_one_checkpoint(tmp_path):
    tiny_model(tmp_path / "bert", "bert")
    for name, seed in {"train": 0, "dev": 1, "other": 2}.items():
        write_rows(tmp_path / f"{name}.jsonl", rows(16, seed=seed))
    line = [
        "trainers/nli",
        "--model=bert",
        "--train_data=train.jsonl",
        "--total_step=6",
        "--resume=auto",
    ]
    first = ["--eval_data=dev.jsonl", "--global_batch_size=8"]
    run(*line, *first, "--max_steps=6", "--single_checkpoint", "--output_dir=small", cwd=tmp_path)
    assert names(tmp_path / "small") == {
        "args.json",
        "best",
        "checkpoint.pth.tar",
        "config.json",
        "final",
        "metrics.jsonl",
        "report.html",
    }
    assert [score["step"] for score in metrics(tmp_path / "small", "eval")] == [2, 4, 6]

    run(*line, *first, "--max_steps=3", "--output_dir=whole", cwd=tmp_path)
    best = (tmp_path / "whole/best/model.safetensors").read_bytes()
    second = ["--eval_data=other.jsonl", "--global_batch_size=16"]
    assert (
        "keeps its global batch of 8"
        in run(*line, *second, "--output_dir=whole", cwd=tmp_path).stderr
    )
    (kept,) = tmp_path.glob("whole/superseded-*/best/model.safetensors")
    assert kept.read_bytes() == best
    assert {"best", "checkpoints", "previous.pth.tar"} <= names(tmp_path / "whole")


def test_an_interrupted_pack_is_no_data_set_and_runs_again(photos, tmp_path):
    run("tools/pack", photos, "shards.partial", "--shard_mb=0.02", cwd=tmp_path)
    (tmp_path / "shards.partial/.unfinished").touch()
    (tmp_path / "shards.partial/train/shard-000001.tar").unlink()
    assert "has not finished" in refusal(
        "trainers/moco", "shards.partial", "--check_data", cwd=tmp_path
    )
    run("tools/pack", photos, "shards", cwd=tmp_path)
    assert names(tmp_path) == {"shards"}
    assert {path.name for path in (tmp_path / "shards").iterdir()} == {"train", "val"}
    assert "of 83 images" in run("trainers/moco", "shards", "--check_data", cwd=tmp_path).stdout


def test_a_failed_embed_leaves_features_and_names_that_agree(photos, tmp_path):
    run("trainers/moco", *small("moco", photos, tmp_path / "run", "--max_steps=1"))
    embed = ["tools/embed", "run/checkpoint.pth.tar"]
    run(*embed, photos / "val", "out.npy", cwd=tmp_path)
    broken = shutil.copytree(photos / "train", tmp_path / "broken")
    (broken / "z.png").write_text("It fails once most rows are written.")
    run(*embed, broken, "out.npy", cwd=tmp_path, code=2)
    assert (
        len(np.load(tmp_path / "out.npy"))
        == len((tmp_path / "out.txt").read_text().splitlines())
        == 23
    )
    (tmp_path / "out.txt").unlink()  # As a kill between the renames leaves it.
    run(*embed, photos / "train", "out.npy", cwd=tmp_path)
    assert (
        len(np.load(tmp_path / "out.npy"))
        == len((tmp_path / "out.txt").read_text().splitlines())
        == 83
    )
