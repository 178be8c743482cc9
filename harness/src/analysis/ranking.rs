//! Ranks a sweep's variants, with ties where they cannot be told apart.

use super::statistics::{
    Estimate, estimate_change, get_relative_deviation, get_relative_error, summarize_mean,
};
use crate::schema::{Change, Interval, Sides, Stats, get_median};

/// The chance of overshooting on each side of an interval.
const RISK: f64 = 0.025;
/// The same for eliminating a variant, which is tried after every round.
const ELIMINATION_RISK: f64 = 0.005;
/// A variant's few rounds borrow at most this many degrees of freedom from the others' noise.
const MAX_POOLED_DEGREES: f64 = 6.0;

/// For each round so far, a variant's time in every frame. Its nth round is the others' nth.
pub type Rounds = [Vec<f64>];

/// One variant's position in the ranking.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RankedVariant {
    /// Its index in the list that was ranked.
    pub variant: usize,
    /// One more than the number of variants in faster groups.
    pub rank: u32,
    pub frame_ms: Interval,
    pub behind_best: Change,
    /// Whether it is so surely outside the first group that more rounds would be wasted.
    pub is_eliminated: bool,
    /// Whether it is surely inside it.
    pub is_tied_with_best: bool,
}

/// What counts as a difference, as relative changes in time.
#[derive(Clone, Copy, Debug)]
pub struct RankingLimits {
    /// Variants this close tie, however precise their times.
    pub tie: f64,
    /// A variant this far behind is eliminated even while the noise is unknown.
    pub elimination_gap: f64,
}

fn get_median_ms(rounds: &Rounds) -> f64 {
    get_median(&rounds.iter().map(|frames| Stats::from_values(frames).mean).collect::<Vec<_>>())
}

/// `candidate` over `baseline`, in the rounds that both ran. One round gives no error.
fn estimate_ratio(baseline: &Rounds, candidate: &Rounds) -> Estimate {
    let shared = baseline.len().min(candidate.len());
    let (baseline, candidate) = (&baseline[..shared], &candidate[..shared]);
    // Where `frames` is an axis, the variants have no frames in common.
    let get_means = |rounds: &Rounds| {
        rounds.iter().map(|f| vec![Stats::from_values(f).mean]).collect::<Vec<_>>()
    };
    let estimate = |baseline: &Rounds, candidate: &Rounds| {
        estimate_change(Sides { baseline, candidate }, true, summarize_mean)
    };
    let paired = estimate(baseline, candidate)
        .or_else(|| estimate(&get_means(baseline), &get_means(candidate)));
    let from_medians = || Estimate {
        value: (get_median_ms(candidate) / get_median_ms(baseline)).ln(),
        standard_error: 0.0,
        degrees_of_freedom: 0.0,
    };
    paired.map_or_else(from_medians, |estimates| estimates[0])
}

/// The variance of one round's ratio, as the whole sweep shows it.
#[derive(Clone, Copy, Default)]
struct PooledNoise {
    variance: f64,
    degrees_of_freedom: f64,
}

impl PooledNoise {
    fn from_ratios(ratios: &[Estimate], leader: &Rounds) -> Self {
        let degrees_of_freedom: f64 = ratios.iter().map(|ratio| ratio.degrees_of_freedom).sum();
        if degrees_of_freedom > 0.0 {
            return Self {
                variance: ratios.iter().map(get_sum_of_squares).sum::<f64>() / degrees_of_freedom,
                degrees_of_freedom,
            };
        }
        let own =
            |s: f64| Self { variance: 2.0 * s * s, degrees_of_freedom: leader.len() as f64 - 1.0 };
        get_relative_deviation(leader).map(own).unwrap_or_default()
    }

