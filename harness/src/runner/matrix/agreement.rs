//! Compares each cell's images with those of the first device that drew the same case and variant.

use crate::analysis::image::ImagePolicy;
use crate::error::Result;
use crate::runner::evidence::{compare_frames, select_images};
use crate::runner::progress::Progress;
use crate::schema::{Agreement, Cell, CellStatus, Likeness, Matrix, Sides};
use crate::store::read_key_frames;
use std::collections::HashMap;
use std::path::Path;

/// Fills in every cell's agreement. `tolerance` is the value of `gate.picture`.
pub(super) fn add_agreements(matrix: &mut Matrix, tolerance: f64, directory: &Path) {
    let mut references: HashMap<_, Cell> = HashMap::new();
    for cell in matrix.cells.iter_mut().filter(|cell| cell.status == CellStatus::Ok) {
        let reference = references
            .entry((cell.case.clone(), cell.settings.clone()))
            .or_insert_with(|| cell.clone());
        let agreement =
            compare_cells(Sides { baseline: reference, candidate: cell }, tolerance, directory)
                .unwrap_or_else(|error| {
                    Progress::new(0).print_warning(&format!(
                        "the images of {} were not compared: {error}",
                        cell.get_id()
                    ));
                    None
                });
        if let Some(result) = &mut cell.result {
            result.agreement = agreement;
        }
    }
}

fn compare_cells(
    cells: Sides<&Cell>,
    tolerance: f64,
    directory: &Path,
) -> Result<Option<Agreement>> {
    let results =
        cells.filter_map(|cell| Some((cell.get_id().get_directory(), cell.result.as_ref()?)));
    let Some(results) = results.filter(|_| cells.baseline.device != cells.candidate.device) else {
        return Ok(None);
    };
    let against = cells.baseline.device.clone();
    if results.as_ref().map(|(_, result)| &result.image_hash).are_equal() {
        return Ok(Some(Agreement { against, likeness: Likeness::Identical, difference: 0.0 }));
    }
    let Sides { baseline, candidate } =
        results.map(|(run, result)| read_key_frames(&directory.join(run), &result.key_frames));
    let images = Sides { baseline: baseline?, candidate: candidate? };
    let frames: Vec<u32> = images.candidate.keys().copied().collect();
    let load_images = |frames: &[u32]| Ok(images.as_ref().map(|side| select_images(side, frames)));
    let compared = compare_frames(ImagePolicy::new(tolerance, false), &frames, load_images)?;
    Ok(compared.worst.first().map(|(worst, _)| {
        let likeness =
            if worst.passed && tolerance > 0.0 { Likeness::Close } else { Likeness::Different };
        Agreement { against, likeness, difference: worst.flip_error }
    }))
}
