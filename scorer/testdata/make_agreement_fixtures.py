"""Writes agreement.json: made-up scores, and scikit-learn's figures for them."""

import json
from pathlib import Path

import numpy as np
from sklearn.metrics import cohen_kappa_score, confusion_matrix, mean_squared_error

random = np.random.default_rng(1)
cases = []
for low, high, used in [(1, 5, [1, 2, 3, 4, 5]), (1, 4, [1, 2, 4]), (0, 11, [0, 2, 3, 11]), (-2, 6, [0, 1])]:
    human = random.choice(used, 30)
    predicted = np.clip(human + random.normal(0.3, 1, 30), low, high).round(3)
    if used == [1, 2, 4]:  # neither side has a 3, which a kappa over the scores that occur would drop
        predicted[np.floor(predicted + 0.5) == 3] = 1.2
    rounded, labels = np.floor(predicted + 0.5).astype(int), list(range(low, high + 1))
    spread = np.sqrt((predicted.var(ddof=1) + human.var(ddof=1)) / 2)
    want = {
        "qwk": cohen_kappa_score(human, rounded, labels=labels, weights="quadratic"),
        "pearson": np.corrcoef(human, predicted)[0, 1],
        "mse": mean_squared_error(human, predicted),
        "smd": (predicted.mean() - human.mean()) / spread,
        "exact": np.mean(human == rounded),
        "adjacent": np.mean(abs(human - rounded) <= 1),
        "confusion": confusion_matrix(human, rounded, labels=labels).tolist(),
    }
    scale = {"min": low, "max": high, "step": 1}
    cases.append({"scale": scale, "human": human.tolist(), "predicted": predicted.tolist(), "want": want})
Path(__file__).with_name("agreement.json").write_text(json.dumps(cases) + "\n")
