"""Fine-tunes in PyTorch on the same examples as mechtrace, and prints the seconds of one epoch.

It has no dropout and does not train the table of words, as in mechtrace. It is spared mechtrace's moving average,
and its batches of 32 are sorted by length, so that little is padding.
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoTokenizer, BertModel

MARKS, MARK_GAIN = 6, 4
LAYER = ["query", "key", "value", "attention_out", "attention", "up", "down", "output"]


class Pair(NamedTuple):
    ids: Tensor
    marks: Tensor
    targets: Tensor


def read(example: dict[str, Any], tokenizer: Any, limit: int) -> Pair:
    context, own = tokenizer([example["Previous"], example["Text"]], add_special_tokens=False)["input_ids"]
    context = context[-min(32, limit // 4) :]
    own = own[: limit - len(context) - 3]
    who = [example["Teacher"], *(example["After"] == speaker for speaker in (1, 2, 3))]
    ids = [tokenizer.cls_token_id, *context, tokenizer.sep_token_id, *own, tokenizer.sep_token_id]
    marks = [[0, token in own, 0, 0, 0, 0] for token in (None, *context, None)]
    marks += [[1, token in context, *who] for token in (*own, None)]
    return Pair(torch.tensor(ids), torch.tensor(marks), torch.tensor(example["Targets"]))


class Tuned(nn.Module):
    """A token's type is BERT's own input here. In mechtrace it is the first mark."""

    def __init__(self, encoder: str, targets: int) -> None:
        super().__init__()
        self.bert: Any = BertModel.from_pretrained(encoder, add_pooling_layer=False).eval()  # no dropout
        self.words = self.bert.embeddings.word_embeddings.requires_grad_(False)
        self.marks = nn.Parameter(0.005 * torch.randn(MARKS - 1, self.bert.config.hidden_size))
        self.head = nn.Linear(self.bert.config.hidden_size, targets)

    def forward(self, pairs: list[Pair], words: Tensor | None = None) -> Tensor:
        ids = pad_sequence([p.ids for p in pairs], True, -1).to(self.marks.device)
        marks = pad_sequence([p.marks for p in pairs], True).to(self.marks.device)
        x = self.words(ids.clamp(min=0)) if words is None else words
        x = x + MARK_GAIN * marks[..., 1:].to(x.dtype) @ self.marks
        states = self.bert(inputs_embeds=x, attention_mask=ids >= 0, token_type_ids=marks[..., 0])[0]
        log_odds: Tensor = self.head((states * marks[..., :1]).sum(1) / marks[..., :1].sum(1))
        return log_odds

    def loss(self, pairs: list[Pair]) -> Tensor:
        log_odds = self(pairs)
        targets = torch.stack([p.targets for p in pairs]).to(log_odds)
        each = nn.functional.binary_cross_entropy_with_logits(log_odds, targets, reduction="none")
        loss: Tensor = (each * (targets >= 0)).sum() / len(pairs)
        return loss

    def arrays(self, limit: int, gradients: bool) -> dict[str, Tensor]:
        def pick(parameter: Any) -> Tensor:
            tensor: Tensor = parameter.grad if gradients else parameter.data
            return tensor

        e = self.bert.embeddings
        first, second = pick(e.token_type_embeddings.weight)
        in_turn = second * MARK_GAIN if gradients else (second - first) / MARK_GAIN
        named = {
            "embeddings/positions": pick(e.position_embeddings.weight)[:limit],
            "embeddings/type": first + second if gradients else first,
            "embeddings/gain": pick(e.LayerNorm.weight),
            "embeddings/shift": pick(e.LayerNorm.bias),
            "embeddings/marks": torch.cat([in_turn[None], pick(self.marks)]),
            "head/matrix": pick(self.head.weight).T,
            "head/bias": pick(self.head.bias),
        }
        for n, layer in enumerate(self.bert.encoder.layer):
            parameters = iter(layer.parameters())
            for name in LAYER:
                for suffix in ("_gain", "_shift") if name in ("attention", "output") else ("", "_bias"):
                    named[f"layer{n}/{name}{suffix}"] = pick(next(parameters)).t()
        return {("gradients/" if gradients else "weights/") + name: t for name, t in named.items()}


def write_reference(model: Tuned, pairs: list[Pair], limit: int, path: str) -> None:
    torch.autograd.backward(model.double().loss(pairs))
    words = model.words(pairs[0].ids)[None].requires_grad_()
    slopes = torch.autograd.grad(model(pairs[:1], words)[0, -1], words)[0]
    saliency = (slopes * words).sum(-1)[0, pairs[0].marks[:, 0] == 1][:-1]
    results = {"results/log_odds": model(pairs), "results/saliency": saliency}
    arrays = model.arrays(limit, False) | model.arrays(limit, True) | results
    save_file({name: t.detach().float().contiguous() for name, t in arrays.items()}, path)


def time_epoch(model: Tuned, pairs: list[Pair]) -> float:
    optimiser = torch.optim.Adam([p for p in model.parameters() if p.requires_grad], 1.5e-4, fused=True)
    pairs = sorted(pairs, key=lambda p: len(p.ids))
    batches = [pairs[i : i + 32] for i in range(0, len(pairs), 32)]
    torch.autograd.backward(model.loss(batches[0]))  # warms up
    start = time.perf_counter()
    for i in torch.randperm(len(batches)).tolist():
        optimiser.zero_grad()
        torch.autograd.backward(model.loss(batches[i]))
        optimiser.step()
    model.marks.sum().item()  # waits for a GPU
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("encoder")
    parser.add_argument("examples", type=Path, help="a JSON list of finetune.Example")
    parser.add_argument("--reference", help="write weights and their float64 results here, and do not train")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    torch.manual_seed(0)
    examples = json.loads(options.examples.read_text())
    model = Tuned(options.encoder, len(examples[0]["Targets"])).to(options.device)
    tokenizer = AutoTokenizer.from_pretrained(options.encoder)
    limit = min(128, model.bert.config.max_position_embeddings)
    pairs = [read(example, tokenizer, limit) for example in examples]
    if options.reference:
        write_reference(model, pairs, limit, options.reference)
    else:
        print(time_epoch(model, pairs))


if __name__ == "__main__":
    main()