    /// The ratio's margin of error; infinite while nothing is known of the noise.
    fn get_margin(self, ratio: &Estimate, risk: f64) -> f64 {
        let pooled =
            (self.degrees_of_freedom - ratio.degrees_of_freedom).clamp(0.0, MAX_POOLED_DEGREES);
        let degrees_of_freedom = ratio.degrees_of_freedom + pooled;
        let variance = (get_sum_of_squares(ratio) + self.variance * pooled) / degrees_of_freedom;
        Estimate {
            standard_error: (variance / (ratio.degrees_of_freedom + 1.0)).sqrt(),
            degrees_of_freedom,
            ..*ratio
        }
        .get_margin(risk)
    }
}

fn get_sum_of_squares(ratio: &Estimate) -> f64 {
    ratio.standard_error.powi(2) * (ratio.degrees_of_freedom + 1.0) * ratio.degrees_of_freedom
}

/// `estimate`, between the ends of a relative margin. An unknown margin is left out.
fn build_interval(estimate: f64, margin: f64) -> Interval {
    let factor = Some(margin.exp()).filter(|factor| factor.is_finite()).unwrap_or(1.0);
    Interval { estimate, low: estimate / factor, high: estimate * factor }
}

/// The mean frame time of one variant, from replicates that ran in processes of their own.
pub fn estimate_frame_time(replicates: &Rounds) -> Interval {
    let count = replicates.len() as f64;
    let standard_error = get_relative_error(replicates).unwrap_or(0.0);
    build_interval(
        get_median_ms(replicates),
        Estimate { value: 0.0, standard_error, degrees_of_freedom: count - 1.0 }.get_margin(RISK),
    )
}

/// The candidate's mean frame time against the baseline's.
pub fn estimate_relative_time(Sides { baseline, candidate }: Sides<&Rounds>) -> Change {
    let ratio = estimate_ratio(baseline, candidate);
    let Interval { estimate, low, high } =
        build_interval(ratio.value.exp(), ratio.get_margin(RISK));
    Change { estimate: estimate - 1.0, low: low - 1.0, high: high - 1.0 }
}

