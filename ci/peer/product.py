"""Runs meshgate for the measuring scripts, and prints their tables."""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from make_workloads import add_workload_arguments

ROOT = Path(__file__).resolve().parents[2]
INCONCLUSIVE = 3

Record = dict[str, Any]
Settings = Mapping[str, object]


@dataclass(frozen=True)
class Meshgate:
    binary: Path
    # The current folder of every command, so that none meets the project's scenes or baselines.
    work: Path

    def call(self, *words: object, settings: Settings | None = None) -> subprocess.CompletedProcess[str]:
        """Run a command. Anything but a pass or an inconclusive verdict ends the script."""
        command = [str(word) for word in (self.binary, *words)]
        command += [f"--set={key}={value}" for key, value in (settings or {}).items()]
        done = subprocess.run(command, cwd=self.work, capture_output=True, text=True, check=False)
        if done.returncode not in (0, INCONCLUSIVE):
            sys.exit(f"{' '.join(command)} exited with {done.returncode}:\n{done.stderr}{done.stdout[-2000:]}")
        return done

    def run(self, name: str, *scenes: object, settings: Settings | None = None) -> list[Record]:
        """Measure scenes into runs/NAME, and return their cases. A failed self-check ends the script."""
        run = json.loads(self.call("run", *scenes, "--json", "--out", f"runs/{name}", settings=settings).stdout)
        cases: list[Record] = [case | {"device": run["device"]} for case in run["cases"]]
        for case in cases:
            if doubt := case["conditions"]["stayed_disturbed"]:
                print(f"warning: the times of {case['id']} are in doubt: {doubt}", file=sys.stderr)
        return cases


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    add_workload_arguments(parser)
    parser.add_argument("--meshgate", type=Path, help="the binary to measure (default: a release build of this tree)")
    parser.add_argument(
        "--work", type=Path, default=ROOT / "target" / "peer", help="for inputs and results (default: target/peer)"
    )
    return parser


def prepare(args: argparse.Namespace) -> Meshgate:
    """Make the work folder, and build meshgate unless a binary was given."""
    args.work.mkdir(parents=True, exist_ok=True)
    if args.meshgate is None:
        subprocess.run(["cargo", "build", "--release", "--locked", "--target-dir", "target"], cwd=ROOT, check=True)
    return Meshgate((args.meshgate or ROOT / "target" / "release" / "meshgate").resolve(), args.work.resolve())


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, each row as soon as it is known."""
    print(f"\n{title}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def micros(milliseconds: float) -> str:
    return f"{milliseconds * 1000:,.0f}"
