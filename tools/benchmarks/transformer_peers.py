"""A ViT and a BERT in plain PyTorch, for machines that have neither timm nor transformers."""

from typing import Any, cast

import torch
import torch.nn.functional as F
from torch import nn

HEAD_SIZE = 64


def attend(qkv: list[torch.Tensor], mask: torch.Tensor | None, dropout: float) -> torch.Tensor:
    q, k, v = (each.unflatten(2, (-1, HEAD_SIZE)).transpose(1, 2) for each in qkv)
    return F.scaled_dot_product_attention(q, k, v, mask, dropout).transpose(1, 2).flatten(2)


class VitBlock(nn.Module):
    def __init__(self, width: int, drop_path: float) -> None:
        super().__init__()
        self.drop_path = drop_path
        self.norm1, self.norm2 = nn.LayerNorm(width, 1e-6), nn.LayerNorm(width, 1e-6)
        self.qkv, self.proj = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def dropped(self, branch: torch.Tensor) -> torch.Tensor:
        if not self.training or not self.drop_path:
            return branch
        return branch * F.dropout(branch.new_ones(len(branch), 1, 1), self.drop_path)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = x + self.dropped(self.proj(attend(self.qkv(self.norm1(x)).chunk(3, 2), None, 0)))
        return x + self.dropped(self.mlp(self.norm2(x)))


class Vit(nn.Module):
    """It has DINO's twelve blocks, patches of 16 and drop path."""

    def __init__(self, width: int, side: int) -> None:
        super().__init__()
        self.features, self.grid = width, side // 16
        self.patches = nn.Conv2d(3, width, 16, 16)
        self.token = nn.Parameter(0.02 * torch.randn(1, 1, width))
        self.positions = nn.Parameter(0.02 * torch.randn(1, width, self.grid, self.grid))
        self.blocks = nn.Sequential(*(VitBlock(width, 0.1 * i / 11) for i in range(12)))
        self.norm = nn.LayerNorm(width, 1e-6)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        x, positions = self.patches(images), cast(torch.Tensor, self.positions)
        if x.shape[2] != self.grid:
            positions = F.interpolate(self.positions, x.shape[2:], mode="bicubic")
        x = torch.cat([self.token.expand(len(x), -1, -1), (x + positions).flatten(2).mT], 1)
        features: torch.Tensor = self.norm(self.blocks(x))[:, 0]
        return features


def joined(width: int, inputs: int) -> nn.ModuleDict:
    return nn.ModuleDict(
        {"dense": nn.Linear(inputs, width), "LayerNorm": nn.LayerNorm(width, 1e-12)}
    )


class Bert(nn.Module):
    """It has the arithmetic and the tensor names of BertForSequenceClassification."""

    DROPOUT = 0.1

    def __init__(self, width: int, depth: int, words: int) -> None:
        super().__init__()
        tables = {"word": words, "position": 512, "token_type": 2}
        embeddings = nn.ModuleDict(
            {f"{name}_embeddings": nn.Embedding(rows, width) for name, rows in tables.items()}
            | {"LayerNorm": nn.LayerNorm(width, 1e-12)}
        )
        layers = nn.ModuleList()
        for _ in range(depth):
            qkv = nn.ModuleDict(
                {name: nn.Linear(width, width) for name in ("query", "key", "value")}
            )
            layer = {
                "attention": nn.ModuleDict({"self": qkv, "output": joined(width, width)}),
                "intermediate": nn.ModuleDict({"dense": nn.Linear(width, 4 * width)}),
                "output": joined(width, 4 * width),
            }
            layers.append(nn.ModuleDict(layer))
        trunk = {
            "embeddings": embeddings,
            "encoder": nn.ModuleDict({"layer": layers}),
            "pooler": nn.ModuleDict({"dense": nn.Linear(width, width)}),
        }
        self.bert: Any = nn.ModuleDict(trunk)
        self.classifier: Any = nn.Linear(width, 3)

    def forward(self, ids: torch.Tensor, types: torch.Tensor) -> Any:
        """The id 0 is padding."""
        tables, mask = self.bert.embeddings, ids.ne(0)[:, None, None]
        x = tables.word_embeddings(ids) + tables.token_type_embeddings(types)
        x = x + tables.position_embeddings(torch.arange(ids.shape[1], device=ids.device))
        x = F.dropout(tables.LayerNorm(x), self.DROPOUT)

        def add(x: torch.Tensor, inner: torch.Tensor, output: Any) -> Any:
            return output.LayerNorm(x + F.dropout(output.dense(inner), self.DROPOUT))

        for layer in self.bert.encoder.layer:
            qkv = [projection(x) for projection in layer.attention.self.values()]
            x = add(x, attend(qkv, mask, self.DROPOUT), layer.attention.output)
            x = add(x, F.gelu(layer.intermediate.dense(x)), layer.output)
        return self.classifier(F.dropout(self.bert.pooler.dense(x[:, 0]).tanh(), self.DROPOUT))
