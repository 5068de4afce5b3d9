"""A step that is recorded once and replayed on later inputs gives the losses of an eager one."""

import pytest

from testing.support.image_models import save_model
from testing.support.jobs import TRAINERS, small
from testing.support.simulation import assert_no_read_back, simulate
from testing.support.text_fixtures import SIZES, rows, tiny_model, write_rows


def replayed(trainer, flags, last_step):
    simulation = simulate(trainer, flags, SIMULATED_GRAPHS=1)
    assert simulation.in_step(last_step, "graph") == {"replay": 1}
    assert_no_read_back(simulation, last_step)
    return simulation.losses


def assert_replay_changes_nothing(trainer, flags_for):
    eager = simulate(trainer, flags_for("eager"))
    assert not any(eager.names("graph"))
    assert replayed(trainer, flags_for("replayed"), len(eager.losses) - 1) == eager.losses


@pytest.mark.parametrize("trainer", [trainer for trainer in TRAINERS if trainer != "nli"])
def test_each_image_trainer(trainer, photos, tmp_path):
    # These steps pass the end of an epoch, and that of the updates that spare some parameters.
    flags = ["--precision=bf16", "--max_steps=9", "--kernels=own"]
    assert_replay_changes_nothing(
        trainer, lambda name: small(trainer, photos, tmp_path / name, *flags)
    )


@pytest.mark.parametrize(
    ("trainer", "flags"),
    [
        ("dino", ["--precision=bf16", "--kernels=own"]),
        ("dino", ["--precision=bf16", "--kernels=aten"]),
        ("moco_v3", ["--precision=bf16", "--optimizer=adamw", "--lr=0.01", "--moco_m=0.5"]),
        ("finetune", ["--precision=fp16"]),
    ],
)
def test_a_vit_with_drop_path(trainer, flags, photos, tmp_path):
    save_model("timm_vit", tmp_path / "vit")

    def flags_for(name):
        line = small(trainer, photos, tmp_path / name, *flags, "--max_steps=9", "--drop_path=0.3")
        return [
            *(flag for flag in line if not str(flag).startswith("-a=")),
            "--pretrained",
            tmp_path / "vit",
        ]

    assert_replay_changes_nothing(trainer, flags_for)


@pytest.fixture
def nli(tmp_path):
    """The flags of 24 updates of the model in tmp_path/model, on rows of many lengths."""
    train = write_rows(tmp_path / "train.jsonl", rows(96))
    return lambda name, *flags: [
        *(
            "--model",
            tmp_path / "model",
            "--output_dir",
            tmp_path / name,
            f"--train_data=t:{train}",
        ),
        *(
            "--global_batch_size=4",
            "--epochs=1",
            "--learning_rate=1e-3",
            "-p1",
            "--threads=1",
            *flags,
        ),
    ]


def replayed_steps(simulation):
    return [step for step in range(len(simulation.losses)) if simulation.in_step(step, "graph")]


@pytest.mark.parametrize("family", SIZES)
def test_filler_and_replay_keep_each_text_models_losses(family, nli, tmp_path):
    tiny_model(tmp_path / "model", family)
    simulation = simulate("nli", nli("replayed", "--dropout=0"), SIMULATED_GRAPHS=1)
    assert len(replayed_steps(simulation)) >= 12
    eager = simulate("nli", nli("eager", "--dropout=0"))
    assert simulation.losses == pytest.approx(eager.losses, rel=1e-4)


def test_a_replayed_step_draws_the_dropout_of_an_eager_one(nli, tmp_path):
    """Filler changes the masks, so the eager step is the first of a resumed run with graphs."""
    tiny_model(tmp_path / "model", "bert", heads=2)
    flags = ["--dropout=0.2", "--precision=bf16", "--deterministic", "--resume=auto"]
    whole = simulate("nli", nli("whole", *flags), SIMULATED_GRAPHS=1)
    step = replayed_steps(whole)[5]
    simulate("nli", nli("broken", *flags, f"--max_steps={step}"), SIMULATED_GRAPHS=1)
    broken = simulate("nli", nli("broken", *flags), SIMULATED_GRAPHS=1)
    assert step not in replayed_steps(broken) and broken.losses == whole.losses
