"""Writes the .npy files beside it with NumPy itself. Each matrix is [[0, 0.5, 1], [1.5, 2, 2.5]]."""

from pathlib import Path

import numpy as np

OUT = Path(__file__).parent


def main() -> None:
    matrix = np.arange(6).reshape(2, 3) / 2
    for name, dtype in {"f4": "<f4", "f8": "<f8", "f4-big": ">f4", "f8-big": ">f8"}.items():
        np.save(OUT / f"{name}.npy", matrix.astype(dtype))
        np.save(OUT / f"{name}-fortran.npy", np.asfortranarray(matrix.astype(dtype)))
    with (OUT / "f4-version2.npy").open("wb") as file:
        np.lib.format.write_array(file, matrix.astype("<f4"), version=(2, 0))
    np.save(OUT / "vector.npy", matrix[0])
    np.save(OUT / "cube.npy", matrix.reshape(1, 2, 3))
    np.save(OUT / "half.npy", matrix.astype("<f2"))
    np.save(OUT / "integers.npy", np.array([[-2, 300]], dtype="<i2"))
    np.save(OUT / "objects.npy", np.array([matrix, "Zoë", None, np.float32(1.5), -70000], dtype=object))


if __name__ == "__main__":
    main()
