//! Times variants of the settings, in rounds of new processes, until the best are known.

mod batch;
mod case;
mod record;
mod variant;
mod winner;

use super::case_spec::CaseSpec;
use super::launch::Launch;
use super::preflight::check_cases;
use super::progress::Progress;
use super::provenance::create_run;
use super::scheduler::Scheduler;
use super::worker_pool::CANDIDATE;
use crate::analysis::lineage::Lineage;
use crate::analysis::ranking::{RankedVariant, RankingLimits, rank_variants};
use crate::error::{Error, Result};
use crate::schema::words::pluralize_count;
use crate::schema::{Finding, Run, Status, Sweep, VariantStatus, get_frame_medians};
use crate::settings::grid::Grid;
use crate::settings::{Settings, common::WORKERS};
use crate::store::RunDirectory;
use batch::{BatchRunner, JobResult};
use case::SweepCase;
use std::collections::HashSet;
use std::{path::Path, time::Instant};
use variant::{Exclusion, Round, VariantState};

/// Every variant that might win runs in at least the first number of rounds, and at most the second.
const ROUND_COUNTS: [usize; 2] = [3, 8];
/// How far behind a variant is eliminated after one round, on a GPU and on a noisier software adapter.
const ELIMINATION_GAPS: [f64; 2] = [0.5, 2.0];
const MAX_WORKER_COUNT: usize = 8;

/// A sweep in progress.
pub struct SweepRunner<'a> {
    grid: &'a Grid,
    batches: BatchRunner,
    cases: Vec<SweepCase>,
    variants: Vec<VariantState>,
    /// The variant with the settings that are in force without the sweep.
    current_index: usize,
    limits: RankingLimits,
    /// The device, the provenance and the findings.
    run: Run,
    progress: Progress,
    started: Instant,
}

impl<'a> SweepRunner<'a> {
    /// Checks the grid, starts a worker, and waits until the device is free. Variants within the relative
    /// difference `tie` always share a rank.
    pub fn start(
        cases: Vec<(CaseSpec, Lineage)>,
        grid: &'a Grid,
        tie: f64,
        launch: Launch,
    ) -> Result<Self> {
        let mut variants = grid.variants()?;
        let is_current = |variant: &Settings| {
            cases.iter().all(|(_, lineage)| lineage.get_changes(variant).is_empty())
        };
        let current_index =
            variants.iter().position(is_current).unwrap_or_else(|| {
                // A value in which the cases differ stays each case's own.
                let is_shared = |key: &str, value: &str| {
                    cases.iter().all(|(_, lineage)| lineage.base.text(key) == Some(value))
                };
                variants.push(cases[0].1.base.only(|key, value| {
                    grid.keys().any(|axis| axis == key) && is_shared(key, value)
                }));
                variants.len() - 1
            });
        let core_count = std::thread::available_parallelism().map_or(1, usize::from);
        let max_worker_count =
            cases[0].0.settings.optional(&WORKERS).unwrap_or(core_count.min(MAX_WORKER_COUNT));
        let mut scheduler = Scheduler::start(&[launch], 1, std::slice::from_ref(&cases[0].0))?;
        check_cases(
            &mut scheduler,
            &Vec::from_iter(cases.iter().map(|(spec, _)| vec![spec.clone()])),
            true,
        )?;
        Ok(Self {
            grid,
            cases: cases
                .into_iter()
                .map(|(spec, lineage)| SweepCase::new(spec, lineage, &variants))
                .collect(),
            variants: variants.into_iter().map(VariantState::new).collect(),
            current_index,
            limits: RankingLimits {
                tie,
                elimination_gap: ELIMINATION_GAPS[usize::from(scheduler.is_software())],
            },
            run: create_run(scheduler.pool.get_info(CANDIDATE)),
            batches: BatchRunner { scheduler, max_worker_count, index: 0 },
            progress: Progress::new(ROUND_COUNTS[1] + 2),
            started: Instant::now(),
        })
    }

