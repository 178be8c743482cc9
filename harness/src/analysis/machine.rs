//! The part of a change in time that the machine may have caused.

use super::timing_data::TimingData;
use crate::schema::{Sides, Stats, TimeMetric, get_median};

/// The largest change in the control workload that counts as a step of the GPU's clock. An H100's
/// step is 0.7%, and NVML does not show it.
const MAX_CLOCK_STEP: f64 = 0.01;

/// Bounds on how much the machine slowed the candidate; negative where it sped it up.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MachineEffect {
    pub min: f64,
    pub max: f64,
}

impl MachineEffect {
    /// For a control workload that slowed by `change`. Frames may follow it wholly, or not at all.
    pub fn from_control(change: f64) -> Self {
        Self { min: change.min(0.0), max: change.max(0.0) }
    }

    /// The effect on `metric` between two runs, on a runner whose runs differ by `drift`.
    pub fn from_runs(data: Sides<&TimingData>, metric: TimeMetric, drift: f64) -> Self {
        let control = data.filter_map(|side| {
            side.control_ms.get(&metric).map(|batches| get_median(batches)).filter(|&ms| ms > 0.0)
        });
        let change = control.map_or(0.0, |ms| ms.candidate / ms.baseline - 1.0);
        // The control drifts too, and the interval already allows for that much.
        let effect = Self::from_control(change - change.clamp(-drift, drift));
        let Sides { baseline, candidate } = data.map(|side| &side.stage_ms);
        let is_clock_step = metric == TimeMetric::Frame && change.abs() <= MAX_CLOCK_STEP;
        if !is_clock_step || !baseline.keys().eq(candidate.keys()) {
            return effect;
        }
        let stages = baseline.values().zip(candidate.values());
        let means = stages.map(|(baseline, candidate)| {
            Sides { baseline, candidate }.map(|batches| Stats::from_values(batches).mean)
        });
        effect.narrow_by_stages(&means.collect::<Vec<_>>(), drift)
    }

    /// Lowers `max` to what the milliseconds of `stages` show of the machine.
    ///
    /// The stage that grew most is excluded. As far as the other stages moved with the control, that
    /// was the machine. Only an observed movement is subtracted, so unchanged code gains no slowdown.
    /// `min` stays, so that nothing passes more easily.
    fn narrow_by_stages(self, stages: &[Sides<f64>], drift: f64) -> Self {
        let get_growth = |ms: &&Sides<f64>| ms.candidate - ms.baseline;
        let Some(excluded) = stages.iter().max_by(|a, b| get_growth(a).total_cmp(&get_growth(b)))
        else {
            return self;
        };
        let total: f64 = stages.iter().map(|ms| ms.baseline).sum();
        let baseline = total - excluded.baseline;
        let candidate = stages.iter().map(|ms| ms.candidate).sum::<f64>() - excluded.candidate;
        let change = candidate / baseline - 1.0;
        // Stages that gained more than the machine could give were themselves changed.
        if baseline <= 0.0 || change < self.min - 2.0 * drift {
            return self;
        }
        let share = baseline / total;
        Self { max: share * change.clamp(self.min, self.max) + (1.0 - share) * self.max, ..self }
    }

    /// The part that the machine certainly caused.
    pub fn get_certain_part(self) -> f64 {
        self.max.min(0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `max` in percent, when the control and three stages have changed by these percentages.
    fn get_max_percent(control: f64, changes: [f64; 3]) -> f64 {
        let stages = [0, 1, 2].map(|i| {
            Sides { baseline: 1.0, candidate: 1.0 + changes[i] / 100.0 }
                .map(|x| x * [2.0, 1.0, 1.0][i])
        });
        let effect = MachineEffect::from_control(control / 100.0).narrow_by_stages(&stages, 0.001);
        assert_eq!(effect.min, control.min(0.0) / 100.0);
        (effect.max * 1e5).round() / 1e3
    }

    #[test]
    fn the_other_stages_show_how_far_frames_followed_the_control() {
        assert_eq!(get_max_percent(-0.6, [-0.6, 0.0, 4.0]), -0.3);
        assert_eq!(get_max_percent(0.6, [0.6, 0.0, 4.0]), 0.45);
        assert_eq!(get_max_percent(0.6, [3.0, 3.0, 4.0]), 0.6);
        assert_eq!(get_max_percent(-0.6, [0.0, 0.0, 4.0]), 0.0);
    }

    #[test]
    fn stages_that_the_change_sped_up_are_no_reference() {
        assert_eq!(get_max_percent(-0.6, [-3.0, 0.0, 6.0]), 0.0);
        assert_eq!(get_max_percent(0.6, [-3.0, 0.0, 6.0]), 0.6);
        let (effect, one) =
            (MachineEffect::from_control(0.006), Sides { baseline: 1.0, candidate: 1.1 });
        assert_eq!([&[][..], &[one]].map(|few| effect.narrow_by_stages(few, 0.0)), [effect; 2]);
    }

    #[test]
    fn unchanged_code_is_never_left_with_a_slowdown() {
        let random = &mut fastrand::Rng::with_seed(1);
        for _ in 0..10_000 {
            let control = MAX_CLOCK_STEP * (2.0 * random.f64() - 1.0);
            let build_stage = |_| {
                let baseline = random.f64().powi(4) + 1e-6;
                let followed = (3.0 * random.f64() - 1.0).clamp(0.0, 1.0);
                Sides { baseline, candidate: baseline * (1.0 + control * followed) }
            };
            let stages: Vec<_> = (0..4).map(build_stage).collect();
            let baseline: f64 = stages.iter().map(|ms| ms.baseline).sum();
            let candidate: f64 = stages.iter().map(|ms| ms.candidate).sum();
            let max = MachineEffect::from_control(control).narrow_by_stages(&stages, 0.001).max;
            assert!(candidate / baseline - 1.0 <= max + 1e-12, "{control}: {stages:?}");
        }
    }
}
