"""The engine's fit of the published model with human feedback, written in JAX, as a peer on a GPU.

Usage: jax_fit.py FOLDER, a corpus from engine_corpus.py. It prints its times and last ELBO as JSON.
As in the engine, the two products are in true float32 and the rest in float64.
"""

import json
import sys
import time
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_default_matmul_precision", "highest")

ROUNDS, RIDGE, IMPOSSIBLE = 15, 1e-4, -1e4
Array = Any


class Corpus(NamedTuple):
    """The turns after each conversation's first, padded to [conversation, turn]."""

    z: Array  # centred vectors, not padded
    rows: Array  # each turn's row of z
    live: Array
    speaker: Array
    previous: Array
    feedback: Array  # the previous turn's class


def log_normaliser(start: Array, weights: Array) -> Array:
    """Return the summed log weight of chains [..., turn, from, to], whose gradient is their pair posteriors."""
    while weights.shape[-3] > 1:
        half = weights.shape[-3] // 2
        first, second = weights[..., 0 : 2 * half : 2, :, :], weights[..., 1 : 2 * half : 2, :, :]
        joined = jnp.logaddexp(first[..., :1] + second[..., :1, :], first[..., 1:] + second[..., 1:, :])
        weights = jnp.concatenate([joined, weights[..., 2 * half :, :, :]], axis=-3)
    return jax.nn.logsumexp(start[..., None] + weights[..., 0, :, :], axis=(-2, -1)).sum()


def smooth(start: Array, weights: Array, live: Array) -> tuple[Array, Array]:
    stay = jnp.where(jnp.eye(2, dtype=bool), 0.0, IMPOSSIBLE)
    total, marginals = jax.value_and_grad(
        lambda w: log_normaliser(start, jnp.where(live[..., None, None], w, stay))
    )(weights)
    return total, marginals


def log_tables(logits: tuple[Array, Array], classes: int) -> tuple[Array, Array]:
    """Return log G [c, l, l'] and log F [c, l, k, k'], with the published feedback strengths."""
    push, psi = np.zeros((classes, 1, 2)), np.zeros((classes, 2, 1, 4))
    push[0, 0, 0], push[1:, 0, 1] = 2, np.arange(2, classes + 1)
    psi[:, 1, 0, 1], psi[0, 1, 0, 3], psi[0, 0, 0, [0, 2]] = np.arange(2, classes + 2), 2, 2
    return jax.nn.log_softmax(logits[0] + push), jax.nn.log_softmax(logits[1] + psi)


def moments(z: Array, weights: Array) -> tuple[Array, Array, Array]:
    weighted = z * weights.astype(z.dtype)[:, None]
    return weights.sum(), weighted.sum(0, dtype=float), (weighted.T @ z).astype(float)


def log_density(weight: Array, total: Array, square: Array) -> tuple[Array, Array, Array]:
    """Return the Gaussian that fits some moments as a quadratic form: its constant, vector and matrix."""
    mean, identity = total / weight, jnp.eye(len(total))
    factor = jnp.linalg.cholesky(square / weight - jnp.outer(mean, mean) + RIDGE * identity)
    precision = jax.scipy.linalg.cho_solve((factor, True), identity)
    constant = mean @ precision @ mean + 2 * jnp.log(jnp.diag(factor)).sum() + len(mean) * np.log(2 * np.pi)
    return -constant / 2, precision @ mean, -precision / 2


def ascend(logits: Any, counts: Any, steps: Array) -> Any:
    def objective(x: Any) -> Array:
        return sum(
            (n * log).sum() / n.sum() for n, log in zip(counts, log_tables(x, len(counts[0])), strict=True)
        )

    def step(i: Array, state: Any) -> Any:
        x, gradient = state[0], jax.grad(objective)(state[0])
        mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, state[1], gradient)
        square = jax.tree.map(lambda s, g: 0.999 * s + 0.001 * g * g, state[2], gradient)
        rate, fair = (i <= steps) * 0.01 / (1 - 0.9**i), 1 - 0.999**i
        return (
            jax.tree.map(lambda a, m, s: a + rate * m / (jnp.sqrt(s / fair) + 1e-8), x, mean, square),
            mean,
            square,
        )

    zeros = jax.tree.map(jnp.zeros_like, logits)
    return jax.lax.fori_loop(1, 51, step, (logits, zeros, zeros))[0]