    /// Draws the base settings on every case. Returns the seconds that the minimum number of rounds would
    /// take if every variant were as fast.
    pub fn measure_base(&mut self, directory: &Path) -> Result<f64> {
        self.progress.start_step("the base settings");
        let (variant_count, mut seconds) = (self.variants.len(), 0.0);
        let sequential_count = variant_count.div_ceil(self.batches.max_worker_count);
        for case in &mut self.cases {
            let (root, started) = (
                case.get_root(&case.lineage.get_changes(&self.variants[0].settings)),
                Instant::now(),
            );
            let mut result =
                self.batches.run_batch(&[case.build_job(&root, false)], directory)?.remove(0)?;
            self.progress.print_notes(&result.case.info.notes);
            let validating =
                result.validation.as_ref().map_or(0.0, |validation| validation.wall_seconds);
            let timing = result.samples.frames.wall_seconds + result.samples.stages.wall_seconds;
            let building = started.elapsed().as_secs_f64() - validating - timing;
            seconds += validating * sequential_count as f64
                + building * (ROUND_COUNTS[0] * sequential_count + 1) as f64
                + timing * (ROUND_COUNTS[0] * variant_count + 2 * winner::REPLICATE_COUNT) as f64;
            case.base_iteration_ms = get_frame_times(&result)?.iter().sum();
            case.add_result(&root, Some(&mut result), &self.run, directory)?;
        }
        Ok(seconds)
    }

    /// Runs rounds, and saves the record in `directory` after each. Rounds beyond the minimum begin only
    /// within `seconds`.
    pub fn run_rounds(mut self, seconds: f64, directory: &RunDirectory) -> Result<Sweep> {
        let (mut indices, mut is_first) = (Vec::from_iter(0..self.variants.len()), true);
        while let Some(&first) = indices.first() {
            let number = self.variants[first].rounds.len() + 1;
            self.progress.start_step(&format!(
                "round {number}: {}",
                pluralize_count(indices.len(), "variant")
            ));
            for (&index, result) in
                indices.iter().zip(self.run_round(&indices, is_first, directory.get_path())?)
            {
                self.variants[index].add_round(result);
            }
            directory.write_record(&self.build_record()?)?;
            (indices, is_first) = (self.select_next_variants(seconds), false);
        }
        let best = self.rank_remaining().first().map(|best| best.variant);
        let winner =
            best.map(|index| self.remeasure_winner(index, directory.get_path())).transpose()?;
        let mut sweep = Sweep { complete: true, winner, ..self.build_record()? };
        sweep.findings.extend(winner::list_winner_findings(&sweep));
        directory.write_record(&sweep).map(|()| sweep)
    }

    /// The variants that are not excluded, best first.
    fn rank_remaining(&self) -> Vec<RankedVariant> {
        let remaining =
            self.variants.iter().enumerate().filter(|(_, variant)| variant.exclusion.is_none());
        let (indices, rounds): (Vec<usize>, Vec<_>) =
            remaining.map(|(index, variant)| (index, &variant.rounds[..])).unzip();
        let ranking = rank_variants(&rounds, self.limits).into_iter();
        ranking.map(|ranked| RankedVariant { variant: indices[ranked.variant], ..ranked }).collect()
    }

    /// The variants of the next round; none once the ranking is clear or `seconds` have passed.
    fn select_next_variants(&mut self, seconds: f64) -> Vec<usize> {
        let mut ranking = self.rank_remaining();
        ranking.retain(|ranked| !ranked.is_eliminated);
        // A few frames are enough to eliminate a variant, but not to select it.
        for ranked in &ranking {
            let variant = &mut self.variants[ranked.variant];
            if variant.is_truncated() {
                *variant = VariantState::new(variant.settings.clone());
            }
        }
        let count_rounds = |ranked: &RankedVariant| self.variants[ranked.variant].rounds.len();
        let min_count = ranking.iter().map(count_rounds).min().unwrap_or(0);
        let is_undecided = ranking.iter().any(|ranked| !ranked.is_tied_with_best)
            && self.started.elapsed().as_secs_f64() < seconds;
        let needs_round = min_count < ROUND_COUNTS[usize::from(is_undecided)];
        ranking
            .iter()
            .filter(|ranked| needs_round && count_rounds(ranked) == min_count)
            .map(|ranked| ranked.variant)
            .collect()
    }

