"""A step that is recorded once and replayed on later inputs gives the losses of an eager one."""

import pytest

from testing.support.image_models import save_model
from testing.support.jobs import on_weights, small
from testing.support.simulation import assert_no_read_back, simulate
from testing.support.text_fixtures import rows, tiny_model, write_rows

# These steps pass the end of an epoch, and that of the updates that spare some parameters.
STEPS = ["--max_steps=6", "--kernels=own", "--precision=bf16"]


def assert_replay_changes_nothing(trainer, flags_for, gpus=1):
    eager = simulate(trainer, [*flags_for("eager"), "--graphs=off"], gpus)
    replayed = simulate(trainer, flags_for("replayed"), gpus)
    assert not eager.replayed_steps and replayed.replayed_steps[-1] == 5
    assert_no_read_back(replayed, 5)
    assert replayed.losses == eager.losses


@pytest.mark.parametrize(
    ("trainer", "flags"),
    [
        ("moco", ["--bn_groups=4"]),  # Its shuffle sends other counts in each step.
        ("simclr", ["--bn_groups=1", "--gradient_compression=bf16"]),  # Backward communicates.
        ("finetune", ["--bn_groups=2", "--gradient_accumulation_steps=2", "--shard_optimizer"]),
    ],
)
def test_two_ranks(trainer, flags, photos, tmp_path):
    assert_replay_changes_nothing(
        trainer, lambda name: small(trainer, photos, tmp_path / name, *STEPS, *flags), gpus=2
    )


def test_a_planted_fault_on_one_rank_makes_all_go_on_eagerly(photos, tmp_path):
    save_model("timm_vit", tmp_path / "vit")

    def train(name, *flags, **options):
        line = small("dino", photos, tmp_path / name, *STEPS, *flags)
        return simulate("dino", on_weights(line, tmp_path / "vit"), 2, **options)

    expected = train("eager", "--graphs=off").losses
    for fault, cause in {"stale_input": "differs from", "wait_in_capture": "captured"}.items():
        simulation = train(fault, SIMULATED_FAULT=fault)
        (warning,) = (line for line in simulation.errors.splitlines() if "graph" in line)
        assert cause in warning and "on rank 1, so the run goes on without graphs" in warning
        assert simulation.losses == expected and not {*simulation.replayed_steps} - {1}
    assert "use --graphs=off" in train("on", "--graphs=on", code=1, SIMULATED_FAULT=fault).errors


@pytest.mark.parametrize(
    ("trainer", "flags"),
    [
        ("dino", []),
        ("dino", ["--kernels=aten"]),
        ("moco_v3", ["--optimizer=adamw", "--lr=0.01", "--moco_m=0.5"]),
        ("finetune", ["--precision=fp16"]),
    ],
)
def test_a_vit_with_drop_path(trainer, flags, photos, tmp_path):
    save_model("timm_vit", tmp_path / "vit")

    def flags_for(name):
        line = small(trainer, photos, tmp_path / name, *STEPS, *flags, "--drop_path=0.3")
        return on_weights(line, tmp_path / "vit")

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


def test_text_on_two_ranks_with_accumulation(nli, tmp_path):
    tiny_model(tmp_path / "model", "bert")
    flags = ["--dropout=0", "--global_batch_size=6", "--gradient_accumulation_steps=2", "-g=2"]
    replayed = simulate("nli", nli("replayed", *flags), 2)
    assert len(replayed.replayed_steps) >= 8
    eager = simulate("nli", nli("eager", *flags, "--graphs=off"), 2)
    assert replayed.losses == pytest.approx(eager.losses, rel=1e-4)


def test_a_replayed_step_draws_the_dropout_of_an_eager_one(nli, tmp_path):
    """Fillers change the masks, so the eager step is the first of a resumed run with graphs."""
    tiny_model(tmp_path / "model", "bert", heads=2)
    flags = ["--dropout=0.2", "--precision=bf16", "--deterministic", "--resume=auto"]
    flags += ["--gradient_accumulation_steps=2"]
    whole = simulate("nli", nli("whole", *flags))
    step = whole.replayed_steps[5]
    simulate("nli", nli("broken", *flags, f"--max_steps={step}"))
    broken = simulate("nli", nli("broken", *flags))
    assert step not in broken.replayed_steps and broken.losses == whole.losses
