use super::*;
use crate::schema::KeyFrame;
use crate::settings::common::ALL;
use std::path::Path;

/// A run of one case, whose key frames are `files`.
fn run_with(files: &[&str]) -> Run {
    let mut case = samples::case("a/b", "raster", 1.0);
    case.key_frames =
        files.iter().zip(0..).map(|(&file, frame)| KeyFrame { frame, file: file.into() }).collect();
    samples::run("GPU", vec![case])
}

fn save_noise(path: &Path, side: u32) {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut bytes = vec![0; (side * side * 4) as usize];
    rng.fill(&mut bytes);
    crate::store::write_image(path, &image::RgbaImage::from_raw(side, side, bytes).unwrap())
        .unwrap();
}

fn page(run: &Run, folder: Option<&Path>) -> String {
    render(Document::Run(run), Format::Html, folder).unwrap()
}

#[test]
fn names_stay_text_in_the_page() {
    for (page, tame) in
        of_every_kind(AWKWARD, Format::Html).iter().zip(of_every_kind("x", Format::Html))
    {
        assert_eq!(page.matches('<').count(), tame.matches('<').count());
    }
}

#[test]
fn pictures_are_left_out_on_request() {
    let folder = tempfile::tempdir().unwrap();
    save_noise(&folder.path().join("0.png"), 4);
    let mut run = run_with(&["0.png"]);
    assert!(page(&run, Some(folder.path())).contains("data:image/png"));
    assert!(!page(&run, None).contains("data:image"));
    run.cases[0].settings.set(ALL, "report.pictures", "false").unwrap();
    assert!(!page(&run, Some(folder.path())).contains("data:image"));
}

#[test]
fn only_pictures_inside_the_run_folder_are_embedded() {
    let root = tempfile::tempdir().unwrap();
    let (folder, outside) = (root.path().join("run"), root.path().join("outside.png"));
    save_noise(&outside, 4);
    crate::store::write_atomic(&folder.join("notes.txt"), b"not a picture").unwrap();
    let run = run_with(&["../outside.png", outside.to_str().unwrap(), "notes.txt", "missing.png"]);
    let page = page(&run, Some(&folder));
    assert!(!page.contains("data:image") && page.contains(r#""omitted_count":4"#));
}

#[test]
fn pictures_too_heavy_for_the_page_are_shrunk() {
    let folder = tempfile::tempdir().unwrap();
    save_noise(&folder.path().join("0.png"), 1000);
    let page = page(&run_with(&["0.png"; 3]), Some(folder.path()));
    assert_eq!(page.matches("data:image/jpeg").count(), 3);
    assert!(page.len() < 1_000_000);
}
