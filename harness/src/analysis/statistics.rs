//! Estimates of how much slower one side is, from a few replicates that each hold a time for every frame.
//!
//! A replicate is a worker process. Its own bias moves all its frames together and is never trimmed,
//! so that it shows in the standard error. A burst of noise hits a few frames of one replicate and is
//! trimmed, while a slow range of frames that every replicate shows is kept.

use crate::schema::{Sides, get_frame_medians, get_median, get_quantile};
use statrs::distribution::{ContinuousCDF, StudentsT};

/// A few replicates can agree by chance, or because the clock is coarse.
const MIN_STANDARD_ERROR: f64 = 1e-4;
/// An outlier lies at least this many standard deviations of the baseline's noise above its frame's median.
const OUTLIER_DEVIATIONS: f64 = 5.0;
/// The number of frames that one stall can count as, so that a single pause of the host decides nothing.
const MAX_OUTLIER_WEIGHT: f64 = 10.0;
/// The standard deviation of a normal distribution, over its median absolute deviation.
const DEVIATION_PER_MAD: f64 = 1.4826;

/// For each replicate, a time for every frame.
pub type Replicates = [Vec<f64>];

/// Reduces the logarithms of the frames' times to the logarithms of one or more statistics.
pub type Summarizer = fn(&[f64]) -> Vec<f64>;

/// The logarithm of a ratio, candidate over baseline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub value: f64,
    pub standard_error: f64,
    pub degrees_of_freedom: f64,
}

impl Estimate {
    fn new(value: f64, variance: f64, degrees_of_freedom: f64) -> Self {
        Self { value, standard_error: variance.sqrt().max(MIN_STANDARD_ERROR), degrees_of_freedom }
    }

    /// The distance by which the value exceeds the truth with probability `risk`.
    pub fn get_margin(&self, risk: f64) -> f64 {
        let quantile = get_t_quantile(self.degrees_of_freedom, risk);
        if quantile.is_finite() { quantile * self.standard_error } else { f64::INFINITY }
    }
}

/// The value that Student's t exceeds with probability `risk`; infinite without degrees of freedom.
pub fn get_t_quantile(degrees_of_freedom: f64, risk: f64) -> f64 {
    StudentsT::new(0.0, 1.0, degrees_of_freedom)
        .map_or(f64::INFINITY, |t| t.inverse_cdf(1.0 - risk))
}

/// A [`Summarizer`] for the mean frame.
pub fn summarize_mean(logs: &[f64]) -> Vec<f64> {
    vec![(logs.iter().map(|log| log.exp()).sum::<f64>() / logs.len() as f64).ln()]
}

/// A [`Summarizer`] for the 95th percentile of the frames, as the mean of the 91st to the 99th. A single
/// percentile rests on two frames, and the jackknife overestimates its error.
pub fn summarize_p95(logs: &[f64]) -> Vec<f64> {
    let mut times: Vec<f64> = logs.iter().map(|log| log.exp()).collect();
    times.sort_by(f64::total_cmp);
    let percentiles = (91..=99).map(|percent| get_quantile(&times, f64::from(percent) / 100.0));
    vec![(percentiles.sum::<f64>() / 9.0).ln()]
}

/// Estimates the change in each value of `summarize`. If `is_paired`, the replicates of one index ran
/// alternately and share the machine's variation. Returns `None` without enough usable times.
pub fn estimate_change(
    times: Sides<&Replicates>,
    is_paired: bool,
    summarize: Summarizer,
) -> Option<Vec<Estimate>> {
    let logs = times.filter_map(get_logarithms)?;
    if is_paired {
        return estimate_paired(&logs, summarize);
    }
    let counts = logs.as_ref().map(|side| side.len() as f64);
    let Sides { baseline, candidate } = logs.map(|side| summarize_side(&side, summarize));
    let pairs = baseline.iter().zip(&candidate);
    pairs
        .map(|(&baseline, &candidate)| subtract_unpaired(Sides { baseline, candidate }, counts))
        .collect()
}

