#!/usr/bin/env python3
"""Checks that the gate detects planted faults, and passes harmless refactorings.

    ci/mutation-study.py --out study --jobs 8                          # every mutation
    ci/mutation-study.py --out study --filter 'refactoring/' --scene full/city --set frames=24
    ci/mutation-study.py --out study --apply-only                      # only check that each pattern matches

Each mutation of mutations.toml is applied to a copy of a generated project. A fault goes through a paired
and a stored gate, and a refactoring through a paired one. A mutation has these keys:

    edits                [file, pattern, replacement] triples; each pattern must occur exactly once
    textures             for each file, the name of its replacement in `TEXTURES`
    expected_error       text of the error with which meshgate must refuse the project
    is_always_effective  the fault must be detected although it changes no image or metric

A separate `meshgate run` decides whether a fault changed an output: a frame's image hash, or a judged
counter or figure by more than its tolerance. An inconclusive time does not count as detecting a changed image.
The exit code is 1 if an effective fault passes or a refactoring fails, and 2 if a mutation is invalid.
"""

import argparse
import base64
import json
import math
import os
import re
import shutil
import struct
import subprocess
import sys
import time
import tomllib
import zlib
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

CI_DIRECTORY = Path(__file__).resolve().parent
Json = dict[str, Any]
Texel = tuple[int, int, int, int]

STATUS_BY_EXIT_CODE = {0: "pass", 1: "regressed", 2: "refused", 3: "inconclusive", 4: "not-comparable", 5: "failed"}
# The reason codes of an inconclusive time.
NOISE_REASONS = {"too-noisy", "near-tolerance", "unconfirmed", "disturbed", "machine-changed"}
GATE_TIMEOUT_SECONDS = 1200
# One gate holds the device lock while the others start or write their reports.
MAX_GATE_COUNT = 4
KINDS = ("refactoring", "fault")
ROW_FORMAT = "{:44} {:6} {:12} {:14} {:>7} {:>6} {:>7} {:>3}  {}; {}"
HEADER = ROW_FORMAT.format(
    "mutation", "mode", "outcome", "status", "changed", "edge", "outlier", "max", "reasons", "outputs"
)

SCENE = """[settings]
size = "640x360"

[[objects]]
terrain = { triangles = 2000, height = 0 }

[[objects]]
sculpt = { triangles = 20000 }
position = [0, 2, 0]
scale = 2
material = { color = [0.8, 0.6, 0.3], roughness = 0.3 }

[[objects]]
sculpt = { triangles = 5000, seed = 1 }
position = [0, 0.3, 0]
scale = 0.5
scatter = { count = 1500, size = [70, 0, 70], seed = 2 }

[[objects]]
file = "../assets/crate.gltf"
position = [3, 1, 1]

[[objects]]
file = "../assets/fence.obj"
position = [-3, 0, 2]

[[paths]]
name = "orbit"
frames = 12
near = 0.1
orbit = { center = [0, 1, 0], distance = 10, elevation = 12, start = 0 }
"""
FENCE_OBJ = """mtllib fence.mtl
usemtl fence
v -1.5 0 0
v 1.5 0 0
v 1.5 2 0
v -1.5 2 0
vt 0 0
vt 1 0
vt 1 1
vt 0 1
f 1/1 2/2 3/3
f 1/1 3/3 4/4
"""
FENCE_MTL = "newmtl fence\nKd 0.8 0.8 0.8\nmap_Kd crate.png\nmap_d mask.png\n"


class StudyError(Exception):
    """A mutation or the base project is invalid, so the study has no result."""


@dataclass(frozen=True)
class Mutation:
    kind: str
    name: str
    edits: list[list[str]] = field(default_factory=list)
    textures: dict[str, str] = field(default_factory=dict)
    expected_error: str | None = None
    is_always_effective: bool = False

    def get_id(self) -> str:
        return f"{self.kind}/{self.name}"

    def edits_only_shaders(self) -> bool:
        return not self.textures and all(file.startswith("shaders/") for file, _, _ in self.edits)


