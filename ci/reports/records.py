"""Makes a record of each kind in $RECORDS with $MESHGATE, each in a folder with its page."""

import copy
import json
import math
import os
import random
import shutil
import struct
import subprocess
import zlib
from pathlib import Path
from typing import Any

RECORDS = Path(os.environ["RECORDS"])
AWKWARD = "=1+1 </script><b id=injected> \"q\" 'a' |`*b*` &amp; [c](d)\nnext"
SCENE = """
[settings]
size = "160x90"
time.laps = 2

[[objects]]
sculpt = { triangles = 6000, seed = 1 }

[[paths]]
name = "orbit"
frames = 6
orbit = { distance = 3.0, approach = 0.4 }
"""
ENVIRONMENT = {
    **os.environ,
    "GITHUB_STEP_SUMMARY": str(RECORDS / "step-summary.md"),
    "MESHGATE_CACHE": str(RECORDS / "cache"),
    "MESHGATE_LOCK_DIR": str(RECORDS),
}

Json = dict[str, Any]


def execute(*command: str | Path, expect: tuple[int, ...] = (0,), cwd: Path = RECORDS) -> str:
    """The standard output of a command, which must exit with a code in `expect`."""
    done = subprocess.run(command, cwd=cwd, env=ENVIRONMENT, capture_output=True, check=False)
    if done.returncode not in expect:
        output = (done.stdout + done.stderr).decode()
        raise AssertionError(f"{command} exited with {done.returncode}:\n{output}")
    return done.stdout.decode()


def meshgate(*arguments: str, expect: tuple[int, ...] = (0,)) -> str:
    return execute(os.environ["MESHGATE"], *arguments, expect=expect)


def load(name: str) -> Json:
    record: Json = json.loads((RECORDS / name / "run.json").read_text())
    return record


def derive(name: str, run: Json, images: dict[str, bytes] | None = None) -> None:
    """Saves an edited copy of the record `picture`, with that record's images and `images`."""
    shutil.copytree(RECORDS / "picture", RECORDS / name)
    for file_name, png in (images or {}).items():
        (RECORDS / name / file_name).write_bytes(png)
    (RECORDS / name / "run.json").write_text(json.dumps(run))
    (RECORDS / name / "report.html").write_text(meshgate("report", name, "--format", "html"))


def awkward(run: Json) -> Json:
    """The run with its device, its case and its first stage all named `AWKWARD`."""
    text = json.dumps(run)
    for name in (run["device"]["name"], run["cases"][0]["id"], run["cases"][0]["stage_order"][0]):
        text = text.replace(json.dumps(name), json.dumps(AWKWARD))
    renamed: Json = json.loads(text)
    return renamed


def lengthened(case: Json, frames: int, slow: range, rng: random.Random) -> Json:
    """One side of a case over more frames, with noise everywhere and counters at a GPU's scale."""

    def wander(level: float) -> list[float]:
        return [level * (1 + 0.3 * math.sin(f / 90)) * rng.gauss(1, 0.03) for f in range(frames)]

    def times(level: float) -> list[float]:
        return [round(ms * (1.4 if f in slow else 1), 4) for f, ms in enumerate(wander(level))]

    series = case["per_frame"]
    per_frame = {
        "frame_ms": times(case["frame_ms"]["mean"]),
        "cpu_ms": wander(0.1),
        "stages": {name: times(stats["mean"]) for name, stats in case["stages"].items()},
        "counters": {name: [int(count) for count in wander(case[name]["mean"] * 1000)] for name in series["counters"]},
        "image_hashes": (series["image_hashes"] * frames)[:frames],
    }
    replicates = [times(case["frame_ms"]["mean"]) for _ in range(3)]
    return {**case, "frames": frames, "per_frame": per_frame, "replicates": replicates}


