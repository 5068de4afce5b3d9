"""Tiny random sentence encoders, used and trained, against sentence-transformers."""

import json
import shutil
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import evaluation, modules
from sentence_transformers.sentence_transformer import losses as their_losses

from testing.reference.nli import wholly_in_float64
from testing.support.parity import assert_gradients_agree, assert_tensors_agree, buffers, load
from testing.support.programs import losses, metrics, refusal, run
from testing.support.sentence_fixtures import columns, texts, write_table
from testing.support.text_fixtures import tiny_model

TEXTS = [*texts(6), "A", texts(1, longest=400)[0] * 3]
MODES = ["cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken"]
ROWS = 7


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(family="bert", mode="mean", steps=(), include_prompt=True, **settings):
    """Writes a model in the library's present form, into `model`."""
    tiny_model(Path("encoder"), family)
    encoder = modules.Transformer("encoder", max_seq_length=150)
    pooling = modules.Pooling(16, mode, include_prompt)
    model = SentenceTransformer(modules=[encoder, pooling, *steps], device="cpu", **settings)
    model.save("model", create_model_card=False)
    return model


def embed(model, *flags):
    run("tools/embed", model, write_table(Path("texts.csv"), {"text": TEXTS}), "out.npy", *flags)
    return np.load("out.npy")


def edit(path, **entries):
    Path(path).write_text(json.dumps(json.loads(Path(path).read_text()) | entries))


def copied():
    """Returns the folder that embedder writes of `model`, with no update."""
    data = write_table(Path("pairs.csv"), columns(["anchor", "positive"], 8))
    run("trainers/embedder", data, "--model=model", "-b=4", "--max_steps=0", "--output_dir=run")
    return "run/final"


@pytest.mark.parametrize(
    ("family", "mode"),
    [("bert", MODES), ("roberta", "cls"), ("mpnet", MODES[::-1]), ("modernbert", "lasttoken")],
)
@pytest.mark.parametrize("include_prompt", [True, False])
def test_each_pooling_with_a_prompt_is_read_and_written(family, mode, include_prompt):
    prompts = {"query": "the dog: ", "topic": "garden "}
    model = saved(family, mode, (), include_prompt, prompts=prompts, default_prompt_name="topic")
    assert_allclose(embed("model"), model.encode(TEXTS), atol=1e-4)
    assert_allclose(embed("model", "--prompt_name=query"), model.encode_query(TEXTS), atol=1e-4)
    assert_allclose(SentenceTransformer(copied()).encode(TEXTS), model.encode(TEXTS), atol=1e-6)


def test_dense_and_normalising_steps_in_the_new_form_the_old_and_the_oldest():
    linear = modules.Dense(12, 10, bias=False, activation_function=None)
    model = saved("distilbert", steps=[modules.Dense(16, 12), modules.Normalize(), linear])
    expected = model.encode(TEXTS)
    assert_allclose(embed("model"), expected, atol=1e-5)
    assert_allclose(embed("model", "--truncate_dim=4"), expected[:, :4], atol=1e-5)
    assert_allclose(embed("model", "--prompt=a "), model.encode(TEXTS, prompt="a "), atol=1e-5)

    old = Path(copied())
    assert_allclose(embed(old), expected, atol=1e-5)
    assert_allclose(SentenceTransformer(str(old)).encode(TEXTS), expected, atol=1e-6)

    (old / "0_Transformer").mkdir()
    for name in ("config.json", "model.safetensors", "sentence_bert_config.json", "tokenizer*"):
        for file in old.glob(name):
            shutil.move(file, old / "0_Transformer")
    steps = json.loads((old / "modules.json").read_text())
    (old / "modules.json").write_text(
        json.dumps([steps[0] | {"path": "0_Transformer"}, *steps[1:]])
    )
    assert_allclose(embed(old), expected, atol=1e-5)


def test_the_old_settings_give_the_length_and_the_case():
    saved("roberta")
    edit("model/sentence_bert_config.json", max_seq_length=9, do_lower_case=True)
    assert_allclose(embed("model"), SentenceTransformer("model").encode(TEXTS), atol=1e-5)


def test_what_is_not_computed_is_refused_by_name():
    line = ["tools/embed", "model", write_table(Path("a.csv"), {"text": TEXTS}), "out.npy"]
    saved(steps=[modules.LayerNorm(16)])
    assert "LayerNorm, is not supported" in refusal(*line)
    saved(steps=[modules.Dense(16, 16, use_residual=True)])
    assert "use_residual" in refusal(*line)
    saved(steps=[modules.Dense(16, 16, activation_function=torch.nn.Sigmoid())])
    assert "Sigmoid is not supported" in refusal(*line)
    saved()
    assert "no prompt named 'title'" in refusal(*line, "--prompt_name=title")
    edit("model/config_sentence_transformers.json", model_type="SparseEncoder")
    assert "SparseEncoder" in refusal(*line)


def nested(model):
    return their_losses.MatryoshkaLoss(
        model, their_losses.MultipleNegativesRankingLoss(model), [16, 8, 4]
    )


