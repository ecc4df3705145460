#!/usr/bin/env python3
"""Check and time mechtrace on a GPU, from the archive that `make gpu-check` writes.

Run it in an environment with JAX for CUDA and sentence-transformers. It needs no Go and no network,
writes one JSON file, and exits with 1 if a step fails. The aims for speed are reported, and fail no step.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

KIT = Path(__file__).resolve().parent
PROGRAM = KIT / "bin/mechtrace"
DEADLINE = time.monotonic() + 9 * 60
TOLERANCE = 2e-3  # of a probability
Result = dict[str, Any]


def output_of(*command: str | Path | int) -> str:
    done = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        text=True,
        timeout=DEADLINE - time.monotonic(),
        check=False,
    )
    if done.returncode:
        raise RuntimeError(
            f"{command[0]} exited with {done.returncode}: {done.stdout[-3000:]}{done.stderr[-3000:]}"
        )
    return done.stdout


def machine(backend: str, _: Path) -> Result:
    card = ("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader")
    return {
        "backends": output_of(PROGRAM, "train", "--list-backends").splitlines(),
        "card": output_of(*card).strip() if backend == "cuda" else None,
        "cores": os.cpu_count(),
        "passed": True,
    }


def conformance(backend: str, _: Path) -> Result:
    os.environ["MECHTRACE_TEST_CUDA" if backend == "cuda" else "MECHTRACE_TEST_ALL"] = "1"
    lines = output_of(
        KIT / "bin/conformance", "-test.v", "-test.run", "Conformance|ARound|NoArray"
    ).splitlines()
    passes = sum("--- PASS" in line for line in lines)
    return {"tests": passes, "passed": passes > 0}


def agreement(backend: str, folder: Path) -> Result:
    jobs = json.loads(output_of(KIT / "bin/gpu", backend, "agree", folder, KIT))
    return {"jobs": jobs, "passed": all(job["passed"] for job in jobs)}


def fit(turns: int, backend: str, folder: Path) -> Result:
    output_of(sys.executable, KIT / "engine_corpus.py", folder, turns, 4, 700)
    ours = json.loads(output_of(KIT / "bin/engine", "-backend", backend, "-again", folder))
    peer = json.loads(output_of(sys.executable, KIT / "jax_fit.py", folder))
    same_work = abs(ours["elbo"] / peer["elbo"] - 1) <= 1e-5 and (peer["platform"] == "gpu") == (
        backend == "cuda"
    )
    return {
        "turns": turns,
        "mechtrace": ours,
        "jax": peer,
        "times_as_fast": peer["seconds"] / ours["seconds"],
        "times_as_fast_compiled": peer["compiled_seconds"] / ours["again"]["seconds"],
        "passed": same_work and ours["again"]["elbo"] == ours["elbo"],
    }


def encoder(backend: str, folder: Path) -> Result:
    ours = json.loads(output_of(KIT / "bin/gpu", backend, "embed", folder))
    files = folder / "minilm", folder / "texts.json", folder / "peer.npy"
    peer = json.loads(
        output_of(sys.executable, KIT / "encoder_peer.py", *files, backend, os.cpu_count() or 1)
    )
    cosine = float(np.load(files[2], mmap_mode="r")[0] @ ours.pop("first_vector"))
    return {
        "mechtrace": ours,
        "sentence_transformers": {"seconds": peer["seconds"]},
        "times_as_fast": peer["seconds"] / ours["seconds"],
        "times_as_fast_compiled": peer["seconds"] / ours["compiled_seconds"],
        "cosine": cosine,
        "passed": cosine >= 0.9999,
    }


def fine_tuning(backend: str, folder: Path) -> Result:
    ours = json.loads(output_of(KIT / "bin/gpu", backend, "tune", folder))
    files, device = (folder / "minilm", folder / "examples.json"), "cuda" if backend == "cuda" else "cpu"
    peer = float(output_of(sys.executable, KIT / "finetune_peer.py", *files, "--device", device))
    return {
        "mechtrace": ours,
        "pytorch": {"seconds": peer},
        "times_as_fast_compiled": peer / ours["compiled_seconds"],
        "passed": True,
    }


def judge(backend: str, _: Path) -> Result:
    ours = json.loads(output_of(KIT / "bin/gpu", backend, "learn"))
    return {"mechtrace": ours, "passed": ours["held_out_recall"] > 0.6}


def write_lessons(folder: Path, lessons: int) -> Path:
    """Make up labelled talk in the words of the encoder with random weights."""
    random = np.random.default_rng(0)
    folder.mkdir()
    for lesson in range(lessons):
        with (folder / f"lesson-{lesson}.csv").open("w", newline="") as file:
            table = csv.writer(file)
            table.writerow(["speaker", "text", "label"])
            for turn in range(100):
                label = random.choice(8, p=[0.65] + [0.05] * 7)
                words = [*random.integers(20, 999, random.integers(1, 20)), *[5 + label] * random.integers(3)]
                table.writerow([f"Student {turn % 3}", " ".join(f"w{word}" for word in words), label])
    return folder


def probabilities(results: Path) -> np.ndarray:
    with (results / "turns.csv").open(encoding="utf-8-sig", newline="") as file:
        return np.array(
            [[float(row[name] or 0) for name in ("p_evidence", "p_group")] for row in csv.DictReader(file)]
        )


def text_to_report(options: argparse.Namespace, more: list[str], backend: str, folder: Path) -> Result:
    """Train and analyze as a user does, with no cache, and hold the analysis to cpu's."""
    work = Path(tempfile.mkdtemp(dir=folder))
    lessons = options.lessons or write_lessons(work / "lessons", 100 if backend == "cuda" else 4)
    train = [PROGRAM, "train", lessons, "--backend", backend, "--no-cache", "--json", *more]
    if options.encoder or not options.lessons:
        train += ["--encoder", options.encoder or folder / "minilm"]
    if options.codebook:
        train += ["--codebook", options.codebook]
    trained = json.loads(output_of(*train, "--out", work / "model.mt"))
    result: Result = {
        "real_lessons": bool(options.lessons),
        "turns": trained["turns"],
        "train": trained["seconds"],
    }
    for on in (backend, "cpu"):
        start = time.monotonic()
        analyze = [PROGRAM, "analyze", lessons, "--model", work / "model.mt", "--out", work / on]
        output_of(*analyze, "--backend", on, "--encoder-precision", "f32", "--no-cache")
        result[f"analyze_on_{on}"] = time.monotonic() - start
    if not more:  # it fails if the backends differ
        result["training_beside_cpu"] = json.loads(output_of(*train, "--compare-backends"))["backends"]
    difference = float(np.abs(probabilities(work / backend) - probabilities(work / "cpu")).max())
    reported = (work / backend / "report.html").stat().st_size > 0
    return result | {
        "largest_difference_from_cpu": difference,
        "passed": reported and difference <= TOLERANCE,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "backend", nargs="?", choices=("cuda", "xla"), default="cuda", help="xla checks the CPU plugin"
    )
    parser.add_argument("--out", type=Path, default=Path("gpu-check.json"))
    parser.add_argument("--lessons", type=Path, help="a folder of labelled lessons, in place of made-up ones")
    parser.add_argument("--codebook", type=Path, help="theirs")
    parser.add_argument(
        "--encoder", help="a folder; with --lessons, the default encoder must otherwise be in the cache"
    )
    options = parser.parse_args()
    steps: dict[str, Callable[[str, Path], Result]] = {
        "machine": machine,
        "conformance": conformance,
        "agreement": agreement,
        "fit": partial(fit, 1_000_000 if options.backend == "cuda" else 20_000),
        "encoder": encoder,
        "judge": judge,
        "fine_tuning": fine_tuning,
        "default": partial(text_to_report, options, []),
        "fine_tuned": partial(text_to_report, options, ["--fine-tune", "--fine-tune-epochs", "1"]),
    }
    report: Result = {"backend": options.backend, "passed": False}
    with tempfile.TemporaryDirectory() as folder:
        for name, step in steps.items():
            start = time.monotonic()
            try:
                report[name] = step(options.backend, Path(folder))
            except (RuntimeError, OSError, subprocess.TimeoutExpired) as error:
                report[name] = {"error": str(error), "passed": False}
            report[name]["step_seconds"] = round(time.monotonic() - start, 1)
            report["passed"] = all(report.get(each, {}).get("passed") for each in steps)
            options.out.write_text(json.dumps(report, indent=2) + "\n")
            print(f"{name}: {json.dumps(report[name])}", flush=True)
    print(f"{'Passed' if report['passed'] else 'FAILED'} on {options.backend}; see {options.out}")
    sys.exit(not report["passed"])


if __name__ == "__main__":
    main()
