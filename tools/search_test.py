import json
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers

from testing.support.image_models import save_model
from testing.support.programs import refusal, run
from testing.support.sentence_fixtures import columns, read_table, texts, write_table
from testing.support.text_fixtures import load_model, tiny_model, write_rows

SEARCH = "tools/search"
CORPUS, QUERIES = texts(4500), texts(12, seed=1)  # The corpus is more than one block.


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("model"), "bert")


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def unit_features(model, data, *flags):
    run("tools/embed", model, data, "out.npy", *flags)
    features = np.load("out.npy").astype(float)
    return features / np.linalg.norm(features, axis=1, keepdims=True)


def test_texts_rank_as_in_numpy_and_are_scored(model):
    corpus = write_table(
        Path("corpus.csv"), {"_id": [f"d{i}" for i in range(4500)], "text": CORPUS}
    )
    plain = write_table(Path("plain.csv"), {"text": QUERIES})
    cosines = unit_features(model, plain) @ unit_features(model, corpus).T
    order = np.argsort(-cosines, axis=1)
    answers = [
        [f"d{order[i, 1]}"] if i % 2 else [f"d{order[i, 0]}", f"d{order[i, -1]}"] for i in range(12)
    ]
    rows = [
        {"question": query, "relevant": right}
        for query, right in zip(QUERIES, answers, strict=True)
    ]
    out = run(
        SEARCH, model, corpus, write_rows(Path("queries.jsonl"), rows), "hits.csv", "--top_k=5"
    ).stdout

    hits = read_table(Path("hits.csv"))
    assert [hit["document"] for hit in hits] == [CORPUS[i] for i in order[:, :5].flat]
    assert [float(hit["score"]) for hit in hits] == pytest.approx(
        -np.sort(-cosines)[:, :5].ravel(), abs=2e-6
    )
    assert [hit["relevant_2"] for hit in hits[:2]] == ["true", "false"]
    ndcg = 50 * (1 / np.log2(3) + 1 / (1 + 1 / np.log2(3)))
    assert f"nDCG@10 {ndcg:.2f} MRR@10 75.00 recall@10 75.00 right first 50.00 (12 queries)" in out


def test_a_long_document_scores_as_its_best_window_and_a_long_query_is_cut(model):
    query = " ".join(["garden"] * 14)
    corpus = write_table(Path("corpus.csv"), {"text": [*texts(20), "dog " * 50 + "garden " * 40]})
    queries = write_table(Path("queries.csv"), {"query": [query, query + " dog" * 50, ""]})
    line = [SEARCH, model, corpus, queries, "--top_k=1", "--max_length=16"]
    result = run(*line)
    hits = [json.loads(each) for each in result.stdout.splitlines()]
    assert [(hit["document_id"], hit["score"]) for hit in hits] == [(20, pytest.approx(1))] * 2
    assert (
        "1 of the 3 queries are truncated" in result.stderr and "no text in 1 of" in result.stderr
    )
    assert json.loads(run(*line, "--nowindows").stdout.splitlines()[0])["score"] < 0.9999


def test_a_table_is_searched_for_its_own_texts_by_class(model):
    table = write_table(Path("a.csv"), {"text": [*texts(8), texts(8)[0]], "kind": [*"aabbccdda"]})
    out = run(
        SEARCH, model, table, table, "hits.csv", "--id_column=kind", "--answer_column=kind"
    ).stdout
    hits = read_table(Path("hits.csv"))
    assert len(hits) == 9 * 7 and all(hit["text"] != hit["document"] for hit in hits)
    assert "8 distinct texts" in out and "recall@10 100.00" in out


def test_answers_are_read_as_pandas_writes_them_and_joined_by_query(model):
    corpus = write_table(Path("corpus.csv"), {"number": range(1, 5), "text": CORPUS[:4]})
    asked = {"query": [CORPUS[0], CORPUS[0], CORPUS[2]], "doc_id": [2.0, 1.0, ["3", "4"]]}
    line = [SEARCH, model, corpus, write_table(Path("queries.csv"), asked), "hits.csv"]
    assert "values of its column 'number'" in refusal(*line)
    assert "right first 100.00 (3 queries)" in run(*line, "--id_column=number").stdout


