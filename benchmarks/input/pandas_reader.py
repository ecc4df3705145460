"""Reads a CSV file, or a folder of TalkMoves workbooks, with pandas. Prints seconds, turns and peak MB.

Only pandas' own reading is timed. Turns are counted afterwards, to check that both readers saw the same.
"""

import resource
import sys
import time
from pathlib import Path

import pandas as pd


def count_turns(table: pd.DataFrame) -> int:
    table = table.rename(columns={"Speaker": "speaker", "Sentence": "text"})
    speaker = table["speaker"].astype(str).str.strip().str.rstrip(": ").str.lower()
    speaker = speaker.mask(speaker == "").ffill()
    key = (table.get("conversation", "") + speaker)[table["text"].astype(str).str.strip() != ""]
    return int((key != key.shift()).sum())


def main() -> None:
    path = Path(sys.argv[1])
    start = time.perf_counter()
    if path.is_dir():
        tables = [pd.read_excel(file, keep_default_na=False) for file in sorted(path.rglob("*.xlsx"))]
    else:
        tables = [pd.read_csv(path, keep_default_na=False)]
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(seconds, sum(count_turns(table) for table in tables), peak)


if __name__ == "__main__":
    main()
