"""What each release stored opens whole, and what a later one stores is refused untouched."""

import io
import json
import shutil
import tarfile
from pathlib import Path

import pytest
import torch

from testing.stored_runs import STEPS, map_leaves, read, unpack, write
from testing.support.jobs import TRAINERS
from testing.support.parity import load
from testing.support.pictures import picture
from testing.support.programs import losses, metrics, refusal, run

STORED = Path("testing/stored")
RECORDS = sorted(STORED.glob("*.txt"))


def plain(value):
    return map_leaves(lambda x: (x.dtype, x.tolist()) if torch.is_tensor(x) else x, value)


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("trainer", TRAINERS)
def test_the_present_format_has_a_record(trainer, tmp_path):
    run(f"trainers/{trainer}", "--max_steps=1", "--noeval_first", "--output_dir", tmp_path)
    version = json.loads(read(tmp_path / "config.json"))["format_version"]
    assert STORED / f"{trainer}_{version}.txt" in RECORDS


@pytest.mark.parametrize("record", RECORDS, ids=lambda path: path.stem)
def test_a_stored_run_is_read_whole_and_goes_on(record, tmp_path):
    folder = tmp_path / "run"
    line = [*unpack(record, folder), "--resume=auto", "--output_dir", folder]
    stored, past = load(folder), metrics(folder, "train") + metrics(folder, "eval")

    assert run(*line, f"--max_steps={STEPS}").stderr == ""
    assert (folder / "previous.pth.tar").exists(), "it was not saved again"
    saved = load(folder)
    then, now = (json.loads(each["lockstep"].pop("options")) for each in (stored, saved))
    # Later releases add to the task and to the flags, and let some flags change on resume.
    tasks = [plain(each["lockstep"].pop("task")) for each in (stored, saved)]
    assert tasks[0].items() <= tasks[1].items()
    assert plain(saved) == plain(stored)
    assert {name: now.get(name, value) for name, value in then.items()} == then

    run(*line, f"--max_steps={STEPS + 2}")
    lines = metrics(folder, "train") + metrics(folder, "eval")
    assert [line for line in lines if line["step"] <= STEPS] == past
    assert [line["step"] for line in metrics(folder, "train")] == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("record", STORED.glob("*_1.txt"), ids=lambda path: path.stem)
def test_a_stored_runs_command_still_gives_its_losses(record, tmp_path):
    # At BYOL's rate, one input that rounds across a ReLU's zero moves the third loss by 1.5e-4.
    # Which inputs do depends on the order of the sums, so that record is held to a run in float64.
    exact = ["--precision=fp64"] if record.stem == "byol_1" else []
    run(
        *unpack(record, tmp_path / "then"),
        *exact,
        f"--max_steps={STEPS}",
        "--output_dir",
        tmp_path / "now",
    )
    # MoCo's record is in fp16, whose rounding depends on the processor.
    in_fp16 = load(tmp_path / "then")["lockstep"]["loss_scaler"] is not None
    tolerance = torch.finfo(torch.float16).eps if in_fp16 else 1e-4
    assert losses(tmp_path / "now") == pytest.approx(losses(tmp_path / "then"), rel=tolerance)


def test_a_stored_run_folder_supplies_its_flags_from_version_2(tmp_path):
    for version in (1, 2):
        unpack(STORED / f"lincls_{version}.txt", tmp_path / str(version))
    assert "give them again" in refusal("trainers/lincls", "--resume", tmp_path / "1")
    assert "resume it with lincls" in refusal("trainers/moco", "--resume", tmp_path / "2")
    run("trainers/lincls", "--resume", tmp_path / "2", f"--max_steps={STEPS + 1}")
    assert len(metrics(tmp_path / "2", "train")[STEPS]["sweep_losses"]) == 2


@pytest.fixture
def nli_run(tmp_path):
    """A run folder of version 1, and the command that scores a model on one pair."""
    unpack(STORED / "nli_1.txt", tmp_path / "run")
    pair = {"premise": "a dog runs", "hypothesis": "a cat runs", "label": "n"}
    (tmp_path / "pair.jsonl").write_text(json.dumps(pair) + "\n")
    data = ["--eval_data", tmp_path / "pair.jsonl", "--debug_mode"]
    return tmp_path / "run", ["trainers/nli", "--evaluate", *data]


