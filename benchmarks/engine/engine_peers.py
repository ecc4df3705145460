"""Time one peer on a corpus, and print the result as JSON.

Usage: engine_peers.py floor|hmmlearn|dynamax FOLDER

Both libraries fit a plain two-state HMM with full covariances for 15 rounds, from the
start that the labels give. That is less work than the engine's 16 sweeps of every chain.
"""

import json
import sys
import time
from pathlib import Path

import engine_corpus
import numpy as np
from numpy.typing import NDArray

ROUNDS = 15
FLOOR_PRODUCTS = 48
RIDGE = 1e-4
START = np.array([0.5, 0.5])
TRANSITIONS = np.array([[0.9, 0.1], [0.1, 0.9]])

Vectors = NDArray[np.float32]
Timing = dict[str, float]


def floor(vectors: Vectors) -> Timing:
    """Time the products at OpenBLAS's best: in whichever size of piece is fastest here."""
    square = np.ascontiguousarray(vectors[: engine_corpus.DIM])

    def product_seconds(piece: int) -> float:
        out = np.ones_like(vectors[:piece])
        start = time.perf_counter()
        for first in range(0, len(vectors), piece):
            rows = vectors[first : first + piece]
            np.matmul(rows, square, out=out[: len(rows)])
        return time.perf_counter() - start

    pieces = (1024, 4096, 16384, len(vectors))
    best = min(pieces, key=lambda piece: min(product_seconds(piece) for _ in range(2)))
    return {"seconds": sum(product_seconds(best) for _ in range(FLOOR_PRODUCTS))}


def informed_start(
    vectors: Vectors, evidence: NDArray[np.bool_]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    groups = (vectors[~evidence], vectors[evidence])
    means = np.array([group.mean(axis=0) for group in groups], dtype=np.float64)
    return means, np.array([np.cov(group.T) + RIDGE * np.eye(engine_corpus.DIM) for group in groups])


def hmmlearn(vectors: Vectors, evidence: NDArray[np.bool_], lengths: list[int]) -> Timing:
    from hmmlearn.hmm import GaussianHMM

    # Its faster "scaling" mode overflows on unit vectors.
    model = GaussianHMM(2, "full", n_iter=ROUNDS, tol=-np.inf, init_params="", implementation="log")
    model.startprob_, model.transmat_ = START, TRANSITIONS
    model.means_, model.covars_ = informed_start(vectors, evidence)
    start = time.perf_counter()
    model.fit(vectors, lengths)
    seconds = time.perf_counter() - start
    if model.monitor_.iter != ROUNDS:
        sys.exit(f"hmmlearn stopped after {model.monitor_.iter} rounds")
    return {"seconds": seconds}


def dynamax(vectors: Vectors, evidence: NDArray[np.bool_], lengths: list[int]) -> Timing:
    import jax
    from dynamax.hidden_markov_model import GaussianHMM

    # It batches equal lengths only. Recutting the turns spares it all padding.
    length = len(vectors) // len(lengths)
    batch = vectors[: length * len(lengths)].reshape(len(lengths), length, -1)
    means, covariances = informed_start(vectors, evidence)
    model = GaussianHMM(2, engine_corpus.DIM)
    parameters, properties = model.initialize(
        initial_probs=jax.numpy.asarray(START),
        transition_matrix=jax.numpy.asarray(TRANSITIONS),
        emission_means=jax.numpy.asarray(means),
        emission_covariances=jax.numpy.asarray(covariances),
    )
    start = time.perf_counter()
    fit = model.fit_em(parameters, properties, jax.numpy.asarray(batch), num_iters=ROUNDS, verbose=False)
    log_probabilities = np.asarray(fit[1])  # waits for the fit
    seconds = time.perf_counter() - start
    if not np.isfinite(log_probabilities).all():
        sys.exit("dynamax's fit is not finite")
    return {"seconds": seconds}


def main() -> None:
    peer, (vectors, evidence, lengths) = sys.argv[1], engine_corpus.read(Path(sys.argv[2]))
    fits = {"hmmlearn": hmmlearn, "dynamax": dynamax}
    print(json.dumps(floor(vectors) if peer == "floor" else fits[peer](vectors, evidence, lengths)))


if __name__ == "__main__":
    main()
