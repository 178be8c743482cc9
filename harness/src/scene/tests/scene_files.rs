use super::{assert_near, assert_refused, declared, load, load_with, respelled, select};
use crate::{
    Result,
    scene::{STARTER, SceneSpec, schema},
};

const BALL: &str = "[[objects]]\nsculpt.triangles = 8\n";
const TRIANGLE: &[u8] = b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

fn parse(text: &str) -> Result<SceneSpec> {
    SceneSpec::parse("a.toml", "a.toml".into(), text, &declared())
}

#[test]
fn a_source_selects_its_scene_again() {
    let full = select("full").unwrap();
    assert_eq!(full.len(), 8);
    for spec in full {
        assert!(spec.name.starts_with("full-"));
        assert_eq!(select(&spec.source).unwrap()[0].name, spec.name);
        assert_eq!(select(&spec.name).unwrap()[0].source, spec.source);
    }
}

#[test]
fn a_selection_that_is_empty_or_ambiguous_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    assert_refused(select(folder.path()), &["no scene files"]);
    assert_refused(select("ctiy"), &["did you mean `city`?"]);
    assert_refused(select("absent.obj"), &["absent.obj: no such file"]);
    assert_refused(load("a.fbx", "x"), &["a.fbx", ".glb"]);
    std::fs::write(folder.path().join("one.toml"), BALL).unwrap();
    std::fs::write(folder.path().join("two.TOML"), format!("name = 'One'\n{BALL}")).unwrap();
    assert_refused(select(folder.path()), &["two scenes are named", "one.toml", "two.TOML"]);
}

#[test]
fn a_path_overrides_the_scenes_settings_and_budgets() {
    let spec = parse(&format!(
        "{BALL}[settings]\nlod.error = 2\n'cull.cone' = false\ngate = {{ tolerance = '5%' }}\n\
         [budgets]\nframe_ms.p95 = 4\nframe_ms.max = 9\ngpu_bytes = 1e6\n\
         visible_meshlets.max = {{ max = 7 }}\n[budgets.lod_levels]\nmax = 8\nmin = 2\n\
         [[paths]]\nname = 'a'\n[[paths]]\nname = 'b'\nsettings.lod.error = 0.5\n\
         [paths.budgets]\ngpu_bytes = {{ max = 5 }}\n'frame_ms.p95' = {{ min = 1 }}"
    ))
    .unwrap();
    let [a, b] = &spec.paths[..] else { panic!() };
    assert_eq!(spec.case_id(b), "a/b");
    assert_eq!(a.settings.text("lod.error"), Some("2"));
    let settings = [("cull.cone", "false"), ("gate.tolerance", "5%"), ("lod.error", "0.5")];
    assert_eq!(Vec::from_iter(b.settings.iter()), settings);
    let budgets = [
        ("frame_ms.max", None, Some(9.0)),
        ("frame_ms.p95", Some(1.0), None),
        ("gpu_bytes", None, Some(5.0)),
        ("lod_levels", Some(2.0), Some(8.0)),
        ("visible_meshlets.max", None, Some(7.0)),
    ];
    assert_eq!(Vec::from_iter(b.budgets.iter().map(|b| (&*b.metric, b.min, b.max))), budgets);
    assert_eq!((a.budgets[1].max, a.budgets[2].max), (Some(4.0), Some(1e6)));
}

#[test]
fn a_fault_is_shown_on_its_line_with_advice() {
    for (text, line, advice) in [
        ("positon = [0, 0, 0]", 3, "did you mean `position`?"),
        ("position = [0, nan, 0]", 3, "finite"),
        ("position = [0, 0]", 3, "3 numbers"),
        ("position = [0, 0, 0", 3, "expected `]`"),
        ("scale =\u{a0}2", 3, "no-break space"),
        ("[[paths]]\northographic = 1e-40", 3, "too extreme"),
        ("city = {}", 1, "exactly one of"),
        ("material = 'red'", 3, "expected a table"),
        ("material.color = [1, 1, 1, 1]", 3, "3 numbers"),
        ("repeat = { count = [9000, 9000, 9000], step = [1, 1, 1] }", 1, "instances are more than"),
        ("[[objects]]\nsculpt.triangles = 1e12", 4, "from 1 to 200000000"),
        ("[[objects]]\nfile = 'gone.obj'", 3, "gone.obj: no such file"),
        ("[settings]\nlod.eror = 1", 4, "did you mean `lod.error`?"),
        ("[settings]\nframes = 0", 4, "`frames` cannot be `0`"),
        ("[settings]\nlod.error = 1\n'lod.error' = 2", 5, "set twice"),
        ("[budgets]\nframe_ms.p95 = '4 ms'", 4, "takes a number"),
        ("[budgets]\nframe_ms.p95 = '20%'", 4, "such as \"+20%\""),
        ("[budgets]\ngpu_bytes = { min = '+1%' }", 4, "takes a number"),
        ("[budgets]\nframe_ms.p95 = {}", 4, "takes a"),
        ("[budgets]\ngpu_bytes = { min = 2, max = 1 }", 4, "`min` is above `max`"),
        ("[paths]\nname = 'a'", 3, "double brackets"),
        ("[[paths]]\n[[paths]]", 4, "two paths are named `default`"),
        ("[[paths]]\nname = '../up'", 4, "no slash"),
        ("[[paths]]\nnear = 5\nfar = 1", 3, "must be beyond"),
        ("[[paths]]\ncamera = 1", 3, "need a glTF"),
    ] {
        assert_refused(
            load("a.toml", format!("{BALL}{text}")),
            &[&format!("a.toml:{line}: "), advice, "^"],
        );
    }
    assert_refused(parse("name = 'a'"), &["a.toml: the scene is empty"]);
}

