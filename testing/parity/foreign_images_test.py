"""Image checkpoints as other programs save them give those programs' results."""

import argparse
import json
import re
import shutil
from pathlib import Path

import numpy as np
import peft
import pytest
import timm
import torch
import torchvision
import transformers
from PIL import Image
from safetensors.torch import load_file

from testing.support import image_models
from testing.support.image_models import HF_MEAN, HF_STD, SIDE, pixels_of, predict, randomised
from testing.support.programs import refusal, run

IMAGENET = timm.data.IMAGENET_DEFAULT_MEAN, timm.data.IMAGENET_DEFAULT_STD
VIT = {"img_size": SIDE, "patch_size": 8, "embed_dim": 128, "depth": 2, "num_heads": 2}
SIZE = f"--image_size={SIDE}"


@pytest.fixture(autouse=True)
def pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)
    return image_models.write_pictures(tmp_path / "images", SIDE, 2)


def assert_features(model, expected, *flags):
    said = run("tools/embed", model, "images", "out.npy", *flags).stdout
    np.testing.assert_allclose(np.load("out.npy"), expected, atol=1e-4, rtol=1e-4)
    return said


def assert_answers(model, logits, *flags):
    got = predict(model, Path("images"), Path("out.csv"), *flags)[1]
    torch.testing.assert_close(got, logits.softmax(1), atol=1e-4, rtol=0)


def features(network, pixels):
    return network.forward_head(network.forward_features(pixels), pre_logits=True)


def test_torchvisions_vit(pictures):
    network = randomised(
        torchvision.models.VisionTransformer(SIDE, 8, 2, 4, 128, 96, num_classes=3)
    )
    torch.save(network.state_dict(), "vit.pth")
    assert_answers("vit.pth", network(pixels_of(pictures, *IMAGENET)), "--num_heads=4")


def test_dinov2s_chunked_blocks(pictures):
    network = randomised(timm.models.VisionTransformer(**VIT, num_classes=0, init_values=1.0))
    teacher = {
        "backbone." + re.sub(r"^blocks\.(\d)", r"blocks.\1.\1", name): tensor
        for name, tensor in network.state_dict().items()
    }
    others = {name: torch.zeros(1, 128) for name in ("backbone.mask_token", "backbone.own_token")}
    torch.save({"teacher": teacher | others}, "teacher.pth")
    said = assert_features("teacher.pth", network(pixels_of(pictures, *IMAGENET)))
    assert "not used: teacher.backbone.own_token\n" in said