@dataclass(frozen=True)
class Execution:
    """One meshgate command. `record` is its run.json, or empty if it wrote none."""

    status: str
    record: Json
    seconds: float


@dataclass(frozen=True)
class Trial:
    """One mutation in one mode of the gate."""

    mutation: str
    mode: str
    outcome: str
    status: str
    changed_outputs: list[str]
    findings: list[Json]
    frame_differences: list[Json]
    seconds: float


def encode_png(size: int, get_texel: Callable[[float, float], Texel], compression_level: int = 6) -> bytes:
    """A square RGBA image. `get_texel` takes texture coordinates from 0 to 1."""
    centres = [(index + 0.5) / size for index in range(size)]
    rows = b"".join(b"\0" + bytes(level for u in centres for level in get_texel(u, v)) for v in centres)
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", size, size, 8, 6, 0, 0, 0),
        b"IDAT" + zlib.compress(rows, compression_level),
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in (*chunks, b"IEND")
    )


def get_checker_texel(u: float, v: float) -> Texel:
    return (200, 120, 40, 255) if (int(u * 8) + int(v * 8)) % 2 else (60, 110, 180, 255)


def get_stained_texel(u: float, v: float) -> Texel:
    return (30, 30, 30, 255) if math.hypot(u - 0.3, v - 0.3) < 0.02 else get_checker_texel(u, v)


def get_normal_texel(u: float, v: float) -> Texel:
    return (round(128 + 50 * math.sin(u * 25)), round(128 + 50 * math.sin(v * 25)), 235, 255)


def get_mask_texel(u: float, v: float) -> Texel:
    return (255, 255, 255, 0 if math.sin(u * 19) * math.sin(v * 13) > 0.4 else 255)


TEXTURES: dict[str, Callable[[], bytes]] = {
    "large": lambda: encode_png(1024, get_checker_texel),
    "small": lambda: encode_png(32, get_checker_texel),
    "stained": lambda: encode_png(256, get_stained_texel),
    "uncompressed": lambda: encode_png(256, get_checker_texel, compression_level=0),
    "lfs-pointer": lambda: f"version https://git-lfs.github.com/spec/v1\noid sha256:{0:064}\nsize 4096\n".encode(),
}


def build_crate_gltf() -> str:
    """A cube of side 2, with a base colour texture and a normal map."""
    positions: list[float] = []
    uvs: list[float] = []
    for axis in range(3):
        for side in (1, -1):
            for u, v in ((0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)):
                corner = (side, (2 * u - 1) * side, 2 * v - 1)
                positions += corner[axis:] + corner[:axis]
                uvs += (u, v)
    data = struct.pack(f"<{len(positions) + len(uvs)}f", *positions, *uvs)
    accessor = {"bufferView": 0, "componentType": 5126, "count": 36}
    factors = {"baseColorTexture": {"index": 0}, "metallicFactor": 0, "roughnessFactor": 0.4}
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"name": "Crate", "mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "material": 0}]}],
        "materials": [{"normalTexture": {"index": 1}, "pbrMetallicRoughness": factors}],
        "textures": [{"source": 0}, {"source": 1}],
        "images": [{"uri": "crate.png"}, {"uri": "normal.png"}],
        "accessors": [
            {**accessor, "type": "VEC3", "min": [-1, -1, -1], "max": [1, 1, 1]},
            {**accessor, "type": "VEC2", "byteOffset": 4 * len(positions)},
        ],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "buffers": [
            {"byteLength": len(data), "uri": "data:application/octet-stream;base64," + base64.b64encode(data).decode()}
        ],
    }
    return json.dumps(document)


def create_base_project(binary: Path, directory: Path) -> None:
    subprocess.run([binary, "init", directory, "--with-shaders"], check=True, stdout=subprocess.DEVNULL)
    shutil.rmtree(directory / "scenes")
    files = {
        "scenes/study.toml": SCENE.encode(),
        "assets/fence.obj": FENCE_OBJ.encode(),
        "assets/fence.mtl": FENCE_MTL.encode(),
        "assets/crate.gltf": build_crate_gltf().encode(),
        "assets/crate.png": encode_png(256, get_checker_texel),
        "assets/normal.png": encode_png(64, get_normal_texel),
        "assets/mask.png": encode_png(256, get_mask_texel),
    }
    for name, content in files.items():
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_bytes(content)


