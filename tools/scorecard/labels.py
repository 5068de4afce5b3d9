"""The three kinds of label, as the baselines train on them and answer with them."""

import torch
import torch.nn.functional as F

from tools.scorecard.sets import Row


class Labels:
    def __init__(self, train: list[Row]) -> None:
        labels = [row["label"] for row in train]
        self.several, self.numbers = isinstance(labels[0], list), isinstance(labels[0], float)
        names = {name for label in labels for name in label} if self.several else set(labels)
        self.names = ["value"] if self.numbers else sorted(names)

    def targets(self, rows: list[Row]) -> torch.Tensor:
        if self.numbers:
            return torch.tensor([[row["label"]] for row in rows])
        if self.several:
            return torch.tensor([[n in row["label"] for n in self.names] for row in rows]).float()
        return torch.tensor([self.names.index(row["label"]) for row in rows])

    def losses(self, outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        if self.numbers:
            return (outputs - targets).square().sum(1)
        if self.several:
            return F.binary_cross_entropy_with_logits(outputs, targets, reduction="none").sum(1)
        return F.cross_entropy(outputs, targets, reduction="none")

    def answer(self, outputs: torch.Tensor) -> Row:
        if self.numbers:
            return {"prediction": outputs.item()}
        if self.several:
            return {"predictions": [n for n, x in zip(self.names, outputs, strict=True) if x > 0]}
        probability, best = outputs.softmax(0).max(0)
        return {"prediction": self.names[int(best)], "probability": probability.item()}
