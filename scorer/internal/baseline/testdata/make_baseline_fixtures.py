"""Writes baselines.json: made-up answers, and scikit-learn's predictions for the last ten."""

import json
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, Ridge

random = np.random.default_rng(1)
answers = [[f"w{word}" for word in random.zipf(1.6, random.integers(0, 12))] for _ in range(50)]
scores = [words.count("w2") + random.normal(0, 0.3) for words in answers]
texts = [" ".join(words) for words in answers]
vectorizer = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True).fit(texts[:40])
x = vectorizer.transform(texts).toarray()
lengths = np.log1p([[len(words)] for words in answers])
content = {
    "answers": answers,
    "scores": scores[:40],
    "tfidf": Ridge(0.3).fit(x[:40], scores[:40]).predict(x[40:]).tolist(),
    "length": LinearRegression().fit(lengths[:40], scores[:40]).predict(lengths[40:]).tolist(),
}
Path(__file__).with_name("baselines.json").write_text(json.dumps(content) + "\n")