def test_nlis_stored_models_open(nli_run):
    folder, score = nli_run
    (weights,) = folder.glob("checkpoints/*/model.pt")
    for flags in ([], ["--model_checkpoint_path", weights]):
        out = run(*score, "--model", folder / "best", *flags).stdout
        assert " of 1)" in out and "as the scripts did" not in out


def test_a_stored_task_names_the_classes_and_the_column(nli_run, tmp_path):
    config, task = nli_run[0] / "best/config.json", json.loads(read(STORED / "text_task_1.json"))
    entries = {"lockstep_task": task, "id2label": dict(enumerate(task["classes"]))}
    write(config, json.dumps(json.loads(read(config)) | entries))
    line = ["trainers/nli", "--model", nli_run[0], "--predict=-"]
    assert "p_billing" in json.loads(run(*line, input='{"body": "a dog"}').stdout)
    task["format_version"] = 1000
    write(config, json.dumps(json.loads(read(config)) | entries))
    assert "version is 1000" in refusal(*line, input="")


def test_a_stored_task_keeps_its_thresholds_and_its_length(nli_run):
    config, task = nli_run[0] / "best/config.json", json.loads(read(STORED / "text_task_2.json"))
    entries = {"lockstep_task": task, "id2label": dict(enumerate(task["classes"]))}
    write(config, json.dumps(json.loads(read(config)) | entries))
    out = run("tools/predict", nli_run[0], "-", input='{"body": "a dog runs far"}').stdout
    assert json.loads(out)["predictions"] == ["billing", "other"] and json.loads(out)["truncated"]


@pytest.mark.parametrize(("version", "second"), [(1, "bee"), (2, r"\xea\xee\xf2"), (3, "bee")])
def test_stored_shards_keep_their_names_order_and_classes(version, second, tmp_path):
    write(tmp_path / "data/train/shards.json", read(STORED / f"shards_{version}.json"))
    with tarfile.open(tmp_path / "data/train/000000.tar", "w") as shard:
        for number, name in ((1, "bee/a.png"), (0, "ant/z.png")):
            picture(number, 20, 20).save(image := io.BytesIO(), "png")
            parts = {"png": image.getvalue(), "cls": b"%d" % number, "path": name.encode()}
            for extension, content in parts.items():
                member = tarfile.TarInfo(f"{number:010}.{extension}")
                member.size = len(content)
                shard.addfile(member, io.BytesIO(content))
    flags = ["-a=resnet8_cifar", "--image_size=16", "--epochs=1", "--output_dir", tmp_path / "run"]
    run("trainers/lincls", tmp_path / "data", *flags)
    data = json.loads(read(tmp_path / "run/config.json"))["data"]
    assert (data["classes"], data["fingerprint"]) == (["ant", second], "e3ff3a2ae3695fc0")
    run("tools/embed", tmp_path / "run/checkpoint.pth.tar", tmp_path / "data/train", tmp_path / "f")
    assert read(tmp_path / "f.txt").split() == ["ant/z.png", "bee/a.png"]


def test_every_reader_refuses_a_newer_checkpoint(photos, tmp_path):
    folder, file = tmp_path / "run", tmp_path / "run/checkpoint.pth.tar"
    line = unpack(STORED / "moco_1.txt", folder)
    shutil.copy(file, folder / "previous.pth.tar")
    write(file, {"lockstep": {"format_version": 1000}})
    before = snapshot(folder)
    for arguments in (
        [*line, "--resume=auto", "--output_dir", folder],
        ["trainers/lincls", photos, "--pretrained", file, "--output_dir", tmp_path / "probe"],
        ["tools/export", file, tmp_path / "out.pth"],
        ["tools/embed", file, photos, tmp_path / "out.npy"],
    ):
        assert "version is 1000" in refusal(*arguments)
    assert snapshot(folder) == before


@pytest.mark.parametrize("name", ["best/config.json", "checkpoints/*/lockstep_tokenization.json"])
def test_nli_refuses_a_newer_model(name, nli_run):
    folder, score = nli_run
    (file,), (weights,) = folder.glob(name), folder.glob("checkpoints/*/model.pt")
    assert json.loads(read(file))["lockstep_format_version"] == 1
    write(file, '{"lockstep_format_version": 1000}')
    flags = ["--model", folder / "best", "--model_checkpoint_path", weights]
    assert "version is 1000" in refusal(*score, *flags)
