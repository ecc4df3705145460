"""Trains the same networks in PyTorch, and prints each epoch's seconds as JSON.

Usage: scorer_peer.py ANSWERS.csv EPOCHS rnn|rnn-packed|ENCODER

It does the same work as mechtrace: no dropout, only the word vectors that the answers use, and a
moving average of the weights. Each batch is padded to its longest answer.
"""

import csv
import json
import sys
import time
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import rnn


class Recurrent(nn.Module):
    def __init__(self, words: int, packed: bool) -> None:
        super().__init__()
        self.words = nn.Embedding(words, 100)
        self.gru = nn.GRU(100, 250, batch_first=True)
        self.head = nn.Linear(250, 1)
        self.packed = packed

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        if self.packed:
            packed = rnn.pack_padded_sequence(self.words(ids), mask.sum(1), True, enforce_sorted=False)
            states = rnn.pad_packed_sequence(self.gru(packed)[0], True, padding_value=-2)[0]
        else:
            states = self.gru(self.words(ids))[0].masked_fill(~mask[..., None], -2)
        output: Tensor = self.head(states.max(1).values)[:, 0]
        return output


class Transformer(nn.Module):
    def __init__(self, bert: Any, used: list[int]) -> None:
        super().__init__()
        table = bert.embeddings.word_embeddings.weight.detach()[used]
        bert.embeddings.word_embeddings = nn.Embedding(len(used), table.shape[1], _weight=table)
        self.bert = bert.eval()  # turns off dropout, not gradients
        self.head = nn.Linear(table.shape[1], 1)

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        output: Tensor = self.head(self.bert(ids, attention_mask=mask).last_hidden_state[:, 0])[:, 0]
        return output


def main(path: str, epochs: int, name: str) -> None:
    torch.manual_seed(0)
    with open(path, newline="") as file:
        rows = list(csv.DictReader(file))
    targets = torch.tensor([float(row["score"]) / 4 for row in rows])
    recurrent = name in ("rnn", "rnn-packed")
    model: nn.Module
    optimiser: torch.optim.Optimizer
    tokens: list[list[Any]] = [row["text"].split() for row in rows]
    if recurrent:
        used = sorted({token for answer in tokens for token in answer})
        model = Recurrent(len(used), name == "rnn-packed")
        optimiser = torch.optim.RMSprop(model.parameters(), 1e-3, alpha=0.9, foreach=True)
    else:
        from transformers import AutoTokenizer, BertModel

        tokenizer: Any = AutoTokenizer.from_pretrained(name)
        tokens = tokenizer([row["text"] for row in rows], truncation=True, max_length=512)["input_ids"]
        used = sorted({token for answer in tokens for token in answer})
        model = Transformer(BertModel.from_pretrained(name, add_pooling_layer=False), used)
        optimiser = torch.optim.Adam(model.parameters(), 3e-5, fused=True)
    row_of = {token: row for row, token in enumerate(used)}
    answers = [torch.tensor([row_of[token] for token in answer]) for answer in tokens]
    weights = [parameter.data for parameter in model.parameters()]
    average = [weight.clone() for weight in weights]

    seconds, step = [], 0
    for _ in range(epochs):
        start = time.perf_counter()
        for batch in torch.split(torch.randperm(len(answers)), 32 if recurrent else 16):
            ids = rnn.pad_sequence([answers[i] for i in batch], batch_first=True, padding_value=-1)
            optimiser.zero_grad()
            torch.autograd.backward(nn.functional.mse_loss(model(ids.clamp(min=0), ids >= 0), targets[batch]))
            if recurrent:
                nn.utils.clip_grad_norm_(model.parameters(), 10)
            optimiser.step()
            step += 1
            for old, new in zip(average, weights, strict=True):
                old.lerp_(new, 1 - min(0.999, (1 + step) / (10 + step)))
        seconds.append(time.perf_counter() - start)
    print(json.dumps(seconds))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3])
