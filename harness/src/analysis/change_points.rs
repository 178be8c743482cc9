//! Change points in a series of nightly results.
//!
//! The series is split generously, wherever some window shows a step. Splits are then withdrawn,
//! weakest first, until each that is left passes a t-test corrected for the series' length.

use statrs::distribution::{ContinuousCDF, StudentsT};
use std::ops::Range;

/// The chance that a whole series of flat noise gets a change point is about this.
const RISK: f64 = 1e-4;
/// A split is tried at this many standard errors, and a value this far from both neighbours is an outlier.
const THRESHOLD_DEVIATIONS: f64 = 4.0;
/// Less noise than this counts as none.
const MIN_NOISE: f64 = 1e-5;

/// A lasting change of level.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    /// The first value at the new level.
    pub index: usize,
    /// The levels on either side, up to the neighbouring steps.
    pub before: f64,
    pub after: f64,
    pub p_value: f64,
}

/// The steps in `values`, which are finite, of at least the relative size `min_step`.
pub fn find_steps(values: &[f64], min_step: f64) -> Vec<Step> {
    // Noise grows with the level, so logarithms are compared. The floor gives zero a logarithm.
    let floor = values.iter().fold(f64::MIN_POSITIVE, |max, value| max.max(value * 1e-6));
    let mut logs: Vec<f64> = values.iter().map(|value| (value.max(floor) / floor).ln()).collect();
    let noise = estimate_noise(&logs);
    if noise > MIN_NOISE {
        drop_outliers(&mut logs, noise);
    }
    let sums = PrefixSums::new(&logs);
    let mut bounds = sums.split_series(noise.max(MIN_NOISE));
    loop {
        sums.refine_bounds(&mut bounds);
        let tests = sums.test_steps(&bounds, noise);
        let fails =
            |&i: &usize| tests[i].0 * values.len() as f64 > RISK || tests[i].1 < min_step.ln_1p();
        let gain = |i: usize| sums.get_gain(bounds[i], bounds[i + 1], bounds[i + 2]);
        match (0..tests.len()).filter(fails).min_by(|&a, &b| gain(a).total_cmp(&gain(b))) {
            Some(weakest) => drop(bounds.remove(weakest + 1)),
            None => {
                let mean = |part: &[f64]| part.iter().sum::<f64>() / part.len() as f64;
                let step = |(three, (p_value, _)): (&[usize], (f64, f64))| {
                    let [before, after] = [0, 1].map(|i| mean(&values[three[i]..three[i + 1]]));
                    Step { index: three[1], before, after, p_value }
                };
                return bounds.windows(3).zip(tests).map(step).collect();
            }
        }
    }
}

/// Every step in `values`, which have no noise, once they differ from their level at the previous step
/// by the relative size `min_step`.
pub fn find_exact_steps(values: &[f64], min_step: f64) -> Vec<Step> {
    let (mut steps, mut before) = (Vec::new(), values.first().copied().unwrap_or_default());
    for (index, &after) in values.iter().enumerate() {
        if after != before && (after - before).abs() >= min_step * before.abs() {
            steps.push(Step { index, before, after, p_value: 0.0 });
            before = after;
        }
    }
    steps
}

/// The standard deviation, from the differences between neighbours, which steps hardly touch.
fn estimate_noise(logs: &[f64]) -> f64 {
    const NORMAL_FOUR_FIFTHS: f64 = 1.2816 * std::f64::consts::SQRT_2;
    let mut moves: Vec<f64> = logs.windows(2).map(|pair| (pair[1] - pair[0]).abs()).collect();
    let Some(last) = moves.len().checked_sub(1) else { return 0.0 };
    *moves.select_nth_unstable_by(last * 4 / 5, f64::total_cmp).1 / NORMAL_FOUR_FIFTHS
}

/// Gives a single outlier its neighbour's value. So the newest value needs another to confirm it.
fn drop_outliers(logs: &mut [f64], noise: f64) {
    for at in 0..logs.len() {
        let sides =
            [at.checked_sub(1).unwrap_or(1), if at + 1 < logs.len() { at + 1 } else { at - 1 }];
        let [left, right] = sides.map(|side| logs[side]);
        let nearest = logs[at].clamp(left.min(right), left.max(right));
        if (logs[at] - nearest).abs() > THRESHOLD_DEVIATIONS * noise {
            logs[at] = nearest;
        }
    }
}

/// Running sums of the values and of their squares.
struct PrefixSums(Vec<[f64; 2]>);

impl PrefixSums {
    fn new(logs: &[f64]) -> Self {
        let add = |[sum, squares]: &mut [f64; 2], log: &f64| {
            let centred = log - logs[0];
            (*sum, *squares) = (*sum + centred, *squares + centred * centred);
            Some([*sum, *squares])
        };
        Self([[0.0; 2]].into_iter().chain(logs.iter().scan([0.0; 2], add)).collect())
    }

    fn get_mean(&self, start: usize, end: usize) -> f64 {
        (self.0[end][0] - self.0[start][0]) / (end - start) as f64
    }

    /// The sum of squared distances from the mean.
    fn get_sum_of_squares(&self, start: usize, end: usize) -> f64 {
        let explained = self.get_mean(start, end).powi(2) * (end - start) as f64;
        (self.0[end][1] - self.0[start][1] - explained).max(0.0)
    }

