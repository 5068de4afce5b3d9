"""Tokenizers trained here, against the `tokenizers` library."""

import json

import pytest
import tokenizers

from testing.programs import refusal
from testing.text_fixtures import tiny_model, train_tokenizer
from testing.token_ids import assert_same_ids, random_pairs, sweep_pairs


@pytest.fixture(scope="module", params=[("bert", True), ("bert", False), ("roberta", False)])
def model(request, tmp_path_factory):
    family, lowercase = request.param
    folder = tiny_model(tmp_path_factory.mktemp("model"), family)
    corpus = [text for pair in random_pairs(3000, seed=1) for text in pair]
    train_tokenizer(family, corpus, 9000, lowercase).save_pretrained(folder)
    return folder, tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))


@pytest.mark.parametrize("max_length", [15, 16, 512])
def test_random_text(model, max_length):
    assert_same_ids(*model, random_pairs(3000), max_length)


def test_every_code_point(model):
    assert_same_ids(*model, sweep_pairs(), 10000)


def test_the_older_vocabulary_files_and_an_unknown_step(model):
    folder, library = model
    description = json.loads((folder / "tokenizer.json").read_text())
    (folder / "tokenizer.json").write_text(
        json.dumps({**description, "normalizer": {"type": "Nmt"}})
    )
    assert "normalizer Nmt" in refusal("testing/text_probe", "tokenize", folder, 9)

    (folder / "tokenizer.json").unlink()
    library.model.save(str(folder))
    assert_same_ids(
        folder, library, [p for p in random_pairs(500) if "<mask>" not in p[0] + p[1]], 512
    )
