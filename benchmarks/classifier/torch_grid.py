"""The published DE-ELBO grid in PyTorch, one run after another: the peer of benchmarks/classifier.

Reads a JSON job on standard input, and prints one JSON line for each run as it ends.
"""

import json
import math
import sys
import time

import torch
from torch.nn import functional


def train(x: torch.Tensor, y: torch.Tensor, rate: float, seed: int, steps: int) -> float:
    """Returns the last step's loss."""
    rows, dim = x.shape
    counts = torch.bincount(y)
    classes = len(counts)
    sizes = [dim * dim, dim, classes * dim, classes]
    n = sum(sizes)
    class_weights = 1 / counts

    torch.manual_seed(seed)
    theta = ((2 * torch.rand(n) - 1) / math.sqrt(dim)).requires_grad_()
    raw = torch.tensor(math.log(math.expm1(1e-4)), requires_grad=True)
    optimizer = torch.optim.SGD([theta, raw], lr=rate, momentum=0.9, nesterov=True)
    loss = torch.zeros(())
    for _ in range(steps):
        optimizer.zero_grad()
        rho = functional.softplus(raw)
        w1, b1, w2, b2 = torch.split(theta + rho * torch.randn(n), sizes)
        hidden = functional.linear(x, w1.view(dim, dim), b1).relu_()
        logits = functional.linear(hidden, w2.view(classes, dim), b2)
        data = functional.cross_entropy(logits, y, weight=class_weights, reduction="sum") / rows
        kl = n / 2 * torch.log((theta.dot(theta) / n + rho**2) / rho**2)
        loss = data + kl / max(rows, n)
        torch.autograd.backward(loss)
        optimizer.step()
    return float(loss.detach())


def main() -> None:
    job = json.load(sys.stdin)
    y = torch.tensor(job["labels"])
    x = torch.tensor(job["x"], dtype=torch.float32).view(len(y), -1)
    # XLA flushes subnormal numbers too, and they would only slow the peer.
    torch.set_flush_denormal(True)
    train(x, y, 0.1, 0, 20)  # untimed, so that start-up is not scaled along with a sample of runs
    for run in job["runs"]:
        start = time.perf_counter()
        loss = train(x, y, run["rate"], run["seed"], job["steps"])
        result = {
            "seconds": time.perf_counter() - start,
            "rate": run["rate"],
            "loss": loss if math.isfinite(loss) else None,
            "peer": f"PyTorch {torch.__version__}, {torch.get_num_threads()} threads",
        }
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
