#!/usr/bin/env python3
"""Measures how often the gate cries wolf, and how often it catches a real slowdown.

    ci/gate-study.py gpu --out study          # the full scenes, half stored and half paired
    ci/gate-study.py software --out study     # the small scenes on lavapipe, beside a bursty load
    ci/gate-study.py table --out study        # the table again, from the saved trials

Each round gates the whole set of scenes in a command of its own, so no two rounds share a process.
The slowdown is a loop in a copy of shade.wgsl that changes no counter and no pixel. Its length is
fitted to each scene, and its true size comes from a separate measurement with no load.
A study that was stopped goes on from what its folder holds.
"""

import argparse
import itertools
import json
import math
import multiprocessing
import os
import random
import re
import statistics
import subprocess
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
Json = dict[str, Any]
Ballast = dict[str, list[int]]  # for each scene, the loop's length in each of its cases

STORE = "textureStore(image, pixel, vec4(color, 1.0));"
# xorshift never turns a state into 0, which the compiler cannot know.
BALLAST = """var state = 1u + pixel.x + pixel.y * 65536u;
    for (var step = 0u; step < (BALLAST + pixel.y / 16u % 8u) / 8u; step++) {
        state ^= state << 13u;
        state ^= state >> 17u;
        state ^= state << 5u;
    }
    if state == 0u {
        color = vec3(0.0);
    }
    """
# Only the times of these runs are wanted, and one look at them.
MEASURING = ("gate.tolerance=100000%", "check.frames=1", "check.pictures=1")
FITTING = ("time.workers=4", "time.laps=2")


@dataclass(frozen=True)
class Runner:
    """A row of the study. Tolerances and slowdowns are in percent."""

    flags: tuple[str, ...]
    scenes: str
    modes: tuple[str, ...]
    tolerance: float
    slowdowns: dict[float, float]  # each with the tolerance at which it must be caught
    rounds: int
    slowed_rounds: int
    first_ballast: int  # a guess at the length for 1%
    long: tuple[int, int]  # the workers and laps of the measurement that gives a slowdown's true size
    burners: int


RUNNERS = {
    "gpu": Runner((), "scenes/full", ("paired", "stored"), 2, {3: 2, 1: 0.5}, 10, 2, 30, (8, 10), 0),
    "software": Runner(("--adapter=llvmpipe vulkan",), "scenes", ("paired",), 10, {25: 10}, 25, 3, 100, (8, 2), 2),
}


def saved(folder: Path) -> list[Json]:
    file = folder / "trials.jsonl"
    return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


def row_of(trial: Json) -> tuple[float, float, str]:
    """A trial's slowdown, tolerance and mode."""
    return trial["slowdown"], round(100 * trial["verdict"]["tolerance"], 6), trial["mode"]


def slowdown_of(case: Json) -> float:
    """What the ballast cost, in percent. Its own stage shows that without the noise of the others."""
    if "processor_replicates" in case:
        return float(100 * case["verdict"]["mean_change"]["estimate"])
    old = case["baseline"]
    return float(100 * (case["stages"]["shade"]["mean"] - old["stages"]["shade"]["mean"]) / old["frame_ms"]["mean"])


def uneven(length: float) -> int:
    """At a multiple of 8 every pixel would take as many steps, and the compiler would unroll them."""
    whole = max(1, round(length))
    return whole + (whole % 8 == 0)


