#!/usr/bin/env python3
"""Repeats a sweep of 24 variants with an empty bake cache, and says whether its winners agree.

    ci/sweep-study.py --out study

It exits 1 unless each run's winner is in the first tie group of every run.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
AXES = (
    "meshlet.vertices/meshlet.triangles=64/64,64/124,128/128,256/248",
    "meshlet.builder=greedy,spatial",
    "raster.workgroup=64,128,256",
)


def sweep(options: argparse.Namespace, number: int) -> Any:
    flags = [*(f"--axis={axis}" for axis in AXES), *(f"--set={setting}" for setting in options.set)]
    with tempfile.TemporaryDirectory() as cache:
        started = time.monotonic()
        done = subprocess.run(
            [options.binary, "sweep", options.scene, *flags, "--json", f"--out={options.out}/sweep-{number}"],
            env={**os.environ, "MESHGATE_CACHE": cache},
            capture_output=True,
            text=True,
            check=False,
        )
        seconds = time.monotonic() - started
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    result = json.loads(done.stdout)
    winner, ranks = result["winner"], [variant["rank"] for variant in result["variants"]]
    settings = " ".join(f"{key}={value}" for key, value in winner["settings"].items())
    counts = f"{len(ranks) - ranks.count(None)} ranked, {ranks.count(1)} first"
    print(f"{seconds:.1f} s; {counts}; {winner['frame_ms']['estimate']:.4f} ms with {settings}", flush=True)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out", type=Path, required=True, help="the folder for the sweeps")
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/meshgate")
    parser.add_argument("--scene", default="full/field")
    parser.add_argument("--set", action="append", default=[], help="passed to meshgate")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    sweeps = [sweep(options, number + 1) for number in range(options.runs)]
    firsts = [[variant["settings"] for variant in run["variants"] if variant["rank"] == 1] for run in sweeps]
    agreed = sum(all(run["winner"]["settings"] in first for first in firsts) for run in sweeps)
    print(f"{agreed} of {len(sweeps)} winners are in the first tie group of every run")
    raise SystemExit(agreed != len(sweeps))


if __name__ == "__main__":
    main()