fn estimate_paired(logs: &Sides<Vec<Vec<f64>>>, summarize: Summarizer) -> Option<Vec<Estimate>> {
    let Sides { baseline, candidate } = logs;
    let count = baseline.len();
    if count < 2 || count != candidate.len() || baseline[0].len() != candidate[0].len() {
        return None;
    }
    let combine = |join: fn(f64, f64) -> f64| -> Vec<Vec<f64>> {
        let join_row =
            |(b, c): (&Vec<f64>, &Vec<f64>)| b.iter().zip(c).map(|(&b, &c)| join(b, c)).collect();
        baseline.iter().zip(candidate).map(join_row).collect()
    };
    let levels = Table::new(&combine(f64::midpoint)).get_profile(None);
    let ratios = Table::new(&combine(|baseline, candidate| candidate - baseline));
    // Each side gets half of the ratio, so that noise in it favours neither.
    let moments = run_jackknife(count, |excluded| {
        let ratios = ratios.get_profile(excluded);
        let [baseline, candidate] = [-0.5, 0.5].map(|share| {
            summarize(&levels.iter().zip(&ratios).map(|(l, r)| l + share * r).collect::<Vec<_>>())
        });
        candidate.iter().zip(baseline).map(|(c, b)| c - b).collect()
    });
    let count = count as f64;
    Some(moments.iter().map(|m| Estimate::new(m.value, m.variance / count, count - 1.0)).collect())
}

fn subtract_unpaired(moments: Sides<Moments>, counts: Sides<f64>) -> Option<Estimate> {
    let (Sides { baseline, candidate }, m, n) = (moments, counts.baseline, counts.candidate);
    let degrees_of_freedom = m + n - 2.0;
    // The sides share a device, so they pool their few degrees of freedom. The noisier side keeps
    // its own variance, or a quiet side would hide it.
    let pooled =
        ((m - 1.0) * baseline.variance + (n - 1.0) * candidate.variance) / degrees_of_freedom;
    let variance = baseline.variance.max(pooled) / m + candidate.variance.max(pooled) / n;
    (degrees_of_freedom >= 1.0)
        .then(|| Estimate::new(candidate.value - baseline.value, variance, degrees_of_freedom))
}

/// Estimates the change in the share of raw `samples` that exceed their frame's median by more than
/// `threshold`, a ratio. A stall that lasts several frames counts as that many.
/// The value is the logarithm of one plus the difference of the shares.
pub fn estimate_outlier_rate(
    samples: Sides<&[Vec<(u32, f64)>]>,
    is_paired: bool,
    threshold: f64,
) -> Option<Estimate> {
    let residuals = samples.filter_map(|side| (!side.is_empty()).then(|| get_residuals(side)))?;
    let deviations: Vec<f64> = residuals.baseline.iter().flatten().map(|r| r.abs()).collect();
    let limit =
        threshold.ln_1p().max(OUTLIER_DEVIATIONS * DEVIATION_PER_MAD * get_median(&deviations));
    let get_weight = |residual: &f64| residual.exp_m1().clamp(1.0, MAX_OUTLIER_WEIGHT);
    let count_outliers = |replicate: &Vec<f64>| {
        replicate.iter().filter(|&&r| r > limit).map(get_weight).sum::<f64>()
    };
    let rates = residuals.as_ref().map(|side| -> Vec<f64> {
        side.iter().map(|replicate| count_outliers(replicate) / replicate.len() as f64).collect()
    });
    let counts = rates.as_ref().map(|side| side.len() as f64);
    let estimate = if is_paired {
        let differences = rates.candidate.iter().zip(&rates.baseline).map(|(c, b)| c - b);
        let moments = Moments::from_values(&differences.collect::<Vec<_>>());
        (counts.are_equal() && counts.baseline >= 2.0).then(|| {
            Estimate::new(moments.value, moments.variance / counts.baseline, counts.baseline - 1.0)
        })?
    } else {
        subtract_unpaired(rates.as_ref().map(|side| Moments::from_values(side)), counts)?
    };
    // Replicates can have equal counts by chance, but never vary less than a binomial.
    let get_binomial_variance = |rates: &[f64], residuals: &[Vec<f64>]| {
        let rate = Moments::from_values(rates).value;
        rate * (1.0 - rate).max(0.0) / residuals.iter().map(Vec::len).sum::<usize>() as f64
    };
    let floor = get_binomial_variance(&rates.baseline, &residuals.baseline)
        + get_binomial_variance(&rates.candidate, &residuals.candidate);
    let standard_error = estimate.standard_error.max(floor.sqrt());
    Some(Estimate { value: estimate.value.ln_1p(), standard_error, ..estimate })
}

