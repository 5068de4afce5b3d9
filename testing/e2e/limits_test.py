"""What a process cannot have, and input past a limit, end a program at once and with the cause."""

import gzip
import json
import os
import resource
import shutil
import subprocess

import pytest

from testing.support.jobs import small
from testing.support.parity import load
from testing.support.pictures import picture
from testing.support.programs import DEADLINE_SECONDS, command, refusal, run
from testing.support.text_fixtures import tiny_model


def limited(kind, value):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (value, value))}


def test_threads_and_descriptors_that_cannot_be_had(photos, tmp_path):
    line = ["trainers/moco", *small("moco", photos, tmp_path, "--resume=auto")]
    assert "lower --workers" in refusal(*line, "-j4096", **limited(resource.RLIMIT_AS, 6 << 30))
    assert "ulimit -n" in refusal(*line, "--world_size=2", **limited(resource.RLIMIT_NOFILE, 20))
    run(*line, "--world_size=2", "--max_steps=1", **limited(resource.RLIMIT_NOFILE, 32))
    assert "limit is 1024" in refusal(*line, "--world_size=5000")
    assert "launching" not in run("trainers/moco", photos, "--world_size=24", "-b16", code=2).stdout


def test_a_file_size_limit_is_a_failed_write(photos, tmp_path):
    limit = limited(resource.RLIMIT_FSIZE, 100_000)
    for line in (
        ["trainers/moco", *small("moco", photos, tmp_path / "run")],
        ["tools/pack", photos, tmp_path / "shards"],
    ):
        assert "File too large" in run(*line, code=1, **limit).stderr
    assert not list(tmp_path.glob("run/*.partial"))


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_closed_output_does_not_end_a_run(ranks, photos, tmp_path):
    line = small("moco", photos, tmp_path, "--epochs=1", f"--world_size={ranks}")
    run("trainers/moco", *line, preexec_fn=lambda: os.close(1))
    assert load(tmp_path)["epoch"] == 1


def test_a_run_whose_output_nobody_reads_is_saved(photos, tmp_path):
    flags = ["--global_batch_size=2", "--bn_groups=1", "--eval_freq=0", "--stall_timeout=3"]
    line = command("trainers/moco", *small("moco", photos, tmp_path, *flags))
    with subprocess.Popen(
        line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, pipesize=8192
    ) as job:
        assert job.wait(DEADLINE_SECONDS) == 1
        assert b"nobody reads" in job.stderr.read()
    last = json.loads((tmp_path / "metrics.jsonl").read_text().splitlines()[-1])
    assert load(tmp_path)["lockstep"]["step"] == last["step"] > 0


def test_oversized_input_is_named(photos, tmp_path):
    data = shutil.copytree(photos, tmp_path / "data")
    with (data / "train/ant/video.jpg").open("wb") as video:
        video.truncate(20 << 30)
    assert "video.jpg: it is none of" in run("trainers/moco", data, "--check_data", code=2).stdout

    tiny_model(tmp_path / "bert", "bert")
    nli = ["trainers/nli", "--model=bert", "--train_data=rows", "--debug_mode"]
    pair = b'{"premise": "a", "hypothesis": "a", "label": "e"}\n'
    for second, cause in {
        b'{"premise": "' + b"a" * (65 << 20): "limit of 64 MB",
        b'{"a": ' + b"[" * 100_000: "limit of 100",
    }.items():
        (tmp_path / "rows").write_bytes(gzip.compress(pair + second, 1))
        said = refusal(*nli, cwd=tmp_path)
        assert "rows: line 2" in said and cause in said
    (tmp_path / "rows").write_bytes(pair)
    (tmp_path / "bert/config.json").unlink()
    os.mkfifo(tmp_path / "bert/config.json")
    assert "is a pipe" in refusal(*nli, cwd=tmp_path)


def test_users_text_reaches_the_terminal_as_text(tmp_path):
    odd = "\x1b]0;title\x07\nerror: fake"
    (tmp_path / "data").mkdir()
    picture(0, 20, 20).save(tmp_path / "data" / f"{odd}.png")
    for name in (f"{odd}.gif", f"bad{odd}.jpg"):
        (tmp_path / "data" / name).write_text("damaged")
    (tmp_path / "rows.jsonl").write_text(json.dumps({odd: 1}))
    for code, *line in (
        (2, "trainers/moco", "data", "--check_data"),
        (0, "tools/pack", "data", "shards"),
        (0, "tools/preview", "data", "sheet.png"),
        (2, "trainers/nli", "--model=none", "--train_data=rows.jsonl"),
    ):
        result = run(*line, code=code, cwd=tmp_path)
        said = result.stdout + result.stderr
        assert r"\x1b]0;title\x07\nerror: fake" in said
        assert "\x1b" not in said and "\nerror: fake" not in said


def test_flags_that_do_nothing_are_named(photos, tmp_path):
    flags = ["--evaluate", "--epochs=3", "--tf32", "--model_prefix=encoder_k", "--label_column=dx"]
    said = run("trainers/moco", *small("moco", photos, tmp_path, *flags)).stderr
    warnings = [line for line in said.splitlines() if "no effect" in line]
    for flag in flags[1:]:
        assert any(flag.partition("=")[0] in line for line in warnings), flag
