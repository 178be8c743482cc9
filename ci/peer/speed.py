#!/usr/bin/env python3
"""Take the figures of docs/performance.md that need no peer. All but the `small-` tables are sized for a GPU."""

import json
import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from make_workloads import cube, write_workloads
from product import Meshgate, Record, Settings, argument_parser, micros, prepare, print_table

RASTER_PATHS = ("compute", "hybrid", "indirect", "multi-draw", "mesh", "direct")
SMALL_SCENES = ("city", "field", "interior", "sculpt")
REPEATS = 20
# For cases whose frames are long, or whose time is not wanted.
BRIEFLY = {"time.workers": 1, "time.laps": 1}

Rows = Iterator[list[object]]


@dataclass
class Bench:
    meshgate: Meshgate
    mesh: Path
    seed: int
    raster_paths: list[str]

    def scene(self, name: str, *tables: str) -> Path:
        file = self.meshgate.work / f"{name}.toml"
        file.write_text("\n".join(tables))
        return file

    def field(self, count: int, more: str = "", ground: bool = False) -> str:
        """An object of `count` copies of the mesh, 3 apart on a square around the origin."""
        keys = (
            f"count = {count}, file = {json.dumps(str(self.mesh))}, seed = {self.seed}, ground = {json.dumps(ground)}"
        )
        return f"[[objects]]\nfield = {{ {keys} }}\n{more}"

    def on_every_raster_path(self, camera: str) -> str:
        return "\n".join(f'[[paths]]\nname = "{p}"\nsettings.raster.path = "{p}"\n{camera}' for p in self.raster_paths)

    def million(self) -> Path:
        return self.scene("million", self.field(1_000_000), "[[paths]]\norbit = { elevation = 40 }")

    def case(self, name: str, scene: object, settings: Settings | None = None) -> Record:
        return self.meshgate.run(name, scene, settings=settings)[0]


TABLES: dict[str, Callable[[Bench], None]] = {}


def table(title: str, *header: str) -> Callable[[Callable[[Bench], Rows]], None]:
    """Offer a function's rows as a table, under the function's name."""

    def register(rows: Callable[[Bench], Rows]) -> None:
        TABLES[rows.__name__.replace("_", "-")] = lambda bench: print_table(title, header, rows(bench))

    return register


def whole(case: Record, counter: str) -> str:
    return f"{case[counter]['p50']:,.0f}"


@table("`full/interior`", "Path", "Frame µs", "Drawn triangles")
def large_triangles(bench: Bench) -> Rows:
    for path in ("compute", "indirect"):
        case = bench.case(f"interior-{path}", "full/interior", {"raster.path": path, "time.workers": 1})
        yield [f"`{path}`", micros(case["frame_ms"]["p50"]), whole(case, "drawn_triangles")]


@table(
    "`cube` at `lod.error=0`, with only the frustum test",
    "Meshlets",
    "Triangles",
    "Frame µs",
    "G/s",
    "Raster µs",
    "G/s",
)
def throughput(bench: Bench) -> Rows:
    settings = {"lod.error": 0, "cull.cone": "false", "cull.occlusion": "false", "frames": 24, "time.workers": 1}
    workloads = write_workloads(bench.mesh, bench.meshgate.work, bench.seed, [cube])
    case = bench.case("throughput", workloads["cube"], settings)
    row: list[object] = [whole(case, "visible_meshlets"), whole(case, "drawn_triangles")]
    for ms in (case["frame_ms"]["p50"], case["stages"]["raster"]["p50"]):
        row += [micros(ms), f"{case['drawn_triangles']['p50'] / ms / 1e6:.0f}"]
    yield row


@table("Many instances", "Scene", "Visible instances", "Drawn triangles", "Frame µs", "Wall µs for each timed frame")
def instances(bench: Bench) -> Rows:
    ahead = bench.field(100_000)
    behind = bench.field(900_000, "position = [0, 0, 3000]")
    camera = """[[paths]]\nframes = 120\nfov = 60\nnear = 0.1\nkeys = [
        { position = [-50, 25, 480], target = [0, 0, 400] }, { position = [50, 25, 400], target = [0, 0, 320] }]"""
    cases: dict[str, tuple[Path, Settings]] = {
        "100,000": (bench.scene("ahead", ahead, camera), {}),
        "and 900,000 behind the camera": (bench.scene("behind", ahead, behind, camera), {}),
        "1,000,000, all in view": (bench.million(), BRIEFLY),
    }
    for label, (scene, settings) in cases.items():
        case = bench.case(scene.stem, scene, settings)
        counts = [whole(case, counter) for counter in ("visible_instances", "drawn_triangles")]
        wall_ms = 1000 / case["conditions"]["timed_frames_per_second"]
        yield [label, *counts, micros(case["frame_ms"]["p50"]), micros(wall_ms)]


