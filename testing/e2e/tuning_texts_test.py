"""The default recipe of `nli`, on a user's own labels."""

import json
import random

import pytest
import transformers

from testing.support.fixtures import slow
from testing.support.programs import assert_same_losses, losses, metrics, refusal, run
from testing.support.simulation import assert_no_read_back, simulate
from testing.support.text_fixtures import WORDS, load_model, tiny_model, write_rows

NLI = "trainers/nli"


def tickets(count, every, seed):
    """One row in `every` is a fraud, which has words of its own."""
    draw, half = random.Random(seed), len(WORDS) // 2
    return [
        {
            "text": " ".join(draw.choices(WORDS[:3] if i % every == 0 else WORDS[half:], k=24)),
            "label": "fraud" if i % every == 0 else "other",
            "author": f"a{seed}.{i // 10}",
        }
        for i in range(count)
    ]


def encoder(folder, family):
    """Saves a model that has no classifier."""
    tiny_model(folder, family, settings={"initializer_range": 0.05})
    load_model(folder).base_model.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("tickets")
    write_rows(home / "train.jsonl", tickets(120, 15, 0))
    write_rows(home / "val.jsonl", tickets(30, 5, 1))
    write_rows(home / "test.jsonl", tickets(20, 2, 2))
    encoder(home / "bert", "bert")
    return home


def line(home, *more):
    data = ["--train_data", home / "train.jsonl", "--text_column=text", "--labels=auto"]
    return ["--model", home / "bert", *data, "-p1", "--threads=1", *more]


@pytest.mark.parametrize("family", ["bert", "distilbert", slow("roberta"), slow("deberta-v2")])
def test_rare_rows_are_found_and_transformers_gives_the_same_answers(family, home, tmp_path):
    sets = ["--eval_data", home / "val.jsonl", "--test_data", home / "test.jsonl"]
    model = ["--model", encoder(tmp_path / "start", family), "--epochs=2", "--dropout=0", "-g=2"]
    out = run(NLI, *line(home, *model, *sets), "--output_dir", tmp_path / "run").stdout
    assert "'fraud' has 8 training rows" in out and "one more layer" in out
    assert "best balanced accuracy 100.00%" in out
    assert min(metrics(tmp_path / "run", "test")[0]["recall"]) >= 80
    assert not {"checkpoints", "previous.pth.tar"} & {f.name for f in (tmp_path / "run").iterdir()}

    answers = run("tools/predict", tmp_path / "run", home / "test.jsonl").stdout.splitlines()
    ours = [json.loads(each) for each in answers]
    pipeline = transformers.pipeline("text-classification", str(tmp_path / "run/best"))
    theirs = pipeline([row["text"] for row in ours], batch_size=4)
    assert [row["prediction"] for row in ours] == [each["label"] for each in theirs]
    scores = [each["score"] for each in theirs]
    assert [row["probability"] for row in ours] == pytest.approx(scores, abs=2e-5)


def test_any_ranks_a_resumed_run_and_simulated_gpus_train_alike(home, tmp_path):
    common = line(home, "--dropout=0", "--global_batch_size=16", "--total_step=12")
    run(NLI, *common, "--output_dir", tmp_path / "one")
    run(NLI, *common, "-g=3", "--output_dir", tmp_path / "three")
    assert_same_losses(losses(tmp_path / "three"), losses(tmp_path / "one"))

    run(NLI, *common, "--max_steps=5", "--output_dir", tmp_path / "parts")
    assert "other flags" not in run(NLI, "--resume", tmp_path / "parts").stderr
    assert losses(tmp_path / "parts") == losses(tmp_path / "one")

    test = ["--test_data", home / "test.jsonl", "--precision=fp32"]
    gpus = simulate("nli", [*common, *test, "-g=2", "--output_dir", tmp_path / "gpus"], gpus=2)
    assert_same_losses(gpus.losses, losses(tmp_path / "one"))
    assert_no_read_back(gpus, 2)


def test_a_checkpoint_in_the_scripts_form_brings_its_pooling_layer(home, tmp_path):
    scored = ["--eval_data", home / "val.jsonl"]
    kept = ["--keep_checkpoints=1", "--epochs=1", "--output_dir", tmp_path / "run"]
    run(NLI, *line(home, *scored, *kept))
    (weights,) = (tmp_path / "run/checkpoints").glob("*/model.pt")
    again = ["--model", home / "bert", "--model_checkpoint_path", weights, *scored]
    run(NLI, *again, "--text_column=text", "--labels=auto", "--output_dir", tmp_path / "again")
    expected = metrics(tmp_path / "run", "eval")[-1]["loss"]
    assert metrics(tmp_path / "again", "eval")[0]["loss"] == pytest.approx(expected, rel=1e-4)


def test_classes_that_the_user_has_weighted_are_not_balanced_again(home, tmp_path):
    rows = tickets(120, 15, 0)
    parts = [[row for row in rows if row["label"] == name] for name in ("fraud", "other")]
    files = ",".join(str(write_rows(tmp_path / f"{i}.jsonl", part)) for i, part in enumerate(parts))
    weighted = line(home, "--train_data", files, "--train_weights=10,1", "--max_steps=0")
    assert "balanced" not in run(NLI, *weighted, "--output_dir", tmp_path / "run").stdout


def test_an_undertrained_model_is_called_so(home, tmp_path):
    idle = ["--nofit_head", "--nobalance_classes", "--lr=1e-9", "--epochs=1"]
    out = run(NLI, *line(home, *idle, "--val_fraction=0.3"), "--output_dir", tmp_path).stdout
    assert "the model is undertrained" in out and "not shown to be better" in out


def test_groups_stay_on_one_side_of_a_split(home, tmp_path):
    grouped = line(home, "--group_column=author", "--val_fraction=0.3", "--epochs=1")
    run(NLI, *grouped, "--save_prediction", "--output_dir", tmp_path / "a")
    held = next((tmp_path / "a/predictions").glob("*/val.jsonl")).read_text().splitlines()
    numbers = [json.loads(each)["uid"] for each in held]
    assert len(numbers) == 10 * len({number // 10 for number in numbers}) < 120

    leaky = line(home, "--group_column=label", "--test_data", home / "test.jsonl", "--max_steps=0")
    warnings = run(NLI, *leaky, "--output_dir", tmp_path / "b").stderr
    assert "20 of the 20 rows of test are in a group that also trains" in warnings
    assert "'owner'" in refusal(NLI, *line(home, "--group_column=owner"), cwd=tmp_path)
    assert "validation set" in refusal(NLI, *line(home, "--patience=2"), cwd=tmp_path)