@dataclass(frozen=True)
class Study:
    binary: Path
    folder: Path
    runner: Runner
    scenes: dict[str, str]  # each scene file's text
    settings: list[str]

    def meshgate(self, *words: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([self.binary, *words], cwd=self.folder, capture_output=True, text=True, check=False)

    def gate(self, mode: str, ballast: Ballast, *settings: str, baselines: str = "baselines") -> list[Json]:
        """Gates a suite, and gives each case an equal share of the command's wall time."""
        for name, lengths in ballast.items():
            head, path = self.scenes[name].split("[[paths]]")
            copies = (
                "[[paths]]"
                + re.sub(r'name = ".*"', f'name = "p{index}"', path)
                + f'settings = {{ "shader.BALLAST" = {length} }}\n'
                for index, length in enumerate(lengths)
            )
            (self.folder / f"{name}.toml").write_text(head + "".join(copies))
        flags = [f"--set={s}" for s in ("shaders.checks=false", *self.settings, *settings)]
        flags.append("--against-set=shader.BALLAST=0" if mode == "paired" else f"--baselines={baselines}")
        files = (f"{name}.toml" for name in ballast)
        started = time.monotonic()
        done = self.meshgate("gate", *files, "--shaders=shaders", "--json", *self.runner.flags, *flags)
        seconds = time.monotonic() - started
        if done.returncode not in (0, 1, 3, 4):
            raise SystemExit(done.stderr)
        cases: list[Json] = json.loads(done.stdout)["cases"]
        return [{**case, "seconds": seconds / len(cases)} for case in cases]

    def note(self, cases: list[Json], **facts: Any) -> None:
        """Saves trials as they come, so that a study that is cut short keeps them."""
        with (self.folder / "trials.jsonl").open("a") as file:
            for case in cases:
                sides = case.get("baseline", {}), case
                trial = {key: case[key] for key in ("id", "seconds", "verdict", "conditions")}
                elapsed = [side.get("replicates") for side in sides]
                judged = [side.get("processor_replicates", side.get("replicates")) for side in sides]
                trial["size"] = slowdown_of(case) if facts["mode"] == "size" else None
                print(json.dumps({**facts, **trial, "elapsed": elapsed, "judged": judged}), file=file)
        outcomes = Counter(case["verdict"]["status"] for case in cases)
        print(facts, dict(outcomes), f"{cases[0]['seconds']:.1f} s", flush=True)

    def fit(self) -> Ballast:
        """Finds each scene's ballast for each slowdown."""
        file, targets = self.folder / "ballast.json", list(self.runner.slowdowns)
        ballast: Ballast = {name: [round(self.runner.first_ballast * t) for t in targets] for name in self.scenes}
        if file.exists():
            ballast = json.loads(file.read_text())
            return {name: ballast[name] for name in self.scenes}
        costs: dict[str, list[tuple[int, float]]] = {name: [] for name in ballast}
        for _ in range(2):
            cases = iter(self.gate("paired", ballast, *MEASURING, *FITTING))
            for name, lengths in ballast.items():
                costs[name] += [(length, slowdown_of(next(cases))) for length in lengths]
                steps, percents = zip(*costs[name], strict=True)
                # One target's lengths lie too close together to show a fixed cost.
                proportional = sum(percents) / sum(steps), 0.0
                slope, fixed = statistics.linear_regression(steps, percents) if len(targets) > 1 else proportional
                lengths[:] = (uneven((target - fixed) / slope) for target in targets)
                print(name, *(f"{length}: {cost:.2f}%" for length, cost in costs[name]), flush=True)
        file.write_text(json.dumps(ballast))
        return ballast

    def size(self, ballast: Ballast) -> None:
        """Measures each slowdown's true size."""
        workers, laps = self.runner.long
        cases = self.gate("paired", ballast, *MEASURING, f"time.workers={workers}", f"time.laps={laps}")
        if any(case["verdict"][aspect] != "pass" for case in cases for aspect in ("work", "picture")):
            raise SystemExit("the ballast changes more than time")
        for index, slowdown in enumerate(self.runner.slowdowns):
            sized = cases[index :: len(self.runner.slowdowns)]
            self.note(sized, mode="size", slowdown=slowdown)
            print(*(f"{slowdown_of(case):.2f}%" for case in sized), flush=True)

    def accept(self, baselines: str) -> None:
        """Makes the last run the baseline. If it is refused, the one before stands, as it would for a user."""
        print(self.meshgate("accept", f"--baselines={baselines}").stderr, end="", flush=True)

    def trials(self, ballast: Ballast, rounds: int, wanted: list[float], deadline: float) -> None:
        """Gates unchanged code in every round. The first few add the slowdowns, and their tolerances without them."""
        none = {name: [0] for name in ballast}
        usual = 0.0, self.runner.tolerance
        suites = {usual: none}
        for index, (slowdown, tolerance) in enumerate(self.runner.slowdowns.items()):
            suites[slowdown, tolerance] = {name: [lengths[index]] for name, lengths in ballast.items()}
            suites[0.0, tolerance] = none
        done = {(trial.get("round"), *row_of(trial)) for trial in saved(self.folder)}
        for number, kind, mode in itertools.product(range(rounds), suites, self.runner.modes):
            slowdown, tolerance = kind
            due = slowdown in wanted and (kind == usual or number < self.runner.slowed_rounds)
            if not due or (number, *kind, mode) in done or time.monotonic() > deadline:
                continue
            # Each slowed round has baselines of its own, taken with its tolerances.
            baselines = "baselines" if kind == usual else f"baselines-{tolerance}-{number}"
            setting = f"gate.tolerance={tolerance}%"
            if mode == "stored" and not (self.folder / baselines).exists():
                self.gate(mode, none, setting, baselines=baselines)
                self.accept(baselines)
            cases = self.gate(mode, suites[kind], setting, baselines=baselines)
            self.note(cases, round=number, mode=mode, slowdown=slowdown)
            # A passing gate stops soonest, so it makes the roughest baseline that the next round could meet.
            if mode == "stored" and kind == usual:
                self.accept(baselines)


def burn(seed: int) -> None:
    """Spins and rests by turns, each for 50 ms to 1.5 s."""
    chance, parent = random.Random(seed), os.getppid()
    while os.getppid() == parent:
        until = time.monotonic() + chance.uniform(0.05, 1.5)
        while time.monotonic() < until:
            pass
        time.sleep(chance.uniform(0.05, 1.5))


def run(options: argparse.Namespace) -> None:
    runner, deadline = RUNNERS[options.runner], time.monotonic() + options.seconds
    folder = options.out.resolve() / options.runner
    (folder / "shaders").mkdir(parents=True, exist_ok=True)
    shade = (ROOT / "shaders/shade.wgsl").read_text()
    if STORE not in shade:
        raise SystemExit(f"shade.wgsl no longer has `{STORE}`")
    (folder / "shaders/shade.wgsl").write_text("override BALLAST: u32 = 0u;\n" + shade.replace(STORE, BALLAST + STORE))
    files = sorted((ROOT / runner.scenes).glob("*.toml"))
    scenes = {file.stem: file.read_text() for file in files if file.stem in (options.scene or [file.stem])}
    study = Study(options.binary.resolve(), folder, runner, scenes, options.set)
    if runner.burners:
        # A core for each burner, however many the machine has.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: runner.burners])
        os.environ["LP_NUM_THREADS"] = str(runner.burners)
    ballast = study.fit()
    if not saved(folder) and options.rounds != 0:
        study.size(ballast)
    for seed in range(runner.burners):
        multiprocessing.Process(target=burn, args=(seed,), daemon=True).start()
    rounds = runner.rounds if options.rounds is None else options.rounds
    study.trials(ballast, rounds, options.slowdown or [0, *runner.slowdowns], deadline)


def criterion(sides: list[list[list[float]]], threshold: float) -> str:
    """criterion 0.8's rule: the 95% interval of the change in the mean lies wholly beyond `threshold`.

    That implies its other condition, p < 0.05. A sample is one process's time for one frame, over that
    frame's median, so that the path's own ups and downs do not count as noise. The normal approximation
    stands in for its bootstrap.
    """
    levels = [statistics.median(times) for times in zip(*sides[0], *sides[1], strict=True)]
    was, now = ([ms / level for row in side for ms, level in zip(row, levels, strict=True)] for side in sides)
    ratio = statistics.fmean(now) / statistics.fmean(was)
    error = ratio * math.sqrt(sum(statistics.variance(s) / len(s) / statistics.fmean(s) ** 2 for s in (was, now)))
    if abs(ratio - 1) - 1.96 * error <= threshold:
        return "pass"
    return "regressed" if ratio > 1 else "improved"


def row(trials: list[Json], sizes: list[float]) -> list[str]:
    tolerance = trials[0]["verdict"]["tolerance"]
    ours = Counter(trial["verdict"]["status"] for trial in trials)
    asked = ("judged", 0.01), ("judged", tolerance), ("elapsed", 0.01)
    theirs = [Counter(criterion(t[times], limit) for t in trials if all(t[times])) for times, limit in asked]
    return [
        f"{min(sizes):.2f} to {max(sizes):.2f}%" if sizes else "none",
        f"{100 * tolerance:g}%",
        str(len(trials)),
        *(str(ours[status]) for status in ("regressed", "pass", "inconclusive")),
        f"{statistics.fmean(trial['seconds'] for trial in trials):.1f}",
        *(f"{found['regressed']}, {found['improved']}" for found in theirs),
    ]


def table(out: Path) -> None:
    titles = ["Runner", "Mode", "True slowdown", "Tolerance", "Cases", "Failed", "Passed", "Inconclusive", "Seconds"]
    rows = [[*titles, "criterion at 1%", "at the tolerance", "on elapsed time"], ["---"] * 12]
    for name in RUNNERS:
        trials = saved(out / name)
        kinds = {row_of(trial) for trial in trials if trial["mode"] != "size"}
        for kind in sorted(kinds, key=lambda kind: (-kind[1], kind)):
            slowdown, _, mode = kind
            sizes = [trial["size"] for trial in trials if (trial["mode"], trial["slowdown"]) == ("size", slowdown)]
            rows.append([name, mode, *row([trial for trial in trials if row_of(trial) == kind], sizes)])
    for cells in rows:
        print("|", " | ".join(cells), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("runner", choices=[*RUNNERS, "table"])
    parser.add_argument("--out", type=Path, required=True, help="the folder for the trials")
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/meshgate")
    parser.add_argument("--scene", action="append", help="take only this scene; repeat for more")
    parser.add_argument("--slowdown", action="append", type=float, help="take only this percentage, or 0")
    parser.add_argument("--set", action="append", default=[], help="passed to meshgate")
    parser.add_argument("--rounds", type=int, help="by default, enough for 100 unchanged cases; 0 only fits")
    parser.add_argument("--seconds", type=float, default=math.inf, help="start no command after this long")
    options = parser.parse_args()
    if options.runner != "table":
        run(options)
    table(options.out)


if __name__ == "__main__":
    main()
