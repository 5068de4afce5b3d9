"""The user's own classes, several labels and regression, against transformers and its pipeline."""

import json

import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose
from scipy import stats

from testing.reference.nli import Recipe
from testing.support.parity import assert_gradients_agree, assert_tensors_agree, buffers, load
from testing.support.programs import losses, metrics, refusal, run
from testing.support.simulation import assert_no_read_back, simulate
from testing.support.text_fixtures import (
    TRUNKS,
    batches_of,
    load_model,
    rows,
    tiny_model,
    write_rows,
)

CLASSES = ["billing", "bug", "login", "other", "shipping"]
ROWS = [
    {
        "body": row["premise"],
        "topic": CLASSES[i % 5],
        "stars": 400_000 + 1000 * (i % 7),
        "tags": [name for bit, name in enumerate(CLASSES) if i >> bit & 1],
    }
    for i, row in enumerate(rows(53))
]
TASKS = {
    "classes": (["--labels=auto", "--label_column=topic"], CLASSES),
    "regression": (["--regression", "--label_column=stars"], ["score"]),
    "multi_label": (["--multi_label", "--label_column=tags"], CLASSES),
}


@pytest.fixture(scope="module", params=TASKS)
def trained(request, tmp_path_factory):
    """Ten steps of a DistilBERT, whose norms the ANLI scripts would decay, on two ranks."""
    home, (flags, names) = tmp_path_factory.mktemp(request.param), TASKS[request.param]
    tiny_model(home / "start", "distilbert", names)
    data = write_rows(home / "rows.jsonl", ROWS)
    line = ["--model", home / "start", "--train_data", data, "--eval_data", data, "-g=2", "-p1"]
    line += ["--text_column=body", *flags, "--global_batch_size=8", "--max_length=40"]
    line += ["--dropout=0", "--total_step=10", "--weight_decay=0.1", "--precision=fp64"]
    line += ["--learning_rate=5e-5", "--label_smoothing=0", "--keep_checkpoints=1"]
    run("trainers/nli", *line, "--output_dir", home / "run")
    return home, request.param


def reference_steps(home, task, dtype, steps):
    """Returns the model, its recipe and the losses."""
    model = load_model(home / "start").to(dtype)
    stars = torch.tensor([row["stars"] for row in ROWS], dtype=torch.float64)
    mean, deviation = stars.mean(), stars.std(correction=0)
    if task == "regression":  # The kept head is out of reach of these labels.
        model.classifier.weight.data.zero_()
        model.classifier.bias.data.zero_()
    tokenizer = transformers.AutoTokenizer.from_pretrained(home / "start")
    recipe, expected = Recipe(model, 5e-5, total=10, warmup=1, decay=0.1, spares_norms=True), []
    for some in batches_of(ROWS, 8)[:steps]:
        texts = [row["body"] for row in some]
        inputs = tokenizer(texts, truncation=True, max_length=40, padding=True, return_tensors="pt")
        labels = torch.tensor([CLASSES.index(row["topic"]) for row in some])
        if task == "regression":
            labels = (torch.tensor([row["stars"] for row in some], dtype=dtype) - mean) / deviation
        if task == "multi_label":
            labels = torch.tensor([[c in row["tags"] for c in CLASSES] for row in some]).to(dtype)
        loss = model(inputs["input_ids"], inputs["attention_mask"], labels=labels).loss
        loss.backward()
        recipe.update()
        expected.append(loss.item())
    return model, recipe, expected


def test_ten_steps_in_float64(trained):
    home, task = trained
    model, _, expected = reference_steps(home, task, torch.float64, 10)
    assert_allclose(losses(home / "run"), expected, rtol=1e-8)
    ours, theirs = load(home / "run")["state_dict"], dict(model.named_parameters())
    assert_tensors_agree(dict(sorted(ours.items())), dict(sorted(theirs.items())))


def test_one_step_in_float32(trained, tmp_path):
    home, task = trained
    again = ["--config", home / "run/config.json", "--precision=fp32", "--max_steps=1"]
    run("trainers/nli", *again, "--output_dir", tmp_path)
    _, recipe, expected = reference_steps(home, task, torch.float32, 1)
    assert_allclose(losses(tmp_path), expected, rtol=1e-5)
    theirs = buffers({"optimizer": recipe.optimizer.state_dict()})
    assert_gradients_agree(buffers(load(tmp_path)), theirs, per_tensor=2e-2)


def test_a_run_folder_resumes_exactly_from_another_directory(trained, tmp_path):
    home, _ = trained
    again = ["--config", home / "run/config.json", "--train_data=rows.jsonl", "--max_steps=8"]
    run("trainers/nli", *again, "--output_dir", tmp_path / "run", cwd=home)
    assert (
        run("trainers/nli", "--resume=run", "--device=cpu", cwd=tmp_path).stderr.count(
            "other flags"
        )
        == 0
    )
    assert losses(tmp_path / "run") == losses(home / "run")
    assert metrics(tmp_path / "run", "eval") == metrics(home / "run", "eval")


def test_a_blank_head_for_several_labels_starts_at_the_odds_of_each_class(tmp_path):
    line = ["--model", tiny_model(tmp_path / "start", "bert"), *TASKS["multi_label"][0]]
    line += ["--train_data", write_rows(tmp_path / "rows.jsonl", ROWS), "--text_column=body"]
    run("trainers/nli", *line, "--nofit_head", "--max_steps=0", "--output_dir", tmp_path / "run")
    shares = [(sum(c in row["tags"] for row in ROWS) + 0.5) / (len(ROWS) + 1) for c in CLASSES]
    assert_allclose(load(tmp_path / "run")["state_dict"]["classifier.bias"].sigmoid(), shares, 1e-6)


