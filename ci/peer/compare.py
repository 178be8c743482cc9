#!/usr/bin/env python3
"""Time meshgate beside Bevy's meshlet renderer on four workloads, and compare what each drew."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from make_workloads import KEYFRAMES, write_workloads
from product import Meshgate, Record, argument_parser, micros, prepare, print_table
from silhouettes import Difference, difference

CHECKED_KEYFRAMES = (0, KEYFRAMES // 2, KEYFRAMES - 1)
# The ballast must outlast Bevy's CPU work for a frame, which grows with the instances.
BALLAST = {"field": 500_000, "cube": 500_000, "sculpt": 500_000, "crowd": 3_000_000}


class Peer:
    """Bevy on one workload. It bakes at once, and leaves the GPU alone until it is told to measure."""

    def __init__(self, command: list[str], workload: Path, pictures: Path) -> None:
        pictures.mkdir(parents=True, exist_ok=True)
        self.pictures = pictures
        checked = ",".join(map(str, CHECKED_KEYFRAMES))
        self.process = subprocess.Popen(
            [*command, str(workload), "--wait", "--check", checked, "--pictures", str(pictures)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def wait_until_ready(self) -> None:
        said = ""
        for line in self.process.stderr or ():
            if line == "bevy-peer: waiting\n":
                return
            said += line
        sys.exit(said)

    def measure(self) -> Record:
        output, said = self.process.communicate("\n")
        if self.process.returncode != 0:
            sys.exit(said)
        self.pictures.with_suffix(".json").write_text(output)
        record: Record = json.loads(output)
        return record


@dataclass(frozen=True)
class Result:
    name: str
    ours: Record
    bevy: Record
    our_coverage: Difference
    bevy_coverage: Difference


def draw_coverage(meshgate: Meshgate, workload: Path, lod_error: int) -> list[Path]:
    folder = meshgate.work / f"lod{lod_error}" / workload.stem
    folder.mkdir(parents=True, exist_ok=True)
    files = [folder / f"{keyframe}.png" for keyframe in CHECKED_KEYFRAMES]
    for file in files:
        words = ("render", workload, "--view", "normal", "--frame", file.stem, "-o", file)
        meshgate.call(*words, settings={"lod.error": lod_error})
    return files


def measure(
    meshgate: Meshgate, peer_command: list[str], ballast: int | None, workloads: dict[str, Path]
) -> Iterator[Result]:
    with ExitStack() as cleanup:
        peers = {}
        for name, file in workloads.items():
            peers[name] = Peer(
                [*peer_command, "--ballast", str(ballast or BALLAST[name])], file, meshgate.work / "bevy" / name
            )
            cleanup.callback(peers[name].process.kill)
        # Pictures are not timed, so they are drawn while Bevy bakes.
        pictures = {
            name: [draw_coverage(meshgate, file, error) for error in (0, 1)] for name, file in workloads.items()
        }
        for peer in peers.values():
            peer.wait_until_ready()
        records = {name: peer.measure() for name, peer in peers.items()}

    for name, file in workloads.items():
        (ours,) = meshgate.run(name, file)
        if ours["device"]["name"] != records[name]["adapter"]["name"]:
            sys.exit(f"meshgate chose {ours['device']['name']}, but Bevy {records[name]['adapter']['name']}")
        source, drawn = pictures[name]
        bevy_drawn = [peers[name].pictures / picture.name for picture in source]
        coverage = (difference(list(zip(side, source, strict=True))) for side in (drawn, bevy_drawn))
        yield Result(name, ours, records[name], *coverage)


def time_row(result: Result) -> list[str]:
    frames, bevy = result.ours["per_frame"], result.bevy["gpu_ms"]
    before_shading = median(
        whole - shade for whole, shade in zip(frames["frame_ms"], frames["stages"]["shade"], strict=True)
    )
    pairs = [
        (result.ours["frame_ms"]["p50"], bevy["visibility_plus_shading"]["median"]),
        (result.ours["frame_ms"]["p99"], bevy["visibility_plus_shading"]["p99"]),
        (before_shading, bevy["compute_passes"]["median"]),
    ]
    return [
        f"`{result.name}`",
        *(f"{micros(ours)} / {micros(theirs)} = {theirs / ours:.1f}x" for ours, theirs in pairs),
    ]


def work_row(result: Result) -> list[str]:
    sides = (result.our_coverage, result.bevy_coverage)
    return [
        f"`{result.name}`",
        f"{result.ours['drawn_triangles']['p50']:,.0f} / {result.bevy['drawn_triangles']['median']:,.0f}",
        " / ".join(f"{side.share:.3%}" for side in sides),
        " / ".join(f"{side.within_one:.1%}" for side in sides),
        " / ".join(f"{side.within_two:.1%}" for side in sides),
    ]


def harness_row(result: Result) -> list[str]:
    conditions = result.ours["conditions"]
    rates = [f"{conditions[f'{kind}_frames_per_second']:,.0f}" for kind in ("timed", "checked")]
    return [f"`{result.name}`", f"{conditions['start_seconds']:.2f}", *rates]


def report(results: list[Result]) -> None:
    device = results[0].ours["device"]
    print_table(
        f"GPU microseconds, meshgate / Bevy, on {device['name']} ({device['driver']})",
        ["Workload", "Frame, median", "Frame, p99", "Before shading / Bevy's compute passes"],
        map(time_row, results),
    )
    print_table(
        "What was drawn, meshgate / Bevy",
        ["Workload", "Triangles, median", "Pixels whose coverage differs", "Of those, within 1 pixel", "Within 2"],
        map(work_row, results),
    )
    print_table(
        "meshgate's stages, median microseconds",
        ["Stage", *(f"`{result.name}`" for result in results)],
        (
            [f"`{stage}`", *(micros(result.ours["stages"][stage]["p50"]) for result in results)]
            for stage in results[0].ours["stage_order"]
        ),
    )
    print_table(
        "meshgate's harness, with a warm cache",
        ["Workload", "Seconds to start", "Timed frames/s", "Checked frames/s"],
        map(harness_row, results),
    )


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--peer", type=Path, help="a bevy-peer binary (default: one is built in the work folder)")
    parser.add_argument("--laps", type=int, default=3, help="of each of Bevy's two timings (default: 3)")
    parser.add_argument(
        "--ballast", type=int, help="rounds between Bevy's frames (default: 500000, or 3000000 on crowd)"
    )
    args = parser.parse_args()
    meshgate = prepare(args)
    workloads = write_workloads(args.mesh, meshgate.work, args.seed)
    build = [Path(__file__).with_name("build"), meshgate.work / "build"]
    peer = str(args.peer.resolve()) if args.peer else subprocess.check_output(build, text=True).strip()
    # A peer's time limit runs while it waits for the others.
    command = [peer, "--laps", str(args.laps), "--compute-laps", str(args.laps), "--warmup", "20", "--timeout", "3600"]
    report(list(measure(meshgate, command, args.ballast, workloads)))


if __name__ == "__main__":
    main()
