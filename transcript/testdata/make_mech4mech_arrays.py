"""Writes arrays/*.npz with NumPy itself, so that the tests read what it really saves."""

from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

OUT = Path(__file__).parent / "arrays"
SILENCE = np.array([0, 0, 1], dtype=np.float32)
SPOKEN = np.array([[1, 0, 0], [0.6, 0.8, 0], [0.6, -0.8, 0], [0, 1, 0]], dtype=np.float32)
SPEAKERS = [1, 0, 0, 1]
CLASSES = [0, 3, 7, 1]
TEXTS = ["Why is it cold, Mei?", "The gas expands,", "so it cools.", "4 °C!"]


def conversation(turns: int) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    x = np.tile(SILENCE, (turns, 2, 1))
    y = np.zeros((turns, 2, 8), dtype=np.int64)
    y[:, :, 0] = 1
    for t in range(turns):
        x[t, SPEAKERS[t]] = SPOKEN[t]
        y[t, SPEAKERS[t]] = np.eye(8)[CLASSES[t]]
    return x, y


def objects(*items: Any) -> NDArray[np.object_]:
    array = np.empty(len(items), dtype=object)
    for i, item in enumerate(items):
        array[i] = item
    return array


def main() -> None:
    x, y = conversation(4)
    short_x, short_y = conversation(2)
    names = ["Mei", "Zoë"]
    shared: dict[str, Any] = {"speaker_indices": SPEAKERS, "silence_embedding": SILENCE}
    save = np.savez_compressed
    save(OUT / "observations.npz", observations=x, texts=TEXTS, student_names=names, **shared)
    np.savez(
        OUT / "observations-objects.npz",
        observations=np.asfortranarray(x.astype(">f8")),
        texts=objects(*TEXTS),
        student_names=objects(*np.array(names)),
        **shared,
    )
    save(OUT / "ragged.npz", X=objects(np.asfortranarray(x), short_x), Y=objects(y, short_y))
    save(OUT / "stacked.npz", X=np.array([x, x], dtype=object), Y=np.array([y, y], dtype=object))
    save(OUT / "other-class.npz", X=objects(Fraction(1, 2)))
    save(OUT / "misaligned.npz", observations=x, texts=TEXTS[:3], **shared)
    x[2, 1] = SPOKEN[0]
    save(OUT / "two-speakers.npz", X=objects(x, short_x))
    x[2, 0, 0] = np.nan
    save(OUT / "nan.npz", observations=x, **shared)


if __name__ == "__main__":
    main()