/// For each replicate, the logarithm of each sample over its frame's median, less the replicate's own bias.
pub fn get_residuals(replicates: &[Vec<(u32, f64)>]) -> Vec<Vec<f64>> {
    let frame_count = replicates.iter().flatten().map(|sample| sample.0.saturating_add(1)).max();
    let frame_count = frame_count.unwrap_or(0).min(crate::settings::common::MAX_FRAME_COUNT);
    let medians = get_frame_medians(replicates.iter().flatten().copied(), frame_count);
    let center = |samples: &Vec<(u32, f64)>| {
        let get_log =
            |&(frame, ms): &(u32, f64)| medians.get(frame as usize).map_or(0.0, |m| (ms / m).ln());
        let logs: Vec<f64> = samples.iter().map(get_log).collect();
        let bias = get_median(&logs);
        logs.into_iter().map(|log| log - bias).collect()
    };
    replicates.iter().map(center).collect()
}

/// The relative standard deviation of the mean frame time between `replicates`.
pub fn get_relative_deviation(replicates: &Replicates) -> Option<f64> {
    let logs = get_logarithms(replicates).filter(|logs| logs.len() > 1)?;
    Some(summarize_side(&logs, summarize_mean)[0].variance.sqrt())
}

/// The relative standard error of the mean frame time of `replicates`.
pub fn get_relative_error(replicates: &Replicates) -> Option<f64> {
    Some(get_relative_deviation(replicates)? / (replicates.len() as f64).sqrt())
}

/// Half the 95% interval of the mean frame time of `replicates`, relative to that mean.
pub fn get_relative_margin(replicates: &Replicates) -> Option<f64> {
    let variance = get_relative_error(replicates)?.powi(2);
    Some(Estimate::new(0.0, variance, replicates.len() as f64 - 1.0).get_margin(0.025))
}

fn summarize_side(logs: &Replicates, summarize: Summarizer) -> Vec<Moments> {
    let table = Table::new(logs);
    run_jackknife(logs.len(), |excluded| summarize(&table.get_profile(excluded)))
}

/// Returns `None` unless there are times, equally many in each replicate, and all are positive.
fn get_logarithms(replicates: &Replicates) -> Option<Vec<Vec<f64>>> {
    let frame_count = replicates.first().map(Vec::len).filter(|&count| count > 0)?;
    let convert = |times: &Vec<f64>| {
        let logs: Vec<f64> = times.iter().map(|ms| ms.ln()).collect();
        (logs.len() == frame_count && logs.iter().all(|log| log.is_finite())).then_some(logs)
    };
    replicates.iter().map(convert).collect()
}

/// A statistic, and the variance that it would have from one replicate.
#[derive(Clone, Copy)]
struct Moments {
    value: f64,
    variance: f64,
}

impl Moments {
    fn from_values(values: &[f64]) -> Self {
        let count = values.len() as f64;
        let value = values.iter().sum::<f64>() / count;
        let squares: f64 = values.iter().map(|each| (each - value).powi(2)).sum();
        Self { value, variance: squares / (count - 1.0).max(1.0) }
    }
}

/// Finds each statistic's variance by excluding one of `count` replicates at a time.
fn run_jackknife(count: usize, get_statistics: impl Fn(Option<usize>) -> Vec<f64>) -> Vec<Moments> {
    let partial: Vec<_> =
        (0..count).filter(|_| count > 1).map(|i| get_statistics(Some(i))).collect();
    let get_moments = |(index, value): (usize, f64)| {
        let values: Vec<f64> = partial.iter().map(|statistics| statistics[index]).collect();
        let variance = if values.is_empty() { 0.0 } else { Moments::from_values(&values).variance };
        Moments { value, variance: variance * (count as f64 - 1.0).powi(2) }
    };
    get_statistics(None).into_iter().enumerate().map(get_moments).collect()
}

/// Values by replicate and frame, split into each replicate's offset and the remainders.
struct Table {
    offsets: Vec<f64>,
    /// For each frame, each replicate's remainder and index, sorted.
    remainders: Vec<Vec<(f64, usize)>>,
}

impl Table {
    fn new(rows: &Replicates) -> Self {
        let frames = 0..rows[0].len();
        let get_column = |frame: usize| rows.iter().map(move |row| row[frame]);
        let medians: Vec<f64> = frames
            .clone()
            .map(|frame| get_median(&get_column(frame).collect::<Vec<_>>()))
            .collect();
        let get_offset = |row: &Vec<f64>| {
            get_median(&row.iter().zip(&medians).map(|(x, median)| x - median).collect::<Vec<_>>())
        };
        let offsets: Vec<f64> = rows.iter().map(get_offset).collect();
        let sort_remainders = |frame| {
            let mut remainders: Vec<_> =
                get_column(frame).zip(&offsets).map(|(x, offset)| x - offset).zip(0..).collect();
            remainders.sort_by(|a, b| a.0.total_cmp(&b.0));
            remainders
        };
        Self { remainders: frames.map(sort_remainders).collect(), offsets }
    }

