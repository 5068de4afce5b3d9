"""A ticket tagger and a claim checker, from the user's files to answers."""

import csv
import json
import shlex
import subprocess

import pytest

from testing.support.programs import command, losses, metrics, refusal, run

NLI = "trainers/nli"
TOPICS = {
    "=pets": "dog",
    "food, drink": "cook",
    "music": "singer",
    "sport": "horse",
    "air": "pilot",
}
PLACES = ["park", "kitchen", "garden", "street", "barn", "hall"]
TICKETS = [
    [f"t{i}", f"a {word} is {verb} in the {place} .", topic]
    for i, (verb, place, (topic, word)) in enumerate(
        (verb, place, item)
        for verb in ("running", "eating", "hiding")
        for place in PLACES
        for item in TOPICS.items()
    )
]


def write_csv(path, rows, **options):
    with path.open("w", newline="", **options) as file:
        csv.writer(file).writerows(rows)
    return path


def read_csv(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def answer(*flags):
    return json.loads(run(NLI, *flags).stdout)


@pytest.fixture(scope="module")
def checker(tmp_path_factory):
    """The demo's model, which has learnt NLI."""
    folder = tmp_path_factory.mktemp("demo")
    run(NLI, "--output_dir", folder)
    return folder


@pytest.fixture(scope="module")
def tagger(tmp_path_factory):
    """The flags of a run on the tickets, and what it printed."""
    home = tmp_path_factory.mktemp("tagger")
    data = write_csv(
        home / "tickets.csv", [["id", "Body", "label"], *TICKETS], encoding="utf-8-sig"
    )
    run(NLI, "--max_steps=0", "--output_dir", home / "untrained")
    flags = [
        "--model",
        home / "untrained",
        "--train_data",
        data,
        "--text_column=body",
        "--labels=auto",
    ]
    flags += ["--val_fraction=0.2", "--lr=3e-3", "--epochs=20", "-p1", "--single_checkpoint"]
    return home / "run", flags, run(NLI, *flags, "--output_dir", home / "run").stdout


def test_the_run_ends_with_a_command_that_tags_new_rows(tagger, tmp_path):
    folder, _, out = tagger
    score = metrics(folder, "eval")[-1]
    assert (score["name"], score["count"], score["macro_f1"]) == ("val", 20, 100)
    assert score["labels"] == sorted(TOPICS) and "best top-1 100.00%" in out
    words = shlex.split(out.splitlines()[-2].partition("use it with: ")[2])
    assert f"{folder}/best" in (folder / "report.html").read_text()

    texts = ["a cook is eating in the hall .", "", '=HYPERLINK("x")\n a dog', "a pilot " * 400]
    write_csv(tmp_path / "FILE", [["Body", "note"], *([text, "-x"] for text in texts)])
    errors = run(f"tools/{words[0]}", *words[1:], cwd=tmp_path).stderr
    assert "no text in 1 of its rows" in errors
    assert "1 of the 4 rows is truncated to 160 tokens, as in training" in errors
    rows = read_csv(tmp_path / "predictions.csv")
    added = ["prediction", "probability", *(f"p_{topic}" for topic in sorted(TOPICS)), "truncated"]
    assert list(rows[0]) == ["Body", "note", *added]
    assert [row["Body"] for row in rows] == [texts[0], "", "'" + texts[2], texts[3]]
    assert [row["prediction"] for row in rows[:2]] == ["food, drink", ""]
    assert [row["truncated"] for row in rows] == ["false", "", "false", "true"]
    assert {row["note"] for row in rows} == {"'-x"}
    assert sorted(path.name for path in tmp_path.glob("[!.]*")) == ["FILE", "predictions.csv"]


def test_it_resumes_exactly_and_only_as_the_same_task(tagger, tmp_path):
    folder, flags, _ = tagger
    again = [*flags, "--output_dir", tmp_path, "--resume=auto"]
    run(NLI, *again, "--max_steps=7")
    assert "--labels=auto" in refusal(
        NLI, *again, "--labels", '=pets,"food, drink",air,sport,music'
    )
    run(NLI, *again)
    assert losses(tmp_path) == losses(folder)


def test_a_saved_model_knows_its_task(tagger, tmp_path):
    folder, flags, _ = tagger
    out = run(NLI, "--evaluate", "--model", folder, "--eval_data", flags[3], "--debug_mode").stdout
    assert "Acc: 1.0000 (90 of 90)" in out
    assert answer("--model", folder, "--text", TICKETS[0][1])["prediction"] == "=pets"
    untrained = ["--model", flags[1], "--model_checkpoint_path", folder / "checkpoint.pth.tar"]
    assert answer(*untrained, "--text", TICKETS[1][1])["prediction"] == "food, drink"
    (tmp_path / "lines.txt").write_text('a singer , hiding\n"a horse\n')
    out = run(NLI, "--model", folder, "--predict", tmp_path / "lines.txt", "--text_column=0").stdout
    assert [json.loads(line)["0"] for line in out.splitlines()] == ["a singer , hiding", '"a horse']


def test_many_rows_keep_their_types_and_order(tagger, tmp_path):
    rows = [
        {
            "body": TICKETS[i % 90][1] + " today" * (i % 3),
            "n": i,
            "x": 0.5,
            "tags": ["a"],
            "ok": True,
        }
        for i in range(4200)
    ]
    (tmp_path / "rows").write_text(json.dumps(rows))
    run(
        NLI, "--model", tagger[0], "--predict", tmp_path / "rows", "--out", tmp_path / "new/a.jsonl"
    )
    answers = list(map(json.loads, (tmp_path / "new/a.jsonl").read_text().splitlines()))
    assert [{key: each[key] for key in rows[0]} for each in answers] == rows
    assert [each["prediction"] for each in answers[::3]] == [
        TICKETS[i % 90][2] for i in range(0, 4200, 3)
    ]


def test_a_pipe_gets_each_answer_before_it_sends_the_next_row(tagger):
    arguments = command(NLI, "--model", tagger[0], "--predict=-")
    with subprocess.Popen(
        arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as job:
        for _, text, topic in TICKETS[:3]:
            print(json.dumps({"body": text}), file=job.stdin, flush=True)
            assert json.loads(job.stdout.readline())["prediction"] == topic
        job.stdin.close()
        assert job.stdout.read() == "" and job.wait() == 0


def test_the_users_words_are_read_written_and_saved(checker, tmp_path):
    claim = "a dog is running ."
    data = [
        ["evidence", "claim", "label"],
        [claim, claim, "Supported"],
        [claim, "a cook", "unverifiable"],
    ]
    flags = ["--train_data", write_csv(tmp_path / "claims.csv", data), "--total_step=1", "--lr=0"]
    words = "--label_map=supported:e,refuted:c,unverifiable:n"
    run(NLI, "--model", checker, *flags, words, "--output_dir", tmp_path / "run")
    pair = ["--premise", claim, "--hypothesis", claim]
    plain, worded = (answer("--model", model, *pair) for model in (checker, tmp_path / "run"))
    assert list(worded)[2:5] == ["p_supported", "p_unverifiable", "p_refuted"]
    assert list(worded.values())[1:] == list(plain.values())[1:]
    assert answer("--model", checker, *pair, words) == worded
    config = json.loads((tmp_path / "run/final/config.json").read_text())
    assert (config["id2label"]["0"], config["label2id"]["entailment"]) == ("supported", 0)


def test_the_window_that_decides_gives_that_answer_by_itself(checker):
    sentences = [ticket[1] for ticket in TICKETS[:12]]
    flags = ["--model", checker, "--hypothesis", "a pilot is not running .", "--max_length=24"]
    assert answer(*flags, "--premise", " ".join(sentences))["truncated"]
    whole = answer(*flags, "--premise", " ".join(sentences), "--windows")
    assert (
        not whole["truncated"] and 1 <= whole["window"] <= whole["windows"] and whole["windows"] > 6
    )
    alone = answer(*flags, "--premise", whole["window_text"])
    assert alone == pytest.approx({key: whole[key] for key in alone}, abs=1e-5)


def test_bad_input_is_refused_and_overwrites_nothing(checker, tagger, tmp_path):
    folder, training, _ = tagger
    good = write_csv(tmp_path / "good.csv", [["body"], ["a dog"]])
    (late := tmp_path / "late.jsonl").write_text('{"body": "a"}\n' * 3000 + "{\n")
    out = tmp_path / "out.csv"
    run(NLI, "--model", folder, "--predict", good, "--out", out)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    tag, zero_shot = (
        ["--model", folder, "--out", out],
        ["--text=a", "--zero_shot=a,b", "--out", out],
    )
    training = [*training, "--output_dir", tmp_path / "run"]
    for flags, cause in [
        ([*training, "--labels=air,music"], "line 2 has the label '=pets', which is none of"),
        ([*training, "--labels=", "--regression"], "--regression needs a number"),
        ([*training, "--labels="], "give --labels=auto"),
        ([*training, "--regression"], "keep one"),
        (["--model", checker, *zero_shot, "--template=It is"], "has no slot"),
        (["--model", folder, *zero_shot], "needs a model with an entailment class"),
        (["--model", checker, "--text=a"], "is an NLI model"),
        ([*tag, "--premise=a", "--hypothesis=b"], "trained on single texts"),
        ([*tag, "--predict", out], "would replace the input"),
        ([*tag, "--predict", late], "line 3001"),
        ([*tag, "--predict", good, "--text_column=bdy"], "among 'body'"),
        ([*tag, "--predict", late, "--text_column=1"], "among 'body'"),
        ([*tag, "--predict=-", "--encoding=latin1"], "iconv"),
        ([*tag, "--predict", late, "--out", good], "--overwrite"),
        ([*tag, "--predict", good, "-g=2"], "one process"),
    ]:
        assert cause in refusal(NLI, *flags)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
