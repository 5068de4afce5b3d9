"""Texts in the shapes that people publish, and answers for many classes and for bad rows."""

import csv
import datetime
import json
import os
import shutil
import signal
import time
import zipfile
from pathlib import Path

import openpyxl
import pytest

from testing.support.programs import refusal, run, start
from testing.support.text_fixtures import tiny_model

NLI = "trainers/nli"
TEXTS = ["the dog sleeps", "a garden", "running Dogs", "café", "the e-mail", "a quoted dog"]
ROWS = list(zip(TEXTS, ["billing", "bug", "other"] * 2, strict=True))
SIX_ROWS = "6 rows, 2 billing, 2 bug, 2 other"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("model"), "bert", ["no", "yes"])


@pytest.fixture(autouse=True)
def _in_its_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def training(model, data, *flags):
    return [NLI, "--model", model, "--train_data", data, "--max_steps=1", "--debug_mode", *flags]


def trained(model, data, *flags):
    result = run(*training(model, data, "--labels=auto", *flags))
    return result.stdout + result.stderr


def table(rows, name="a.csv", start=""):
    with open(name, "w", newline="") as file:
        file.write(start)
        csv.writer(file, delimiter="\t" if name.endswith("tsv") else ",").writerows(rows)
    return name


def answers(model, data, *flags, **options):
    result = run(NLI, "--model", model, "--predict", data, *flags, **options)
    return list(map(json.loads, result.stdout.splitlines()))


def test_a_columns_number_never_matches_a_cell(model):
    rows = [[text + " in the garden", i % 2] for i, text in enumerate(TEXTS)]
    got = answers(model, table(rows, "a.tsv"), "--text_column=0")
    assert [row["0"] for row in got] == [row[0] for row in rows]
    named = answers(model, table([["text", "label"], *rows]), "--text_column=text")
    assert [row["p_yes"] for row in got] == [row["p_yes"] for row in named]
    said = trained(model, "a.tsv", "--text_column=0", "--label_column=1")
    assert "6 rows, 3 0, 3 1" in said and "the text from column 0, the label from column 1" in said


def test_class_folders(model):
    for i, (text, label) in enumerate([*ROWS, ("unlabelled", "unsup")]):
        Path("imdb/train", label).mkdir(parents=True, exist_ok=True)
        Path("imdb/train", label, f"{i}.txt").write_text(text)
    Path("imdb/train/urls_bug.txt").write_text("no review")
    said = trained(model, "imdb/train", "--text_column=text")
    assert "7 rows, 2 billing, 2 bug, 2 other, 1 no label" in said and "urls_bug.txt" in said
    assert "such as imdb/train" in refusal(
        *training(model, "imdb", "--labels=auto", "--text_column=text")
    )
    assert answers(model, "imdb/train/bug", "--text_column=text")[0]["text"] == "a garden"


def test_lines_that_start_with_their_label(model):
    numbered = ["--text_column=1", "--label_column=0"]
    Path("a.txt").write_text("".join(f"__label__{label} {text}\n" for text, label in ROWS))
    assert SIX_ROWS in trained(model, "a.txt", *numbered)
    assert SIX_ROWS in trained(model, "a.txt", "--text_column=text")
    Path("a.txt").write_text("".join(f"KIND:{label} {text}\n" for text, label in ROWS))
    assert "put a tab" in refusal(*training(model, "a.txt", "--labels=auto", *numbered))


def test_nested_keys_and_lists_of_one_label(model):
    tasks = [
        {"annotations": [{"result": [{"value": {"choices": [label]}}]}], "data": {"text": text}}
        for text, label in ROWS
    ]
    Path("a.json").write_text(json.dumps(tasks))
    assert SIX_ROWS in trained(model, "a.json", "--text_column=data.text")
    assert "'data.text'" in refusal(*training(model, "a.json", "--labels=auto"))
    assert answers(model, "a.json", "--text_column=data.text")[3]["data"] == {"text": "café"}
    data = table([["text", "label"], *([text, [label]] for text, label in ROWS)])
    assert SIX_ROWS in trained(model, data, "--text_column=text")


def test_blank_texts_are_not_repeated_texts(model):
    blank = [["", "billing"], ["", "bug"]]
    assert "2 with a blank text" in trained(
        model, table([["text", "label"], *ROWS, *blank]), "--text_column=text"
    )
    flags = ["--labels=auto", "--text_column=text"]
    assert "every row" in refusal(*training(model, table([["text", "label"], *blank]), *flags))


def test_a_databases_export_a_surveys_header_and_a_short_line(model):
    rows = [{"_id": "x", "id": i, "text": text, "label": y} for i, (text, y) in enumerate(ROWS)]
    Path("a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert SIX_ROWS in trained(model, "a.jsonl", "--text_column=text")
    survey = [["What did you think of us?", "Stars"], *zip(TEXTS, [1, 2] * 3, strict=True)]
    flags = ["--labels=auto", "--text_column=0", "--label_column=1"]
    Path("b.csv").write_text("".join(f'"{text}",{stars}\n' for text, stars in survey))
    assert "--header or --noheader" in refusal(*training(model, "b.csv", *flags))
    Path("c.tsv").write_text("Tickets\ntext\tlabel\n" + "sleeps\tbug\n" * 9)
    assert answers(model, "c.tsv", "--text_column=0")[0]["text"] == "sleeps"


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (["sleeps", "billing#bug"], "--label_separator='#'"),
        (["sleeps", ["billing", "bug"]], "line 8 has a list of classes"),
        ([TEXTS[0], "bug"], "as in rows 1 and 7"),
    ],
)
def test_several_labels_never_become_a_class(model, row, cause):
    flags = ["--labels=auto", "--text_column=text"]
    said = refusal(*training(model, table([["text", "label"], *ROWS, row]), *flags))
    assert cause in said and "--multi_label" in said


