"""All that changes a text model's output is applied or refused, and every key is accounted for."""

import dataclasses
import inspect
import json
import shutil
import subprocess
from pathlib import Path

import peft
import pytest
import timm
import torch
import transformers
from safetensors.torch import load_file, save_file

from testing.support import image_models, text_fixtures
from testing.support.programs import command, refusal, run
from testing.support.text_fixtures import load_model, tiny_model

PREMISE, HYPOTHESIS = "order42 sleeps in the Garden", "a dog isn't running"
ASK = ["trainers/nli", "--model=model", "--premise", PREMISE, "--hypothesis", HYPOTHESIS]
MODEL = Path("model")


@pytest.fixture(autouse=True)
def _in_its_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def edit(file, **changes):
    path = MODEL / file
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@torch.no_grad()
def by_transformers(model=None, folder=MODEL, **options):
    tokens = transformers.AutoTokenizer.from_pretrained(folder)(
        PREMISE, HYPOTHESIS, return_tensors="pt", **options
    )
    return (model or load_model(folder))(**tokens).logits.softmax(1)[0].tolist()


def probabilities(stdout):
    return [value for name, value in json.loads(stdout).items() if name.startswith("p_")]


def assert_same_answer(expected=None):
    result = run(*ASK)
    assert probabilities(result.stdout) == pytest.approx(expected or by_transformers(), abs=1e-5)
    assert "warning" not in result.stderr


def test_camembert_and_a_compiled_models_names():
    tiny_model(MODEL, "xlm-roberta")
    edit("config.json", model_type="camembert")
    expected = by_transformers()
    tensors = load_file(MODEL / "model.safetensors")
    save_file({f"_orig_mod.{name}": x for name, x in tensors.items()}, MODEL / "model.safetensors")
    assert_same_answer(expected)


@pytest.mark.parametrize("file", ["added_tokens.json", "tokenizer_config.json"])
def test_added_tokens_with_no_tokenizer_json(file):
    tiny_model(MODEL, "bert")
    vocabulary = json.loads((MODEL / "tokenizer.json").read_text())["model"]["vocab"]
    (MODEL / "tokenizer.json").unlink()
    (MODEL / "vocab.txt").write_text("\n".join(list(vocabulary)[:-1]) + "\n")
    plain, last = by_transformers(), len(vocabulary) - 1
    if file == "added_tokens.json":
        (MODEL / file).write_text(json.dumps({"order42": last}))
    else:
        edit(file, added_tokens_decoder={last: {"content": "order42", "normalized": True}})
    assert by_transformers() != plain
    assert_same_answer()


def test_a_tokenizer_that_gives_no_token_types():
    tiny_model(MODEL, "bert")
    plain = by_transformers()
    edit("tokenizer_config.json", model_input_names=["input_ids", "attention_mask"])
    assert by_transformers() != plain
    assert_same_answer()


@pytest.mark.parametrize(
    ("file", "changes", "named"),
    [
        ("tokenizer_config.json", {"tokenizer_class": "BertJapaneseTokenizer"}, "BertJapanese"),
        ("tokenizer_config.json", {"tokenizer_class": "BertweetTokenizer"}, "Bertweet"),
        ("tokenizer_config.json", {"truncation_side": "left"}, "truncation_side"),
        ("tokenizer_config.json", {"split_special_tokens": True}, "split_special_tokens"),
        ("tokenizer_config.json", {"cls_token": "[MASK]"}, "cls_token"),
        ("config.json", {"architectures": ["BertForTokenClassification"]}, "TokenClassification"),
        ("config.json", {"auto_map": {"AutoModel": "own.Model"}}, "auto_map"),
        ("config.json", {"hidden_size": 1 << 20}, "1048576"),
    ],
)
def test_what_is_not_applied_is_refused_by_name(file, changes, named):
    tiny_model(MODEL, "bert")
    edit(file, **changes)
    assert named in refusal(*ASK)


def test_unused_tensors_and_unknown_keys_are_named():
    tiny_model(MODEL, "bert")
    edit("config.json", num_hidden_layers=1, made_up=1)
    said = run(*ASK).stderr
    assert "the first is encoder.layer.1." in said and "passed over: 'made_up'" in said