def test_a_checkpoint_is_evaluated_as_it_was_trained(trained, tmp_path):
    home, _ = trained
    line = ["--model", home / "start", "--resume", home / "run/checkpoint.pth.tar", "--evaluate"]
    long = write_rows(tmp_path / "long.jsonl", [{**ROWS[0], "body": "a " * 60}])
    line += [f"--eval_data=rows:{home}/rows.jsonl,long:{long}", "--precision=fp64"]
    run("trainers/nli", *line, "--output_dir", tmp_path / "run")
    (ours, of_long), last = metrics(tmp_path / "run", "eval"), metrics(home / "run", "eval")[-1]
    assert of_long["truncated"] == 1
    for name in last.keys() & {"top1", "micro_f1", "pearson"}:
        assert ours[name] == pytest.approx(last[name])


def test_thresholds_are_chosen_on_held_out_rows_and_not_on_a_test_set(tmp_path):
    line = ["--model", tiny_model(tmp_path / "start", "bert"), *TASKS["multi_label"][0]]
    line += ["--train_data", write_rows(tmp_path / "rows.jsonl", ROWS), "--text_column=body"]
    line += ["--total_step=2", "--val_fraction=0.3"]
    test = write_rows(tmp_path / "test.jsonl", [{"body": "a dog", "tags": ["bug"]}])
    run("trainers/nli", *line, "--output_dir", tmp_path / "a")
    run("trainers/nli", *line, "--output_dir", tmp_path / "b", "--eval_data", test)
    a, b = (load(tmp_path / name)["lockstep"]["task"]["lockstep_task"] for name in "ab")
    assert a["thresholds"] == b["thresholds"] != [0.5] * len(CLASSES)
    assert "name the data to score" in refusal(
        "trainers/nli", "--resume", tmp_path / "a", "--evaluate"
    )


def test_simulated_gpus_give_the_same_losses(trained, tmp_path):
    home, _ = trained
    again = ["--config", home / "run/config.json", "--precision=fp32"]
    simulation = simulate("nli", [*again, "--output_dir", tmp_path / "run"], gpus=2)
    assert_allclose(simulation.losses, losses(home / "run"), rtol=1e-4)
    assert_no_read_back(simulation, 3)


def test_the_saved_folder_answers_and_scores_as_in_the_pipeline(trained):
    home, task = trained
    folder = home / "exported"
    run("tools/export", home / "run/final", folder, "--format=transformers")
    pipeline = transformers.pipeline("text-classification", str(folder), top_k=None)
    expected = pipeline([row["body"] for row in ROWS], truncation=True, max_length=40)
    flags = ["--model", folder, "--predict", home / "rows.jsonl"]
    out = run("tools/predict", folder, home / "rows.jsonl").stdout
    answers = [json.loads(line) for line in out.splitlines()]
    assert [{key: answer[key] for key in ROWS[0]} for answer in answers] == ROWS
    score = metrics(home / "run", "eval")[-1]
    (weights,) = home.glob("run/checkpoints/*i(10)*/model.pt")
    again = run(
        "trainers/nli", *flags, "--model", home / "start", "--model_checkpoint_path", weights
    )
    assert [json.loads(line) for line in again.stdout.splitlines()] == answers

    if task == "regression":
        values, gold = [each[0]["score"] for each in expected], [row["stars"] for row in ROWS]
        assert [answer["prediction"] for answer in answers] == pytest.approx(values, rel=1e-5)
        # The pipeline rounds to float32, which is too coarse for the differences of these answers.
        texts = [row["body"] for row in ROWS]
        inputs = pipeline.tokenizer(
            texts, truncation=True, max_length=40, padding=True, return_tensors="pt"
        )
        values = pipeline.model.double()(
            inputs["input_ids"], inputs["attention_mask"]
        ).logits.detach()[:, 0]
        assert score["pearson"] == pytest.approx(stats.pearsonr(values, gold)[0], abs=1e-5)
        assert score["spearman"] == pytest.approx(stats.spearmanr(values, gold)[0], abs=1e-5)
        return
    for answer, theirs in zip(answers, expected, strict=True):
        assert answer["prediction"] == theirs[0]["label"]
        assert [answer[f"p_{each['label']}"] for each in theirs] == pytest.approx(
            [each["score"] for each in theirs], abs=1e-5
        )
    if task == "multi_label":
        right = sum(len({*answer["tags"]} & {*answer["predictions"]}) for answer in answers)
        total = sum(len(answer["tags"]) + len(answer["predictions"]) for answer in answers)
        assert score["micro_f1"] == pytest.approx(200 * right / total)
        return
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


@pytest.mark.parametrize("family", TRUNKS)
def test_embed_gives_the_mean_of_the_token_states(family, tmp_path):
    folder = tiny_model(tmp_path / "model", family)
    table = write_rows(tmp_path / "rows.jsonl", ROWS[:9])
    run("tools/embed", folder, table, tmp_path / "f.npy", "--text_column=body", "--max_length=40")

    assert "a folder of tables" in refusal("tools/embed", folder, tmp_path, tmp_path / "g.npy")

    model, tokenizer = load_model(folder).eval(), transformers.AutoTokenizer.from_pretrained(folder)
    for features, row in zip(np.load(tmp_path / "f.npy"), ROWS[:9], strict=True):
        inputs = tokenizer(
            row["body"],
            truncation=True,
            max_length=40,
            return_tensors="pt",
            return_token_type_ids=family == "xlnet",
        )
        expected = model.base_model(**inputs).last_hidden_state[0].mean(0)
        assert_allclose(features, expected.detach(), atol=1e-5)
