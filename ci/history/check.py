"""Gives seeded series to `meshgate history` and to Apache Otava, and compares their answers."""

import argparse
import datetime
import importlib
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

NIGHTS = 365
NOISE = 0.01
# Otava's defaults call much noise a change, so both tools ignore steps below this size.
LEAST = 0.03

Series = list[float]


def planted(seed: int) -> tuple[Series, list[int]]:
    """A year of results with `seed % 4` steps of 6 to 30%, and where they are."""
    source = random.Random(seed)
    places = sorted(slot + source.randrange(10) for slot in source.sample(range(10, NIGHTS - 20, 20), seed % 4))
    level, values = source.uniform(0.2, 20), []
    for night in range(NIGHTS):
        if night in places:
            level *= (1 + source.uniform(0.06, 0.3)) ** source.choice([-1, 1])
        values.append(round(level * source.gauss(1, NOISE), 6))
    return values, places


def write_store(store: Path, devices: list[list[Series]], unwatched: int) -> None:
    """Writes a night for each index. A series is both watched metrics, and `unwatched` more."""
    names = ["frame_ms", "drawn_triangles", *(f"stages.{n}" for n in range(unwatched))]
    metrics = [
        {"name": name, "unit": "ms", "better": "lower", "watched": place < 2} for place, name in enumerate(names)
    ]
    store.mkdir()
    for night in range(NIGHTS):
        day = datetime.date(2025, 1, 1) + datetime.timedelta(days=night)
        stations = [
            {
                "label": f"device-{device}",
                "driver": "Example 580.65.06",
                "rows": [
                    {
                        "case": f"scene-{case:03}/path",
                        "shape": [1920, 1080, 120],
                        "values": [values[night]] * len(names),
                    }
                    for case, values in enumerate(cases)
                ],
            }
            for device, cases in enumerate(devices)
        ]
        entry = {
            "schema": 1,
            "time": f"{day}T02:00:00Z",
            "commit": f"{night:040x}",
            "dirty": False,
            "workload": "meshlets",
            "metrics": metrics,
            "devices": stations,
        }
        (store / f"{day}.json").write_text(json.dumps(entry, separators=(",", ":")))


def analyse(binary: str, folder: Path, *flags: str) -> tuple[list[list[int]], float]:
    """Each case's change points in `frame_ms`, and the seconds that the whole command took."""
    started = time.perf_counter()
    command = [binary, "history", "--out", "trends", *flags]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    seconds = time.perf_counter() - started
    trends = json.loads((folder / "trends/history.json").read_text())["series"]
    frames = (trend for trend in trends if trend["metric"] == "frame_ms")
    return [[step["index"] for step in t["change_points"]] for t in frames], seconds


def agree(ours: list[int], theirs: list[int]) -> bool:
    """Whether both have the same steps, to within one night."""
    pairs = zip(ours, theirs, strict=False)
    return len(ours) == len(theirs) and all(abs(a - b) <= 1 for a, b in pairs)


def against_otava(binary: str, folder: Path) -> bool:
    """Whether every series gets the planted steps, and Otava's wherever it finds those."""
    otava = importlib.import_module("otava.analysis")
    series = [planted(seed) for seed in range(80)]
    write_store(folder / "history", [[values for values, _ in series]], 0)
    found, _ = analyse(binary, folder, "--least", f"{LEAST:.0%}")
    matched, wrong = 0, 0
    for seed, ((values, places), ours) in enumerate(zip(series, found, strict=True)):
        steps, _ = otava.compute_change_points(values, min_magnitude=LEAST)
        theirs = [int(step.index) for step in steps]
        matched += agree(ours, theirs)
        wrong += not agree(ours, places) or (agree(theirs, places) and not agree(ours, theirs))
        if not (agree(ours, theirs) and agree(ours, places)):
            print(f"seed {seed}: planted {places}, meshgate {ours}, Otava {theirs}")
    print(f"of {len(series)} series, {matched} match Otava, and meshgate is wrong on {wrong}")
    return wrong == 0 and matched >= 0.9 * len(series)


def year(binary: str, folder: Path) -> bool:
    """Times 10 devices of 50 cases, with as many metrics as the meshlet renderer stores."""
    series = [planted(seed) for seed in range(500)]
    values = [values for values, _ in series]
    write_store(folder / "history", [values[n : n + 50] for n in range(0, 500, 50)], 18)
    found, seconds = min((analyse(binary, folder) for _ in range(3)), key=lambda r: r[1])
    right = sum(agree(ours, s[1]) for ours, s in zip(found, series, strict=True))
    print(f"a year of 500 cases: {seconds:.2f} s at best of 3; {right} as planted")
    return right == len(series)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--year", action="store_true", help=year.__doc__)
    arguments = parser.parse_args()
    check = year if arguments.year else against_otava
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(0 if check(arguments.binary, Path(folder)) else 1)


if __name__ == "__main__":
    main()
