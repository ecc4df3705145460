"""Writes reference.json: fixed cases, with figures from scipy and scikit-learn (null where undefined).

Run it in this folder, with numpy, scipy and scikit-learn installed.
"""

import json
import math
import warnings
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats
from sklearn import metrics

CLASSES = 4
WINDOW = 5
rng = np.random.default_rng(0)


def figure(value: Any) -> float | None:
    return float(value) if math.isfinite(value) else None


def pearson(x: Any, y: Any) -> float | None:
    return figure(stats.pearsonr(x, y).statistic) if len(x) > 1 else None


def auc(positive: Any, scores: Any) -> float | None:
    return figure(metrics.roc_auc_score(positive, scores)) if len(scores) else None


def series_case(x: Any, y: Any) -> dict[str, Any]:
    return {
        "x": x,
        "y": y,
        "pearson": pearson(x, y),
        "spearman": figure(stats.spearmanr(x, y).statistic),
        "auc": auc([v > 0 for v in x], y),
    }


def confusion_case(truth: Any, predicted: Any) -> dict[str, Any]:
    labels = list(range(CLASSES))
    precision, recall, _, _ = metrics.precision_recall_fscore_support(
        truth, predicted, labels=labels, zero_division=np.nan
    )
    return {
        "confusion": metrics.confusion_matrix(truth, predicted, labels=labels).tolist(),
        "accuracy": metrics.accuracy_score(truth, predicted),
        "kappa": figure(metrics.cohen_kappa_score(truth, predicted)),
        "recall": [figure(v) for v in recall],
        "precision": [figure(v) for v in precision],
    }


def conversation(name: str, turns: int, members: int, unlabelled: float) -> dict[str, Any]:
    truth = rng.choice(CLASSES, turns, p=[0.7, 0.1, 0, 0.2])

    def follows(cause: Any) -> Any:
        return (0.3 * (cause > 0) + 0.7 * rng.random(cause.shape)).round(2)

    return {
        "name": name,
        "members": [f"M{j}" for j in range(members)],
        "speakers": rng.integers(members, size=turns).tolist(),
        "labels": np.where(rng.random(turns) < unlabelled, -1, truth).tolist(),
        "reasoning": follows(np.repeat(np.roll(truth, 1), members)).tolist(),
        "group": follows(np.roll(truth, 1)).tolist(),
        "predicted": np.where(rng.random(turns) < 0.6, truth, rng.integers(CLASSES, size=turns)).tolist(),
        "evidence": follows(truth).tolist(),
        "signals": [
            {"name": "signal", "values": follows(truth).tolist()},
            {"name": "coarse", "values": (rng.integers(4, size=turns) / 10).tolist()},
            {"name": "constant", "values": [0.1] * turns},
        ],
    }


def state_rows(c: dict[str, Any]) -> list[dict[str, Any]]:
    """One row for each labelled turn that has a next turn."""
    speakers, members = np.array(c["speakers"]), np.arange(len(c["members"]))
    p = np.reshape(c["reasoning"], (len(speakers), -1))
    talks = speakers[:, None] == members
    q = np.stack([(1 - p) * ~talks, p * ~talks, (1 - p) * talks, p * talks], axis=-1)
    return [
        {
            "label": label,
            "member": speakers[t],
            "states": q[t + 1, speakers[t]],
            "speaker": [q[t + 1, speakers[t], 1]],
            "next_speaker": [q[t + 1, speakers[t + 1], 3]],
            "listeners": q[t + 1, ~talks[t] & ~talks[t + 1], 1],
            "group": c["group"][t + 1],
        }
        for t, label in enumerate(c["labels"][:-1])
        if label >= 0
    ]


def split(rows: list[dict[str, Any]], key: str) -> list[float]:
    some, none = ([v for r in rows if (r["label"] > 0) == side for v in r[key]] for side in (True, False))
    described = [v for s in (some, none) for v in (len(s), np.mean(s), np.std(s, ddof=1))]
    return [float(v) for v in (*described, np.mean(some) - np.mean(none))]


def exact_averages(values: list[float]) -> Any:
    exact = [Fraction(str(v)) for v in values]
    return np.array([float(sum(exact[t : t + WINDOW]) / WINDOW) for t in range(len(exact) - WINDOW + 1)])


