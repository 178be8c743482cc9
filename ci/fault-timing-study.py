#!/usr/bin/env python3
"""Measures how often a paired gate on a GPU detects a hitch, random stalls and more host time.

    cargo build --release --bins --example perturbed
    ci/fault-timing-study.py --out study

The candidate is the example `perturbed`, and the baseline is meshgate itself. Each fault is fitted to each scene:

    hitch    one frame of 120 is 20% slower
    stall    2% of frames, at random, take twice as long
    cpu      each frame takes 25% more host time

A trial counts as detected only if it fails with a finding of the fault's own kind.
"""

import argparse
import json
import os
import subprocess
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
Json = dict[str, Any]

HITCH_FRAME = 60
PROBE_STEPS = (1000, 5000)
# Stalls raise the mean as well, by their share.
REASONS = {"hitch": {"hitch"}, "stall": {"stalls", "slower"}, "cpu": {"more-cpu-time"}}


@dataclass(frozen=True)
class Study:
    baseline: Path
    candidate: Path
    directory: Path
    flags: list[str]

    def run_case(self, arguments: list[str], variables: dict[str, float]) -> Json:
        """Runs the candidate with `variables`, and returns its only case."""
        command = [str(self.candidate), *arguments, "--json", "--set=frames=120", *self.flags]
        environment = os.environ | {name: str(value) for name, value in variables.items()}
        done = subprocess.run(command, cwd=self.directory, env=environment, capture_output=True, text=True, check=False)
        if done.returncode not in (0, 1, 3):
            raise SystemExit(done.stderr)
        case: Json = json.loads(done.stdout)["cases"][0]
        return case

    def fit_faults(self, scene: str) -> dict[str, dict[str, float]]:
        """The variables of each fault on `scene`."""
        plain = self.run_case(["run", scene], {})
        short_ms, long_ms = (
            self.run_case(["run", scene], {"DELAY_STEPS": steps, "DELAY_PROBABILITY": 1})["frame_ms"]["mean"]
            - plain["frame_ms"]["mean"]
            for steps in PROBE_STEPS
        )
        step_ms = (long_ms - short_ms) / (PROBE_STEPS[1] - PROBE_STEPS[0])

        def count_steps(delay_ms: float) -> int:
            return max(1, round(PROBE_STEPS[0] + float((delay_ms - short_ms) / step_ms)))

        hitch_ms = 0.2 * plain["per_frame"]["frame_ms"][HITCH_FRAME]
        return {
            "hitch": {"DELAY_STEPS": count_steps(hitch_ms), "DELAY_FRAME": HITCH_FRAME},
            "stall": {"DELAY_STEPS": count_steps(plain["frame_ms"]["mean"]), "DELAY_PROBABILITY": 0.02},
            "cpu": {"HOST_MICROSECONDS": 0.25 * 1000 * plain["cpu_ms"]["mean"]},
        }

    def run_trial(self, scene: str, fault: str, variables: dict[str, float]) -> str:
        """Gates one fault, prints the trial, and returns its outcome."""
        started = time.monotonic()
        case = self.run_case(["gate", scene, f"--against={self.baseline}"], variables)
        verdict = case["verdict"]
        reasons = {finding["reason"] for finding in verdict["findings"] if finding["status"] == "regressed"}
        outcome: str = "detected" if reasons & REASONS[fault] else verdict["status"]
        after, before = (side["per_frame"]["frame_ms"][HITCH_FRAME] for side in (case, case["baseline"]))
        host_change = case["cpu_ms"]["mean"] / case["baseline"]["cpu_ms"]["mean"] - 1
        sizes = f"frame {HITCH_FRAME} {after / before - 1:+.0%}, host {host_change:+.0%}"
        print(f"{fault} {outcome} in {time.monotonic() - started:.1f} s ({sizes}): {verdict['summary']}", flush=True)
        return outcome


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out", type=Path, required=True, help="the working directory of the gates")
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/meshgate")
    parser.add_argument("--perturbed", type=Path, default=ROOT / "target/release/examples/perturbed")
    parser.add_argument("--scene", action="append", help="by default, full/city and full/sculpt")
    parser.add_argument("--fault", action="append", choices=list(REASONS), help="by default, all")
    parser.add_argument("--rounds", type=int, default=10, help="trials of each fault on each scene")
    parser.add_argument("--set", action="append", default=[], help="passed to meshgate")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    flags = [f"--set={setting}" for setting in options.set]
    study = Study(options.binary.resolve(), options.perturbed.resolve(), options.out, flags)
    outcomes: dict[str, Counter[str]] = {fault: Counter() for fault in options.fault or REASONS}
    for scene in options.scene or ["full/city", "full/sculpt"]:
        variables = study.fit_faults(scene)
        for fault, counter in outcomes.items():
            counter.update(study.run_trial(scene, fault, variables[fault]) for _ in range(options.rounds))
    for fault, counter in outcomes.items():
        print(fault, dict(counter))


if __name__ == "__main__":
    main()
