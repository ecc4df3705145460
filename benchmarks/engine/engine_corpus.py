"""Made-up corpora that the engine and its peers both read.

Usage: engine_corpus.py FOLDER TURNS MEMBERS LONGEST
"""

import json
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

DIM = 128
CLASSES = 8
EVIDENCE_SHARE = 0.16


def draw_lengths(turns: int, longest: int, random: np.random.Generator) -> list[int]:
    """Return the longest conversation's length, and then others from 220 to 700."""
    lengths = [min(longest, turns)]
    left = turns - lengths[0]
    while left:
        lengths.append(min(left, int(random.integers(220, 701))))
        left -= lengths[-1]
    return lengths


def write(folder: Path, turns: int, members: int, longest: int) -> None:
    """Write unit vectors whose mean and spread differ a little where there is evidence."""
    random = np.random.default_rng(0)
    lengths = draw_lengths(turns, longest, random)
    index = {"dim": DIM, "classes": CLASSES, "members": members, "lengths": lengths}
    (folder / "index.json").write_text(json.dumps(index))

    speakers = np.cumsum(random.integers(1, members, turns)) % members
    speakers.astype(np.int32).tofile(folder / "speakers.bin")
    evidence = random.random(turns) < EVIDENCE_SHARE
    (evidence * random.integers(1, CLASSES, turns)).astype(np.int8).tofile(folder / "labels.bin")

    means = random.normal(0.3, 0.15, (2, DIM)).astype(np.float32)
    spreads = random.uniform(0.85, 1.15, (2, DIM)).astype(np.float32)
    with (folder / "vectors.bin").open("wb") as file:
        for kinds in np.array_split(evidence.astype(int), turns // 20_000 + 1):
            x = means[kinds] + spreads[kinds] * random.standard_normal((len(kinds), DIM), dtype=np.float32)
            (x / np.linalg.norm(x, axis=1, keepdims=True)).tofile(file)


def read(folder: Path) -> tuple[NDArray[np.float32], NDArray[np.bool_], list[int]]:
    """Return the vectors, which turns have evidence, and the conversations' lengths."""
    vectors = np.fromfile(folder / "vectors.bin", np.float32).reshape(-1, DIM)
    evidence = np.fromfile(folder / "labels.bin", np.int8) > 0
    return vectors, evidence, json.loads((folder / "index.json").read_text())["lengths"]


if __name__ == "__main__":
    write(Path(sys.argv[1]), *map(int, sys.argv[2:]))
