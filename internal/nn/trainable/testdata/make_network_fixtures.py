"""Writes gru.json, bert.json and tinybert/: small random networks and what PyTorch computes with them."""

import copy
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import BertConfig, BertModel

HERE = Path(__file__).parent
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "gas", "water", "heat", "cool"]
WORDS += ["##s", "##ing", "rise", "fall", "so", ".", ",", "air", "cold", "warm"]
LENGTHS = [5, 3, 17, 9, 4, 40, 3]
Pick = Callable[[Tensor], Tensor]


class Recurrent(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.words = nn.Embedding(len(WORDS), 5)
        self.gru = nn.GRU(5, 7)
        self.head = nn.Linear(7, 1)

    def forward(self, vectors: Tensor) -> Tensor:
        output: Tensor = self.head(self.gru(vectors)[0].max(0).values)[0]
        return output

    def groups(self, pick: Pick) -> list[list[Tensor]]:
        w, u, b, d = (pick(p) for p in self.gru.parameters())
        return [[w.T, u.T, b, d, pick(self.head.weight)[0], pick(self.head.bias)]]


class Transformer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        sizes = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 12}
        settings = {"vocab_size": len(WORDS), "max_position_embeddings": 48, "pad_token_id": None, **sizes}
        build: Any = BertModel
        self.bert = build(BertConfig.from_dict(settings), add_pooling_layer=False).eval()
        for name, parameter in self.bert.named_parameters():
            nn.init.normal_(parameter, 1.0 if name.endswith("LayerNorm.weight") else 0.0, 0.4)
        self.words = self.bert.embeddings.word_embeddings
        self.head = nn.Linear(8, 1)

    def forward(self, vectors: Tensor) -> Tensor:
        output: Tensor = self.head(self.bert(inputs_embeds=vectors[None]).last_hidden_state[0, 0])[0]
        return output

    def groups(self, pick: Pick) -> list[list[Tensor]]:
        e = self.bert.embeddings
        first = [pick(e.position_embeddings.weight), pick(e.token_type_embeddings.weight)[0]]
        first += [pick(p) for p in e.LayerNorm.parameters()]
        layers = [[pick(p).t() for p in layer.parameters()] for layer in self.bert.encoder.layer]
        return [first, *layers, [pick(self.head.weight)[0], pick(self.head.bias)]]


Network = Recurrent | Transformer


def flat(tensor: Tensor) -> list[float]:
    return [float(f"{x:.9g}") for x in tensor.detach().flatten().tolist()]


def arrays(model: Network, pick: Pick) -> list[list[dict[str, Any]]]:
    groups = [*model.groups(pick), [pick(model.words.weight)]]
    return [[{"Dims": list(t.shape), "Data": flat(t)} for t in group] for group in groups]


def gradient(parameter: Tensor) -> Tensor:
    assert parameter.grad is not None
    return parameter.grad


def outputs(model: Network, answers: list[Tensor]) -> Tensor:
    """Passes each answer alone, so that nothing is ever padded."""
    return torch.stack([model(model.words(answer)) for answer in answers])


def slopes(model: Network, answer: Tensor, scale: float) -> Tensor:
    vectors: Tensor = model.words(answer).detach()
    scaled = (vectors * scale).requires_grad_()
    return (torch.autograd.grad(model(scaled), scaled)[0] * vectors).sum(1)


def trained(model: Network, answers: list[Tensor], targets: Tensor) -> Network:
    """Returns the moving average after five steps."""
    average = copy.deepcopy(model)
    optimiser: torch.optim.Optimizer = torch.optim.Adam(model.parameters(), 0.01)
    if isinstance(model, Recurrent):
        optimiser = torch.optim.RMSprop(model.parameters(), 0.01, alpha=0.9)
    for step in range(1, 6):
        optimiser.zero_grad()
        # The second step's targets are far enough for clipping to act.
        wanted = targets + (30 if step == 2 else 0)
        torch.autograd.backward(nn.functional.mse_loss(outputs(model, answers), wanted))
        if isinstance(model, Recurrent):
            assert (nn.utils.clip_grad_norm_(model.parameters(), 10) > 10) == (step == 2)
        optimiser.step()
        for old, new in zip(average.parameters(), model.parameters(), strict=True):
            old.data.lerp_(new.data, 1 - min(0.999, (1 + step) / (10 + step)))
    return average


def write(name: str, model: Network) -> None:
    model.double()
    answers = [torch.randint(len(WORDS) - 3, (length,)) for length in LENGTHS]
    targets = torch.rand(len(answers)).double()
    torch.autograd.backward(nn.functional.mse_loss(outputs(model, answers), targets))
    path = [(i + 0.5) / 2000 for i in range(2000)]
    content = {
        "Answers": [answer.tolist() for answer in answers],
        "Targets": flat(targets),
        "Weights": arrays(model, lambda p: p),
        "Gradients": arrays(model, gradient),
        "Outputs": flat(outputs(model, answers)),
        "Saliency": [flat(slopes(model, answer, 1)) for answer in answers],
        "HalfwaySaliency": [flat(slopes(model, answer, 0.5)) for answer in answers],
        "Integrated": flat(torch.stack([slopes(model, answers[0], scale) for scale in path]).mean(0)),
    }
    average = trained(model, answers, targets)
    content |= {"TrainedOutputs": flat(outputs(average, answers)), "TrainedWords": flat(average.words.weight)}
    (HERE / f"{name}.json").write_text(json.dumps(content, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.manual_seed(1)
    write("gru", Recurrent())
    transformer = Transformer()
    transformer.bert.save_pretrained(HERE / "tinybert")
    (HERE / "tinybert" / "vocab.txt").write_text("\n".join(WORDS) + "\n")
    write("bert", transformer)
