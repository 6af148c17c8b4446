"""`python -m benchmarks [name ...]` measures everything, or the named parts, and prints a table."""

import sys
from importlib import import_module

from benchmarks.inputs import real_data

PARTS = (
    "browser",
    "large_scene",
    "server",
    "stalls",
    "events",
    "commands",
    "analysis",
    "export",
    "placing",
    "editor",
    "detector",
    "speaker",
    "pex",
    "endpoint",
    "small_model",
)

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(PARTS):
        sys.exit(f"There is no benchmark named {unknown.pop()}; there are: {', '.join(PARTS)}")
    if not real_data().is_dir():
        sys.exit("The benchmarks run on real data; set NAVSTUDY_TEST_DATA as docs/development.md describes.")
    print("| Part | What | Measured | Target |\n|---|---|---|---|")
    for part in sys.argv[1:] or PARTS:
        for what, measured, target in import_module(f"benchmarks.{part}").measure():
            print(f"| {part} | {what} | {measured} | {target} |", flush=True)
