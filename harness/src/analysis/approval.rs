//! Which change an approval identifies, and whether it matches a paired case.

use super::comparison::CaseInput;
use super::counters::list_values;
use super::limits::LIMIT_SETTINGS;
use crate::schema::{
    Approval, BASELINE_SCHEMA, Case, Change, Fingerprint, Outcome, Role, Run, Sides, Status,
};
use crate::settings::gate::changes_workload;
use serde_json::json;

/// Identifies the change between `sides`. `programs` are hashes of their program files, if those differ.
pub fn fingerprint_change(
    sides: Sides<&CaseInput>,
    programs: Option<Sides<&str>>,
) -> Sides<Fingerprint> {
    let hash_json = |value: serde_json::Value| {
        blake3::hash(value.to_string().as_bytes()).to_hex()[..16].to_owned()
    };
    let settings = sides.map(|side| &side.measurement.settings);
    // A limit that both sides share, such as one from the command line, is no part of the change.
    let is_changed_limit = |key: &str| {
        LIMIT_SETTINGS.iter().any(|limit| limit.key == key)
            && !settings.map(|s| s.text(key)).are_equal()
    };
    let build_fingerprint = |CaseInput { measurement, provenance, .. }: &CaseInput,
                             program: Option<&str>| {
        let settings =
            measurement.settings.only(|key, _| changes_workload(key) || is_changed_limit(key));
        let content: Vec<_> =
            measurement.objects.iter().map(|object| &object.content_hash).collect();
        let scene = json!([
            content,
            measurement.geometry_hash,
            measurement.camera_hash,
            measurement.budgets
        ]);
        let judged = list_values(measurement).filter(|(metric, _)| metric.role != Role::Explains);
        let work: Vec<_> = judged.map(|(metric, values)| (&metric.name, values)).collect();
        Fingerprint {
            inputs: hash_json(json!([provenance.shader_hash, settings, scene])),
            outputs: hash_json(json!([measurement.image_hash, work])),
            program: program.unwrap_or_default().into(),
        }
    };
    Sides {
        baseline: build_fingerprint(sides.baseline, programs.map(|hashes| hashes.baseline)),
        candidate: build_fingerprint(sides.candidate, programs.map(|hashes| hashes.candidate)),
    }
}

/// Whether `approved` and `actual` have the same inputs on both sides. An approval without them is stale.
pub fn has_same_inputs(approved: &Sides<Fingerprint>, actual: &Sides<Fingerprint>) -> bool {
    approved.as_ref().map(|side| &side.inputs) == actual.as_ref().map(|side| &side.inputs)
}

/// Whether `approved` is the change `actual`.
///
/// With one program on both sides, the inputs determine the change on any device. With two programs,
/// the outputs must match as well, and the baseline must not already contain the change: it must be the
/// same file, unless the approval `is_new`, that is, absent from the baseline's own tree.
pub fn matches_change(
    approved: &Sides<Fingerprint>,
    actual: &Sides<Fingerprint>,
    is_new: bool,
) -> bool {
    let has_one_program =
        [approved, actual].iter().all(|change| change.baseline.program.is_empty());
    let has_same_outputs =
        approved.as_ref().map(|side| &side.outputs) == actual.as_ref().map(|side| &side.outputs);
    let has_same_baseline = is_new || approved.baseline.program == actual.baseline.program;
    has_same_inputs(approved, actual) && (has_one_program || has_same_outputs && has_same_baseline)
}

/// The approval of the change to `case`, or with no `case` of the removal of `id`.
pub fn build_approval(run: &Run, id: &str, case: Option<&Case>) -> Approval {
    let verdict = case.and_then(|case| case.verdict.as_ref());
    let time_changes =
        verdict.iter().flat_map(|verdict| &verdict.comparisons).filter_map(|comparison| {
            let is_over_limit = comparison.outcome == Outcome::Regressed
                || comparison.change.estimate > comparison.limit;
            // A case that failed early has a wide interval, which must not become its limit.
            let Change { estimate, high, .. } = comparison.change;
            let growth =
                if is_over_limit { high.min(estimate + comparison.limit) } else { estimate };
            (growth > 0.0).then(|| (comparison.get_name(), (growth * 1e4).ceil() / 1e4))
        });
    let findings = verdict.iter().flat_map(|verdict| &verdict.findings).chain(&run.findings);
    let accepted = findings.filter(|f| {
        f.status > Status::Pass || ["assets-changed", "approved"].contains(&&*f.reason)
    });
    Approval {
        schema: BASELINE_SCHEMA,
        case: id.into(),
        device: run.device.get_label(),
        date: run.provenance.started.clone(),
        change: case.and_then(|case| case.change.clone()),
        time_changes: time_changes.collect(),
        findings: accepted.map(|finding| finding.message.clone()).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_change(inputs: &str, outputs: &str, programs: [&str; 2]) -> Sides<Fingerprint> {
        let [baseline, candidate] = programs;
        Sides { baseline, candidate }.map(|program| Fingerprint {
            inputs: inputs.into(),
            outputs: outputs.into(),
            program: program.into(),
        })
    }

    #[test]
    fn one_program_needs_the_same_inputs_on_any_device() {
        let approved = build_change("in", "out", ["", ""]);
        assert!(matches_change(&approved, &build_change("in", "other", ["", ""]), false));
        assert!(!matches_change(&approved, &build_change("other", "out", ["", ""]), true));
        assert!(!matches_change(&approved, &build_change("in", "other", ["a", "b"]), true));
    }

    #[test]
    fn a_merged_change_of_code_does_not_approve_the_next_one() {
        let approved = build_change("in", "out", ["a", "b"]);
        assert!(matches_change(&approved, &build_change("in", "out", ["a", "b rebuilt"]), false));
        assert!(matches_change(
            &approved,
            &build_change("in", "out", ["a rebuilt", "b rebuilt"]),
            true
        ));
        assert!(!matches_change(&approved, &build_change("in", "out", ["b", "c"]), false));
        assert!(!matches_change(&approved, &build_change("in", "other", ["a", "c"]), true));
    }
}