PAIR = ["anchor", "positive"]


# Each has the columns of its texts, Lockstep's flags, and the library's loss.
def squared_error(model):
    """The library casts the scores to float32, which holds these exactly."""
    return their_losses.CosineSimilarityLoss(
        model,
        lambda cosines, scores: torch.nn.functional.mse_loss(cosines, scores.type_as(cosines)),
    )


LOSSES = {
    "pairs": (PAIR, [], their_losses.MultipleNegativesRankingLoss),
    "negatives": (
        [*PAIR, "negative_1", "negative_2"],
        ["--scale=30"],
        lambda model: their_losses.MultipleNegativesRankingLoss(model, 30),
    ),
    "cached": (
        [*PAIR, "negative"],
        ["--cache_gradients"],
        their_losses.MultipleNegativesRankingLoss,
    ),
    "nested": ([*PAIR, "negative"], ["--matryoshka_dims=4,8"], nested),
    "cosent": (["sentence1", "sentence2"], [], their_losses.CoSENTLoss),
    "mse": (["sentence1", "sentence2"], ["--score_loss=mse"], squared_error),
}


def both(name, steps, dtype, *flags):
    """The whole set is one batch, so its order changes nothing. Returns the library's side."""
    names, own_flags, make_loss = LOSSES[name]
    model = saved("mpnet" if name == "negatives" else "bert").to(dtype).eval()
    table, scores = columns(names, ROWS), [i % 5 / 4 for i in range(ROWS)]
    data = write_table(
        Path("rows.csv"), table | ({"score": scores} if "sentence1" in table else {})
    )
    run(
        "trainers/embedder",
        *(data, "--model=model", f"-b={ROWS}", "--epochs=10", f"--max_steps={steps}", "-p1"),
        *("--world_size=2", "--mini_batch_tokens=60", "--val_fraction=0", "--dropout=0"),
        *("--lr=1e-4", "--output_dir=run", *own_flags, *flags),
    )

    trained = {
        key: value
        for key, value in model[0].model.named_parameters()
        if not key.startswith("pooler")
    }
    groups = [
        {"params": [each for each in trained.values() if each.dim() == 1], "weight_decay": 0},
        {"params": [each for each in trained.values() if each.dim() > 1], "weight_decay": 0.01},
    ]
    optimizer = torch.optim.AdamW(groups, 1e-4)
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, 1, 10)
    loss, expected = make_loss(model), []
    for _ in range(steps):
        optimizer.zero_grad()
        with wholly_in_float64() if dtype == torch.float64 else nullcontext():
            value = loss(
                [model.preprocess(table[name]) for name in names], torch.tensor(scores, dtype=dtype)
            )
        value.backward()
        torch.nn.utils.clip_grad_norm_(trained.values(), 1)
        optimizer.step()
        schedule.step()
        expected.append(value.item())
    return expected, trained, optimizer


@pytest.mark.parametrize("name", LOSSES)
def test_ten_steps_in_float64(name):
    expected, trained, _ = both(name, 10, torch.float64, "--precision=fp64")
    assert_allclose(losses(Path("run")), expected, rtol=1e-8)
    ours = {key.split(".", 1)[1]: value for key, value in load(Path("run"))["state_dict"].items()}
    assert_tensors_agree(dict(sorted(ours.items())), dict(sorted(trained.items())))


@pytest.mark.parametrize("name", LOSSES)
def test_one_step_in_float32(name):
    expected, _, optimizer = both(name, 1, torch.float32)
    assert_allclose(losses(Path("run")), expected, rtol=1e-5)
    theirs = buffers({"optimizer": optimizer.state_dict()})
    assert_gradients_agree(buffers(load(Path("run"))), theirs, per_tensor=1e-4)


def test_the_scores_are_those_of_the_librarys_evaluators():
    model = saved()
    first, second = texts(30), texts(30, seed=1)
    queries, gold = [first[i % 20] for i in range(30)], [i % 4 for i in range(30)]
    similar = write_table(Path("sts.csv"), {"sentence1": first, "sentence2": second, "score": gold})
    pairs = write_table(Path("pairs.csv"), {"query": queries, "passage": second})
    run(
        "trainers/embedder",
        "--evaluate",
        "--model=model",
        f"--eval_data={similar},{pairs}",
        "--world_size=2",
        "--output_dir=run",
    )
    ours = metrics(Path("run"), "eval")

    theirs = evaluation.EmbeddingSimilarityEvaluator(first, second, gold)(model)
    assert ours[0]["spearman"] == pytest.approx(theirs["spearman_cosine"], abs=1e-6)
    relevant = {
        query: {b for a, b in zip(queries, second, strict=True) if a == query} for query in queries
    }
    named = [dict(zip(each, each, strict=True)) for each in (queries, second)]
    theirs = evaluation.InformationRetrievalEvaluator(*named, relevant)(model)
    for measure in ("ndcg", "mrr", "recall"):
        assert ours[1][measure] == pytest.approx(100 * theirs[f"cosine_{measure}@10"])
