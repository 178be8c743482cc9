//! What each axis of a sweep does, with the other axes held equal.

use crate::schema::{Effect, Variant};
use crate::settings::Settings;
use crate::settings::grid::GridAxis;
use std::collections::{BTreeMap, HashMap};

/// Each value's effect against its axis's first value that earned a rank.
pub fn estimate_effects(axes: &[GridAxis], variants: &[Variant]) -> Vec<Effect> {
    let ranked = variants.iter().filter(|variant| variant.rank.is_some());
    let ranked: HashMap<&Settings, &Variant> = ranked.map(|v| (&v.settings, v)).collect();
    let mut effects = Vec::new();
    for axis in axes {
        let list_variants =
            |step| variants.iter().filter(move |v| v.rank.is_some() && v.settings.includes(step));
        let mut steps = axis.steps.iter().filter(|step| list_variants(step).next().is_some());
        let Some(first) = steps.next() else { continue };
        for step in steps {
            let find_counterpart =
                |candidate: &Variant| ranked.get(&candidate.settings.overlaid(first)).copied();
            let pairs: Vec<_> = list_variants(step)
                .filter_map(|candidate| Some([find_counterpart(candidate)?, candidate]))
                .collect();
            effects.extend(get_mean_change(&pairs).map(|(change, stages)| Effect {
                key: axis.keys.join("/"),
                value: axis.value_in(step),
                against: axis.value_in(first),
                change,
                stages,
            }));
        }
    }
    effects
}

/// Over pairs of baseline and candidate: the geometric mean change in a frame, and the mean in each stage.
fn get_mean_change(pairs: &[[&Variant; 2]]) -> Option<(f64, BTreeMap<String, f64>)> {
    let (mut log, mut stages) = (0.0, BTreeMap::new());
    let share = 1.0 / pairs.len() as f64;
    for [baseline, candidate] in pairs {
        log += share * (candidate.frame_ms?.estimate / baseline.frame_ms?.estimate).ln();
        for (variant, weight) in [(baseline, -share), (candidate, share)] {
            for (stage, ms) in &variant.stages {
                *stages.entry(stage.clone()).or_default() += weight * ms;
            }
        }
    }
    (!pairs.is_empty()).then(|| (log.exp_m1(), stages))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::{Interval, VariantStatus};
    use crate::settings::{grid::Grid, meshlet::ALL};

    #[test]
    fn an_unranked_variant_takes_its_counterpart_out_of_an_effect() {
        let axes = ["cull.cone=true,false", "cull.workgroup=32,64"];
        let axes = axes.map(|axis| GridAxis::parse(ALL, axis).unwrap()).to_vec();
        let grid = Grid { axes, ..Grid::default() };
        let variant = |(settings, ms): (Settings, f64)| Variant {
            rank: (ms > 0.0).then_some(1),
            frame_ms: Some(Interval { estimate: ms, low: ms, high: ms }),
            stages: [("cull".into(), ms / 2.0)].into(),
            ..Variant::without_rank(settings, VariantStatus::Ok, None)
        };
        let timed = grid.variants().unwrap().into_iter().zip([2.0, 8.0, 3.0, 0.0]);
        let actual = estimate_effects(&grid.axes, &timed.map(variant).collect::<Vec<_>>());
        let describe = |e: &Effect| {
            format!("{} {}>{} {:.2} {}", e.key, e.against, e.value, e.change, e.stages["cull"])
        };
        let expected = ["cull.cone true>false 0.50 0.5", "cull.workgroup 32>64 3.00 3"];
        assert_eq!(actual.iter().map(describe).collect::<Vec<_>>(), expected);
    }
}