def test_a_trainers_folder_gets_its_fix():
    tiny_model(MODEL / "checkpoint-10", "bert")
    assert "such as model/checkpoint-10" in refusal(*ASK)
    for file in MODEL.glob("*/tokenizer*"):
        file.unlink()
    assert "save the base model's tokenizer" in refusal(*ASK, "--model=model/checkpoint-10")


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("bert", {"bias": "all"}),
        ("deberta-v2", {"use_rslora": True, "rank_pattern": {"query_proj": 2}}),
    ],
)
def test_a_lora_adapter_is_merged_alone_or_beside_its_base(family, settings):
    base = tiny_model(Path("base"), family)
    lora = peft.LoraConfig(task_type="SEQ_CLS", r=4, lora_alpha=12, **settings)
    adapted = peft.get_peft_model(load_model(base), lora).eval()
    for parameter in adapted.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter) * parameter.requires_grad
    adapted.save_pretrained(MODEL)
    expected = by_transformers(adapted, base)
    assert_same_answer(expected)
    # A public base model has no classes.
    config = json.loads(named := (base / "config.json").read_text())
    del config["id2label"], config["label2id"]
    (base / "config.json").write_text(json.dumps(config))
    run("tools/export", MODEL, "merged", "--format=transformers")
    (base / "config.json").write_text(named)
    assert by_transformers(folder=Path("merged")) == pytest.approx(expected, abs=1e-5)
    for own in MODEL, base:
        said = refusal("tools/export", MODEL, own, "--format=transformers", "--overwrite")
        assert "would replace the input" in said
    shutil.move(base, "moved")
    assert "is a PEFT adapter, and its base model is not found" in refusal(*ASK)
    shutil.copytree("moved", MODEL, dirs_exist_ok=True)
    assert_same_answer(expected)
    edit("adapter_config.json", use_dora=True)
    assert "use_dora" in refusal(*ASK)


def keywords_of(function):
    parameters = inspect.signature(function).parameters.values()
    names = {each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD}
    return {name for name in names if name[0] != "_"} - {"self", "vocab", "merges"}


def unknown_keys(file, keys, *arguments):
    """Adds the keys to a file as null, and returns those that the program does not know."""
    path = MODEL / file
    path.write_text(json.dumps(dict.fromkeys([*keys, "made_up"]) | json.loads(path.read_text())))
    lines = run(*arguments).stderr.splitlines()
    (line,) = [line for line in lines if f"the {file} of model has keys that are not known" in line]
    return set(line.split("passed over: ")[1].replace("'", "").split(", ")) - {"made_up"}


@pytest.mark.parametrize("family", text_fixtures.SIZES)
def test_every_key_of_a_text_model_is_accounted_for(family):
    tiny_model(MODEL, family)
    config = transformers.AutoConfig.from_pretrained(MODEL).to_dict()
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    classes = [type(tokenizer), transformers.CamembertTokenizer]
    settings = {*tokenizer.init_kwargs}.union(*(keywords_of(each.__init__) for each in classes))
    assert unknown_keys("config.json", config, *ASK) == set()
    assert unknown_keys("tokenizer_config.json", settings - {"vocab", "merges"}, *ASK) == set()


def test_every_key_of_an_image_model_and_of_an_adapter_is_accounted_for():
    image_models.write_pictures(Path("images"), image_models.SIDE, 1)
    predict = ["tools/predict", "model", "images"]
    image_models.save_model("hf_vit", MODEL)
    kinds = ["vit", "vit_mae", "deit", "dinov2", "dinov2_with_registers", "resnet"]
    keys = {key for kind in kinds for key in transformers.AutoConfig.for_model(kind).to_dict()}
    assert unknown_keys("config.json", keys, *predict) == set()
    processors = [
        getattr(transformers, f"{n}ImageProcessor")() for n in ("ViT", "Bit", "ConvNext", "DeiT")
    ]
    keys = {
        key for each in processors for key in [*each.to_dict(), *each.valid_kwargs.__annotations__]
    }
    assert unknown_keys("preprocessor_config.json", keys, *predict) == set()

    image_models.save_model("hf_vit", MODEL)
    base = transformers.AutoModelForImageClassification.from_pretrained(MODEL)
    peft.get_peft_model(base, peft.LoraConfig(target_modules=["q_proj"])).save_pretrained(MODEL)
    keys = [field.name for field in dataclasses.fields(peft.LoraConfig)]
    assert unknown_keys("adapter_config.json", keys, *predict) == set()

    shutil.rmtree(MODEL)
    image_models.save_model("timm_vit", MODEL)
    keys = [field.name for field in dataclasses.fields(timm.models.PretrainedCfg)]
    assert unknown_keys("config.json", keys, *predict) == set()


@pytest.mark.slow
@pytest.mark.parametrize("family", text_fixtures.SIZES)
def test_each_switch_of_a_config_is_applied_refused_or_without_effect(family):
    tiny_model(MODEL, family)
    original = (MODEL / "config.json").read_text()
    for key, value in transformers.AutoConfig.from_pretrained(MODEL).to_dict().items():
        if not isinstance(value, bool) or key == "return_dict":
            continue
        (MODEL / "config.json").write_text(original)
        edit("config.json", **{key: not value})
        result = subprocess.run(command(*ASK), capture_output=True, text=True)
        if result.returncode == 2:
            continue
        try:
            # transformers 5 gives these two their token types only on request.
            expected = by_transformers(return_token_type_ids=family in ("albert", "xlnet") or None)
        except ValueError:  # transformers refuses it.
            continue
        assert probabilities(result.stdout) == pytest.approx(expected, abs=1e-5), key