    /// Times the variants `indices` on every case, and validates those that have not been. Only the first
    /// round truncates slow variants, and reuses the worker that measured the base settings.
    fn run_round(
        &mut self,
        indices: &[usize],
        is_first: bool,
        directory: &Path,
    ) -> Result<Vec<Result<Round, Exclusion>>> {
        if !is_first {
            self.batches.scheduler.pool.stop_workers();
        }
        let mut rounds = vec![Ok(Round::default()); indices.len()];
        for case in &mut self.cases {
            let remaining = (0..indices.len()).filter(|&position| rounds[position].is_ok());
            let queue = remaining.map(|position| {
                (
                    Some(position),
                    case.lineage.get_changes(&self.variants[indices[position]].settings),
                )
            });
            let mut queue = &order_queue(case, queue.collect())[..];
            while !queue.is_empty() {
                let batch;
                (batch, queue) = queue.split_at(case.get_batch_size().min(queue.len()));
                self.progress.set_activity(&format!("{}, {} to follow", case.spec.id, queue.len()));
                let jobs: Vec<_> =
                    batch.iter().map(|(_, changes)| case.build_job(changes, is_first)).collect();
                for ((position, changes), mut result) in
                    batch.iter().zip(self.batches.run_batch(&jobs, directory)?)
                {
                    case.add_result(changes, result.as_mut().ok(), &self.run, directory)?;
                    if let Some(cause) = result
                        .as_ref()
                        .ok()
                        .and_then(|result| result.disturbance.as_ref())
                        .filter(|_| self.run.findings.is_empty())
                    {
                        self.run.findings.push(Finding::new(
                            Status::Pass,
                            "disturbed",
                            format!("some times are unreliable: {cause}"),
                        ));
                    }
                    if let Some(round) = position.map(|position| &mut rounds[position]) {
                        let defect =
                            case.get_validated(changes).and_then(|variant| variant.defect.clone());
                        *round =
                            round.clone().and_then(|round| extend_round(round, result, defect));
                    }
                }
            }
        }
        Ok(rounds)
    }
}

/// `round`, with the `result` of one more case, whose images may have a `defect`.
fn extend_round(
    mut round: Round,
    result: Result<JobResult>,
    defect: Option<String>,
) -> Result<Round, Exclusion> {
    let result = result?;
    if let Some(reason) = defect {
        return Err(Exclusion { status: VariantStatus::WrongImage, reason });
    }
    round.frame_ms.extend(get_frame_times(&result)?);
    round.samples.push(result.samples);
    Ok(round)
}

fn get_frame_times(result: &JobResult) -> Result<Vec<f64>> {
    let samples =
        result.samples.frames.samples.iter().map(|sample| (sample.frame_index, sample.gpu_ms));
    let medians = Some(get_frame_medians(samples, result.case.info.frame_count))
        .filter(|medians| !medians.is_empty());
    medians.ok_or_else(|| {
        Error::Failed("the adapter gave no valid timestamp; try --set time.clock=wall".into())
    })
}

/// Shuffles `queue`, and puts ahead of each variant those that its images are compared with. One that is
/// added for that alone has no position in the round.
fn order_queue(
    case: &SweepCase,
    mut queue: Vec<(Option<usize>, Settings)>,
) -> Vec<(Option<usize>, Settings)> {
    let mut present: HashSet<Settings> = queue.iter().map(|(_, changes)| changes.clone()).collect();
    let ancestors = queue.iter().flat_map(|(_, changes)| case.lineage.list_ancestors(changes));
    let absent: Vec<_> = ancestors
        .filter(|ancestor| !case.was_tried(ancestor) && present.insert(ancestor.clone()))
        .collect();
    queue.extend(absent.into_iter().map(|changes| (None, changes)));
    fastrand::shuffle(&mut queue);
    if queue.iter().any(|(_, changes)| !case.was_tried(changes)) {
        queue.sort_by_cached_key(|(_, changes)| case.lineage.list_ancestors(changes).count());
    }
    queue
}