def load_mutations() -> list[Mutation]:
    tables = tomllib.loads((CI_DIRECTORY / "mutations.toml").read_text())
    return [Mutation(kind, name, **keys) for kind in KINDS for name, keys in tables[kind].items()]


def apply_mutation(mutation: Mutation, directory: Path) -> list[str]:
    """Edits the project in `directory`, and returns an error for each pattern that does not occur exactly once."""
    errors = []
    for file, pattern, replacement in mutation.edits:
        path = directory / file
        text = path.read_text() if path.exists() else ""
        if (match_count := text.count(pattern)) == 1:
            path.write_text(text.replace(pattern, replacement), newline="")
        else:
            errors.append(f"{mutation.get_id()}: {pattern!r} occurs {match_count} times in {file}, expected once")
    for file, texture in mutation.textures.items():
        (directory / file).write_bytes(TEXTURES[texture]())
    return errors


def list_judged_values(case: Json) -> dict[str, tuple[float, Json]]:
    """The value and the declaration of each judged figure, and of each judged counter's mean."""
    values = [(case[metric["name"]]["mean"], metric) for metric in case["counter_metrics"]]
    values += [(figure["value"], figure) for figure in case["figures"]]
    return {metric["name"]: (value, metric) for value, metric in values if metric["role"] != "explains"}


def list_changed_outputs(baseline_record: Json, candidate_record: Json) -> list[str]:
    """The changed images, and the judged metrics that became worse by more than their tolerance."""
    changes = []
    for baseline, candidate in zip(baseline_record["cases"], candidate_record["cases"], strict=True):
        hashes = zip(baseline["per_frame"]["image_hashes"], candidate["per_frame"]["image_hashes"], strict=True)
        if changed_count := sum(first != second for first, second in hashes):
            changes.append(f"{changed_count}/{baseline['frames']} images")
        candidate_values = list_judged_values(candidate)
        for name, (value, metric) in list_judged_values(baseline).items():
            growth = candidate_values[name][0] - value
            if (growth if metric["better"] == "lower" else -growth) > metric["tolerance"] * abs(value):
                changes.append(f"{name} {growth / value if value else math.inf:+.1%}")
    return changes


def classify_trial(mutation: Mutation, changed_outputs: list[str], status: str, reasons: set[str]) -> str:
    """The outcome of a trial. One in upper case violates the study's criterion."""
    if mutation.kind == "refactoring":
        return {"pass": "passed", "inconclusive": "inconclusive"}.get(status, "FALSE-ALARM")
    if not (changed_outputs or mutation.is_always_effective or mutation.expected_error):
        return "no-effect"
    has_changed_images = any(output.endswith(" images") for output in changed_outputs)
    is_noise = has_changed_images and status == "inconclusive" and reasons <= NOISE_REASONS
    return "ESCAPED" if status == "pass" or is_noise else "detected"