    /// A value for each frame: the mean offset, plus the interquartile mean of the remainders.
    fn get_profile(&self, excluded: Option<usize>) -> Vec<f64> {
        let count = (self.offsets.len() - usize::from(excluded.is_some())) as f64;
        let excluded_offset = excluded.map_or(0.0, |index| self.offsets[index]);
        let offset = (self.offsets.iter().sum::<f64>() - excluded_offset) / count;
        let get_value = |sorted: &Vec<(f64, usize)>| {
            let (mut rank, mut sum) = (0.0_f64, 0.0);
            for (value, _) in sorted.iter().filter(|(_, index)| Some(*index) != excluded) {
                sum += value * ((rank + 1.0).min(0.75 * count) - rank.max(0.25 * count)).max(0.0);
                rank += 1.0;
            }
            offset + sum / (0.5 * count)
        };
        self.remainders.iter().map(get_value).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_uniform(times: &[f64]) -> Vec<Vec<f64>> {
        times.iter().map(|&ms| vec![ms; 20]).collect()
    }

    fn estimate_first(
        [baseline, candidate]: [&Replicates; 2],
        is_paired: bool,
        summarize: Summarizer,
    ) -> Option<Estimate> {
        estimate_change(Sides { baseline, candidate }, is_paired, summarize).map(|all| all[0])
    }

    #[test]
    fn process_bias_alone_gives_the_textbook_t_interval() {
        let candidate = build_uniform(&[0.01, 0.02, 0.06].map(f64::exp));
        let mean =
            estimate_first([&build_uniform(&[1.0; 3]), &candidate], true, summarize_mean).unwrap();
        assert!((mean.value - 0.03).abs() < 1e-12);
        assert!((mean.standard_error - (0.0007_f64 / 3.0).sqrt()).abs() < 1e-12);
        assert!((mean.get_margin(0.025) / mean.standard_error - 4.3027).abs() < 1e-3);
    }

    #[test]
    fn a_burst_is_trimmed_but_a_slow_range_is_kept() {
        let (baseline, mut candidate) = (build_uniform(&[1.0; 6]), build_uniform(&[1.0; 6]));
        candidate[2][5] = 9.0;
        assert!(
            estimate_first([&baseline, &candidate], true, summarize_mean).unwrap().value.abs()
                < 1e-12
        );
        candidate.iter_mut().for_each(|times| times[16..].fill(1.5));
        for is_paired in [true, false] {
            let [mean, p95] = [summarize_mean, summarize_p95].map(|summarize| {
                estimate_first([&baseline, &candidate], is_paired, summarize).unwrap().value.exp()
            });
            assert!((mean - 1.1).abs() < 1e-9 && (p95 - 1.5).abs() < 1e-9);
        }
    }

    #[test]
    fn unusable_times_give_no_estimate() {
        let valid = build_uniform(&[1.0; 3]);
        let invalid = [&[][..], &[1.0, 0.0, 1.0], &[1.0, f64::NAN, 1.0]].map(build_uniform);
        for invalid in invalid.into_iter().chain([vec![vec![]; 3]]) {
            assert_eq!(estimate_first([&valid, &invalid], true, summarize_mean), None);
            assert_eq!(estimate_first([&invalid, &valid], false, summarize_mean), None);
        }
        assert_eq!(estimate_first([&valid[..1], &valid[..1]], false, summarize_mean), None);
    }

    #[test]
    fn outliers_are_counted_against_their_own_frame_and_replicate() {
        let build_replicate = |bias: f64, stall_period: u32| -> Vec<(u32, f64)> {
            let get_ms = |i: u32| {
                bias * f64::from(1 + i % 7) * if i % stall_period == 19 { 2.0 } else { 1.0 }
            };
            (0..1000).map(|i| (i % 7, get_ms(i))).collect()
        };
        let [baseline, candidate] =
            [1, 20].map(|period| [1.0, 1.0, 1.3].map(|bias| build_replicate(bias, period)));
        let samples = Sides { baseline: &baseline[..], candidate: &candidate[..] };
        for is_paired in [true, false] {
            let rate = estimate_outlier_rate(samples, is_paired, 0.1).unwrap();
            assert!((rate.value.exp_m1() - 0.05).abs() < 1e-9, "{rate:?}");
            assert!((rate.standard_error - (0.05 * 0.95 / 3000.0_f64).sqrt()).abs() < 1e-9);
        }
    }
}
