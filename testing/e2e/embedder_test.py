"""//trainers:embedder as a user runs it."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

from testing.support.parity import load
from testing.support.programs import assert_same_losses, losses, metrics, refusal, run
from testing.support.sentence_fixtures import columns, texts, write_table
from testing.support.simulation import assert_no_read_back, simulate
from testing.support.text_fixtures import rows, tiny_model, write_rows

EMBEDDER = "trainers/embedder"
TRIPLES = columns(["query", "positive", "negative"], 60)
KINDS = {
    "60 pairs with 60 hard negatives": TRIPLES,
    "60 pairs with scores from 0 to 4": {
        **columns(["sentence1", "sentence2"], 60),
        "score": [i % 5 for i in range(60)],
    },
    "60 texts in 3 classes": {"text": texts(60), "category": [f"c{i % 3}" for i in range(60)]},
    "60 sentences with an entailment and a contradiction": {
        "premise": TRIPLES["query"] * 2,
        "hypothesis": TRIPLES["positive"] + TRIPLES["negative"],
        "label": ["entailment"] * 60 + ["contradiction"] * 60,
    },
}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("model"), "bert", heads=2)


@pytest.fixture
def line(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table(Path("rows.csv"), TRIPLES)
    common = ["--model", model, "-b=7", "--epochs=2", "--lr=1e-3", "--seed=0", "-p1", "--threads=1"]
    return lambda name, *flags, data="rows.csv": [
        data,
        *common,
        "--output_dir",
        tmp_path / name,
        *flags,
    ]


def test_the_demo_learns_and_reports_nearest_neighbours(tmp_path):
    out = run(EMBEDDER, "--output_dir", tmp_path, "--matryoshka_dims=16").stdout
    start, *_, end = metrics(tmp_path, "eval")
    assert start["step"] == 0 and start["ndcg"] < 20 and min(end["ndcg"], end["ndcg_16"]) > 80
    assert f"nDCG@10 {start['ndcg']:.2f}% before" in out and f"search {tmp_path}/best" in out
    assert "Nearest neighbours in val" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_row_trains_alike_on_one_two_and_four_ranks(kind, line):
    write_table(Path("rows.csv"), KINDS[kind])
    assert f"train rows: {kind}" in run(EMBEDDER, *line("1", "--dropout=0")).stdout
    for ranks in ("2", "4"):
        run(
            EMBEDDER, *line(ranks, "--dropout=0", "--mini_batch_tokens=50", f"--world_size={ranks}")
        )
        assert_same_losses(losses(Path(ranks)), losses(Path("1")))


def test_another_text_of_the_anchors_class_is_no_negative(line):
    write_table(Path("rows.csv"), {"text": texts(60), "label": ["same"] * 60})
    run(EMBEDDER, *line("run", "--max_steps=3"))
    assert losses(Path("run")) == [0, 0, 0]


def test_plain_sentences_learn_from_dropout_and_say_that_nothing_is_scored(line):
    Path("lines.txt").write_text("".join(f"{text}\n" for text in texts(60)))
    result = run(EMBEDDER, *line("run", "--epochs=8", data="lines.txt"))
    assert "60 sentences" in result.stdout and "nothing is scored" in result.stderr
    assert np.mean(losses(Path("run"))[-9:]) < np.mean(losses(Path("run"))[:9])
    assert "has none" in refusal(EMBEDDER, *line("b", "--dropout=0", data="lines.txt"))


@pytest.mark.parametrize("precision", ["fp64", "fp32"])
def test_cached_gradients_equal_plain_ones_with_dropout(precision, line):
    flags = [
        "--dropout=0.3",
        "--mini_batch_tokens=50",
        "--world_size=2",
        f"--precision={precision}",
    ]
    run(EMBEDDER, *line("plain", *flags))
    assert (
        "gradients are cached" in run(EMBEDDER, *line("cached", *flags, "--cache_gradients")).stdout
    )
    assert_same_losses(losses(Path("cached")), losses(Path("plain")), precision)


def test_a_resumed_run_equals_an_unbroken_one(line):
    flags = ["--world_size=2", "--cache_gradients", "--eval_frequency=4", "--query_prompt=a "]
    run(EMBEDDER, *line("whole", *flags))
    run(EMBEDDER, *line("broken", *flags, "--max_steps=11"))
    assert run(EMBEDDER, "--resume=broken").stderr == ""
    whole, broken = Path("whole"), Path("broken")
    assert losses(broken) == losses(whole) and metrics(broken, "eval") == metrics(whole, "eval")
    torch.testing.assert_close(
        load(broken)["state_dict"], load(whole)["state_dict"], atol=0, rtol=0
    )
    settings = json.loads((broken / "best/config_sentence_transformers.json").read_text())
    assert settings["prompts"] == {"query": "a ", "document": ""}


def test_a_run_that_only_gets_worse_hands_on_its_start(model, line):
    some = texts(40, seed=1)
    dev = write_table(Path("dev.csv"), {"query": some, "passage": [f"{text} a" for text in some]})
    flags = ["--lr=3", f"--eval_data={dev}", f"--test_data={dev}", "--world_size=2"]
    assert "nothing was gained" in run(EMBEDDER, *line("run", *flags)).stdout
    assert metrics(Path("run"), "test")[0]["ndcg"] == metrics(Path("run"), "eval")[0]["ndcg"]
    for name, source in (("start", model), ("kept", "run")):
        run("tools/embed", source, dev, name, "--text_column=query")
    assert (np.load("start.npy") == np.load("kept.npy")).all()


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
def test_positives_and_negatives_may_be_lists_of_any_length(name, line):
    table = {
        "query": TRIPLES["query"][:30],
        "pos": [TRIPLES["positive"][2 * i : 2 * i + 2] for i in range(30)],
        "neg": [TRIPLES["negative"][i : i + i % 3] for i in range(30)],
        "source": ["web"] * 30,
    }
    write_table(Path("a.csv"), table)
    write_rows(Path("a.jsonl"), [{key: table[key][i] for key in table} for i in range(30)])
    out = run(EMBEDDER, *line("run", "--world_size=2", data=name)).stdout
    assert "60 pairs with 60 hard negatives" in out and "it does not use 'source'" in out


def test_a_validation_set_with_the_labels_0_1_and_2_is_not_taken_for_scores(line):
    nli = {
        "sentence1": TRIPLES["query"] * 2,
        "sentence2": TRIPLES["positive"] + TRIPLES["negative"],
        "label": [0] * 60 + [2] * 60,
    }
    flags = [f"--eval_data={write_table(Path('nli.csv'), nli)}", "--max_steps=1"]
    assert "may be NLI's or scores" in refusal(EMBEDDER, *line("a", *flags))
    out = run(EMBEDDER, *line("b", *flags, "--data_kind=nli", data="nli.csv")).stdout
    assert "eval nli: 60 sentences with an entailment" in out


def test_the_held_out_rows_leave_each_class_a_pair(line):
    write_table(Path("rows.csv"), {"text": texts(60), "label": [f"c{i // 2}" for i in range(60)]})
    assert "an epoch has 60 rows" in run(EMBEDDER, *line("run", "--max_steps=1")).stdout


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (columns(["anchor", "positive"], 5), "too few distinct texts for a batch of 7"),
        ({"query": texts(30), "passage": ["one", "two"] * 15}, "only 2 rows that share no text"),
        (
            {**columns(["question1", "question2"], 400), "is_duplicate": [0] * 399 + [1]},
            "'is_duplicate' may say",
        ),
        (
            {**columns(["sentence1", "sentence2"], 30), "label": [0, 1, 2] * 10},
            "may be NLI's or scores",
        ),
        ({"text": texts(30), "label": [f"c{i}" for i in range(30)]}, "no class has two texts"),
        ({**columns(["query", "passage"], 30), "ok": ["TRUE", "FALSE"] * 15}, "'ok' may say"),
        (columns(["question", "response"], 30), "beside its texts it has 'response'"),
        ({**columns(["query", "passage"], 30), "label": [1] * 30}, "all its pairs have one score"),
        ({**TRIPLES, "score": range(60)}, "both hard negatives and scores"),
        (columns(["left", "right"], 30), "--anchor_column and --positive_column"),
    ],
)
def test_rows_that_cannot_train_are_refused(table, message, line):
    write_table(Path("rows.csv"), table)
    assert message in refusal(EMBEDDER, *line("run"))


def test_other_bad_input_is_refused(line, photos):
    assert "give no triple" in refusal(
        EMBEDDER, *line("a", data=write_rows(Path("nli.jsonl"), rows(9)))
    )
    assert "a folder of images" in refusal(EMBEDDER, *line("b", data=photos / "val"))
    assert "have only 16 values" in refusal(EMBEDDER, *line("c", "--matryoshka_dims=17"))
    assert "no column named title" in refusal(EMBEDDER, *line("d", "--anchor_column=title"))
    write_table(Path("sts.csv"), KINDS["60 pairs with scores from 0 to 4"])
    assert "a loss of their own" in refusal(EMBEDDER, *line("e", data="rows.csv,sts.csv"))
    assert "from -1 to 1" in refusal(EMBEDDER, *line("f", "--score_loss=mse", data="sts.csv"))


@pytest.mark.parametrize("kind", [*KINDS][:3])
def test_graphs_on_two_simulated_gpus_follow_the_cpu(kind, line):
    write_table(Path("rows.csv"), KINDS[kind])
    flags = ["--dropout=0", "--matryoshka_dims=8", "--mini_batch_tokens=150", "--epochs=3"]
    run(EMBEDDER, *line("cpu", *flags))
    simulation = simulate("embedder", line("gpus", *flags, "--world_size=2", "--graphs=on"), gpus=2)
    assert_same_losses(simulation.losses, losses(Path("cpu")))
    assert len(simulation.replayed_steps) >= 4
    assert_no_read_back(simulation, 4)


def test_cached_gradients_equal_plain_ones_on_a_simulated_gpu_in_bf16(line):
    flags = [
        "--dropout=0.2",
        "--precision=bf16",
        "--mini_batch_tokens=150",
        "--graphs=off",
        "--max_steps=4",
    ]
    plain = simulate("embedder", line("plain", *flags))
    cached = simulate("embedder", line("cached", *flags, "--cache_gradients"))
    assert cached.losses == pytest.approx(plain.losses, rel=2**-7)
