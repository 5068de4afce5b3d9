"""The second baseline: the libraries' usual fine-tuning."""

import tempfile

import torch
import transformers
from torch.utils.data import DataLoader
from torchvision import transforms as T

from tools.scorecard.image_models import BICUBIC, Images, classifier, outputs_of
from tools.scorecard.labels import Labels
from tools.scorecard.sets import DataSet, Row, Splits

IMAGE_EPOCHS = 10


def text_outputs(data: DataSet, splits: Splits, labels: Labels, seed: int) -> torch.Tensor:
    """Uses transformers' Trainer with its defaults: 3 epochs, batches of 8, and 5e-5."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(data.model)

    def encoded(rows: list[Row]) -> list[Row]:
        return [dict(tokenizer(row["text"], row.get("text_pair"), truncation=True)) for row in rows]

    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        data.model, num_labels=len(labels.names)
    )
    rows = zip(encoded(splits["train"]), labels.targets(splits["train"]).tolist(), strict=True)
    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            folder, seed=seed, save_strategy="no", report_to="none", per_device_eval_batch_size=32
        )
        trainer = transformers.Trainer(
            model,
            arguments,
            train_dataset=[row | {"labels": target} for row, target in rows],
            processing_class=tokenizer,
        )
        trainer.train()
        return torch.from_numpy(trainer.predict(encoded(splits["test"])).predictions)


def image_outputs(data: DataSet, splits: Splits, labels: Labels, side: int) -> torch.Tensor:
    """Uses AdamW with a warm-up and a cosine, on random crops, and tests on a centre crop."""
    model = classifier(data.model, len(labels.names)).train()
    crop = T.RandomResizedCrop(side, (0.5, 1), interpolation=BICUBIC)
    images = Images(splits["train"], crop, T.RandomHorizontalFlip())
    loader = DataLoader(images, 32, shuffle=True, drop_last=True)
    targets, total = labels.targets(splits["train"]), IMAGE_EPOCHS * len(loader)
    has_batch_norm = any(isinstance(each, torch.nn.BatchNorm2d) for each in model.modules())
    lr = 1e-3 if has_batch_norm else 5e-5
    optimizer = torch.optim.AdamW(model.parameters(), lr, weight_decay=0.05, fused=True)
    schedule = transformers.get_cosine_schedule_with_warmup(optimizer, total // 10, total)
    for _ in range(IMAGE_EPOCHS):
        for pixels, rows in loader:
            optimizer.zero_grad()
            labels.losses(model(pixels), targets[rows]).mean().backward()
            optimizer.step()
            schedule.step()
    centre = T.Resize(round(side / 0.95), BICUBIC), T.CenterCrop(side)
    return outputs_of(model, Images(splits["test"], *centre))


def answers(data: DataSet, splits: Splits, seed: int) -> list[Row]:
    transformers.set_seed(seed)
    labels = Labels(splits["train"])
    if data.image_size:
        outputs = image_outputs(data, splits, labels, data.image_size)
    else:
        outputs = text_outputs(data, splits, labels, seed)
    return [labels.answer(row) for row in outputs]
