"""Generated NLI rows, and tiny random models of each family with tokenizers trained on them."""

import io
import json
import random
import tempfile
from pathlib import Path
from typing import Any

import sentencepiece
import tokenizers
import torch
import transformers
from safetensors.torch import save_file

from testing.reference.baselines import Baseline
from testing.support.programs import run

LABELS = ["entailment", "neutral", "contradiction"]
WORDS = """a the dog Dogs isn't we'll café naïve Ünited İstanbul ΟΔΟΣ 語彙 한국 1,200 3.5% running
    unbelievable (really) "quoted" U.S. e-mail semi;colon 😀 sleeps garden""".split()  # noqa: SIM905
SIZES: dict[str, dict[str, Any]] = {
    "bert": {"hidden_size": 16, "intermediate_size": 24, "classifier_dropout": 0.2},
    "roberta": {"hidden_size": 16, "intermediate_size": 24, "type_vocab_size": 1},
    "electra": {"hidden_size": 16, "intermediate_size": 24, "embedding_size": 8},
    "mpnet": {"hidden_size": 16, "intermediate_size": 24},
    "distilbert": {"dim": 16, "hidden_dim": 24},
    "xlm-roberta": {"hidden_size": 16, "intermediate_size": 24, "type_vocab_size": 1},
    "albert": {
        "hidden_size": 16,
        "intermediate_size": 24,
        "embedding_size": 8,
        "num_hidden_layers": 4,
        "num_hidden_groups": 2,
        "inner_group_num": 2,
    },
    "bart": {
        "d_model": 16,
        "encoder_ffn_dim": 24,
        "decoder_ffn_dim": 20,
        "decoder_layers": 2,
        "decoder_attention_heads": 2,
        "scale_embedding": True,
        "activation_dropout": 0.1,
    },
    "xlnet": {"d_model": 16, "d_inner": 24, "n_head": 4, "clamp_len": 9},
    "deberta-v2": {
        "hidden_size": 16,
        "intermediate_size": 24,
        "pooler_hidden_size": 16,
        "max_position_embeddings": 160,
        "relative_attention": True,
        "position_biased_input": False,
        "pos_att_type": "p2c|c2p",
        "position_buckets": 8,
        "max_relative_positions": 30,
        "norm_rel_ebd": "layer_norm",
        "share_att_key": True,
    },
    "modernbert": {
        "hidden_size": 16,
        "intermediate_size": 24,
        "num_hidden_layers": 3,
        "global_attn_every_n_layers": 2,
        "local_attention": 10,
        "classifier_pooling": "mean",
        **{
            f"{name}_token_id": number
            for name, number in [("cls", 0), ("bos", 0), ("pad", 1), ("sep", 2), ("eos", 2)]
        },
    },
}
# The other families have BERT's layers, and differ from it only in their embeddings and heads.
TRUNKS = ["bert", "albert", "bart", "xlnet", "deberta-v2", "modernbert", "mpnet"]
BASELINES = {"bag-of-words": 0, "lstm-resencoder": 6}  # With the size of each one's LSTM.
# Each family's tokenizer class, SentencePiece file, and special pieces in that.
UNIGRAM: dict[str, tuple[Any, str, dict[str, Any]]] = {
    "xlm-roberta": (transformers.XLMRobertaTokenizer, "sentencepiece.bpe.model", {}),
    "albert": (
        transformers.AlbertTokenizer,
        "spiece.model",
        {
            "pad_id": 0,
            "unk_id": 1,
            "bos_id": -1,
            "eos_id": -1,
            "control_symbols": "[CLS],[SEP],[MASK]",
        },
    ),
    "xlnet": (
        transformers.XLNetTokenizer,
        "spiece.model",
        {"control_symbols": "<cls>,<sep>,<pad>,<mask>,<eod>,<eop>"},
    ),
    "deberta-v2": (
        transformers.DebertaV2Tokenizer,
        "spm.model",
        {
            **{"pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3},
            **{
                "pad_piece": "[PAD]",
                "bos_piece": "[CLS]",
                "eos_piece": "[SEP]",
                "unk_piece": "[UNK]",
            },
        },
    ),
}
Row = dict[str, str]


def rows(count: int, seed: int = 0) -> list[Row]:
    draw = random.Random(seed)

    def text(longest: int) -> str:
        return " ".join(draw.choices(WORDS, k=draw.randint(1, longest)))

    return [
        {"uid": f"r{i}", "premise": text(20), "hypothesis": text(9), "label": draw.choice(LABELS)}
        for i in range(count)
    ]


def write_rows(path: Path, some: list[Row]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in some))
    return path


def labels_of(some: list[Row]) -> torch.Tensor:
    return torch.tensor([LABELS.index(row["label"]) for row in some])


def batches_of(some: list[Row], size: int) -> list[list[Row]]:
    """Two epochs, in the order of //trainers:nli."""
    orders = run("testing/probes/text_probe", "order", len(some), 2).stdout.splitlines()
    epochs = [[some[int(i)] for i in order.split()] for order in orders]
    return [epoch[i : i + size] for epoch in epochs for i in range(0, len(some), size)]


def train_sentence_piece(family: str, corpus: list[str], size: int) -> bytes:
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(corpus),
        model_writer=model,
        vocab_size=size,
        hard_vocab_limit=False,
        num_threads=1,
        minloglevel=2,
        split_by_unicode_script=False,
        **UNIGRAM[family][2],
    )
    return model.getvalue()


