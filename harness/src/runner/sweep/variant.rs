//! One variant's times, round by round.

use crate::error::Error;
use crate::runner::scheduler::CaseSamples;
use crate::schema::VariantStatus;
use crate::settings::Settings;

/// Why a variant has no rank.
#[derive(Clone, Debug)]
pub struct Exclusion {
    pub status: VariantStatus,
    pub reason: String,
}

impl From<Error> for Exclusion {
    fn from(error: Error) -> Self {
        let status = if matches!(error, Error::Failed(_)) {
            VariantStatus::Failed
        } else {
            VariantStatus::Skipped
        };
        Self { status, reason: error.to_string() }
    }
}

/// A variant's results in one round.
#[derive(Clone, Debug, Default)]
pub struct Round {
    /// The time of every frame of every case.
    pub frame_ms: Vec<f64>,
    /// For each case.
    pub samples: Vec<CaseSamples>,
}

pub struct VariantState {
    /// The axes' values.
    pub settings: Settings,
    /// [`Round::frame_ms`] of each round.
    pub rounds: Vec<Vec<f64>>,
    /// [`Round::samples`] of each round.
    pub samples: Vec<Vec<CaseSamples>>,
    pub exclusion: Option<Exclusion>,
}

impl VariantState {
    pub fn new(settings: Settings) -> Self {
        Self { settings, rounds: Vec::new(), samples: Vec::new(), exclusion: None }
    }

    pub fn add_round(&mut self, result: Result<Round, Exclusion>) {
        match result {
            Ok(round) => {
                self.rounds.push(round.frame_ms);
                self.samples.push(round.samples);
            }
            Err(exclusion) => self.exclusion = Some(exclusion),
        }
    }

    /// Whether it was too slow on some case for a whole iteration.
    pub fn is_truncated(&self) -> bool {
        self.samples.iter().flatten().any(|samples| samples.is_truncated)
    }
}
