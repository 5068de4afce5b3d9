"""The first baseline: a linear model on frozen features, with its penalty cross-validated."""

import torch
import torch.nn.functional as F
import transformers
from torchvision import transforms as T

from tools.scorecard.image_models import BICUBIC, Images, classifier, outputs_of
from tools.scorecard.labels import Labels
from tools.scorecard.sets import DataSet, Row, Splits

FOLDS = 3
INVERSE_PENALTIES = [0.1, 1, 10, 100, 1000]  # These are scikit-learn's C.


def sentence_vectors(name: str, texts: list[str]) -> torch.Tensor:
    """Returns the tokens' mean states at unit length, as sentence-transformers does."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModel.from_pretrained(name).eval()
    vectors = torch.empty(len(texts), model.config.hidden_size)
    for rows in torch.tensor([len(text) for text in texts]).argsort().split(32):
        batch = tokenizer([texts[row] for row in rows], padding=True, truncation=True)
        inputs = batch.convert_to_tensors("pt")
        with torch.no_grad():
            states = model(**inputs).last_hidden_state
        vectors[rows] = F.normalize((states * inputs.attention_mask[..., None]).sum(1))
    return vectors


def features_of(data: DataSet, rows: list[Row]) -> torch.Tensor:
    if data.image_size:
        whole = T.Resize((data.image_size, data.image_size), BICUBIC)
        return F.normalize(outputs_of(classifier(data.model, 0), Images(rows, whole)))
    u = sentence_vectors(data.model, [row["text"] for row in rows])
    if "text_pair" not in rows[0]:
        return u
    v = sentence_vectors(data.model, [row["text_pair"] for row in rows])
    return torch.cat([(u - v).abs(), u * v], 1)


def fit(
    labels: Labels, x: torch.Tensor, y: torch.Tensor, weights: torch.Tensor, c: float
) -> torch.nn.Linear:
    linear = torch.nn.Linear(x.shape[1], len(labels.names))
    torch.nn.init.zeros_(linear.weight)
    optimizer = torch.optim.LBFGS(linear.parameters(), max_iter=200, line_search_fn="strong_wolfe")

    def objective() -> torch.Tensor:
        optimizer.zero_grad()
        loss = weights @ labels.losses(linear(x), y) + linear.weight.square().sum() / (2 * c)
        (loss / len(x)).backward()
        return loss.detach() / len(x)

    optimizer.step(objective)
    return linear.requires_grad_(False)


def answers(data: DataSet, splits: Splits, seed: int) -> list[Row]:
    """Where the score is a balanced accuracy, every class has the same total weight."""
    train, labels = splits["train"], Labels(splits["train"])
    x, test = features_of(data, train + splits["test"]).tensor_split([len(train)])
    y, weights = labels.targets(train), torch.ones(len(train))
    if data.metric == "balanced accuracy":
        weights = len(train) / len(labels.names) / y.bincount()[y]
    torch.manual_seed(seed)
    by_label = sorted(torch.randperm(len(train)).tolist(), key=lambda row: train[row]["label"])
    folds = torch.tensor(by_label).argsort() % FOLDS

    def held_out_loss(c: float) -> float:
        total = 0.0
        for held in (folds == fold for fold in range(FOLDS)):
            linear = fit(labels, x[~held], y[~held], weights[~held], c)
            total += float(weights[held] @ labels.losses(linear(x[held]), y[held]))
        return total

    linear = fit(labels, x, y, weights, min(INVERSE_PENALTIES, key=held_out_loss))
    return [labels.answer(outputs) for outputs in linear(test)]
