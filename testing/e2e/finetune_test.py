"""//trainers:finetune as a user runs it."""

import json
import os
import shutil

import pytest
import torch

from testing.support.image_models import save_model
from testing.support.jobs import on_weights, small
from testing.support.parity import load
from testing.support.programs import assert_same_losses, free_port, losses, metrics, refusal, run
from testing.support.simulation import assert_no_read_back, simulate

FINETUNE = "trainers/finetune"
NOISE = ["--drop_path=0.3", "--mixup=0.8", "--cutmix=1", "--randaugment=2", "--balance_classes"]


@pytest.fixture(scope="module")
def vit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vit")
    save_model("hf_registers", folder)
    return folder


@pytest.fixture
def flags(vit, photos, tmp_path):
    return lambda name, *more: [
        photos,
        "--pretrained",
        vit,
        "--image_size=24",
        "-b=16",
        "--seed=0",
        "-p1",
        "--threads=1",
        "--output_dir",
        tmp_path / name,
        *more,
    ]


def test_the_demo_learns_and_leads_with_its_answer(tmp_path):
    out = run(FINETUNE, "--world_size=2", "--output_dir", tmp_path).stdout
    best = max(line["top1"] for line in metrics(tmp_path, "eval"))
    assert best > 60
    page = (tmp_path / "report.html").read_text()
    for text in (out[-2000:], page):
        assert f"{best:.2f}" in text and "model_best.pth.tar" in text and "predict " in text
    assert page.index("model_best.pth.tar") < page.index("recall") < page.index("<svg")


def test_it_resumes_bit_for_bit_with_all_its_noise(flags, tmp_path):
    noisy = [*NOISE, "--world_size=2", "--resume=auto"]
    run(FINETUNE, *flags("unbroken", *noisy, "--max_steps=8"))
    for end in (3, 8):
        run(FINETUNE, *flags("resumed", *noisy, f"--max_steps={end}"))
    assert losses(tmp_path / "resumed") == losses(tmp_path / "unbroken")
    torch.testing.assert_close(
        *(load(tmp_path / name)["state_dict"] for name in ("resumed", "unbroken")), rtol=0, atol=0
    )
    run(FINETUNE, *flags("recomputed", *noisy, "--max_steps=8", "--gradient_checkpointing"))
    assert losses(tmp_path / "recomputed") == pytest.approx(losses(tmp_path / "unbroken"), rel=1e-6)
    run(FINETUNE, *flags("undropped", *noisy[1:], "--max_steps=8"))
    assert losses(tmp_path / "undropped") != losses(tmp_path / "unbroken")


def test_ranks_and_micro_batches_give_the_same_losses(flags, tmp_path):
    for number, layout in enumerate(
        ["--world_size=1", "--world_size=2", "--world_size=4", "--gradient_accumulation_steps=2"]
    ):
        run(FINETUNE, *flags(str(number), *NOISE[1:], layout, "--max_steps=12"))
        assert_same_losses(losses(tmp_path / str(number)), losses(tmp_path / "0"))


def test_a_vit_on_simulated_gpus(flags, tmp_path):
    common = [*NOISE[1:], "--max_steps=12"]
    run(FINETUNE, *flags("cpu", *common))
    exact = simulate(
        "finetune", flags("fp32", *common, "--world_size=2", "--precision=fp32"), gpus=2
    )
    assert_same_losses(exact.losses, losses(tmp_path / "cpu"))
    assert_no_read_back(exact, 2)
    half = simulate("finetune", flags("bf16", *common, "--precision=bf16"))
    assert half.losses == pytest.approx(exact.losses, rel=2**-6)
    noisy = simulate(
        "finetune",
        flags("noisy", *NOISE, "--max_steps=4", "--precision=bf16", "--gradient_checkpointing"),
    )
    assert_no_read_back(noisy, 2)


@pytest.mark.parametrize("trainer", ["moco", "byol", "simclr", "lincls"])
def test_every_image_trainer_takes_a_vit(trainer, vit, photos, tmp_path):
    line = on_weights(small(trainer, photos, tmp_path / "run"), vit)
    run(f"trainers/{trainer}", *line, "--max_steps=2")
    # The checkpoint alone must bring the ViT, so the last two words, which name it, are dropped.
    run(f"trainers/{trainer}", *line[:-2], "--resume=auto", "--max_steps=3")
    assert len(losses(tmp_path / "run")) == 3
    out = run("tools/embed", tmp_path / "run", photos / "val", tmp_path / "f.npy").stdout
    assert "with vit at 16 pixels" in out and "assumed" not in out


def test_a_folder_with_no_split(flags, photos, tmp_path):
    line = [photos / "train", *flags("run", "--epochs=1")[1:]]
    out = run(FINETUNE, *line, "--val_fraction=0.25", "--labels_per_class=5").stdout
    assert "data:image" in (tmp_path / "run/report.html").read_text()
    assert "20 training images in 4 classes, 20 for validation" in out
    assert json.loads((tmp_path / "run/config.json").read_text())["data"]["classes"][0] == "Bee"


def test_bad_input_exits_with_the_cause_and_the_fix(flags, photos, tmp_path):
    assert "24 or 32" in refusal(FINETUNE, *flags("run", "--image_size=30"))
    assert "--labels_per_class" in refusal(FINETUNE, *flags("run", "--labels_per_class=50"))
    data = shutil.copytree(photos / "train", tmp_path / "data")
    (data / "rare").mkdir()
    shutil.copy(data / "ant/4.jpg", data / "rare")
    assert "'rare'" in refusal(FINETUNE, data, *flags("run", "--val_fraction=0.2")[1:])
    nowhere = {
        "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}",
        "HF_HUB_OFFLINE": "1",
        "HF_HOME": str(tmp_path),
    }
    assert "no/such" in refusal(
        FINETUNE, *flags("run", "--pretrained=no/such"), env=os.environ | nowhere
    )
    assert not (tmp_path / "run/checkpoint.pth.tar").exists()
