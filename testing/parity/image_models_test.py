"""Models in each public layout, read and written, against timm, transformers and ONNX Runtime."""

import json
from pathlib import Path

import onnx
import pytest
import torch
import torch.nn.functional as F
from safetensors.torch import save_file

from testing.reference.transforms import MEAN, STD
from testing.support import image_models
from testing.support.fixtures import slow
from testing.support.image_models import (
    CLASSES,
    EXPORTS,
    LAYOUTS,
    SIDE,
    embed,
    pixels_of,
    predict,
    save_model,
    write_pictures,
)
from testing.support.programs import refusal, run


def assert_close(ours, theirs):
    torch.testing.assert_close(ours, theirs, rtol=0, atol=2e-5)


@pytest.mark.parametrize("side", [SIDE, slow(24), 56])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_probabilities_at_any_size(layout, side, tmp_path):
    model = save_model(layout, tmp_path / "model")
    paths = write_pictures(tmp_path / "images", side)
    if layout.startswith("timm"):
        model.set_input_size(img_size=(side, side))
        logits = model(pixels_of(paths, MEAN, STD))
    else:
        options = {"interpolate_pos_encoding": True} if layout == "hf_vit" else {}
        logits = model(
            pixels_of(paths, image_models.HF_MEAN, image_models.HF_STD), **options
        ).logits
    labels, probabilities = predict(
        tmp_path / "model",
        tmp_path / "images",
        tmp_path / "out.csv",
        f"--image_size={side}",
        "-b=2",
    )
    assert_close(probabilities, logits.softmax(1))
    assert labels == [CLASSES[best] for best in logits.argmax(1)]


def test_dinos_file_resizes_its_positions_as_dino_does(tmp_path):
    """DINO's files have no config, and take heads of 64 channels."""
    model = image_models.LAYOUTS["timm_vit"](tmp_path / "model")
    for block in model.blocks:
        block.attn.num_heads, block.attn.head_dim, block.attn.scale = 1, 48, 48**-0.5
    model.reset_classifier(0)
    teacher = {f"backbone.{name}": tensor for name, tensor in model.state_dict().items()}
    torch.save({"teacher": teacher}, tmp_path / "checkpoint.pth")
    paths = write_pictures(tmp_path / "images", 48)

    table = model.pos_embed
    grid = F.interpolate(
        table[:, 1:].unflatten(1, (4, 4)).permute(0, 3, 1, 2), scale_factor=6.1 / 4, mode="bicubic"
    )
    model.set_input_size(img_size=(48, 48))
    model.pos_embed.data = torch.cat([table[:, :1], grid.flatten(2).mT], 1)
    assert_close(
        embed(tmp_path / "checkpoint.pth", tmp_path, "--image_size=48"),
        model(pixels_of(paths, MEAN, STD)),
    )


def test_a_probe_on_several_blocks_and_the_patches(photos, tmp_path):
    model = save_model("timm_vit", tmp_path / "model")
    paths = write_pictures(tmp_path / "images", SIDE)
    run(
        "trainers/lincls",
        photos,
        "--pretrained",
        tmp_path / "model",
        "--n_last_blocks=2",
        "--avgpool_patchtokens",
        "true",
        "--epochs=1",
        "--lr=0.1",
        "--output_dir",
        tmp_path / "run",
    )
    (_, first), (patches, last) = model.get_intermediate_layers(
        pixels_of(paths, MEAN, STD), 2, return_prefix_tokens=True, norm=True
    )
    assert_close(
        embed(tmp_path / "run", tmp_path), torch.cat([first[:, 0], last[:, 0], patches.mean(1)], 1)
    )
    run("tools/export", tmp_path / "run", tmp_path / "probe.onnx")
    assert_close(
        predict(tmp_path / "run", tmp_path / "images", tmp_path / "out.csv")[1],
        image_models.by_onnx_runtime(tmp_path / "probe.onnx", paths)[1],
    )


