"""Tokenizers trained here, against the `tokenizers` library."""

import itertools
import json
import unicodedata

import pytest
import tokenizers
from sentencepiece import sentencepiece_model_pb2

from testing.support.fixtures import slow
from testing.support.programs import refusal
from testing.support.text_fixtures import (
    UNIGRAM,
    from_sentence_piece,
    tiny_model,
    train_sentence_piece,
    train_tokenizer,
)
from testing.support.token_ids import assert_same_ids, random_pairs, sweep_pairs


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
    assert "normalizer Nmt" in refusal("testing/probes/text_probe", "tokenize", folder, 9)

    (folder / "tokenizer.json").unlink()
    library.model.save(str(folder))
    assert_same_ids(
        folder, library, [p for p in random_pairs(500) if "<mask>" not in p[0] + p[1]], 512
    )


def test_nfc_and_tokens_for_runs_of_spaces(tmp_path):
    folder = tiny_model(tmp_path, "modernbert")
    library = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    apart = [(unicodedata.normalize("NFD", text), "") for text, _ in sweep_pairs()]
    marks = "ao\u03b1\u1100\u1161\u11a8\uac00\u09c7\u09be\u0323\u0302\u0301\u0344\u0345"
    marks += "\U00011935\U00011930\U0001e94a"  # These are newer than the library's tables.
    mixed = [("".join(each), "") for each in itertools.product(marks, repeat=3)]
    assert_same_ids(folder, library, random_pairs(3000) + sweep_pairs() + apart + mixed, 10000)


def as_debertas_converter(library, model):
    """Gives it the steps of the published tokenizer.json files, which transformers 5 replaces."""
    steps, proto = tokenizers.normalizers, sentencepiece_model_pb2.ModelProto.FromString(model)
    mapping = steps.Precompiled(proto.normalizer_spec.precompiled_charsmap)
    spaces = steps.Replace(tokenizers.Regex(" {2,}"), " ")
    library.normalizer = steps.Sequence([steps.Strip(), mapping, spaces])


@pytest.mark.parametrize("family", [slow(f) if f == "albert" else f for f in UNIGRAM])
def test_unigram_from_tokenizer_json_and_from_a_sentencepiece_model(family, tmp_path):
    folder = tiny_model(tmp_path, family)
    corpus = [text for pair in random_pairs(1500, seed=1) for text in pair]
    model = train_sentence_piece(family, corpus, 9000)
    from_sentence_piece(family, model).save_pretrained(folder)
    library = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    assert_same_ids(folder, library, random_pairs(3000) + sweep_pairs(), 10000)

    (folder / "tokenizer.json").unlink()
    (folder / UNIGRAM[family][1]).write_bytes(model)
    if family == "deberta-v2":
        as_debertas_converter(library, model)
    assert_same_ids(folder, library, random_pairs(3000), 31)
    (folder / UNIGRAM[family][1]).write_bytes(model[:-9])
    assert "damaged" in refusal("testing/probes/text_probe", "tokenize", folder, 9)


def test_the_steps_of_the_older_converter(tmp_path):
    folder = tiny_model(tmp_path, "albert")
    library, steps = (
        tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")),
        tokenizers.normalizers,
    )
    spaces = steps.Replace(tokenizers.Regex(" {2,}"), "▁")
    library.normalizer = steps.Sequence([steps.NFKD(), steps.Strip(left=False), spaces])
    library.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    library.save(str(folder / "tokenizer.json"))
    settings = folder / "tokenizer_config.json"
    kept = {"do_lower_case": False, "keep_accents": True}
    settings.write_text(json.dumps(json.loads(settings.read_text()) | kept))
    assert_same_ids(folder, library, random_pairs(3000), 512)