def test_answers_that_look_like_numbers_or_lists_name_only_their_own_texts(model):
    answers = ["2", "[0, 2]", "a dog", "0"]
    pairs = write_table(Path("pairs.csv"), {"question": QUERIES[:4], "answer": answers})
    hits = map(json.loads, run(SEARCH, model, pairs, pairs).stdout.splitlines())
    assert [hit["document"] for hit in hits if hit["relevant"]] == answers
    out = run("trainers/embedder", pairs, "--model", model, "-b=2", "--max_steps=0").stdout
    assert "train pairs: 4 pairs" in out


def test_blank_lines_and_rows_keep_their_places(model):
    Path("lines.txt").write_text(f"\n{CORPUS[0]}\n\n{CORPUS[1]}\n\n")
    table = write_table(Path("table.csv"), {"text": ["", CORPUS[0], "", CORPUS[1], ""]})
    of_lines = unit_features(model, "lines.txt")
    assert len(of_lines) == 5 and (of_lines == unit_features(model, table)).all()
    hits = run(SEARCH, model, "lines.txt", table, "--top_k=1").stdout.splitlines()
    assert [json.loads(hit)["document_id"] for hit in hits] == [1, 3]


@torch.no_grad()
def test_a_reranker_orders_the_hits_as_in_transformers(model):
    reranker = tiny_model(Path("reranker"), "bert", labels=["score"])
    corpus = write_table(Path("corpus.csv"), {"text": CORPUS[:8]})
    queries = write_table(Path("queries.csv"), {"query": QUERIES[:1]})
    run(SEARCH, model, corpus, queries, "hits.csv", "--reranker=reranker", "--top_k=3")
    pairs = transformers.AutoTokenizer.from_pretrained(reranker)(
        QUERIES[:1] * 8, CORPUS[:8], padding=True, return_tensors="pt"
    )
    scores, order = load_model(reranker)(**pairs).logits[:, 0].sigmoid().topk(3)
    hits = read_table(Path("hits.csv"))
    assert [int(hit["document_id"]) for hit in hits] == order.tolist()
    assert [float(hit["score"]) for hit in hits] == pytest.approx(scores.tolist(), abs=1e-5)
    assert "gives one score" in refusal(SEARCH, model, corpus, queries, "--reranker", model)


def test_hard_negatives_are_never_right_and_train_an_embedder(model):
    table = columns(["question", "answer"], 40)
    table["question"][1] = table["question"][0]
    pairs = write_table(Path("pairs.csv"), table)
    run(SEARCH, model, pairs, pairs, "all.csv", "--hard_negatives=38")
    first = read_table(Path("all.csv"))[0]
    assert {first[f"negative_{i}"] for i in range(1, 39)} == {*table["answer"][2:]}

    run(SEARCH, model, pairs, pairs, "mined.csv", "--hard_negatives=1")
    out = run("trainers/embedder", "mined.csv", "--model", model, "-b=4", "--max_steps=1").stdout
    assert "40 pairs with 40 hard negatives" in out


def test_images_rank_as_in_numpy_and_none_finds_itself(photos):
    save_model("timm_vit", Path("vit"))
    features = unit_features("vit", photos / "val")
    paths = Path("out.txt").read_text().split()
    assert (
        "by class: nDCG@10"
        in run(SEARCH, "vit", photos / "val", photos / "val", "hits.csv", "--top_k=2").stdout
    )
    nearest = -np.sort(-features @ features.T)[:, 1:3]
    found = {path: [] for path in paths}
    for hit in read_table(Path("hits.csv")):
        found[hit["query"]].append(float(hit["score"]))
    np.testing.assert_allclose([*found.values()], nearest, atol=2e-6)

    (hit,) = run(
        SEARCH, "vit", photos / "val", photos / "val" / paths[0], "--top_k=1"
    ).stdout.splitlines()
    assert json.loads(hit)["score"] == pytest.approx(nearest[0, 0], abs=2e-6)


def test_bad_input_is_refused_and_no_input_is_replaced(model, photos):
    table = write_table(Path("a.csv"), {"text": QUERIES, "key": range(100, 112)})
    other = write_table(Path("b.csv"), {"text": QUERIES})
    assert "a folder of images" in refusal(SEARCH, model, photos / "val", table, "hits.csv")
    assert "no query has a right answer" in refusal(
        SEARCH, model, other, table, "hits.csv", "--answer_column=key"
    )
    assert "no column named body" in refusal(
        SEARCH, model, table, table, "hits.csv", "--query_column=body"
    )
    before = other.read_text()
    refusal(SEARCH, model, other, table, other, "--overwrite")
    assert other.read_text() == before