def windows(conversations: list[dict[str, Any]]) -> dict[str, Any]:
    results, chance = [], []
    for c in conversations:
        evidence = [float(label > 0) for label in c["labels"]]
        if min(c["labels"]) < 0 or len(evidence) < 3 * WINDOW or sum(evidence) < 3:
            continue
        truth = exact_averages(evidence)
        chance.append(truth.mean() / truth.max())
        signals = [exact_averages(s["values"]) for s in c["signals"]]
        results.append(
            [(truth[s.argmax()] / truth.max(), figure(stats.spearmanr(s, truth)[0]) or 0) for s in signals]
        )
    return {"count": len(results), "chance": np.mean(chance), "signals": np.mean(results, axis=0).tolist()}


def report(conversations: list[dict[str, Any]]) -> dict[str, Any]:
    rows = [row for c in conversations for row in state_rows(c)]
    labels = [row["label"] for row in rows]
    members = []
    for c in conversations:
        for j in range(len(c["members"])):
            if own := [row for row in state_rows(c) if row["member"] == j]:
                own_labels = [row["label"] for row in own]
                members.append([pearson(own_labels, [row["states"][k] for row in own]) for k in range(4)])
    truth, predicted, evidence = (
        [v for c in conversations for v, label in zip(c[key], c["labels"], strict=True) if label >= 0]
        for key in ("labels", "predicted", "evidence")
    )
    return {
        "h1": pearson(labels, [row["states"][1] for row in rows]),
        "members": members,
        "splits": [split(rows, key) for key in ("speaker", "next_speaker", "listeners")],
        "group": pearson(labels, [row["group"] for row in rows]),
        "auc": auc([label > 0 for label in truth], evidence),
        "classifier": confusion_case(truth, predicted),
        "windows": windows(conversations),
    }


def gap_interval(conversations: list[dict[str, Any]]) -> list[float]:
    """The jackknife interval of the H(ii) gap."""
    sums = np.zeros((len(conversations), 2, 2))
    for i, c in enumerate(conversations):
        for row in state_rows(c):
            sums[i, int(row["label"] > 0)] += (row["speaker"][0], 1)

    def gap(chosen: Any) -> Any:
        total = sums[chosen].sum(axis=0)
        return total[1, 0] / total[1, 1] - total[0, 0] / total[0, 1]

    n = len(conversations)
    whole = gap(np.arange(n))
    moved = np.array([gap(np.arange(n) != i) - whole for i in range(n)])
    freedom = min(n - 1, np.sum(moved**2) ** 2 / np.sum(moved**4))
    reach = stats.t.ppf(0.975, freedom) * np.sqrt(np.sum(moved**2) * (n - 1) / n)
    return [float(whole - reach), float(whole + reach)]


def main() -> None:
    warnings.simplefilter("ignore")
    x = rng.normal(size=30).round(1)
    series = [
        (x.tolist(), (x + rng.normal(size=30)).round(1).tolist()),
        ([0, 1, 1, 0, 2], [1e9 + v for v in (0.25, 0.5, 1, 0.75, 0.5)]),
        ([0, 1], [5, 3]),
        ([1, 1, 1], [1, 2, 3]),
        ([0, 1, 0], [0.1, 0.1, 0.1]),
        ([1], [2]),
        ([], []),
    ]
    classified = [
        (rng.integers(CLASSES, size=40), rng.integers(CLASSES, size=40)),
        ([0, 0, 1, 1], [0, 0, 1, 1]),
        ([0, 0, 1, 1], [2, 2, 2, 2]),
        ([1, 1, 1], [1, 1, 1]),
    ]
    shapes = [(40, 3, 0), (15, 2, 0), (14, 4, 0), (30, 3, 0.3), (1, 1, 0), (12, 2, 1), (3, 3, 0)]
    shapes += [(25, 3, 0)] * 7
    conversations = [conversation(f"c{i}", *shape) for i, shape in enumerate(shapes)]
    reference = {
        "series": [series_case(*case) for case in series],
        "confusions": [confusion_case(*case) for case in classified],
        "conversations": conversations,
        "report": report(conversations),
        "gapInterval": gap_interval([c for c in conversations if max(c["labels"]) >= 0]),
    }
    Path("reference.json").write_text(json.dumps(reference, separators=(",", ":"), allow_nan=False) + "\n")


if __name__ == "__main__":
    main()
