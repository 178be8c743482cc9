"""Gives the exports, the schemas and the CI templates to the programs that users give them to."""

import csv
import html
import io
import json
import os
import shutil
import unittest
from pathlib import Path

import cmarkgfm  # type: ignore[import-not-found,import-untyped,unused-ignore]
from junitparser import JUnitXml  # type: ignore[import-not-found,unused-ignore]
from records import AWKWARD, RECORDS, SCENE, execute, load, meshgate

ROOT = Path(__file__).resolve().parents[2]
SPELT_OUT = AWKWARD.replace("\n", "\\n")
# A user's own binary, in the least time to build: it leaves a mark, and hands over to meshgate.
WRAPPER = """fn main() {
    use std::os::unix::process::CommandExt;
    std::fs::write("base-ran", "").unwrap();
    let mut meshgate = std::process::Command::new(env!("MESHGATE"));
    panic!("{}", meshgate.args(std::env::args().skip(1)).exec());
}"""
MANIFEST = """package = { name = "mine", edition = "2024" }
bin = [{ name = "mine", path = "main.rs" }]
[workspace]
"""
LOCK = 'version = 4\n\n[[package]]\nname = "mine"\nversion = "0.0.0"\n'
# Takes `install --locked --git URL --rev REVISION --root DIRECTORY meshgate`.
MOCK_CARGO = '#!/bin/sh\necho "$6" >>installed\nmkdir -p "$8/bin"\nln -s "$MESHGATE" "$8/bin/meshgate"\n'
MOCK_MESHGATE = '#!/bin/sh\ncase "$*" in gate*--against*) exit "$PAIRED" ;; gate*) exit "$STORED" ;; esac\n'


def export(record: str, form: str) -> Path:
    path = RECORDS / f"{record}.{form}"
    path.write_text(meshgate("report", record, "--format", form), newline="")
    return path


class Exports(unittest.TestCase):
    def test_junitparser_agrees_with_the_gate(self) -> None:
        for record, code in (("pass", 0), ("picture", 1), ("sweep", 0), ("matrix", 0)):
            execute("junitparser", "verify", export(record, "junit"), expect=(code,))

    def test_names_stay_text_in_junit(self) -> None:
        (suite,) = JUnitXml.fromfile(str(export("awkward", "junit")))
        self.assertEqual([case.name for case in suite], [SPELT_OUT])

    def test_names_stay_text_in_csv(self) -> None:
        for form in ("csv", "csv-frames"):
            text = export("awkward", form).read_bytes().decode()
            self.assertEqual({row["case"] for row in csv.DictReader(io.StringIO(text))}, {"'" + AWKWARD})

    def test_names_stay_text_in_githubs_markdown(self) -> None:
        page = cmarkgfm.github_flavored_markdown_to_html(export("awkward", "markdown").read_text())
        self.assertIn(f'<td align="left">{html.escape(SPELT_OUT).replace("&#x27;", chr(39))}</td>', page)
        self.assertNotIn("<a ", page)

    def test_dashboards_get_the_records_figures(self) -> None:
        (case,) = load("plain")["cases"]
        bencher = json.loads(export("plain", "bencher").read_text())
        self.assertEqual(bencher[case["id"]]["frame p95 (ms)"]["value"], case["frame_ms"]["p95"])
        entries = json.loads(export("plain", "github-benchmark").read_text())
        values = {entry["name"]: entry["value"] for entry in entries}
        self.assertEqual(values[f"{case['id']}: drawn_triangles mean"], case["drawn_triangles"]["mean"])

    def test_a_matrix_exports_a_bencher_testbed_for_each_device(self) -> None:
        cells = json.loads((RECORDS / "matrix/matrix.json").read_text())["cells"]
        cells = [cell for cell in cells if cell["status"] == "ok"]
        testbeds = meshgate("report", "matrix", "--format", "bencher-v1", "--out", "testbeds").split()
        self.assertEqual(len(testbeds), len({cell["device"] for cell in cells}))
        exported = [
            (entry["parameters"]["raster.path"], entry["measures"]["frame (ms)"]["value"])
            for testbed in testbeds
            for entry in json.loads((RECORDS / f"testbeds/{testbed}.bmf.json").read_text())["rock/orbit"]
        ]
        expected = [(cell["settings"]["raster.path"], cell["result"]["frame_ms"]["mean"]) for cell in cells]
        self.assertCountEqual(exported, expected)

    def test_an_unfinished_run_is_refused_with_exit_code_2(self) -> None:
        (RECORDS / "unfinished.json").write_text(json.dumps({**load("plain"), "complete": False}))
        self.assertEqual(meshgate("report", "unfinished.json", "--format", "bencher", expect=(2,)), "")

    def test_each_command_added_to_the_step_summary(self) -> None:
        text = (RECORDS / "step-summary.md").read_text()
        for title in ("## Measured 1 case", "## ✅ Passed: 1 case", "## ❌ Regressed: 1 case"):
            self.assertIn(title, text)


