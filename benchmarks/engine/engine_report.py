"""The engine benchmark's results, as a table, as JSON and as a plot."""

import importlib.util
import json
import os
import platform
import re
import shutil
import subprocess
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple


class Case(NamedTuple):
    turns: int
    members: int = 4
    longest: int = 700

    def __str__(self) -> str:
        return f"{self.turns:,} turns, {self.members} members, longest {self.longest:,}"


@dataclass
class Result:
    case: Case
    runner: str
    seconds: list[float] = field(default_factory=list)
    warm_seconds: list[float] = field(default_factory=list)
    peak_mb: float = 0
    elbo: float | None = None
    phases: list[dict[str, float]] = field(default_factory=list)

    def add(self, printed: dict[str, Any], peak_mb: float) -> None:
        self.seconds.append(printed["seconds"])
        if "warm_seconds" in printed:
            self.warm_seconds.append(printed["warm_seconds"])
            self.phases.append(printed["phases"])
        self.peak_mb = max(self.peak_mb, peak_mb)
        self.elbo = printed.get("elbo")


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    parts = [model[1] if model else platform.machine(), f"{os.cpu_count()} cores", f"{memory:.0f} GiB"]
    if shutil.which("nvidia-smi"):
        query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
        parts += subprocess.run(query, capture_output=True, text=True, check=False).stdout.splitlines()
    return ", ".join([*parts, platform.system()])


def table(results: list[Result]) -> str:
    medians = {(result.case, result.runner): median(result.seconds) for result in results}
    lines = [
        "| case | runner | median s | range | warm s | peak MB | x floor | hmmlearn / this | dynamax / this |",
        "|---" * 9 + "|",
    ]
    for result in results:
        own = medians[result.case, result.runner]
        floor, *peers = (medians.get((result.case, peer)) for peer in ("floor", "hmmlearn", "dynamax"))
        cells = [
            str(result.case),
            result.runner,
            f"{own:.3g}",
            f"{min(result.seconds):.3g}-{max(result.seconds):.3g}",
            f"{median(result.warm_seconds):.3g}" if result.warm_seconds else "",
            f"{result.peak_mb:.0f}",
            f"{own / floor:.2f}" if floor else "",
            *(f"{peer / own:.2f}" if peer else "" for peer in peers),
        ]
        lines.append("| " + " | ".join(cells) + " |")
    return "\n".join(lines)


def plot(results: list[Result], title: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(13, 4.2), layout="constrained")
    runners = list(dict.fromkeys(result.runner for result in results))
    centre = Case(100_000)
    labels = ("turns", "members (100,000 turns)", "longest conversation (100,000 turns)")
    handles = {}
    for varied, axes in enumerate(figure.subplots(1, 3)):
        held = [i for i in range(3) if i != varied]
        along = [result for result in results if all(result.case[i] == centre[i] for i in held)]
        for colour, runner in enumerate(runners):
            if points := sorted((r.case[varied], median(r.seconds)) for r in along if r.runner == runner):
                (handles[runner],) = axes.loglog(*zip(*points, strict=True), "o-", color=f"C{colour}")
        axes.set(xlabel=labels[varied], ylabel="seconds")
        ticks = sorted({result.case[varied] for result in along})
        axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
        axes.set_xticks([], minor=True)
    figure.legend(handles.values(), handles.keys(), loc="outside right center")
    figure.suptitle(title)
    figure.savefig(path, dpi=110)


def write_report(results: list[Result], folder: Path) -> str:
    """Write results.md, results.json and, given matplotlib, results.png. Return the first."""
    folder.mkdir(parents=True, exist_ok=True)
    machine = hardware()
    text = f"{machine}\n\n{table(results)}\n"
    (folder / "results.md").write_text(text)
    records = [asdict(result) | {"case": result.case._asdict()} for result in results]
    (folder / "results.json").write_text(json.dumps({"hardware": machine, "results": records}, indent=1))
    if importlib.util.find_spec("matplotlib"):
        plot(results, machine, folder / "results.png")
    return text
