"""Embeds texts with sentence-transformers at its default settings. main.go runs this."""

import json
import resource
import sys
import time
from pathlib import Path

import numpy as np
import torch
from sentence_transformers import SentenceTransformer


def main(name: str, texts_path: str, vectors_path: str, backend: str, threads: str) -> None:
    texts = json.loads(Path(texts_path).read_text(encoding="utf-8"))
    torch.set_num_threads(int(threads))
    model = SentenceTransformer(name, device="cuda" if backend == "cuda" else "cpu")
    model.encode(texts[:32])  # importing, loading and warming up are not counted against the peer

    start = time.perf_counter()
    vectors = model.encode(texts, normalize_embeddings=True)
    seconds = time.perf_counter() - start

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    np.save(vectors_path, vectors)
    ids = model.tokenizer(texts, truncation=True, max_length=model.max_seq_length)["input_ids"]
    json.dump({"seconds": seconds, "peak_mb": peak, "ids": ids}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
