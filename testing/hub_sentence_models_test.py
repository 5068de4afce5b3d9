"""Real sentence encoders against sentence-transformers. It reads them from the Hugging Face cache,
which testing/run_hub_tests.sh fills first."""

import os

import numpy as np
import pytest
from sentence_transformers import SentenceTransformer

from testing.support.programs import run
from testing.support.sentence_fixtures import texts, write_table

TEXTS = [
    *texts(8),
    "Hi",
    " Wie heißt du? ",
    "Где вокзал?",
    " ".join(texts(12)),
    " ".join(texts(90)),
]


@pytest.mark.parametrize("name", os.environ["HUB_SENTENCE_MODELS"].split())
def test_embeddings_of_short_and_long_texts(name, tmp_path):
    result = run(
        "tools/embed", name, write_table(tmp_path / "a.csv", {"text": TEXTS}), tmp_path / "a"
    )
    assert "texts are truncated" in result.stderr and len(result.stderr.splitlines()) == 1
    expected = SentenceTransformer(name, device="cpu").encode(TEXTS, batch_size=1)
    np.testing.assert_allclose(np.load(tmp_path / "a.npy"), expected, atol=1e-4, rtol=0)
