"""Prints the seconds that scikit-learn takes for five fits of each code, on all cores."""

import json
import sys
import time

import numpy as np
from joblib import Parallel, delayed
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import LogisticRegression

FOLDS = 4


def fit(x: sparse.csr_matrix, y: np.ndarray, rows: np.ndarray) -> None:
    LogisticRegression(C=4, max_iter=300).fit(x[rows], y[rows])


def main() -> None:
    distinct = json.load(sys.stdin)
    lessons = [distinct[i % len(distinct)] for i in range(int(sys.argv[1]))]
    texts = [text for lesson in lessons for text in lesson["Texts"]]
    dense = np.concatenate([lesson["Vectors"] for lesson in lessons], dtype=np.float32)
    hasher = HashingVectorizer(n_features=1 << 15, ngram_range=(1, 2), dtype=np.float32)
    words = hasher.transform(texts)
    x = sparse.hstack([dense.reshape(len(texts), -1), words], format="csr")
    jobs = []
    for code in range(len(lessons[0]["Codes"])):
        # The one code that counts as reasoning has the turns' own labels.
        y = np.concatenate([lesson["Codes"][code] or lesson["Labels"] for lesson in lessons])
        labelled = np.flatnonzero(y >= 0)
        for held_out in [labelled[:0], *np.array_split(labelled, FOLDS)]:
            jobs.append(delayed(fit)(x, y, np.setdiff1d(labelled, held_out)))
    started = time.perf_counter()
    Parallel(n_jobs=-1)(jobs)
    print(time.perf_counter() - started)


main()