/// The ranking, best first. Every variant needs a round.
pub fn rank_variants(
    variants: &[&Rounds],
    RankingLimits { tie, elimination_gap }: RankingLimits,
) -> Vec<RankedVariant> {
    // Rounds drift, so each variant is measured against one variant that ran in all of them.
    let max_round_count = variants.iter().map(|rounds| rounds.len()).max();
    let complete = (0..variants.len()).filter(|&i| Some(variants[i].len()) == max_round_count);
    let Some(reference) =
        complete.min_by(|&a, &b| get_median_ms(variants[a]).total_cmp(&get_median_ms(variants[b])))
    else {
        return Vec::new();
    };
    let mut ratios: Vec<Estimate> =
        variants.iter().map(|v| estimate_ratio(variants[reference], v)).collect();
    ratios[reference] = Estimate { value: 0.0, standard_error: 0.0, degrees_of_freedom: 0.0 };
    let noise = PooledNoise::from_ratios(&ratios, variants[reference]);
    let mut order: Vec<usize> = (0..variants.len()).collect();
    order.sort_by(|&a, &b| ratios[a].value.total_cmp(&ratios[b].value));

    let get_gap = |ahead: usize, behind: usize| Estimate {
        value: ratios[behind].value - ratios[ahead].value,
        ..estimate_ratio(variants[ahead], variants[behind])
    };
    let (best, tie) = (order[0], tie.ln_1p());
    let (mut leader, mut rank) = (best, 1);
    let rank_variant = |(index, &variant): (usize, &usize)| {
        let to_leader = get_gap(leader, variant);
        if to_leader.value > tie.max(noise.get_margin(&to_leader, RISK)) {
            (leader, rank) = (variant, index as u32 + 1);
        }
        let to_best = get_gap(best, variant);
        let margin = |risk| if variant == best { 0.0 } else { noise.get_margin(&to_best, risk) };
        let is_far_slower = to_best.value > elimination_gap.ln_1p();
        if is_far_slower && rank == 1 {
            (leader, rank) = (variant, index as u32 + 1);
        }
        let behind = build_interval(to_best.value.exp(), margin(RISK));
        let [estimate, low, high] = [behind.estimate, behind.low, behind.high].map(|r| r - 1.0);
        let ms = get_median_ms(variants[reference]) * ratios[variant].value.exp();
        let own = estimate_frame_time(variants[variant]);
        let own_margin =
            if own.high > own.low { (own.high / own.estimate).ln() } else { margin(RISK) };
        RankedVariant {
            variant,
            rank,
            frame_ms: build_interval(ms, own_margin),
            behind_best: Change { estimate, low, high },
            is_eliminated: is_far_slower || to_best.value - margin(ELIMINATION_RISK) > tie,
            is_tied_with_best: to_best.value + margin(RISK) <= tie,
        }
    };
    order.iter().enumerate().map(rank_variant).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMITS: RankingLimits = RankingLimits { tie: 0.01, elimination_gap: 0.5 };

    /// Rounds that share a drift of 10%, in which each variant has up to `noise` of its own.
    fn simulate_sweep(times: &[(f64, usize)], noise: f64, seed: u64) -> Vec<RankedVariant> {
        let mut random = fastrand::Rng::with_seed(seed);
        let drift: Vec<f64> = (0..8).map(|_| 1.0 + 0.1 * random.f64()).collect();
        let mut rounds = |&(ms, count): &(f64, usize)| -> Vec<Vec<f64>> {
            let round = |drift: &f64| vec![ms * drift * (1.0 + noise * random.f64()); 4];
            drift[..count].iter().map(round).collect()
        };
        let all: Vec<_> = times.iter().map(&mut rounds).collect();
        rank_variants(&all.iter().map(Vec::as_slice).collect::<Vec<_>>(), LIMITS)
    }

    #[test]
    fn close_variants_share_a_rank_and_drift_cancels() {
        let ranking =
            simulate_sweep(&[(1.05, 4), (1.0, 4), (3.0, 1), (1.005, 4), (1.052, 4)], 0.001, 1);
        let actual: Vec<_> = ranking.iter().map(|s| (s.variant, s.rank, s.is_eliminated)).collect();
        assert_eq!(
            actual,
            [(1, 1, false), (3, 1, false), (0, 3, true), (4, 3, true), (2, 5, true)]
        );
        let Change { low, high, .. } = ranking[4].behind_best;
        assert!(low < 2.0 && 2.0 < high && high - low < 0.02, "{low} to {high}");
    }

    #[test]
    fn one_round_drops_only_a_far_slower_variant() {
        let ranking = simulate_sweep(&[(1.0, 1), (1.3, 1), (2.0, 1)], 0.0, 1);
        let actual: Vec<_> = ranking.iter().map(|s| (s.rank, s.is_eliminated)).collect();
        assert_eq!(actual, [(1, false), (1, false), (3, true)]);
        assert!(ranking.iter().all(|s| s.frame_ms.high.is_finite() && s.behind_best.low >= 0.0));
    }

    #[test]
    fn a_far_slower_variant_never_ties_with_a_noisy_winner() {
        let simulate_sweeps = (0..20).map(|seed| simulate_sweep(&[(1.0, 3), (9.0, 1)], 2.0, seed));
        assert!(simulate_sweeps.into_iter().all(|ranking| ranking[1].rank == 2));
    }

    #[test]
    fn noise_alone_seldom_separates_equals_and_the_truly_best_stays_first() {
        let simulate_sweeps =
            || (0..200).map(|seed| simulate_sweep(&[(1.0, 5), (1.0, 5), (1.3, 5)], 0.1, seed));
        let separated_count = simulate_sweeps().filter(|ranking| ranking[1].rank != 1).count();
        assert!(separated_count <= 16, "{separated_count} of 200");
        assert!(simulate_sweeps().all(|ranking| (ranking[2].variant, ranking[2].rank) == (2, 3)));
    }
}