VARIANTS = {
    "mae": lambda: timm.models.VisionTransformer(**VIT, num_classes=3, global_pool="avg"),
    "distilled": lambda: timm.models.deit.VisionTransformerDistilled(**VIT, num_classes=3),
    "deit3": lambda: timm.models.VisionTransformer(
        **VIT, num_classes=3, no_embed_class=True, init_values=1.0
    ),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_mae_and_deit_open_train_and_export(variant, pictures, photos):
    network, pixels = randomised(VARIANTS[variant]()), pixels_of(pictures, *IMAGENET)
    state = {re.sub(r"ls(\d)\.gamma", r"gamma_\1", k): v for k, v in network.state_dict().items()}
    torch.save({"model": state}, "vit.pth")
    assert_features("vit.pth", features(network, pixels))
    assert_answers("vit.pth", network(pixels))

    run("tools/export", "vit.pth", "timm", "--format=timm")
    run("tools/export", "vit.pth", "vit.onnx")
    assert_answers("timm", network(pixels))
    for _, got in (
        image_models.by_timm(Path("timm"), pictures),
        image_models.by_onnx_runtime(Path("vit.onnx"), pictures),
    ):
        torch.testing.assert_close(got, network(pixels).softmax(1), atol=1e-4, rtol=0)
    flags = ["--pretrained=vit.pth", "--image_size=16", "-b8", "--max_steps=2", "--output_dir=run"]
    run("trainers/finetune", photos, *flags)
    assert predict("run", Path("images"), Path("out.csv"))[1].isfinite().all()


@pytest.mark.parametrize(
    ("kind", "class_name"),
    [
        ("deit", "DeiTForImageClassification"),
        ("deit", "DeiTForImageClassificationWithTeacher"),
        ("vit_mae", "ViTMAEForPreTraining"),
    ],
)
def test_transformers_deit_and_mae(kind, class_name, pictures):
    sizes = {"hidden_size": 48, "num_hidden_layers": 2, "num_attention_heads": 2}
    if kind == "vit_mae":
        sizes |= {"mask_ratio": 0.0, "decoder_num_hidden_layers": 1, "decoder_hidden_size": 32}
    config = transformers.AutoConfig.for_model(kind, image_size=SIDE, patch_size=8, **sizes)
    network = randomised(getattr(transformers, class_name)(config))
    network.save_pretrained("model", max_shard_size="200KB")
    square = {"height": SIDE, "width": SIDE}
    settings = {"size": square, "crop_size": square, "image_mean": HF_MEAN, "image_std": HF_STD}
    Path("model/preprocessor_config.json").write_text(json.dumps(settings))
    pixels = pixels_of(pictures, HF_MEAN, HF_STD)
    if kind == "deit":
        assert_answers("model", network(pixels).logits)
    else:
        assert_features("model", network.vit(pixels).last_hidden_state[:, 0])


def test_a_sequential_head_and_one_network_under_two_names(pictures):
    network = torchvision.models.resnet18()
    network.fc = torch.nn.Sequential(torch.nn.Dropout(), torch.nn.Linear(512, 3))
    body = torch.nn.Sequential(*list(randomised(network).children())[:-1])
    torch.save(torch.nn.ModuleDict({"body": body, "net": network}).state_dict(), "net.pth")
    assert_answers("net.pth", network(pixels_of(pictures, *IMAGENET)), SIZE)
    network.fc = torch.nn.Sequential(torch.nn.Linear(512, 8), torch.nn.Linear(8, 3))
    torch.save(network.state_dict(), "net.pth")
    assert "only a single linear layer at fc" in refusal("tools/predict", "net.pth", "images")


def test_timms_checkpoint_gives_its_average_and_its_preprocessing(pictures):
    name = "vit_tiny_patch16_224"
    raw, average = (randomised(timm.create_model(name, img_size=SIDE)) for _ in range(2))
    Path("run").mkdir()
    timm.utils.CheckpointSaver(
        raw,
        torch.optim.SGD(raw.parameters()),
        args=argparse.Namespace(model=name),
        model_ema=timm.utils.ModelEmaV3(average),
        checkpoint_dir="run",
    ).save_checkpoint(0, metric=1.0)
    # So small an image is not cropped.
    wanted = {"input_size": (3, SIDE, SIDE), "crop_pct": 1.0}
    settings = timm.data.resolve_data_config(wanted, model=raw)
    transform = timm.data.create_transform(**settings)
    pixels = torch.stack([transform(Image.open(path)) for path in pictures])
    file = "run/model_best.pth.tar"
    for network, flags in ((average, []), (raw, ["--model_prefix=state_dict"])):
        said = run("tools/embed", file, "images", "out.npy", *flags).stdout
        got = torch.from_numpy(np.load("out.npy"))
        assert torch.cosine_similarity(got, features(network, pixels)).min() > 0.9999
        assert flags or "'state_dict_ema'" in said

    torch.save(
        {"arch": "resnetblur18", "state_dict": torchvision.models.resnet18().state_dict()},
        "blur.pth",
    )
    assert "'resnetblur18', which is not supported" in refusal(
        "tools/embed", "blur.pth", "images", "b.npy"
    )


def test_moco_v3s_small_vit_has_twelve_heads_in_any_file(pictures):
    network = randomised(timm.models.VisionTransformer(**VIT | {"embed_dim": 384, "num_heads": 12}))
    angles = torch.arange(4.0)[:, None] / 10000 ** (torch.arange(96) / 96)
    waves = torch.cat([angles.sin(), angles.cos()], 1)
    network.pos_embed[0, 1:] = torch.cat([waves.repeat_interleave(4, 0), waves.repeat(4, 1)], 1)
    torch.save({"model": network.state_dict()}, "deit.pth")
    assert_features("deit.pth", features(network, pixels_of(pictures, *IMAGENET)))


@pytest.mark.parametrize("name", ["bare.pth", "bare.safetensors"])
def test_a_bare_export_keeps_its_heads_and_preprocessing_and_destroys_nothing(name, pictures):
    network = image_models.save_model("hf_vit", Path("model"))
    expected = network.vit(pixels_of(pictures, HF_MEAN, HF_STD)).last_hidden_state[:, 0]
    for _ in range(2):
        run("tools/export", "model", name)
    assert_features(name, expected)
    assert "cls_token" in (torch.load if name.endswith("pth") else load_file)(name)

    shutil.copy("model/model.safetensors", name)
    run("tools/export", "model", "tuned", "--format=transformers")
    network.save_pretrained("tuned")
    Path("labels.txt").write_text("the user's list")
    assert "--overwrite" in refusal("tools/export", "model", name)
    assert "--overwrite" in refusal("tools/export", "model", "tuned", "--format=timm")
    assert "labels.txt exists" in refusal("tools/embed", "model", "images", "labels.npy")
    assert Path(name).read_bytes() == Path("model/model.safetensors").read_bytes()
    run("tools/export", "model", name, "--overwrite")


def test_a_timm_vit_that_was_saved_at_another_size(pictures):
    network = image_models.save_model("timm_dinov2", Path("model"))
    config = json.loads(Path("model/config.json").read_text())
    del config["model_args"]["img_size"]
    Path("model/config.json").write_text(json.dumps(config))
    assert_answers("model", network(pixels_of(pictures, *IMAGENET)))


def test_a_vit_with_no_processor_and_with_an_adapter(pictures):
    network = image_models.save_model("hf_vit", Path("model"))
    Path("model/preprocessor_config.json").unlink()
    pixels = pixels_of(pictures, [0.5] * 3, [0.5] * 3)
    assert_answers("model", network(pixels).logits)
    assert "copy that file from the base model" in run("tools/predict", "model", "images").stderr

    lora = peft.LoraConfig(
        target_modules="all-linear", init_lora_weights=False, modules_to_save=["classifier"]
    )
    base = transformers.AutoModelForImageClassification.from_pretrained("model")
    adapted = peft.get_peft_model(base, lora).eval().requires_grad_(False)
    adapted.save_pretrained("adapter")
    assert_answers("adapter", adapted(pixels).logits)
