"""Data sets and checkpoints in the layouts that public data sets and other programs have."""

import json
import os
import shutil

import numpy as np
import pytest
import torch
import torchvision
import transformers
from PIL import Image

from testing.support.pictures import picture
from testing.support.programs import RUNFILES, metrics, refusal, run
from testing.support.text_fixtures import load_model, rows, tiny_model, write_rows

CASES = RUNFILES / "testing/cases"
IMAGES = ["-a=resnet8_cifar", "--image_size=16", "-b4", "--epochs=1", "--threads=1", "-j1"]
MOCO = [*IMAGES, "--bn_groups=2", "--moco_k=8"]


@pytest.mark.parametrize(
    ("case", "flags", "validation"),
    [
        ("hf_metadata_csv/data", [], 6),
        ("kaggle_id_code/data", [], 0),
        ("kaggle_one_hot/data", [], 0),
        ("label_column_unnamed/data/list.csv", ["--label_column=dx"], 0),
        ("lists_in_meta/data", [], 6),
        ("lists_in_meta/data/meta/train.txt", ["--val_data=lists_in_meta/data/meta/val.txt"], 6),
        ("numbered_val_list/data", [], 6),
        ("shard_dotted_keys/data", [], 6),
        ("tiny_imagenet/data", [], 6),
    ],
)
def test_a_data_set_trains_with_its_classes(case, flags, validation, tmp_path):
    for trainer, own in {"lincls": IMAGES, "moco": MOCO}.items():
        folder = tmp_path / trainer
        run(f"trainers/{trainer}", case, *own, *flags, "--output_dir", folder, cwd=CASES)
        data = json.loads((folder / "config.json").read_text())["data"]
        assert (data["train_images"], len(data["classes"]), data["val_images"]) == (
            9,
            3,
            validation,
        )


def test_pretraining_says_what_it_leaves_out_where_the_probe_refuses(photos, tmp_path):
    data = shutil.copytree(photos, tmp_path / "data")
    (data / "val/cat").rename(data / "val/lynx")
    assert "the class 'lynx'" in refusal("trainers/lincls", data, *IMAGES, cwd=tmp_path)
    said = run("trainers/moco", data, *MOCO, "--output_dir", tmp_path / "a").stderr
    assert "6 of the 23 validation images" in said
    assert metrics(tmp_path / "a", "eval")[0]["count"] == 17
    for file in (data / "val").glob("*/*"):
        file.write_text("damaged")
    said = run("trainers/moco", data, *MOCO, "--output_dir", tmp_path / "b").stderr
    assert "without a score" in said


def test_class_names_that_are_not_utf8_survive_packing(tmp_path):
    names = [os.fsdecode(word.encode("cp1251")) for word in ("кот", "пёс", "кит")]
    for split in ("train", "val"):
        for label, name in enumerate(names):
            (tmp_path / "data" / split / name).mkdir(parents=True)
            for number in range(4):
                picture(label, 16, 16).save(tmp_path / "data" / split / name / f"{number}.png")
    run("tools/pack", "data", "shards", cwd=tmp_path)
    flags = [*IMAGES, "--seed=0", "--cache_features", "--lr=0.1", "--val_data=data/val"]
    run("trainers/lincls", "shards/train", *flags, "--output_dir=run", cwd=tmp_path)
    classes = json.loads((tmp_path / "run/config.json").read_text())["data"]["classes"]
    assert classes == [r"\xea\xe8\xf2", r"\xea\xee\xf2", r"\xef\xb8\xf1"]
    assert metrics(tmp_path / "run", "eval")[0]["count"] == 12


def previewed(case, tmp_path, *flags):
    sheet = [tmp_path / "sheet.png", "--recipe=evaluation", "--image_size=32", "--views=1"]
    said = run("tools/preview", CASES / case / "data", *sheet, *flags).stderr
    return np.asarray(Image.open(sheet[0]).convert("L")).astype(int), said


def test_deep_images_are_read_by_their_range_or_named_with_that_advice(tmp_path):
    assert "--pixel_range" in previewed("grey16_low_range", tmp_path)[1]
    assert (
        "nearly black"
        in run("trainers/moco", CASES / "grey16_low_range/data", "--check_data").stderr
    )
    assert "--pixel_range" in refusal(
        "tools/preview", CASES / "tiff_signed16/data", tmp_path / "a.png"
    )
    ramp, said = previewed("tiff_signed16", tmp_path, "--pixel_range=-1000,1000")
    assert not said and ramp[0, 0] < 8 and ramp[95, 95] > 247
    assert (np.diff(ramp[:96, :96].diagonal()) >= 0).all()
    for case in ("gif_named_jpg", "tiff_multiband"):
        assert (
            "0 cannot be read" in run("trainers/moco", CASES / case / "data", "--check_data").stdout
        )


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model") / "bert"
    tiny_model(folder, "bert")
    return folder


@pytest.mark.parametrize(
    ("file", "flags"),
    [
        ("nli_claim_evidence/train.jsonl", []),
        ("nli_context_statement/train.csv", []),
        ("nli_json_array/train.json", []),
        ("nli_label_first/train.tsv", []),
        ("nli_parquet/train.parquet", []),
        ("nli_windows_1252/train.csv", ["--encoding=windows-1252"]),
    ],
)
def test_a_text_set_gives_its_rows(file, flags, bert):
    line = [
        "trainers/nli",
        "--model",
        bert,
        "--train_data",
        CASES / file,
        "--max_steps=1",
        "--debug_mode",
    ]
    assert "6 rows, 2 entailment, 2 neutral, 2 contradiction" in run(*line, *flags).stdout
    if flags:
        assert "--encoding" in refusal(*line)


