"""Tiny random text models as ONNX files, against `predict` and `embed`."""

import json
import re
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import scipy
import transformers
from numpy.testing import assert_allclose
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules

from testing.support.programs import refusal, run
from testing.support.sentence_fixtures import read_table, texts, write_table
from testing.support.text_fixtures import LABELS, rows, tiny_model, write_rows

INT8 = "--eval_precision=int8"
ROWS = [*rows(30), rows(1)[0] | {"premise": texts(1, longest=400)[0] * 3}]
TEXTS = [row["premise"] for row in ROWS]
POOLINGS = ["cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken"]


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def by_onnx_runtime(file, output, *columns, batch=8):
    """It uses only what the export wrote. Each batch has another length."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(Path(file).parent)
    session = onnxruntime.InferenceSession(file)
    parts = []
    for first in range(0, len(columns[0]), batch):
        some = [column[first : first + batch] for column in columns]
        inputs = tokenizer(
            *some,
            padding=True,
            truncation=True,
            return_token_type_ids=True,
            return_tensors="np",
        )
        parts += session.run(
            [output], {each.name: inputs[each.name] for each in session.get_inputs()}
        )
    return np.concatenate(parts)


def probabilities_by_onnx_runtime(file, **options):
    logits = by_onnx_runtime(file, "logits", TEXTS, [row["hypothesis"] for row in ROWS], **options)
    return scipy.special.softmax(logits, 1)


def predict(*flags):
    run(
        "tools/predict",
        "model",
        write_rows(Path("rows.jsonl"), ROWS),
        "out.csv",
        "--max_length=150",
        *flags,
    )
    return np.array(
        [[float(row[f"p_{label}"]) for label in LABELS] for row in read_table(Path("out.csv"))]
    )


def embed(model, *flags):
    run(
        "tools/embed",
        model,
        write_table(Path("texts.csv"), {"text": TEXTS}),
        "out.npy",
        "--max_length=150",
        *flags,
    )
    return np.load("out.npy")


def save_encoder(steps=()):
    tiny_model(Path("encoder"), "bert")
    parts = [
        modules.Transformer("encoder", max_seq_length=150),
        modules.Pooling(16, POOLINGS),
        *steps,
    ]
    SentenceTransformer(modules=parts, device="cpu").save("model", create_model_card=False)


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        *(
            (family, {})
            for family in [
                "bert",
                "roberta",
                "distilbert",
                "deberta-v2",
                "modernbert",
                "mpnet",
                "albert",
            ]
        ),
        (
            "deberta-v2",
            {
                "conv_kernel_size": 3,
                "share_att_key": False,
                "position_biased_input": True,
                "type_vocab_size": 2,
                "embedding_size": 8,
                "position_buckets": -1,
            },
        ),
    ],
)
def test_a_classifier_and_its_encoder_give_locksteps_results(family, settings):
    tiny_model(Path("model"), family, settings=settings)
    run("tools/export", "model", "classifier/model.onnx", "--max_length=150")
    onnx.checker.check_model("classifier/model.onnx", full_check=True)
    assert_allclose(probabilities_by_onnx_runtime("classifier/model.onnx"), predict(), atol=1e-5)

    transformers.AutoModel.from_pretrained("model").save_pretrained("encoder")
    transformers.AutoTokenizer.from_pretrained("model").save_pretrained("encoder")
    run("tools/export", "encoder", "shipped/model.onnx", "--max_length=150")
    assert_allclose(
        by_onnx_runtime("shipped/model.onnx", "sentence_embedding", TEXTS),
        embed("encoder"),
        atol=2e-5,
    )


def test_a_sentence_encoder_keeps_its_steps():
    save_encoder([modules.Dense(96, 12), modules.Normalize()])
    run("tools/export", "model", "shipped/model.onnx")
    assert_allclose(
        by_onnx_runtime("shipped/model.onnx", "sentence_embedding", TEXTS),
        embed("model"),
        atol=2e-5,
    )

    # The library's ONNX back end reads the states, and then runs the steps that lie beside them.
    Path("shipped/model.safetensors").write_bytes(Path("model/model.safetensors").read_bytes())
    library = SentenceTransformer("shipped", device="cpu")
    assert_allclose(library.encode(TEXTS), embed("model"), atol=2e-5)
    states = library.encode(TEXTS[0], output_value="token_embeddings")
    assert_allclose(
        by_onnx_runtime("shipped/model.onnx", "last_hidden_state", TEXTS[:1])[0], states, atol=2e-5
    )


@pytest.mark.parametrize("family", ["bert", "deberta-v2", "modernbert"])
def test_a_classifier_in_int8_is_near_and_does_not_depend_on_its_batch(family):
    tiny_model(Path("model"), family)
    exact, quantized = predict(), predict(INT8)
    assert 1e-5 < np.abs(quantized - exact).max() < 0.03
    assert (quantized == predict(INT8, "-b=1")).all()

    said = run(
        "tools/export", "model", "out/model.onnx", "--int8", "--data=rows.jsonl", "--max_length=150"
    ).stdout
    shipped = probabilities_by_onnx_runtime("out/model.onnx")
    assert_allclose(shipped, exact, atol=0.03)
    assert (
        np.median(np.abs(probabilities_by_onnx_runtime("out/model.onnx", batch=1) - shipped)) < 1e-6
    )
    gold = [LABELS.index(row["label"]) for row in ROWS]
    for precision, probabilities in {"fp32": exact, "int8": shipped}.items():
        (printed,) = re.findall(rf"in {precision}: [^\n]*?(\d\.\d+)", said)
        assert float(printed) == pytest.approx(np.mean(probabilities.argmax(1) == gold), abs=1e-4)


def test_an_encoder_in_int8_is_scored_on_pairs():
    save_encoder()
    table = {
        "sentence1": TEXTS[:10],
        "sentence2": TEXTS[10:20],
        "score": [i / 10 for i in range(10)],
    }
    said = run(
        "tools/export",
        "model",
        "out/model.onnx",
        "--int8",
        "--data",
        write_table(Path("pairs.csv"), table),
    ).stdout
    shipped = by_onnx_runtime("out/model.onnx", "sentence_embedding", TEXTS)
    for precision, vectors in {"fp32": embed("model"), "int8": shipped}.items():
        cosines = [
            1 - scipy.spatial.distance.cosine(vectors[i], vectors[10 + i]) for i in range(10)
        ]
        assert (
            f"in {precision}: Spearman {scipy.stats.spearmanr(cosines, table['score'])[0]:.4f}"
            in said
        )


def test_an_export_shares_a_folder_only_with_its_own_model():
    tiny_model(Path("model"), "bert")
    tiny_model(Path("other"), "roberta")
    run("tools/export", "model", "out/model.onnx")
    run("tools/export", "model", "out/model_int8.onnx", "--int8")
    for name in ("out/other.onnx", "out/model.onnx"):
        assert "a folder to itself" in refusal("tools/export", "other", name, "--overwrite")
    assert json.loads(Path("out/config.json").read_text())["model_type"] == "bert"

    Path("config.json").write_text('{"port": 80}')
    assert "a folder to itself" in refusal("tools/export", "model", "model.onnx", "--overwrite")
    run("tools/export", "model", "model/model.onnx")


def test_what_an_export_cannot_follow_is_named():
    bart = tiny_model(Path("bart"), "bart")
    assert "--format=transformers" in refusal("tools/export", bart, "out/model.onnx")

    tiny_model(Path("model"), "bert")
    warned = run("tools/export", "model", "out/model.onnx", "--image_size=8", "--labels=a,b").stderr
    assert "--image_size has no effect" in warned and "--labels has no effect" in warned

    tagger = transformers.AutoModelForTokenClassification.from_pretrained("model")
    tagger.save_pretrained("model")
    assert "TokenClassification" in refusal("tools/export", "model", "tagger/model.onnx")
