"""Tiny random models of each family on two ranks, against transformers on padded batches."""

from contextlib import nullcontext

import pytest
import torch
from numpy.testing import assert_allclose
from torch.nn.functional import cross_entropy

from testing.reference.nli import Recipe, is_spared, wholly_in_float64
from testing.support.parity import assert_gradients_agree, assert_tensors_agree, load
from testing.support.programs import assert_same_losses, losses, run
from testing.support.text_fixtures import (
    LABELS,
    SIZES,
    TRUNKS,
    batches_of,
    labels_of,
    load_model,
    logits,
    padded,
    rows,
    tiny_model,
    write_rows,
)

ROWS = rows(53)  # At batch 8, each epoch ends in a short one.
MAX_LENGTH = 40


@pytest.fixture(scope="module", params=SIZES)
def start(request, tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp(request.param), request.param)


def both(start, folder, steps, dtype, *flags, **settings):
    """Trains ours into `folder`. Returns transformers' losses and recipe."""
    data = write_rows(folder.parent / "rows.jsonl", ROWS)
    run(
        "trainers/nli",
        *("--model", start, f"--train_data=t:{data}", "--output_dir", folder, "--max_steps", steps),
        *("-g", 2, "--per_gpu_train_batch_size", 2, "--gradient_accumulation_steps", 2, "-p1"),
        *("--max_length", MAX_LENGTH, "--dropout=0", "--learning_rate=5e-5", "--weight_decay=0.01"),
        *flags,
    )
    weights = torch.promote_types(dtype, torch.float32)
    model = load_model(start).to(weights)
    recipe, expected = Recipe(model, 5e-5, total=13, warmup=1, decay=0.01, **settings), []
    for some in batches_of(ROWS, 8)[:steps]:
        exact = wholly_in_float64() if dtype == torch.float64 else nullcontext()
        with exact, torch.autocast("cpu", dtype, enabled=dtype != weights):
            outputs = model(**padded(start, model, some, MAX_LENGTH)).logits
            loss = cross_entropy(outputs, labels_of(some))
        loss.backward()
        recipe.update()
        expected.append(loss.item())
    return expected, recipe


def test_ten_steps_in_float64(start, tmp_path):
    expected, recipe = both(start, tmp_path / "run", 10, torch.float64, "--precision=fp64")
    assert_allclose(losses(tmp_path / "run"), expected, rtol=1e-8)
    ours, theirs = load(tmp_path / "run")["state_dict"], dict(recipe.model.named_parameters())
    assert_tensors_agree(dict(sorted(ours.items())), dict(sorted(theirs.items())))
    # The order numbers the optimizer's state. Outside the layers, it varies with transformers.
    assert [name for name in ours if ".0." in name] == [name for name in theirs if ".0." in name]


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        (
            "deberta-v2",
            {"conv_kernel_size": 3, "conv_groups": 2, "conv_act": "gelu", "share_att_key": False},
        ),
        (
            "deberta-v2",
            {
                "position_biased_input": True,
                "type_vocab_size": 2,
                "embedding_size": 8,
                "pos_att_type": ["p2c"],
                "position_buckets": -1,
                "norm_rel_ebd": "none",
            },
        ),
        (
            "deberta-v2",
            {
                "relative_attention": False,
                "pos_att_type": None,
                "norm_rel_ebd": "none",
                "conv_kernel_size": 5,
                "num_hidden_layers": 1,
            },
        ),
        (
            "modernbert",
            {
                "classifier_pooling": "cls",
                "num_hidden_layers": 2,
                "local_rope_theta": 50.0,
                **dict.fromkeys(
                    ["norm_bias", "attention_bias", "mlp_bias", "classifier_bias"], True
                ),
            },
        ),
    ],
)
def test_other_settings_in_float64(family, settings, tmp_path):
    test_ten_steps_in_float64(tiny_model(tmp_path / "model", family, settings=settings), tmp_path)


def test_another_epsilon_and_clipping_norm(tmp_path):
    start, folder = tiny_model(tmp_path / "bert", "bert"), tmp_path / "run"
    flags = ["--precision=fp64", "--adam_epsilon=1e-3", "--max_grad_norm=0.05"]
    expected, _ = both(start, folder, 10, torch.float64, *flags, epsilon=1e-3, max_norm=0.05)
    assert_allclose(losses(folder), expected, rtol=1e-8)


@pytest.mark.parametrize("start", TRUNKS, indirect=True)
def test_ten_steps_in_bfloat16(start, tmp_path):
    expected, _ = both(start, tmp_path / "run", 10, torch.bfloat16, "--precision=bf16")
    assert_allclose(losses(tmp_path / "run"), expected, rtol=torch.finfo(torch.bfloat16).eps)


def test_one_step_in_float32_and_the_saved_folder(start, tmp_path):
    folder = tmp_path / "run"
    expected, recipe = both(start, folder, 1, torch.float32)
    assert_allclose(losses(folder), expected, rtol=1e-5)
    # The first moment is now a tenth of the clipped gradient. The saved ones that decay come first.
    names = sorted(load(folder)["state_dict"], key=lambda name: is_spared(recipe.model, name))
    saved = load(folder)["optimizer"]["state"]
    assert len(saved) == len(recipe.optimizer.state)
    ours = {names[number]: state["exp_avg"] for number, state in saved.items()}
    theirs = {n: recipe.optimizer.state[recipe.model.get_parameter(n)]["exp_avg"] for n in ours}
    assert_gradients_agree(ours, theirs, per_tensor=1e-4)

    flags = [
        "--evaluate",
        f"--eval_data=e:{tmp_path}/rows.jsonl",
        "--output_dir",
        tmp_path / "eval",
    ]
    run("trainers/nli", "--model", folder / "final", *flags)
    saved = load_model(folder / "final")
    reference = saved(**padded(folder / "final", saved, ROWS, MAX_LENGTH)).logits
    assert list(saved.config.id2label.values()) == LABELS
    torch.testing.assert_close(logits(tmp_path / "eval", "e"), reference, rtol=0, atol=1e-5)
    assert torch.equal(
        *(padded(f, saved, ROWS, 156)["input_ids"] for f in (start, folder / "final"))
    )


@pytest.mark.parametrize(
    ("start", "precision"),
    [*((trunk, "fp32") for trunk in TRUNKS), ("deberta-v2", "bf16")],
    indirect=["start"],
)
def test_gradient_checkpointing_changes_no_loss(precision, start, tmp_path):
    data = write_rows(tmp_path / "rows.jsonl", ROWS)
    flags = ["--model", start, f"--train_data=t:{data}", "--global_batch_size=8", "-p1"]
    flags += ["--gradient_accumulation_steps=2", "--dropout=0.2", "--learning_rate=1e-3"]
    for name in ("--gradient_checkpointing", "--nogradient_checkpointing"):
        run(
            "trainers/nli",
            *flags,
            name,
            f"--precision={precision}",
            f"--output_dir={tmp_path / name}",
        )
    ours, plain = map(losses, sorted(tmp_path.glob("--*")))
    if precision == "fp32":
        assert_same_losses(ours, plain)
    assert_allclose(ours, plain, rtol=torch.finfo(torch.bfloat16).eps)
