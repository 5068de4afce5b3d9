"""The two baselines of the ANLI repository's training_extra.py, under its tensor names."""

import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence


class Baseline(nn.Module):
    """A bag of words or, with `lstm_size`, the residual LSTM encoder. It has no dropout."""

    def __init__(self, vocab_size: int, embedding_size: int, mlp_size: int, lstm_size: int) -> None:
        super().__init__()
        self.Embd = nn.Embedding(vocab_size, embedding_size)
        self.recurrent = lstm_size > 0
        if self.recurrent:
            self.lstm = nn.LSTM(embedding_size, lstm_size, bidirectional=True)
            self.lstm_1 = nn.LSTM(embedding_size + 2 * lstm_size, lstm_size, bidirectional=True)
            self.lstm_2 = nn.LSTM(embedding_size + 2 * lstm_size, lstm_size, bidirectional=True)
        self.mlp_1 = nn.Linear(2 * lstm_size or embedding_size, mlp_size)
        self.mlp_2 = nn.Linear(mlp_size, mlp_size)
        self.sm = nn.Linear(mlp_size, 3)
        self.classifier = nn.Sequential(self.mlp_1, nn.ReLU(), nn.Identity(), self.sm)

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        words, real = self.Embd(input_ids), attention_mask.bool().unsqueeze(2)
        if not self.recurrent:
            return self.classifier((words * real).sum(1) / real.sum(1))

        def through(lstm: nn.LSTM, *parts: torch.Tensor) -> torch.Tensor:
            packed = pack_padded_sequence(torch.cat(parts, 2), attention_mask.sum(1), True, False)
            return pad_packed_sequence(lstm(packed)[0], batch_first=True)[0]

        one = through(self.lstm, words)
        three = through(self.lstm_2, words, one + through(self.lstm_1, words, one))
        return self.classifier(three.masked_fill(~real, -torch.inf).amax(1))
