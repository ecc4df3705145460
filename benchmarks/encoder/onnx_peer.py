"""Embeds token ids with ONNX Runtime, in batches sorted by length. main.go runs this."""

import json
import resource
import sys
import time
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray


def batches(texts: list[list[int]], most_tokens: int) -> list[list[int]]:
    """Returns the texts' numbers, longest first, in groups of at most so many padded tokens."""
    waiting = sorted(range(len(texts)), key=lambda i: -len(texts[i]))
    groups, first = [], 0
    while first < len(waiting):
        size = max(1, most_tokens // len(texts[waiting[first]]))
        groups.append(waiting[first : first + size])
        first += size
    return groups


def embed(session: onnxruntime.InferenceSession, texts: list[list[int]]) -> NDArray[np.float32]:
    ids = np.zeros((len(texts), max(map(len, texts))), np.int64)
    mask = np.zeros_like(ids)
    for row, text in enumerate(texts):
        ids[row, : len(text)], mask[row, : len(text)] = text, 1
    tokens = session.run(
        None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
    )[0]
    pooled = np.einsum("btd,bt->bd", tokens, mask.astype(np.float32))
    return np.asarray(pooled / np.linalg.norm(pooled, axis=1, keepdims=True), np.float32)


def main(model: str, ids_path: str, vectors_path: str, threads: str, batch_tokens: str) -> None:
    texts = json.loads(Path(ids_path).read_text(encoding="utf-8"))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(threads)
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    width = embed(session, texts[:8]).shape[
        1
    ]  # loading, tokenizing and warming up are not counted against the peer

    start = time.perf_counter()
    vectors = np.empty((len(texts), width), np.float32)
    for group in batches(texts, int(batch_tokens)):
        vectors[group] = embed(session, [texts[i] for i in group])
    seconds = time.perf_counter() - start

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    np.save(vectors_path, vectors)
    json.dump({"seconds": seconds, "peak_mb": peak}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
