"""Real models against `tokenizers` and transformers. It reads them from the Hugging Face cache,
which testing/run_hub_tests.sh fills first."""

import json
import os
import shutil

import huggingface_hub
import pytest
import tokenizers
import torch
import transformers

from testing.support.programs import run
from testing.support.text_fixtures import LABELS, logits, padded, rows, write_rows
from testing.support.token_ids import assert_same_ids, random_pairs, sweep_pairs

MODELS = os.environ["HUB_MODELS"].split()


@pytest.mark.parametrize("name", MODELS)
def test_token_ids(name):
    library = tokenizers.Tokenizer.from_file(
        huggingface_hub.hf_hub_download(name, "tokenizer.json")
    )
    assert_same_ids(name, library, random_pairs(3000), 31)
    assert_same_ids(name, library, random_pairs(3000, seed=1) + sweep_pairs(), 10000)


@pytest.mark.parametrize("name", MODELS)
def test_logits(name, tmp_path):
    """Ours reads the hub's own files, and transformers gets only the new head from it."""
    some = rows(6)
    if "ModernBERT" in name:
        some[0]["premise"] = " ".join(row["premise"] for row in rows(200))
    length = 700 if "ModernBERT" in name else 160
    data = write_rows(tmp_path / "rows.jsonl", some)
    flags = ["--model", name, f"--eval_data=e:{data}"]
    flags += [f"--train_data=t:{data}", "--max_steps=0", "--output_dir", tmp_path / "run"]
    run("trainers/nli", *flags)
    run("trainers/nli", *flags, "--resume=auto", "--evaluate", f"--max_length={length}")

    auto = transformers.AutoModelForSequenceClassification
    model, report = auto.from_pretrained(name, num_labels=3, output_loading_info=True)
    ours = auto.from_pretrained(tmp_path / "run/final").state_dict()
    model.load_state_dict({key: ours[key] for key in report["missing_keys"]}, strict=False)
    named = model.config.label2id
    order = sorted(named, key=named.get) if "entailment" in named else LABELS
    with torch.no_grad():
        expected = torch.cat(
            [model.eval()(**padded(name, model, [row], length)).logits for row in some]
        )
    expected = expected[:, [order.index(label) for label in LABELS]]
    torch.testing.assert_close(
        logits(tmp_path / "run/evaluation", "e"), expected, rtol=0, atol=1e-4
    )
    assert list(json.loads((tmp_path / "run/final/config.json").read_text())["label2id"]) == LABELS
    shutil.rmtree(tmp_path / "run")