def from_sentence_piece(family: str, model: bytes) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, UNIGRAM[family][1]).write_bytes(model)
        return UNIGRAM[family][0].from_pretrained(folder)


def train_word_pieces(corpus: list[str], size: int, lowercase: bool) -> list[str]:
    """The trainer numbers the letters inside words at random, and breaks ties by those numbers. So
    a first pass finds these letters, and the second gets them in order."""
    given = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    for _ in range(2):
        pieces = tokenizers.BertWordPieceTokenizer(lowercase=lowercase)
        pieces.train_from_iterator(
            corpus, size, limit_alphabet=size, special_tokens=given, show_progress=False
        )
        tokens = sorted(pieces.get_vocab(), key=lambda token: (token != "[PAD]", token))
        given += [token for token in tokens if token[:-1] == "##"]
    return tokens


def train_tokenizer(family: str, corpus: list[str], size: int, lowercase: bool = True) -> Any:
    """transformers' tokenizer class for the family, with a new vocabulary."""
    if family in UNIGRAM:
        return from_sentence_piece(family, train_sentence_piece(family, corpus, size))
    if family == "modernbert":
        whole = train_tokenizer("roberta", corpus, size).backend_tokenizer
        whole.normalizer = tokenizers.normalizers.NFC()
        whole.add_tokens([" " * count for count in (2, 3, 5)])
        whole.post_processor = tokenizers.processors.TemplateProcessing(
            "<s> $A </s>", "<s> $A </s> $B </s>", [("<s>", 0), ("</s>", 2)]
        )
        return transformers.PreTrainedTokenizerFast(
            tokenizer_object=whole,
            pad_token="<pad>",
            model_input_names=["input_ids", "attention_mask"],
        )
    if family in ("roberta", "bart"):
        pairs = tokenizers.ByteLevelBPETokenizer()
        specials = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
        pairs.train_from_iterator(corpus, size, special_tokens=specials, show_progress=False)
        merges = [tuple(merge) for merge in json.loads(pairs.to_str())["model"]["merges"]]
        return transformers.RobertaTokenizer(vocab=pairs.get_vocab(), merges=merges)
    tokens = train_word_pieces(corpus, size, lowercase)
    if family == "mpnet":
        tokens = ["<s>", "<pad>", "</s>", "<mask>", *tokens]
    vocabulary = {token: number for number, token in enumerate(tokens)}
    kind = transformers.MPNetTokenizer if family == "mpnet" else transformers.BertTokenizer
    return kind(vocab=vocabulary, do_lower_case=lowercase)


def tiny_model(
    folder: Path,
    family: str,
    labels: list[str] = LABELS,
    heads: int = 4,
    settings: dict[str, Any] | None = None,
    **saving: Any,
) -> Path:
    torch.manual_seed(0)
    tokenizer = train_tokenizer(family, [row["premise"] for row in rows(50)], 300)
    sizes = {
        "num_hidden_layers": 2,
        "num_attention_heads": heads,
        **SIZES[family],
        **(settings or {}),
    }
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=len(tokenizer),
        id2label=dict(enumerate(labels)),
        label2id={label: i for i, label in enumerate(labels)},
        **sizes,
    )
    model = transformers.AutoModelForSequenceClassification.from_config(config)
    for parameter in model.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)  # No bias or norm stays trivial.
    model.save_pretrained(folder, **saving)
    tokenizer.save_pretrained(folder)
    return folder


def load_model(folder: Path | str) -> Any:
    return transformers.AutoModelForSequenceClassification.from_pretrained(folder).eval()


def padded(folder: Path | str, model: Any, some: list[Row], max_length: int) -> dict[str, Any]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    texts = [[row[key] for row in some] for key in ("premise", "hypothesis")]
    batch = tokenizer(
        *texts,
        truncation=True,
        max_length=max_length,
        padding=True,
        return_token_type_ids=True,
        return_tensors="pt",
    )
    config = getattr(model, "config", None)
    uses_segments = getattr(config, "type_vocab_size", 0) > 1 or isinstance(
        config, transformers.XLNetConfig
    )
    return {name: x for name, x in batch.items() if uses_segments or name != "token_type_ids"}


def predictions(folder: Path, name: str) -> list[dict[str, Any]]:
    """Those of the run's only evaluation."""
    (path,) = folder.glob(f"predictions/*/{name}.jsonl")
    return list(map(json.loads, path.read_text().splitlines()))


def logits(folder: Path, name: str) -> torch.Tensor:
    return torch.tensor([line["logits"] for line in predictions(folder, name)])


def tiny_gpu_model(folder: Path, family: str) -> Path:
    """Writes a model of a family or a baseline, with heads as narrow as FlashAttention takes."""
    if family == "xlnet":  # It never uses FlashAttention.
        return tiny_model(folder, family)
    if family not in BASELINES:
        return tiny_model(folder, family, heads=2)
    tiny_model(folder, "bert")
    vocabulary = json.loads((folder / "config.json").read_text())["vocab_size"]
    sizes = {"vocab_size": vocabulary, "embedding_size": 8, "mlp_size": 10}
    state = Baseline(**sizes, lstm_size=BASELINES[family]).state_dict()
    save_file(
        {name: tensor.clone() for name, tensor in state.items()}, folder / "model.safetensors"
    )
    config = {**sizes, "model_type": family, "lstm_size": 6, "id2label": dict(enumerate(LABELS))}
    (folder / "config.json").write_text(json.dumps(config))
    return folder