@pytest.mark.parametrize("name", EXPORTS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_export_gives_predicts_answers(layout, name, tmp_path):
    source, out, images = tmp_path / "model", tmp_path / name, tmp_path / "images"
    save_model(layout, source)
    flags, read = EXPORTS[name]
    if name == "timm" and layout in ("hf_dinov2", "hf_registers", "hf_swiglu"):
        assert "--format=transformers" in refusal("tools/export", source, out, *flags)
        return
    warnings = run("tools/export", source, out, "--image_size=48", *flags).stderr
    classes, theirs = read(out, write_pictures(images, 48))
    _, ours = predict(source, images, tmp_path / "out.csv", "--image_size=48")
    assert classes == CLASSES
    assert ("epsilon" in warnings) == ((layout, name) == ("hf_vit", "timm"))
    assert_close(ours, theirs)
    if out.is_dir():
        assert_close(predict(out, images, tmp_path / "again.csv")[1], theirs)
    else:
        onnx.checker.check_model(out, full_check=True)


@pytest.mark.parametrize("name", EXPORTS)
@pytest.mark.parametrize("layout", ["hf_resnet", "timm_registers"])
def test_a_fine_tuned_model_ships_with_its_preprocessing(layout, name, photos, tmp_path):
    save_model(layout, tmp_path / "model")
    run(
        "trainers/finetune",
        photos,
        "--pretrained",
        tmp_path / "model",
        "--image_size=40",
        "--epochs=1",
        "--nofit_head",  # A head fitted to a random network would magnify any grey level.
        "--nocalibrate",
        "--output_dir",
        tmp_path / "run",
    )
    flags, read = EXPORTS[name]
    run("tools/export", tmp_path / "run", tmp_path / name, *flags)
    classes, theirs = read(tmp_path / name, write_pictures(tmp_path / "images", 70))
    assert classes == sorted(folder.name for folder in (photos / "val").iterdir())
    # Resizing differs from Pillow's by a grey level here and there.
    torch.testing.assert_close(
        predict(tmp_path / "run", tmp_path / "images", tmp_path / "out.csv")[1],
        theirs,
        rtol=0,
        atol=5e-3,
    )


@pytest.mark.parametrize(
    ("layout", "change", "message"),
    [
        ("hf_vit", {"hidden_act": "quick_gelu"}, "hidden_act"),
        ("hf_vit", {"num_channels": 1}, "num_channels"),
        ("hf_vit", {"model_type": "swin"}, "swin"),
        ("hf_resnet", {"downsample_in_first_stage": True}, "downsample_in_first_stage"),
        ("timm_vit", {"global_pool": "map"}, "global_pool"),
        ("timm_vit", {"model_args": {"qk_norm": True}}, "qk_norm"),
    ],
)
def test_what_is_not_computed_is_refused_by_name(layout, change, message, photos, tmp_path):
    save_model(layout, tmp_path)
    config = tmp_path / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    assert message in refusal("tools/embed", tmp_path, photos, tmp_path / "f.npy")


def test_an_image_trainer_refuses_a_text_model(photos, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "bert", "vocab_size": 9}))
    assert "text model" in refusal(
        "trainers/finetune", photos, "--pretrained", tmp_path, cwd=tmp_path
    )


@pytest.mark.parametrize("kind", ["timm", "transformers", "architecture", "bare"])
def test_stored_descriptions_open_and_newer_ones_are_refused(kind, tmp_path):
    stored = json.loads(Path("testing/stored/image_model_1.json").read_text())[kind]
    model, out = save_model("timm_registers", tmp_path / "model"), tmp_path / "out"
    expected = model.forward_features(
        pixels_of(write_pictures(tmp_path / "images", SIDE), MEAN, STD)
    )

    def write(version):
        if kind == "architecture":
            task = {"architecture": stored | {"format_version": version}}
            torch.save(
                {"state_dict": model.state_dict(), "lockstep": {"format_version": 1, "task": task}},
                out,
            )
            return
        if kind == "bare":
            description = json.dumps(stored | {"lockstep_format_version": version})
            save_file(model.state_dict(), out, {"lockstep": description})
            return
        run("tools/export", tmp_path / "model", out, "--format", kind, "--overwrite")
        stored["config.json"]["lockstep_format_version"] = version
        for name, content in stored.items():
            (out / name).write_text(json.dumps(content))

    write(1)
    assert_close(embed(out, tmp_path)[:, :48], expected[:, 0])
    said = run("tools/embed", out, tmp_path / "images", tmp_path / "f.npy").stdout
    assert ("--noexif_rotate, as in training" in said) == (kind in ("timm", "transformers"))
    write(1000)
    assert "version is 1000" in refusal("tools/embed", out, tmp_path / "images", tmp_path / "f.npy")