@dataclass(frozen=True)
class Study:
    binary: Path
    output_directory: Path
    # The scenes and flags of every command.
    arguments: list[str]
    job_count: int

    def get_project(self, mutation: Mutation | None) -> Path:
        return self.output_directory / (mutation.get_id() if mutation else "base")

    def execute_meshgate(
        self, mutation: Mutation | None, label: str, *command: str, is_timed: bool = True
    ) -> Execution:
        """Runs `command` in the project of `mutation`, with the run directory `label`."""
        project, started = self.get_project(mutation), time.monotonic()
        environment = {name: value for name, value in os.environ.items() if name != "GITHUB_STEP_SUMMARY"}
        # Concurrent commands would overwrite the pipelines in one cache.
        environment["MESHGATE_CACHE"] = str(project / "cache")
        if not is_timed and self.job_count > 1:
            environment["MESHGATE_LOCK_DIR"] = str(project)
        process = subprocess.run(
            [self.binary, *command, *self.arguments, "--shaders=shaders", f"--out={label}"],
            cwd=project,
            env=environment,
            capture_output=True,
            text=True,
            check=False,
            timeout=GATE_TIMEOUT_SECONDS,
        )
        (project / f"{label}.log").write_text(process.stdout + process.stderr)
        status, record_file = STATUS_BY_EXIT_CODE.get(process.returncode, "failed"), project / label / "run.json"
        expected_error = mutation.expected_error if mutation else None
        if status == "refused" and expected_error and expected_error in process.stderr:
            return Execution(status, {}, time.monotonic() - started)
        if status in ("refused", "failed") or not record_file.exists():
            raise StudyError(f"{project}: `{command[0]}` exited with {process.returncode}\n{process.stderr[-1500:]}")
        return Execution(status, json.loads(record_file.read_text()), time.monotonic() - started)

    def measure_outputs(self, mutation: Mutation | None) -> Json:
        """A run whose times are unused, so that several can compile their pipelines at once."""
        sampling = ("--set=time.workers=1", "--set=time.laps=1")
        return self.execute_meshgate(mutation, "outputs", "run", *sampling, is_timed=False).record

    def create_baselines(self) -> None:
        self.execute_meshgate(None, "accepted", "run")
        command = [str(self.binary), "accept", "accepted"]
        subprocess.run(command, cwd=self.get_project(None), check=True, stdout=subprocess.DEVNULL)

    def run_trial(self, mutation: Mutation, mode: str, changed_outputs: list[str]) -> Trial:
        base = self.get_project(None)
        flags = {
            "paired": (f"--against-shaders={base / 'shaders'}", f"--against-scenes={base}"),
            "stored": (f"--baselines={base / 'baselines'}",),
        }
        gate = self.execute_meshgate(mutation, mode, "gate", *flags[mode])
        cases = [case for case in gate.record.get("cases", []) if case["verdict"]]
        findings = [
            finding
            for owner in (gate.record, *(case["verdict"] for case in cases))
            for finding in owner.get("findings", [])
        ]
        findings += [
            {"reason": "vanished", "status": "not-comparable", "message": name}
            for name in gate.record.get("vanished", [])
        ]
        differences = [
            {"case": case["id"], **difference}
            for case in cases
            for difference in case["verdict"].get("frame_differences", [])
        ]
        outcome = classify_trial(mutation, changed_outputs, gate.status, collect_reasons(findings))
        trial = Trial(
            mutation.get_id(), mode, outcome, gate.status, changed_outputs, findings, differences, gate.seconds
        )
        with (self.output_directory / "trials.jsonl").open("a") as file:
            file.write(json.dumps(asdict(trial)) + "\n")
        print(format_trial(trial) + "\n", end="", flush=True)
        return trial


def collect_reasons(findings: list[Json]) -> set[str]:
    return {finding["reason"] for finding in findings if finding["status"] != "pass"}


def format_trial(trial: Trial) -> str:
    keys = ("changed_pixels", "edge_pixels", "outlier_pixels", "max_difference")
    worst = max(
        trial.frame_differences,
        key=lambda frame: (
            not frame["passed"],
            frame["outlier_pixels"] + frame["edge_pixels"],
            frame["changed_pixels"],
        ),
        default=dict.fromkeys(keys, "-"),
    )
    reasons = ",".join(sorted(collect_reasons(trial.findings))) or "-"
    cells = (trial.mutation, trial.mode, trial.outcome, trial.status, *(worst[key] for key in keys), reasons)
    return ROW_FORMAT.format(*cells, ", ".join(trial.changed_outputs) or "-")