class Schemas(unittest.TestCase):
    def validate(self, schema: str, *files: Path, expect: int = 0) -> None:
        self.assertTrue(files)
        path = ROOT / "reports" / "schemas" / f"{schema}.schema.json"
        execute("check-jsonschema", "--schemafile", path, *files, expect=(expect,))

    def printed(self, *command: str) -> Path:
        path = RECORDS / f"{command[0]}.json"
        path.write_text(meshgate(*command, "--json"))
        return path

    def test_the_schemas_are_schemas(self) -> None:
        execute("check-jsonschema", "--check-metaschema", *ROOT.glob("reports/schemas/*.json"))

    def test_records_fit_their_schemas(self) -> None:
        self.validate("run", *(RECORDS / name / "run.json" for name in ("plain", "wall", "pass", "picture")))
        for kind in ("sweep", "matrix", "history"):
            self.validate(kind, RECORDS / kind / f"{kind}.json")
        self.validate("baseline", *RECORDS.glob("baselines/**/*.json"))
        self.validate("inspect", self.printed("inspect", "scenes/rock.toml"))
        self.validate("accept", self.printed("accept", "plain", "--dry-run"))
        self.validate("doctor", self.printed("doctor"))
        self.validate("scene", *ROOT.glob("scenes/*.toml"), *ROOT.glob("scenes/full/*.toml"))

    def test_a_record_of_another_kind_does_not(self) -> None:
        self.validate("run", RECORDS / "sweep" / "sweep.json", expect=1)