@partial(jax.jit, static_argnums=(0, 1))
def one_round(
    members: int, classes: int, c: Corpus, totals: Any, state: Any, steps: Array
) -> tuple[Any, Array]:
    logits, reasoning, group = state
    base, other = log_density(*jax.tree.map(jnp.subtract, totals, reasoning)), log_density(*reasoning)
    constant, linear, square = jax.tree.map(jnp.subtract, other, base)
    evidence = (((c.z @ square.astype(c.z.dtype) + linear.astype(c.z.dtype)) * c.z).sum(1) + constant)[c.rows]

    log_g, log_f = log_tables(logits, classes)
    who = jnp.arange(members)[:, None, None]
    speaks, spoke = c.speaker == who, c.previous == who
    move = jnp.where(spoke, c.feedback, 0) * 4 + spoke * 2 + speaks
    blocks = log_f.reshape(classes, 2, 2, 2, 2, 2).transpose(0, 2, 4, 1, 3, 5).reshape(-1, 2, 2, 2)[move]
    lift, second = blocks[..., 1, :, :] - blocks[..., 0, :, :], jnp.array([0.0, 1.0])
    weights = (
        blocks[..., 0, :, :] + group[..., None, None] * lift + (speaks * evidence)[..., None, None] * second
    )
    start = jnp.where(spoke[..., :1], -np.log(2), IMPOSSIBLE * second)
    bound, pairs = smooth(start, weights, c.live)

    odds = (pairs * lift).sum((0, -2, -1))
    group_bound, group_pairs = smooth(
        jnp.full(2, -np.log(2)), log_g[c.feedback] + odds[..., None, None] * second, c.live
    )
    elbo = (
        bound
        + group_bound
        - (group * odds).sum()
        + sum((a * b).sum() for a, b in zip(base, totals, strict=True))
    )
    group = group_pairs[..., 1].sum(-1)

    shares = jnp.stack([1 - group, group], -1)[..., None, None] * pairs[..., None, :, :]
    n_f = jnp.einsum("jntm,jntlab->mlab", jax.nn.one_hot(move, 4 * classes), shares)
    n_f = n_f.reshape(classes, 2, 2, 2, 2, 2).transpose(0, 3, 1, 4, 2, 5).reshape(classes, 2, 4, 4)
    n_g = jnp.einsum("ntc,ntab->cab", jax.nn.one_hot(c.feedback, classes), group_pairs)
    talking = jnp.zeros(len(c.z)).at[c.rows].add((speaks * pairs[..., 1].sum(-1)).sum(0))
    return (ascend(logits, (n_g, n_f), steps), moments(c.z, talking), group), elbo


def fit(index: dict[str, Any], vectors: Array, speakers: Array, labels: Array) -> float:
    lengths, members = np.array(index["lengths"]), index["members"]
    firsts, turn = np.cumsum(lengths) - lengths, np.arange(1, lengths.max())
    live = turn < lengths[:, None]
    rows = np.where(live, firsts[:, None] + turn, np.arange(live.size).reshape(live.shape) % len(vectors))
    z, later = jnp.asarray(vectors), np.ones(len(vectors))
    z, later[firsts] = z - z.mean(0), 0
    corpus = jax.device_put(
        Corpus(z, rows, live, speakers[rows], speakers[rows - 1], labels[rows - 1].astype(np.int32))
    )
    totals, labelled = jax.jit(moments)(z, later), jax.jit(moments)(z, later * (labels > 0))
    state = ((jnp.zeros((2, 2)), jnp.zeros((2, 4, 4))), labelled, jnp.asarray(np.full(live.shape, 0.5)))
    for i in range(ROUNDS + 1):
        state, elbo = one_round(members, index["classes"], corpus, totals, state, 50 if i else 5)
    opening = (1 - 2 * members) * np.log(2) - index["dim"] * np.log(2 * np.pi) / 2
    return float(elbo + len(lengths) * opening - np.square(vectors[firsts], dtype=float).sum() / 2)


def main(folder: Path) -> None:
    index = json.loads((folder / "index.json").read_text())
    vectors = np.fromfile(folder / "vectors.bin", np.float32).reshape(-1, index["dim"])
    data = (
        vectors,
        np.fromfile(folder / "speakers.bin", np.int32),
        np.fromfile(folder / "labels.bin", np.int8),
    )
    result = {"platform": jax.devices()[0].platform}  # which opens the card before any clock starts
    for name in ("seconds", "compiled_seconds"):
        start = time.perf_counter()
        result["elbo"] = fit(index, *data)
        result[name] = time.perf_counter() - start
    print(json.dumps(result))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
