"""The user's own classes and regression, against transformers and its pipeline."""

import json

import pytest
import torch
import transformers
from numpy.testing import assert_allclose
from scipy import stats

from testing.reference.nli import Recipe
from testing.support.parity import assert_tensors_agree, load
from testing.support.programs import losses, metrics, run
from testing.support.text_fixtures import batches_of, load_model, rows, tiny_model, write_rows

CLASSES = ["billing", "bug", "login", "other", "shipping"]
ROWS = [
    {"body": row["premise"], "topic": CLASSES[i % 5], "stars": i % 7 / 2}
    for i, row in enumerate(rows(53))
]
TASKS = {
    "classes": (["--labels=auto", "--label_column=topic"], CLASSES),
    "regression": (["--regression", "--label_column=stars"], ["score"]),
}


@pytest.fixture(scope="module", params=TASKS)
def trained(request, tmp_path_factory):
    """Ten steps of a DistilBERT, whose norms the ANLI scripts would decay, on two ranks."""
    home, (flags, names) = tmp_path_factory.mktemp(request.param), TASKS[request.param]
    tiny_model(home / "start", "distilbert", names)
    data = write_rows(home / "rows.jsonl", ROWS)
    run(
        "trainers/nli",
        *("--model", home / "start", "--train_data", data, "--eval_data", data, "-g=2", "-p1"),
        *("--text_column=body", *flags, "--global_batch_size=8", "--max_length=40", "--dropout=0"),
        *(
            "--total_step=10",
            "--weight_decay=0.1",
            "--precision=fp64",
            "--output_dir",
            home / "run",
        ),
    )
    return home, request.param


def test_ten_steps_in_float64(trained):
    home, task = trained
    model = load_model(home / "start").double()
    tokenizer = transformers.AutoTokenizer.from_pretrained(home / "start")
    recipe, expected = Recipe(model, 5e-5, total=10, warmup=1, decay=0.1, spares_norms=True), []
    for some in batches_of(ROWS, 8)[:10]:
        texts = [row["body"] for row in some]
        inputs = tokenizer(texts, truncation=True, max_length=40, padding=True, return_tensors="pt")
        labels = torch.tensor([CLASSES.index(row["topic"]) for row in some])
        if task == "regression":
            labels = torch.tensor([row["stars"] for row in some], dtype=torch.float64)
        loss = model(inputs["input_ids"], inputs["attention_mask"], labels=labels).loss
        loss.backward()
        recipe.update()
        expected.append(loss.item())
    assert_allclose(losses(home / "run"), expected, rtol=1e-8)
    ours, theirs = load(home / "run")["state_dict"], dict(model.named_parameters())
    assert_tensors_agree(dict(sorted(ours.items())), dict(sorted(theirs.items())))


def test_the_saved_folder_answers_and_scores_as_in_the_pipeline(trained):
    home, task = trained
    folder = home / "run/final"
    pipeline = transformers.pipeline("text-classification", str(folder), top_k=None)
    expected = pipeline([row["body"] for row in ROWS], truncation=True, max_length=40)
    flags = ["--model", folder, "--predict", home / "rows.jsonl", "--max_length=40"]
    answers = [json.loads(line) for line in run("trainers/nli", *flags).stdout.splitlines()]
    assert [{key: answer[key] for key in ROWS[0]} for answer in answers] == ROWS
    score = metrics(home / "run", "eval")[-1]
    (weights,) = home.glob("run/checkpoints/*i(10)*/model.pt")
    again = run(
        "trainers/nli", *flags, "--model", home / "start", "--model_checkpoint_path", weights
    )
    assert [json.loads(line) for line in again.stdout.splitlines()] == answers

    if task == "regression":
        values, gold = [each[0]["score"] for each in expected], [row["stars"] for row in ROWS]
        assert [answer["prediction"] for answer in answers] == pytest.approx(values, abs=1e-5)
        assert score["pearson"] == pytest.approx(stats.pearsonr(values, gold)[0], abs=1e-5)
        assert score["spearman"] == pytest.approx(stats.spearmanr(values, gold)[0], abs=1e-5)
        return
    for answer, theirs in zip(answers, expected, strict=True):
        assert answer["prediction"] == theirs[0]["label"]
        assert [answer[f"p_{each['label']}"] for each in theirs] == pytest.approx(
            [each["score"] for each in theirs], abs=1e-5
        )
    pairs = [(answer["topic"], answer["prediction"]) for answer in answers]
    f1 = [2 * pairs.count((c, c)) / sum(pair.count(c) for pair in pairs) for c in CLASSES]
    assert score["macro_f1"] == pytest.approx(20 * sum(f1))


@pytest.mark.parametrize("multi_label", [False, True])
@pytest.mark.parametrize(
    ("family", "labels"),
    [
        ("deberta-v2", ["contradiction", "entailment", "neutral"]),
        ("modernbert", ["not_entailment", "entailment"]),
    ],
)
def test_zero_shot_scores_are_the_pipelines(family, labels, multi_label, tmp_path):
    folder = tiny_model(tmp_path / "model", family, labels)
    settings = json.loads((folder / "tokenizer_config.json").read_text())
    (folder / "tokenizer_config.json").write_text(json.dumps({**settings, "model_max_length": 40}))
    texts, candidates = [row["body"] for row in ROWS[:12]], ["the dog", "a garden, really", "café"]
    template = "Dogs running the garden {} sleeps"  # The hypothesis takes over half of the room.
    expected = transformers.pipeline("zero-shot-classification", str(folder))(
        texts, candidates, hypothesis_template=template, multi_label=multi_label
    )
    result = run(
        "trainers/nli",
        *("--model", folder, "--predict=-", '--zero_shot=the dog,"a garden, really",café'),
        *("--template", template, f"--multi_label={multi_label}"),
        input="".join(json.dumps({"text": text}) + "\n" for text in texts),
    )
    answers = [json.loads(line) for line in result.stdout.splitlines()]
    assert any(answer["truncated"] for answer in answers) and "truncated to 40" in result.stderr
    for answer, theirs in zip(answers, expected, strict=True):
        ours = [answer[f"p_{label}"] for label in theirs["labels"]]
        assert ours == pytest.approx(theirs["scores"], abs=1e-5)
