//! Public files from real exporters, against figures on which other loaders agree.

use super::{area, select};
use std::path::PathBuf;

#[test]
#[ignore = "needs MESHGATE_CORPUS, a directory of public meshes with an expected.tsv"]
fn public_files_give_their_triangles_bounds_and_areas() {
    let directory =
        PathBuf::from(std::env::var_os("MESHGATE_CORPUS").expect("MESHGATE_CORPUS is set"));
    let table = std::fs::read_to_string(directory.join("expected.tsv")).unwrap();
    assert!(table.lines().count() > 1);
    for row in table.lines().skip(1) {
        let cells: Vec<&str> = row.split('\t').collect();
        let (file, number) = (cells[0], |text: &str| text.parse::<f32>().unwrap());
        let loaded = select(directory.join(file)).unwrap()[0].load_partial().unwrap().0;
        super::assert_sound(&loaded.scene);
        assert_eq!(loaded.scene.triangles().to_string(), cells[1], "{file}");

        let bounds = loaded.scene.bounds();
        let found = bounds.min.to_array().into_iter().chain(bounds.max.to_array());
        for (found, expected) in found.zip(&cells[2..8]) {
            let slack = 1e-5 * bounds.size().max_element() + 1e-7 * found.abs();
            assert!((found - number(expected)).abs() <= slack, "{file}: {bounds:?}");
        }
        if let Some((_, rest)) = cells[8].split_once("(area ") {
            let ratio = area(&loaded.scene) / number(rest.split(';').next().unwrap());
            assert!((ratio - 1.0).abs() < 1e-3, "{file}: {ratio} times the area");
        }
    }
}