def large(run: Json) -> Json:
    """100 cases of 1,000 frames, each slower and changed: the heaviest such page."""
    rng = random.Random(1)
    small = run["cases"][0]
    case = lengthened(small, 1000, range(400, 520), rng)
    case["baseline"] = lengthened(small["baseline"], 1000, range(0), rng)
    case["verdict"] = {**small["verdict"], "time": "regressed", "stretch": [400, 519], "hitch_frames": [450, 700]}
    return {**run, "cases": [{**case, "id": f"scene-{index}/orbit"} for index in range(100)]}


def encode_png(width: int, rgb: bytes) -> bytes:
    def encode_chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    rows = [b"\0" + rgb[start : start + 3 * width] for start in range(0, len(rgb), 3 * width)]
    header = b"IHDR" + struct.pack(">IIBBBBB", width, len(rows), 8, 2, 0, 0, 0)
    chunks = (header, b"IDAT" + zlib.compress(b"".join(rows), 0), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(encode_chunk, chunks))


def derive_noise(run: Json) -> None:
    """Saves a case with a long id and 1080p images of noise, which are too large to embed. One pixel differs."""
    case = run["cases"][0]
    case["id"] = "a-scene-with-a-name-that-is-wider-than-a-phone/and-a-camera-path-to-match-it"
    pixels = bytearray(random.Random(3).randbytes(1920 * 1080 * 3))
    offset = (700 * 1920 + 1234) * 3
    images = {}
    for name, colour in (("before.png", (10, 20, 30)), ("after.png", (255, 0, 255))):
        pixels[offset : offset + 3] = colour
        images[name] = encode_png(1920, bytes(pixels))
    case["baseline"]["per_frame"]["image_hashes"][2] = "0" * 32
    case["baseline"]["key_frames"] = [{"frame": 2, "file": "before.png"}]
    case["key_frames"] = case["verdict"]["differences"] = [{"frame": 2, "file": "after.png"}]
    counts = {"changed_pixels": 1, "edge_pixels": 0, "outlier_pixels": 1, "max_difference": 245, "flip_error": 0.1}
    case["verdict"]["frame_differences"] = [
        {**counts, "frame": 2, "position": [1234, 700], "object": AWKWARD, "passed": False}
    ]
    derive("noise", run, images)


def nights(run: Json) -> list[str]:
    """Saves a month of copies of a run: a fifth slower from the 13th, with a new driver from the 21st."""
    rng = random.Random(2)
    files = []
    for day in range(1, 29):
        night = copy.deepcopy(run)
        night["provenance"] |= {"started": f"2026-02-{day:02}T02:00:00Z", "commit": f"{rng.getrandbits(160):040x}"}
        night["device"]["driver"] = "Driver 2" if day >= 21 else "Driver 1"
        factor = rng.gauss(1.2 if day >= 13 else 1, 0.01)
        for case in night["cases"]:
            case["frame_ms"] = {name: ms * factor for name, ms in case["frame_ms"].items()}
        files.append(f"night-{day}.json")
        (RECORDS / files[-1]).write_text(json.dumps(night))
    return files


def main() -> None:
    shutil.rmtree(RECORDS, ignore_errors=True)
    (RECORDS / "scenes").mkdir(parents=True)
    (RECORDS / "scenes" / "rock.toml").write_text(SCENE)
    meshgate("run", "--out", "wall", "--set", "time.clock=wall")
    meshgate("run", "--out", "plain")
    meshgate("accept", "plain")
    meshgate("gate", "--out", "pass")
    meshgate("gate", "--out", "picture", "--set", "lod.error=8", expect=(1,))
    derive("awkward", awkward(load("picture")))
    derive("large", large(load("picture")))
    derive_noise(load("picture"))
    meshgate("matrix", "--out", "regressed-matrix", "--set", "lod.error=8", expect=(1,))
    axes = ("--axis", "cull.cone=true,false", "--axis", "meshlet.triangles=32,96")
    meshgate("sweep", "--out", "sweep", "--seconds", "2", *axes)
    meshgate("matrix", "--out", "matrix", "--axis", "raster.path=compute,indirect")
    meshgate("history", "--out", "history", "--store", "store", *nights(load("plain")))


if __name__ == "__main__":
    main()
