//! JUnit XML: a suite for each device, and a test for each case, variant or cell.

use super::summary::{self, Tone};
use super::{Document, unwritable, words};
use crate::error::Result;
use crate::schema::{Case, Cell, CellStatus, Finding, Matrix, Run, Status, Variant, VariantStatus};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use std::collections::BTreeMap;

pub fn render(document: Document) -> Result<String> {
    let mut suites = match document {
        Document::Run(run) => vec![of_run(run)],
        Document::Sweep(sweep) => {
            vec![suite(&sweep.device.name, sweep.variants.iter().map(of_variant))]
        }
        Document::Matrix(matrix) => of_matrix(matrix),
        Document::History(_) => return Err(document.lacks("junit")),
    };
    let mut document_tests: Vec<_> = document.get_findings().iter().map(convert_finding).collect();
    if !document.is_complete() {
        let stopped = problem(
            NonSuccessKind::Error,
            "unfinished",
            "it stopped before every case was measured",
        );
        document_tests.push(test(&format!("the {} finished", document.kind()), stopped));
    }
    if !document_tests.is_empty() {
        suites.push(suite("meshgate", document_tests));
    }
    let mut report = Report::new("meshgate");
    report.add_test_suites(suites);
    report.to_string().map_err(unwritable)
}

/// XML has no spelling for most control characters, or for U+FFFE and U+FFFF.
fn xml(text: &str) -> String {
    words::escape_line(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn suite(device: &str, tests: impl IntoIterator<Item = TestCase>) -> TestSuite {
    let mut suite = TestSuite::new(xml(device));
    for mut test in tests {
        test.set_classname(xml(device));
        suite.add_test_case(test);
    }
    suite
}

fn test(name: &str, status: TestCaseStatus) -> TestCase {
    TestCase::new(xml(name), status)
}

fn problem(kind: NonSuccessKind, word: &str, message: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(kind);
    status.set_type(word).set_message(xml(message));
    status
}

fn skipped(message: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::skipped();
    status.set_message(xml(message));
    status
}

fn of_run(run: &Run) -> TestSuite {
    let gone = || {
        problem(
            NonSuccessKind::Error,
            words::format_status(Status::NotComparable),
            summary::VANISHED,
        )
    };
    let vanished = run.vanished.iter().map(|id| test(id, gone()));
    suite(&run.device.name, run.cases.iter().map(of_case).chain(vanished))
}

/// Only a pass is green. What could not be judged is an error, not a failure of the change.
fn convert_status(status: Status, message: &str) -> TestCaseStatus {
    match status {
        Status::Pass => TestCaseStatus::success(),
        Status::Regressed => {
            problem(NonSuccessKind::Failure, words::format_status(status), message)
        }
        _ => problem(NonSuccessKind::Error, words::format_status(status), message),
    }
}

fn convert_finding(finding: &Finding) -> TestCase {
    let mut test = test(&finding.reason, convert_status(finding.status, &finding.message));
    test.set_system_out(xml(&finding.message));
    test
}

fn of_case(case: &Case) -> TestCase {
    let findings =
        case.verdict.iter().flat_map(|v| v.findings.iter().map(|f| &f.message).chain(&v.reproduce));
    let details: Vec<String> =
        case.self_check.failures.iter().chain(findings).map(|line| xml(line)).collect();
    let status = summary::case_status(case).unwrap_or(Status::Pass);
    let mut status = convert_status(status, &summary::case_cause(case));
    status.set_description(details.join("\n"));
    let mut test = test(&case.id, status);
    test.add_property(("frame_mean_ms".to_string(), case.frame_ms.mean.to_string()));
    test.add_property(("frame_p95_ms".to_string(), case.frame_ms.p95.to_string()));
    test
}

fn of_variant(variant: &Variant) -> TestCase {
    let reason = variant.reason.as_deref().unwrap_or_default();
    let status = match variant.status {
        VariantStatus::Ok | VariantStatus::Dropped => TestCaseStatus::success(),
        VariantStatus::Skipped => skipped(reason),
        VariantStatus::WrongImage => problem(NonSuccessKind::Failure, "wrong picture", reason),
        VariantStatus::Failed => problem(NonSuccessKind::Error, "failed", reason),
    };
    test(&words::format_settings(&variant.settings), status)
}

fn of_matrix(matrix: &Matrix) -> Vec<TestSuite> {
    let mut devices: BTreeMap<&str, Vec<TestCase>> = BTreeMap::new();
    for cell in &matrix.cells {
        devices.entry(&cell.device).or_default().push(of_cell(cell));
    }
    devices.into_iter().map(|(device, tests)| suite(device, tests)).collect()
}

fn of_cell(cell: &Cell) -> TestCase {
    let status = match summary::cell_standing(cell) {
        None => TestCaseStatus::success(),
        Some(s) if s.tone == Tone::Quiet => skipped(&format!("{}: {}", s.word, s.reason)),
        Some(s) if cell.status == CellStatus::Failed => {
            problem(NonSuccessKind::Error, s.word, &s.reason)
        }
        Some(s) => problem(NonSuccessKind::Failure, s.word, &s.reason),
    };
    test(&words::append_variant(&cell.case, &cell.settings), status)
}