#[test]
fn line_ends_encodings_and_letter_case_change_nothing() {
    let text = "name = 'café'\n[[objects]]\nsculpt.triangles = 8\nposition = [1, 2, 3]\n";
    let expected = load("a.toml", text).unwrap().scene.geometry_hash();
    for bytes in respelled(text).into_iter().chain([text.to_uppercase().into()]) {
        assert_eq!(load("ä b.toml", bytes).unwrap().scene.geometry_hash(), expected);
    }
}

#[test]
fn objects_are_placed_and_repeated_and_share_their_files_mesh() {
    let text = br"[[objects]]
        file = 'parts\a.obj'
        scale = 2
        rotation = [0, 90, 0]
        position = [10, 0, 0]
        repeat = { count = [2, 3, 1], step = [5, 1, 0] }
        [[objects]]
        file = 'parts/a.obj'
        material = { color = [1, 0.5, 0], two_sided = true }";
    let scene = load_with(&[("in/a.toml", text), ("in/parts/a.obj", TRIANGLE)]).unwrap().scene;
    assert_eq!((scene.meshes.len(), scene.triangles()), (1, 7));
    assert_near(scene.bounds().min, [0.0, 0.0, -2.0]);
    assert_near(scene.bounds().max, [15.0, 4.0, 0.0]);
    let material = |instance: usize| &scene.materials[scene.instances[instance].material as usize];
    assert!(material(0).two_sided && !material(6).two_sided);
    assert_near(material(0).base_color.truncate(), [1.0, 0.214, 0.0]);
}

#[test]
fn the_starter_scene_loads_without_notes() {
    let loaded = load("starter.toml", STARTER).unwrap();
    assert_eq!((loaded.paths.len(), loaded.notes.len()), (2, 0));
}

#[test]
fn the_schema_has_settings_both_dotted_and_nested() {
    let schema = schema(&declared());
    for path in ["cull.cone", "cull/properties/cone"] {
        let kind = schema.pointer(&format!("/$defs/Settings/properties/{path}/type"));
        assert_eq!(kind.unwrap(), "boolean");
    }
}

#[test]
fn a_budget_may_limit_growth() {
    let budgets =
        "gpu_bytes = '+20%'\nframe_ms.max = '+0%'\nmeshlets = { max = 9, max_growth = '+2.5%' }";
    let spec = parse(&format!("{BALL}[budgets]\n{budgets}")).unwrap();
    let actual = spec.paths[0].budgets.iter().map(|b| (&*b.metric, b.max, b.max_growth));
    let expected = [
        ("frame_ms.max", None, Some(0.0)),
        ("gpu_bytes", None, Some(0.2)),
        ("meshlets", Some(9.0), Some(0.025)),
    ];
    assert_eq!(Vec::from_iter(actual), expected);
}

#[test]
fn a_selection_under_a_root_reads_its_files_and_keeps_the_source() {
    let text = b"[[objects]]\nfile = '../a.obj'";
    let root = super::write_files(&[("scenes/a.toml", text), ("a.obj", TRIANGLE)]);
    let select =
        |arguments: &[&str]| crate::scene::select_under(root.path(), arguments, &declared());
    let absolute = std::env::current_dir().unwrap().join("a.obj");
    let absolute = absolute.to_str().unwrap();
    for (arguments, source) in [
        (&[][..], "scenes/a.toml"),
        (&["scenes"], "scenes/a.toml"),
        (&["scenes/a.toml"], "scenes/a.toml"),
        (&["a.obj"], "a.obj"),
        (&[absolute], absolute),
    ] {
        let spec = select(arguments).unwrap().remove(0);
        assert_eq!(std::path::Path::new(&spec.source), source);
        assert_eq!((&*spec.name, spec.load().unwrap().scene.triangles()), ("a", 1));
    }
    let outside = root.path().join("a.obj");
    assert_refused(select(&[outside.to_str().unwrap()]), &["outside the working directory"]);
}