class Templates(unittest.TestCase):
    def project(self, name: str, files: dict[str, str]) -> Path:
        """A git repository whose one commit has what `init` wrote, a small scene and `files`."""
        folder = RECORDS / name
        folder.mkdir()
        execute("git", "init", "--quiet", cwd=folder)
        execute(os.environ["MESHGATE"], "init", cwd=folder)
        for path, text in {"scenes/starter.toml": SCENE, **files}.items():
            (folder / path).write_text(text)
        execute("git", "add", ".", cwd=folder)
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.com")
        execute("git", *identity, "commit", "--quiet", "--message", "Base", cwd=folder)
        return folder

    def gate(self, project: Path, variable: str, *flags: str, expect: int) -> None:
        script = ("bash", ".github/actions/meshgate/gate.sh", "HEAD")
        lenient = ("--set=gate.tolerance=1000%", "--set=frames=2")
        execute("env", variable, *script, *lenient, *flags, cwd=project, expect=(expect,))

    def test_the_script_fails_a_shader_that_the_base_did_not_replace(self) -> None:
        project = self.project("shaded", {})
        execute(os.environ["MESHGATE"], "init", "--with-shaders", cwd=project)
        shader = project / "shaders" / "shade.wgsl"
        shader.write_text(shader.read_text().replace("BACKDROP", "vec3(1.0)"))
        folder = Path(os.environ["MESHGATE"]).parent
        self.gate(project, f"PATH={folder}{os.pathsep}{os.environ['PATH']}", expect=1)
        self.assertIn("the image changed", (project / "meshgate-run/summary.md").read_text())
        action = (project / ".github/actions/meshgate/action.yml").read_text()
        uploaded = [line.strip() for line in action.splitlines() if line.strip().startswith("meshgate-run/")]
        (project / "downloaded").mkdir()
        execute("cp", "-r", *uploaded, "downloaded", cwd=project)
        execute(os.environ["MESHGATE"], "accept", "downloaded", cwd=project)

    def test_the_script_builds_and_runs_both_commits(self) -> None:
        sources = {"Cargo.toml": MANIFEST, "Cargo.lock": LOCK, "main.rs": WRAPPER}
        project = self.project("built", sources)
        (project / "main.rs").write_text(WRAPPER.replace("base-ran", "head-ran"))
        self.gate(project, "MESHGATE_BIN=mine", "--set=report.pictures=false", expect=0)
        self.assertFalse((project / "meshgate-run/frames").exists())
        self.assertEqual(sorted(path.name for path in project.glob("*-ran")), ["base-ran", "head-ran"])

    def test_the_script_installs_a_pinned_revision_once(self) -> None:
        project = self.project("pinned", {"cargo": MOCK_CARGO})
        (project / "cargo").chmod(0o755)
        variables = (f"PATH={project}:/usr/bin:/bin", "MESHGATE_GIT=file:///meshgate", "MESHGATE_BUILDS=builds")
        script = ("bash", ".github/actions/meshgate/gate.sh", "HEAD", "--help")
        execute("env", *variables, "MESHGATE_REV=main", *script, cwd=project, expect=(2,))
        for revision in ("0123abc", "0123abc", "4567def"):
            execute("env", *variables, f"MESHGATE_REV={revision}", *script, cwd=project)
        self.assertEqual((project / "installed").read_text().split(), ["0123abc", "4567def"])

    def test_the_script_keeps_its_line_ends_under_autocrlf(self) -> None:
        for name, files in (("autocrlf", {}), ("own-attributes", {".gitattributes": "*.glb binary\n"})):
            clone = RECORDS / f"{name}-clone"
            execute("git", "clone", "--quiet", "--config", "core.autocrlf=true", self.project(name, files), clone)
            self.assertIn(b"\r\n", (clone / "scenes/starter.toml").read_bytes())
            self.assertNotIn(b"\r", (clone / ".github/actions/meshgate/gate.sh").read_bytes())

    def test_init_does_not_restore_a_deleted_scene(self) -> None:
        project = self.project("deleted", {})
        paths = [project / "scenes/starter.toml", project / ".github/workflows/meshgate.yml"]
        for path in paths:
            path.unlink()
        execute(os.environ["MESHGATE"], "init", "--with-shaders", cwd=project)
        self.assertEqual([path.exists() for path in paths], [False, False])
        execute(os.environ["MESHGATE"], "init", cwd=project)
        self.assertEqual([path.exists() for path in paths], [False, True])

    def test_the_demo_tolerates_noise_but_not_a_failure(self) -> None:
        mock = RECORDS / "mock-meshgate"
        mock.write_text(MOCK_MESHGATE)
        mock.chmod(0o755)
        for stored, paired, expected in ((0, 1, 0), (1, 0, 0), (3, 3, 0), (1, 1, 1), (4, 0, 4), (5, 0, 5)):
            variables = (f"STORED={stored}", f"PAIRED={paired}", f"MESHGATE={mock}", f"CARGO_TARGET_DIR={RECORDS}")
            execute("env", *variables, ROOT / "ci/demo", expect=(expected,))

    def test_the_workflows_are_valid(self) -> None:
        project = self.project("linted", {})
        for template in ROOT.glob("ci/templates/github-*.yml"):
            shutil.copy(template, project / ".github" / "workflows")
        execute("actionlint", cwd=project)
        action = project / ".github/actions/meshgate/action.yml"
        execute("check-jsonschema", "--builtin-schema", "vendor.github-actions", action)
        execute(
            "check-jsonschema",
            "--builtin-schema",
            "vendor.gitlab-ci",
            *ROOT.glob("ci/templates/gitlab-*.yml"),
        )


if __name__ == "__main__":
    unittest.main()
