"""Fine-tunes a BERT of `save` in bf16 until it is killed, and prints a line every few updates."""

import argparse
import itertools
import json
from pathlib import Path

import torch
import torch.nn.functional as F
from torch.nn.utils.rnn import pad_sequence

from tools.benchmarks.transformer_peers import HEAD_SIZE, Bert

VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "word"]


def save(folder: Path, width: int, depth: int, words: int) -> Path:
    """Writes a model folder with random weights, for a machine that cannot reach the hub."""
    folder.mkdir()
    config = {
        "model_type": "bert",
        "hidden_size": width,
        "num_hidden_layers": depth,
        "num_attention_heads": width // HEAD_SIZE,
        "intermediate_size": 4 * width,
        "vocab_size": words,
    }
    (folder / "config.json").write_text(json.dumps(config))
    unused = [f"[unused{i}]" for i in range(words - len(VOCABULARY))]
    (folder / "vocab.txt").write_text("".join(f"{word}\n" for word in VOCABULARY + unused))
    torch.save(Bert(width, depth, words).state_dict(), folder / "pytorch_model.bin")
    return folder


def encode(row: dict[str, str]) -> torch.Tensor:
    """Returns [tokens, 2]: each token's id and type."""
    first, second = (
        ["[CLS]", *row["premise"].split(), "[SEP]"],
        [*row["hypothesis"].split(), "[SEP]"],
    )
    parts = enumerate([first, second])
    return torch.tensor([(VOCABULARY.index(word), kind) for kind, part in parts for word in part])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("style", choices=["plain", "tuned", "compiled"])
    parser.add_argument("model", type=Path)
    parser.add_argument("rows", type=Path, help="JSON lines of premise and hypothesis")
    parser.add_argument("--global_batch_size", type=int)
    parser.add_argument("--print_freq", type=int)
    parser.add_argument("--max_steps", type=int)
    options = parser.parse_args()
    device = "cuda" if torch.cuda.is_available() else "cpu"
    config = json.loads((options.model / "config.json").read_text())
    model = Bert(config["hidden_size"], config["num_hidden_layers"], config["vocab_size"])
    model.load_state_dict(torch.load(options.model / "pytorch_model.bin"))
    model.to(device)
    if options.style == "compiled":
        model.compile(dynamic=True)
    fused = True if options.style != "plain" else None
    optimizer = torch.optim.AdamW(model.parameters(), 1e-5, weight_decay=0, fused=fused)
    lines = options.rows.read_text().splitlines()
    encoded = {line: encode(json.loads(line)) for line in set(lines)}
    labels = torch.ones(options.global_batch_size, dtype=torch.long, device=device)
    for step in itertools.islice(itertools.count(1), options.max_steps):
        picked = torch.randint(len(lines), labels.shape).tolist()
        tokens = pad_sequence([encoded[lines[i]] for i in picked], batch_first=True)
        tokens = (tokens.pin_memory() if device == "cuda" else tokens).to(device, non_blocking=True)
        with torch.autocast(device, torch.bfloat16):
            loss = F.cross_entropy(model(*tokens.unbind(2)), labels)
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        if step % options.print_freq == 0:
            print("Epoch:", loss.item(), flush=True)


if __name__ == "__main__":
    main()
