"""Run the engine's backends and their peers on the same corpora, each in a fresh process."""

import argparse
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from engine_report import Case, Result, write_report

HERE = Path(__file__).resolve().parent
PEERS = ("floor", "hmmlearn", "dynamax")
STREAMED, SOFT = "streamed", "soft"
VARIANT_FLAGS = {"": [], STREAMED: ["-shard-turns", "250000"], SOFT: ["-soft"]}

# For each part, its cases and what runs on them beside every backend's plain fit.
PARTS: dict[str, list[tuple[Case, tuple[str, ...]]]] = {
    "small": [(Case(3_691), PEERS)],
    "medium": [(Case(100_000), (*PEERS, SOFT))],
    "large": [(Case(1_000_000), ("floor", STREAMED))],
    "members": [(Case(100_000, members=n), ()) for n in (2, 4, 10, 50)],
    "longest": [(Case(100_000, longest=n), ()) for n in (700, 20_000, 100_000)],
}


def measure(command: list[str]) -> tuple[dict[str, Any], float]:
    """Return what the command printed and its peak resident memory in MB."""
    # These variables would pin OpenBLAS to a slower kernel, and so flatter the engine.
    environment = {k: v for k, v in os.environ.items() if k not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}
    if "dynamax" in command:  # it can hang with fewer than four threads
        environment["PJRT_NPROC"] = str(max(4, os.cpu_count() or 1))
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as child:
        assert child.stdout
        printed = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return json.loads(printed), usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def commands(program: str, backends: list[str], extras: tuple[str, ...]) -> dict[str, list[str]]:
    found = {}
    for peer in filter(extras.__contains__, PEERS):
        if peer == "floor" or importlib.util.find_spec(peer):
            found[peer] = [sys.executable, str(HERE / "engine_peers.py"), peer]
        else:
            print(f"{peer} is not installed, so it is left out", file=sys.stderr)
    for backend in backends:
        for variant, flags in VARIANT_FLAGS.items():
            if not variant or variant in extras:
                found[f"{backend} {variant}".strip()] = [program, "-backend", backend, *flags]
    return found


def run_case(case: Case, runners: dict[str, list[str]], repeats: int) -> list[Result]:
    results = [Result(case, name) for name in runners]
    with tempfile.TemporaryDirectory() as folder:
        # Another process writes the corpus, since a child's peak memory starts at its parent's.
        subprocess.run([sys.executable, HERE / "engine_corpus.py", folder, *map(str, case)], check=True)
        for _ in range(repeats):  # in turn, so that a drifting machine treats all alike
            for result in results:
                printed, peak = measure([*runners[result.runner], folder])
                result.add(printed, peak)
                print(f"{case}: {result.runner} {printed['seconds']:.2f} s", file=sys.stderr)
    elbos = [result.elbo for result in results if result.elbo and SOFT not in result.runner]
    if elbos and max(elbos) - min(elbos) > 1e-5 * abs(elbos[0]):
        sys.exit(f"{case}: the backends' ELBOs disagree: {elbos}")
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", required=True, help="the built ./benchmarks/engine")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--skip", nargs="+", default=[], help="peers, backends, 'held' or 'streamed'")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--out", type=Path, default=Path("results/engine"))
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")

    backends = subprocess.check_output([options.program, "-list"], text=True).split()
    plan: dict[Case, tuple[str, ...]] = {}
    for part in options.parts:
        for case, extras in PARTS[part]:
            plan[case] = plan.get(case, ()) + extras
    results = []
    for case, extras in plan.items():
        runners = commands(options.program, backends, extras)
        kept = {name: line for name, line in runners.items() if not set(name.split()) & set(options.skip)}
        results += run_case(case, kept, options.repeats)
    print(write_report(results, options.out))


if __name__ == "__main__":
    main()