@table("Raster paths", "Path", "Grid's raster µs", "ns for each triangle", "Frame µs of `sculpt`", "Of `full/sculpt`")
def paths(bench: Bench) -> Rows:
    # As many pixels as 1920x1080, each with two triangles. A row fewer keeps the centres off their edges.
    grid = bench.scene(
        "grid",
        '[settings]\nsize = "1440x1440"\nlod.error = 0\ncull.occlusion = false',
        f"[[objects]]\nterrain = {{ triangles = {2 * 1439**2}, height = 0 }}\nrotation = [90, 0, 0]",
        "[[paths]]\nframes = 4\northographic = 100\nkeys = [{ position = [0, 0, 100], target = [0, 0, 0] }]",
    )
    for path in bench.raster_paths:
        settings = {"raster.path": path, "frames": 8, "check.frames": 2, "check.pictures": 1, "time.workers": 1}
        case, *others = bench.meshgate.run(f"paths-{path}", grid, "sculpt", "full/sculpt", settings=settings)
        # `direct` has one stage, which also shades.
        ms = case["stages"].get("raster", case["frame_ms"])["p50"]
        each = f"{ms * 1e6 / case['drawn_triangles']['p50']:.3g}"
        yield [f"`{path}`", micros(ms), each, *(micros(other["frame_ms"]["p50"]) for other in others)]


@table("Two fields of different colours in one place", "Path", "Runs", "Different hashes")
def repeats(bench: Bench) -> Rows:
    fields = (bench.field(16, f"material.color = {color}", ground=True) for color in ([1, 0, 0], [0, 0, 1]))
    camera = "frames = 4\norbit = { distance = 8, elevation = 15 }"
    scene = bench.scene("coincident", *fields, bench.on_every_raster_path(camera))
    settings = BRIEFLY | {"size": "1280x720", "check.frames": 1, "check.pictures": 1}
    runs = [bench.meshgate.run("coincident", scene, settings=settings) for _ in range(REPEATS)]
    for path, cases in zip(bench.raster_paths, zip(*runs, strict=True), strict=True):
        yield [f"`{path}`", len(cases), len({case["image_hash"] for case in cases})]


def command_seconds(bench: Bench, scene: Path) -> Iterator[tuple[str, str]]:
    project = Meshgate(bench.meshgate.binary, bench.meshgate.work / f"project-{scene.stem}")
    shutil.rmtree(project.work, ignore_errors=True)
    project.work.mkdir()
    commands: dict[str, list[object]] = {
        "inspect": ["inspect", scene],
        "render": ["render", scene],
        "run": ["run", scene, "--out", "old"],
        "accept": ["accept", "old"],
        "gate": ["gate", scene, "--out", "new"],
        "gate --against": ["gate", scene, "--against", project.binary],
        "compare": ["compare", "old", "new"],
        "report --format html": ["report", "new", "--format", "html"],
        "sweep --axis cull.occlusion=true,false": ["sweep", scene, "--axis", "cull.occlusion=true,false"],
        "matrix": ["matrix", scene, "--adapter", "vulkan", "--out", "shard"],
        "merge": ["merge", "shard"],
        "history": ["history", "new"],
    }
    for label, words in commands.items():
        started = time.perf_counter()
        status = project.call(*words).returncode
        yield label, f"{time.perf_counter() - started:.2f}{', inconclusive' if status else ''}"


def command_rows(bench: Bench, *scenes: Path) -> Rows:
    for cells in zip(*(command_seconds(bench, scene) for scene in scenes), strict=True):
        yield [f"`{cells[0][0]}`", *(seconds for _, seconds in cells)]


@table("Wall seconds", "Command", "The mesh alone", "A million copies")
def commands(bench: Bench) -> Rows:
    return command_rows(bench, bench.mesh, bench.million())


@table("Wall seconds, at 480x270 and 8 frames", "Command", "The mesh alone", "10,000 copies")
def small_commands(bench: Bench) -> Rows:
    head = 'settings = { size = "480x270", frames = 8, gate.tolerance = "10%" }'
    one = f"[[objects]]\nfile = {json.dumps(str(bench.mesh))}"
    return command_rows(bench, bench.scene("one", head, one), bench.scene("many", head, bench.field(10_000)))


@table("Frame ms of the small scenes", "Path", *SMALL_SCENES)
def small_paths(bench: Bench) -> Rows:
    for path in bench.raster_paths:
        cases = bench.meshgate.run(f"small-{path}", *SMALL_SCENES, settings=BRIEFLY | {"raster.path": path})
        yield [f"`{path}`", *(f"{case['frame_ms']['p50']:.0f}" for case in cases)]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--table", action="append", choices=TABLES, help="repeat for more (default: all)")
    parser.add_argument("--raster-path", action="append", choices=RASTER_PATHS, help="repeat for more (default: all)")
    args = parser.parse_args()
    bench = Bench(prepare(args), args.mesh.resolve(), args.seed, args.raster_path or list(RASTER_PATHS))
    for name in args.table or TABLES:
        TABLES[name](bench)


if __name__ == "__main__":
    main()
