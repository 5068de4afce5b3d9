"""Tiny random models of each family on two ranks, against transformers on padded batches."""

import pytest
import torch
from numpy.testing import assert_allclose

from testing.parity import assert_tensors_agree, load
from testing.programs import losses, run
from testing.reference.nli import Recipe
from testing.text_fixtures import (
    LABELS,
    SIZES,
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


def both(start, folder, steps, dtype, *flags):
    """Trains ours into `folder`. Returns transformers' losses and recipe."""
    data = write_rows(folder.parent / "rows.jsonl", ROWS)
    run(
        "trainers/nli",
        *("--model", start, f"--train_data=t:{data}", "--output_dir", folder, "--max_steps", steps),
        *("-g", 2, "--per_gpu_train_batch_size", 2, "--gradient_accumulation_steps", 2, "-p1"),
        *("--max_length", MAX_LENGTH, "--dropout=0", "--learning_rate=5e-5", "--weight_decay=0.01"),
        *flags,
    )
    orders = run("testing/text_probe", "order", len(ROWS), 2).stdout.splitlines()
    batches = [b for order in orders for b in torch.tensor([*map(int, order.split())]).split(8)]
    weights = torch.promote_types(dtype, torch.float32)
    model = load_model(start).to(weights)
    recipe, expected = Recipe(model, 5e-5, total=13, warmup=1, decay=0.01), []
    for batch in batches[:steps]:
        some = [ROWS[i] for i in batch]
        labels = torch.tensor([LABELS.index(row["label"]) for row in some])
        with torch.autocast("cpu", dtype, enabled=dtype != weights):
            loss = model(**padded(start, model, some, MAX_LENGTH), labels=labels).loss
        loss.backward()
        recipe.update()
        expected.append(loss.item())
    return expected, recipe


def test_ten_steps_in_float64(start, tmp_path):
    expected, recipe = both(start, tmp_path / "run", 10, torch.float64, "--precision=fp64")
    assert_allclose(losses(tmp_path / "run"), expected, rtol=1e-8)
    states = (load(tmp_path / "run")["state_dict"], recipe.model.state_dict())
    assert_tensors_agree(*(dict(sorted(state.items())) for state in states))


def test_ten_steps_in_bfloat16(start, tmp_path):
    expected, _ = both(start, tmp_path / "run", 10, torch.bfloat16, "--precision=bf16")
    assert_allclose(losses(tmp_path / "run"), expected, rtol=torch.finfo(torch.bfloat16).eps)


def test_one_step_in_float32_and_the_saved_folder(start, tmp_path):
    folder = tmp_path / "run"
    expected, recipe = both(start, folder, 1, torch.float32)
    assert_allclose(losses(folder), expected, rtol=1e-5)
    # The first moment is now a tenth of the clipped gradient. The saved ones that decay come first.
    names = sorted(load(folder)["state_dict"], key=lambda n: "bias" in n or "LayerNorm.weight" in n)
    moments = [recipe.optimizer.state[recipe.model.get_parameter(n)]["exp_avg"] for n in names]
    theirs = torch.cat([moment.flatten() for moment in moments])
    ours = torch.cat([s["exp_avg"].flatten() for s in load(folder)["optimizer"]["state"].values()])
    assert (ours - theirs).norm() < 5e-3 * theirs.norm()

    flags = [
        "--evaluate",
        f"--eval_data=e:{tmp_path}/rows.jsonl",
        "--output_dir",
        tmp_path / "eval",
    ]
    run("trainers/nli", "--model", folder / "final", *flags)
    saved = load_model(folder / "final")
    reference = saved(**padded(folder / "final", saved, ROWS, 156)).logits
    assert list(saved.config.id2label.values()) == LABELS
    torch.testing.assert_close(logits(tmp_path / "eval", "e"), reference, rtol=0, atol=1e-5)
    assert torch.equal(
        *(padded(f, saved, ROWS, 156)["input_ids"] for f in (start, folder / "final"))
    )
