//! The objects of a scene that changed, and their share of the added work.

use crate::schema::words::{format_count, format_growth_factor, format_quantity};
use crate::schema::{Finding, Measurement, ObjectCost, Sides, Status};
use std::collections::BTreeMap;

/// The number of objects that the finding describes.
const MAX_OBJECT_COUNT: usize = 3;

/// One object on both sides. It is absent from a side that lacks it.
type ObjectPair<'a> = Sides<Option<&'a ObjectCost>>;

/// Describes the changed objects, the most costly first. It does not affect the status.
pub(super) fn find_asset_changes(sides: Sides<&Measurement>) -> Option<Finding> {
    let build_finding = |message: String| Finding::new(Status::Pass, "assets-changed", message);
    if sides.baseline.objects.is_empty() || sides.candidate.objects.is_empty() {
        let has_same_geometry = sides.map(|side| &side.geometry_hash).are_equal();
        return (!has_same_geometry).then(|| build_finding("the geometry changed".into()));
    }
    let mut pairs: BTreeMap<&str, ObjectPair> = BTreeMap::new();
    for object in &sides.baseline.objects {
        pairs.entry(&object.name).or_default().baseline = Some(object);
    }
    for object in &sides.candidate.objects {
        pairs.entry(&object.name).or_default().candidate = Some(object);
    }
    let added_triangles: f64 = pairs.values().map(|&pair| get_drawn_growth(pair).max(0.0)).sum();
    let is_changed =
        |pair: &ObjectPair| !pair.map(|object| object.map(|o| &o.content_hash)).are_equal();
    let mut changed: Vec<_> = pairs.into_iter().filter(|(_, pair)| is_changed(pair)).collect();
    let get_cost = |pair: ObjectPair| {
        [
            get_drawn_growth(pair),
            get_growth(pair, |o| o.texture_bytes as f64),
            get_growth(pair, |o| o.triangles as f64),
        ]
    };
    changed.sort_by(|a, b| {
        get_cost(b.1).partial_cmp(&get_cost(a.1)).unwrap_or(std::cmp::Ordering::Equal)
    });
    let describe = |&(name, pair): &(&str, ObjectPair)| {
        format!("{name}: {}", describe_change(pair, added_triangles))
    };
    let mut parts: Vec<String> = changed.iter().take(MAX_OBJECT_COUNT).map(describe).collect();
    if changed.len() > MAX_OBJECT_COUNT {
        parts.push(format!("{} more objects changed", changed.len() - MAX_OBJECT_COUNT));
    }
    (!parts.is_empty()).then(|| build_finding(parts.join("; ")))
}

fn get_growth(pair: ObjectPair, get_value: fn(&ObjectCost) -> f64) -> f64 {
    let values = pair.map(|object| object.map_or(0.0, get_value));
    values.candidate - values.baseline
}

fn get_drawn_growth(pair: ObjectPair) -> f64 {
    get_growth(pair, |object| object.drawn_triangles.unwrap_or(0.0))
}

/// Such as `triangles x16, textures +64.0 MiB, 71% of the added drawn triangles`.
fn describe_change(pair: ObjectPair, added_triangles: f64) -> String {
    let mut parts = Vec::new();
    match (pair.baseline, pair.candidate) {
        (Some(baseline), Some(candidate)) => {
            let counts = [
                ("triangles", baseline.triangles, candidate.triangles),
                ("instances", baseline.instances, candidate.instances),
            ];
            for (noun, before, after) in
                counts.into_iter().filter(|(_, before, after)| before != after)
            {
                parts.push(format!("{noun} {}", format_growth_factor(before as f64, after as f64)));
            }
        }
        (_, Some(added)) => {
            parts.push(format!("added with {} triangles", format_count(added.triangles as f64)))
        }
        _ => return "removed".into(),
    }
    let texture_growth = get_growth(pair, |object| object.texture_bytes as f64);
    if texture_growth != 0.0 {
        let sign = if texture_growth > 0.0 { '+' } else { '-' };
        parts.push(format!("textures {sign}{}", format_quantity(texture_growth.abs(), "bytes")));
    }
    if parts.is_empty() {
        parts.push("edited".into());
    }
    let share = get_drawn_growth(pair) / added_triangles;
    if share >= 0.005 {
        parts.push(format!("{:.0}% of the added drawn triangles", share * 100.0));
    }
    parts.join(", ")
}