def test_a_set_with_no_contradiction_may_be_two_way(bert):
    line = [
        "trainers/nli",
        "--model",
        bert,
        "--train_data",
        CASES / "nli_two_way_neutral/dev.tsv",
        "--max_steps=1",
        "--debug_mode",
    ]
    assert "has no contradiction" in run(*line).stderr
    result = run(*line, "--label_order=entailment,not_entailment")
    assert "4 not_entailment" in result.stdout and "contradiction" not in result.stderr


def test_truncation_is_counted_and_marked(bert, tmp_path):
    short = {"uid": "short", "premise": "a", "hypothesis": "a", "label": "e"}
    write_rows(tmp_path / "dev.jsonl", [short, {**short, "uid": "long", "premise": "a " * 30}])
    flags = ["--train_data=dev.jsonl", "--eval_data=dev.jsonl", "--max_length=16", "--total_step=1"]
    said = run(
        "trainers/nli", "--model", bert, *flags, "--output_prediction_path=out", cwd=tmp_path
    ).stderr
    assert "1 of the 2 rows of dev is truncated" in said and "--max_length=34 keeps all" in said
    lines = (tmp_path / "out/dev.jsonl").read_text().splitlines()
    assert [json.loads(line)["truncated"] for line in lines] == [False, True]


def under(prefix, network):
    return {prefix + name: tensor for name, tensor in network.state_dict().items()}


def test_nli_finds_its_model_under_other_programs_prefixes(bert, tmp_path):
    write_rows(tmp_path / "dev.jsonl", rows(6))
    score = [
        "trainers/nli",
        "--model",
        bert,
        "--eval_data=dev.jsonl",
        "--evaluate",
        "--model_labels=e,n,c",
    ]
    model = load_model(bert)
    torch.save(under("_orig_mod.", model), tmp_path / "model.pt")
    torch.save({"epoch": 1, "state_dict": under("model.", model)}, tmp_path / "last.ckpt")
    answers = []
    for flags in ([], ["--model_checkpoint_path=model.pt"], ["--model_checkpoint_path=last.ckpt"]):
        run(*score, *flags, "--output_prediction_path=out", cwd=tmp_path)
        answers.append((tmp_path / "out/dev.jsonl").read_text())
    assert len(set(answers)) == 1
    assert "use --model_checkpoint_path" in refusal(*score, "--resume=last.ckpt", cwd=tmp_path)


def resnet(seed):
    torch.manual_seed(seed)
    network = torchvision.models.resnet18()
    network.fc = torch.nn.Identity()
    return network.eval()


def embedded(content, network, tmp_path):
    """What `embed` prints, after its features have been held to those of `network`."""
    torch.save(content, tmp_path / "weights")
    (tmp_path / "images").mkdir()
    picture(0, 32, 32).save(tmp_path / "images/a.png")
    result = run("tools/embed", "weights", "images", "out.npy", "--image_size=32", cwd=tmp_path)
    pixels = (np.asarray(picture(0, 32, 32)) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    with torch.no_grad():
        expected = network(torch.tensor(pixels).float().permute(2, 0, 1)[None]).flatten(1)
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), expected, atol=1e-5, rtol=1e-5)
    return result.stdout + result.stderr


def sequential(network):
    return torch.nn.Sequential(*list(network.children())[:-1])


LAYOUTS = {
    "encoder_q.": lambda a, b: {
        "state_dict": under("module.encoder_k._orig_mod.", b)
        | under("module.encoder_q._orig_mod.", a)
    },
    "teacher.backbone.": lambda a, b: {
        "student": under("module.backbone.", b),
        "teacher": under("backbone.", a),
    },
    "backbone.": lambda a, b: {
        "state_dict": under("backbone_momentum.", sequential(b)) | under("backbone.", sequential(a))
    },
    "model.backbone.": lambda a, b: {
        "state_dict": under("model.momentum_backbone.", b) | under("model.backbone.", a)
    },
}


@pytest.mark.parametrize("prefix", LAYOUTS)
def test_the_right_backbone_is_taken_and_named(prefix, tmp_path):
    said = embedded(LAYOUTS[prefix](resnet(0), resnet(1)), resnet(0), tmp_path)
    assert f"taking the ResNet under '{prefix}'" in said and "no anti-aliasing" in said


def test_transformers_resnet_opens(tmp_path):
    config = transformers.ResNetConfig(
        layer_type="basic", depths=[2] * 4, hidden_sizes=[64, 128, 256, 512]
    )
    model = transformers.ResNetForImageClassification(config).eval()
    embedded(model.state_dict(), lambda x: model.resnet(x).pooler_output, tmp_path)


def test_a_foreign_small_stem_gets_a_warning(tmp_path):
    network = resnet(0)
    network.conv1, network.maxpool = (
        torch.nn.Conv2d(3, 64, 3, padding=1, bias=False),
        torch.nn.Identity(),
    )
    assert "padding of 1" in embedded(under("backbone.", network), network, tmp_path)