def run_study(study: Study, mutations: list[Mutation], modes: list[str]) -> tuple[list[Trial], list[str]]:
    """The trials, and the errors of the mutations that meshgate could not run."""
    baseline_record = study.measure_outputs(None)
    print(f"device: {baseline_record['device']['name']}", flush=True)
    changed_outputs: dict[str, list[str]] = {}
    trials: list[Trial] = []
    errors: list[str] = []

    def record_outputs(mutation: Mutation) -> None:
        shutil.copytree(study.get_project(None) / "cache", study.get_project(mutation) / "cache", copy_function=os.link)
        record = study.measure_outputs(mutation)
        changed_outputs[mutation.get_id()] = list_changed_outputs(baseline_record, record) if record else []

    def record_trial(mode: str, mutation: Mutation) -> None:
        if mutation.get_id() in changed_outputs:
            trials.append(study.run_trial(mutation, mode, changed_outputs[mutation.get_id()]))

    def run_concurrently(task: Callable[[Mutation], None], kinds: tuple[str, ...], job_count: int) -> None:
        with ThreadPoolExecutor(job_count) as pool:
            for future in [pool.submit(task, mutation) for mutation in mutations if mutation.kind in kinds]:
                if error := future.exception():
                    errors.append(f"{type(error).__name__}: {error}")
                    print(errors[-1], file=sys.stderr, flush=True)

    run_concurrently(record_outputs, KINDS, study.job_count)
    print(HEADER, flush=True)
    if "paired" in modes:
        # A command that starts beside a gate could cause a false alarm.
        run_concurrently(partial(record_trial, "paired"), ("refactoring",), 1)
        run_concurrently(partial(record_trial, "paired"), ("fault",), min(study.job_count, MAX_GATE_COUNT))
    if "stored" in modes and any(mutation.kind == "fault" for mutation in mutations):
        study.create_baselines()
        run_concurrently(partial(record_trial, "stored"), ("fault",), min(study.job_count, MAX_GATE_COUNT))
    return trials, errors


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--binary", type=Path, default=CI_DIRECTORY.parent / "target/release/meshgate")
    parser.add_argument("--out", type=Path, required=True, help="a new directory for the projects and trials.jsonl")
    parser.add_argument("--filter", default="", help="a regular expression that selects mutations by KIND/NAME")
    parser.add_argument("--mode", choices=("paired", "stored"), help="default: both")
    parser.add_argument("--scene", action="append", default=[], help="a built-in scene; selects only shader mutations")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a setting for both sides")
    parser.add_argument("--adapter", help="passed to meshgate")
    parser.add_argument(
        "--jobs", type=int, default=1, help="concurrent commands; above 1, untimed runs take no device lock"
    )
    parser.add_argument("--apply-only", action="store_true", help="write the mutated projects, and run no gate")
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()
    mutations = [
        mutation
        for mutation in load_mutations()
        if re.search(options.filter, mutation.get_id()) and (not options.scene or mutation.edits_only_shaders())
    ]
    if not mutations:
        raise StudyError(f"--filter {options.filter!r} selects no mutation")
    if options.out.exists():
        raise StudyError(f"--out {options.out} already exists")
    # With `auto`, only edited shaders would have checks, and a stored gate would find each of them slower.
    arguments = [*options.scene, *(f"--set={setting}" for setting in ("shaders.checks=true", *options.set))]
    arguments += [f"--adapter={options.adapter}"] if options.adapter else []
    study = Study(options.binary.resolve(), options.out.resolve(), arguments, options.jobs)

    create_base_project(study.binary, study.get_project(None))
    errors = []
    for mutation in mutations:
        shutil.copytree(study.get_project(None), study.get_project(mutation))
        errors += apply_mutation(mutation, study.get_project(mutation))
    if errors:
        raise StudyError("\n".join(errors))
    if options.apply_only:
        print(f"applied {len(mutations)} mutations")
        return 0

    trials, errors = run_study(study, mutations, [options.mode] if options.mode else ["paired", "stored"])
    counts = Counter((trial.mutation.split("/")[0], trial.mode, trial.outcome) for trial in trials)
    for (kind, mode, outcome), count in sorted(counts.items()):
        print(f"{kind}, {mode}: {count} {outcome}")
    if errors:
        raise StudyError(f"{len(errors)} commands gave no verdict; their errors are above")
    return int(any(trial.outcome.isupper() for trial in trials))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (StudyError, OSError, subprocess.SubprocessError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