def test_what_spreadsheets_save(model):
    clean = answers(model, table([["text", "label"], *ROWS]), "--text_column=text")
    assert (
        answers(model, table([["text", "label"], *ROWS], start="sep=,\r\n"), "--text_column=text")
        == clean
    )
    with zipfile.ZipFile("a.csv.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write("a.csv")
    assert answers(model, "a.csv.zip", "--text_column=text") == clean

    book = openpyxl.Workbook()
    book.active.append(["text", "label", "day", "share"])
    for text, label in ROWS:
        book.active.append([text, label, datetime.date(2024, 2, 29), 0.1 + 0.2])
    book.create_sheet("Notes")
    book.save("a.xlsx")
    got = answers(model, "a.xlsx", "--text_column=text")
    assert got == [row | {"day": "2024-02-29", "share": "0.3"} for row in clean]
    assert "only 'Sheet' is read, not 'Notes'" in trained(model, "a.xlsx", "--text_column=text")
    book.active["A2"] = "=B2"
    book.save("a.xlsx")
    assert "the formula in A2" in refusal(
        NLI, "--model", model, "--predict=a.xlsx", "--text_column=text"
    )

    prices = table([["text", "score"], *zip(TEXTS, range(6), strict=True), ["Total", 15]])
    result = run(*training(model, prices, "--regression", "--text_column=text"))
    assert "6 rows, with labels from 0 to 5" in result.stdout and "'Total,15'" in result.stderr


def test_further_fields_are_refused_with_the_fix(model):
    rows = [[i / 2, text, TEXTS[i - 1]] + ["source"] * (i == 4) for i, text in enumerate(TEXTS)]
    flags = ["--regression", "--label_column=0", "--premise_column=1", "--hypothesis_column=2"]
    assert "cut -f1-3" in refusal(*training(model, table(rows, "a.tsv"), *flags))


def test_texts_with_the_same_tokens_stay_on_one_side(model):
    rows = [[f"{a} {b}", ROWS[i][1]] for i, a in enumerate(TEXTS) for b in TEXTS]
    data = table([["text", "label"], *rows, *([f" {text.upper()}", label] for text, label in rows)])
    assert "also train" not in trained(model, data, "--text_column=text", "--val_fraction=0.3")
    said = trained(model, data, "--text_column=text", "--eval_data=dev:a.csv")
    assert "72 of the 72 rows of dev also train" in said


def test_many_classes_are_scored_and_listed_by_rank(model):
    data = table([["text", "label"], *([f"{i} dog", f"c{i}"] for i in range(300))])
    flags = ["--labels=auto", "--text_column=text", "--single_label", "--save_prediction"]
    run(
        NLI,
        "--model",
        model,
        "--train_data=a.csv",
        "--eval_data=a.csv",
        *flags,
        "--total_step=1",
        "--output_dir=run",
    )
    ranked, whole = answers("run", data), answers("run", data, "--top_k=0")
    scores = {name[2:]: value for name, value in whole[0].items() if name.startswith("p_")}
    assert len(scores) == 300 and "p_c0" not in ranked[0]
    assert ranked[0]["prediction_5"] == sorted(scores, key=scores.get)[-5]
    (path,) = Path("run/predictions").glob("*i(1)*/a.jsonl")
    stored = [json.loads(line)["predicted_label"] for line in path.read_text().splitlines()]
    assert stored == [row["prediction"] for row in answers("run/final", data)]


def test_a_bad_row_in_a_pipe_gets_an_error_and_the_pipe_goes_on(model):
    good = '{"id": 1, "text": "a dog"}'
    bad = ['{"text": "cut', r'{"text": "my card \ud83d"}', '{"id": 7}', '{"text": ["a"]}', "plain"]
    lines = "".join(f"{line}\n{good}\n" for line in bad)
    got = answers(model, "-", "--text_column=text", input=lines)
    assert [row["error"][:7] for row in got[::2]] == [f"line {i} " for i in (1, 3, 5, 7, 9)]
    assert got[4]["id"] == 7 and all(row == got[1] and "p_yes" in row for row in got[1::2])
    run(NLI, "--model", model, "--predict=-", "--text_column=text", "--out=a.csv", input=lines)
    with open("a.csv") as file:
        assert [bool(row["error"]) for row in csv.DictReader(file)] == [True, False] * 5


def test_corrected_answers_and_a_second_job_are_refused_and_a_signal_leaves_nothing(model):
    predict = [NLI, "--model", model, "--text_column=text", "--out=out/a.csv"]
    data = table([["text", "label"], *ROWS])
    for _ in range(2):
        run(*predict, "--predict", data)
    corrected = Path("out/a.csv").read_text().replace("billing", "checked")
    Path("out/a.csv").write_text(corrected)
    assert "--overwrite" in refusal(*predict, "--predict", data)
    assert Path("out/a.csv").read_text() == corrected
    run(*predict, "--predict", data, "--overwrite")

    shutil.rmtree("out")
    reading, writing = os.pipe()
    job = start(*predict, "--predict=-", stdin=reading)
    os.write(writing, b'{"text": "a dog"}\n')
    while not list(Path().glob("out/.*.partial")) and job.poll() is None:
        time.sleep(0.01)
    assert "another job is writing" in refusal(*predict, "--predict", data)
    job.send_signal(signal.SIGTERM)
    assert job.wait() == -signal.SIGTERM and not os.listdir("out")