    /// By how much a step at `at` lowers those squares.
    fn get_gain(&self, start: usize, at: usize, end: usize) -> f64 {
        let weight = (at - start) as f64 * (end - at) as f64 / (end - start) as f64;
        weight * (self.get_mean(at, end) - self.get_mean(start, at)).powi(2)
    }

    /// The greatest gain within a window, and its index.
    fn find_best_split(&self, Range { start, end }: Range<usize>) -> Option<(f64, usize)> {
        let gains = (start + 1..end).map(|at| (self.get_gain(start, at, end), at));
        gains.max_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// The ends of the series, and the suspected steps between. Overlapping windows of every
    /// scale each name one, so that a short excursion is not lost in a long series.
    fn split_series(&self, noise: f64) -> Vec<usize> {
        let count = self.0.len() - 1;
        let widths = std::iter::successors(Some(count), |width| Some(width / 2));
        let windows = widths.take_while(|&width| width >= 2).flat_map(|width| {
            (0..count - 1).step_by(width / 2).map(move |start| start..count.min(start + width))
        });
        let candidates =
            windows.filter_map(|window| Some((self.find_best_split(window.clone())?, window)));
        let mut candidates: Vec<_> = candidates
            .filter(|((gain, _), _)| gain.sqrt() > THRESHOLD_DEVIATIONS * noise)
            .collect();
        candidates.sort_by(|a, b| b.0.0.total_cmp(&a.0.0));
        let mut bounds = std::collections::BTreeSet::from([0, count]);
        for ((_, at), window) in candidates {
            if bounds.range(window.start + 1..window.end).next().is_none() {
                bounds.insert(at);
            }
        }
        bounds.into_iter().collect()
    }

    /// Moves each step to where it fits best between its neighbours.
    fn refine_bounds(&self, bounds: &mut [usize]) {
        for i in 1..bounds.len() - 1 {
            bounds[i] =
                self.find_best_split(bounds[i - 1]..bounds[i + 1]).map_or(bounds[i], |(_, at)| at);
        }
    }

    /// Each step's p-value and size, against the greater of the noise beside it and overall.
    fn test_steps(&self, bounds: &[usize], noise: f64) -> Vec<(f64, f64)> {
        let degrees_of_freedom = (self.0.len() - bounds.len()) as f64;
        let overall =
            bounds.windows(2).map(|two| self.get_sum_of_squares(two[0], two[1])).sum::<f64>()
                / degrees_of_freedom;
        let test = |three: &[usize]| {
            let [start, at, end] = [three[0], three[1], three[2]];
            let beside = (self.get_sum_of_squares(start, at) + self.get_sum_of_squares(at, end))
                / (end - start - 2).max(1) as f64;
            let min_variance = if noise > MIN_NOISE { overall } else { 0.0 };
            let t = (self.get_gain(start, at, end)
                / beside.max(min_variance).max(MIN_NOISE * MIN_NOISE))
            .sqrt();
            let p_value = StudentsT::new(0.0, 1.0, degrees_of_freedom)
                .map_or(1.0, |distribution| 2.0 * distribution.sf(t));
            (p_value, (self.get_mean(at, end) - self.get_mean(start, at)).abs())
        };
        bounds.windows(3).map(test).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NONE: [usize; 0] = [];

    fn find_indices(values: &[f64]) -> Vec<usize> {
        find_steps(values, 0.01).iter().map(|step| step.index).collect()
    }

    /// About normal, with a deviation of 2%.
    fn generate_noise(count: usize, seed: u64) -> Vec<f64> {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut normal = || (0..12).map(|_| random.f64()).sum::<f64>() - 6.0;
        (0..count).map(|_| 5.0 * (1.0 + 0.02 * normal())).collect()
    }

    #[test]
    fn flat_noise_and_single_outliers_give_no_step() {
        for seed in 0..300 {
            let mut values = generate_noise([0, 1, 2, 3, 8, 30, 365][seed as usize % 7], seed);
            assert_eq!(find_indices(&values), NONE, "{seed}");
            let count = values.len();
            if count >= 30 {
                [0, count / 2, count - 1].iter().for_each(|&index| values[index] *= 1.5);
                assert_eq!(find_indices(&values), NONE, "{seed}");
            }
        }
    }

    #[test]
    fn a_short_excursion_and_a_repeated_last_value_are_found() {
        for seed in 0..20 {
            let mut values = generate_noise(365, seed);
            values[100..104].iter_mut().for_each(|value| *value *= 1.3);
            values[363..].iter_mut().for_each(|value| *value *= 1.3);
            assert_eq!(find_indices(&values), [100, 104, 363], "{seed}");
        }
    }

    #[test]
    fn every_step_of_an_exact_series_is_found_and_small_ones_add_up() {
        let list_steps = |values: &[f64]| -> Vec<_> {
            find_exact_steps(values, 0.01)
                .iter()
                .map(|step| (step.index, step.before, step.after))
                .collect()
        };
        assert_eq!(
            list_steps(&[2.0, 2.0, 11.0, 15.0, 2.0]),
            [(2, 2.0, 11.0), (3, 11.0, 15.0), (4, 15.0, 2.0)]
        );
        assert_eq!(list_steps(&[900.0, 904.0, 908.0, 912.0]), [(3, 900.0, 912.0)]);
        assert_eq!(list_steps(&[0.0, 0.0, 7.0]), [(2, 0.0, 7.0)]);
    }
}
