"""`python -m benchmarks [NAME ...]` prints our speed beside the peers', as a Markdown table.

Each `bench_NAME.py` here holds `rows()`, which yields its lines of the table.
"""

import importlib
import sys
from pathlib import Path

names = sys.argv[1:] or sorted(
    path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")
)
print("| Work | Unit | evstudio | Fastest peer | Its speed | Ratio | Target |")
print("|---|---|--:|---|--:|--:|--:|")
for name in names:
    for row in importlib.import_module(f"benchmarks.bench_{name}").rows():
        ratio = row.ours / row.peer
        target = "" if row.target is None else f"{row.target:g}×"
        if row.target and ratio < row.target:
            target += ", missed"
        print(
            f"| {row.work} | {row.unit} | {row.ours:.4g} | {row.peer_name} | {row.peer:.3g} "
            f"| {ratio:.3g}× | {target} |",
            flush=True,
        )
