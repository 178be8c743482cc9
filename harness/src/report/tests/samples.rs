//! Small records of each kind. They are built from JSON, as a saved record is.

use crate::schema::{Case, History, Matrix, Run, Stats, Sweep};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

fn typed<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

fn device(name: &str) -> Value {
    json!({"name": name, "backend": "vulkan", "driver": "Driver 1.2", "software": false})
}

fn provenance() -> Value {
    json!({
        "started": "2026-03-04T05:06:07Z", "command": ["meshgate", "gate"], "commit": "0123456789abcdef",
        "dirty": false, "workload": "meshlet", "meshgate_version": "0.1.0", "debug_build": false,
        "wgpu_version": "31.0.1", "wgpu_flags": [], "shader_hash": "abc",
    })
}

fn metric(name: &str, better: &str) -> Value {
    json!({"name": name, "unit": "things", "phrase": name, "better": better, "role": "judged", "tolerance": 0.01})
}

/// Four frames of about `ms`, with the stage `cull` and the stage and counter `name`.
pub fn case(id: &str, name: &str, ms: f64) -> Case {
    let times = |share: f64| [0.9, 1.0, 1.0, 1.1].map(|factor| ms * factor * share);
    let stats = |share| Stats::from_values(&times(share));
    let counts = Stats::from_values(&[10.0, 20.0, 30.0, 40.0]);
    typed(json!({
        "id": id, "source": id, "width": 4, "height": 4, "frames": 4, "settings": {}, "chosen": {},
        "geometry_hash": "g", "camera_hash": "c", "notes": [], "clock": "gpu", "image_hash": "i",
        "frame_ms": stats(1.0), "stages": {"cull": stats(0.25), name: stats(0.8)}, "stage_order": ["cull", name],
        name: counts, "hits": counts, "counter_metrics": [metric(name, "lower"), metric("hits", "higher")],
        "per_frame": {
            "frame_ms": times(1.0), "stages": {"cull": times(0.25), name: times(0.8)},
            "counters": {name: [10, 20, 30, 40], "hits": [10, 20, 30, 40]}, "image_hashes": ["a", "b", "c", "d"],
        },
        "replicates": [times(0.99), times(1.01)], "timed_laps": 6, "discarded_samples": 0,
        "figures": [], "key_frames": [], "self_check": {"frames": [0], "failures": []},
    }))
}

/// A case that took `slowdown` longer than its baseline, and was given `status`.
pub fn judged(id: &str, name: &str, status: &str, slowdown: f64) -> Case {
    let time =
        if ["pass", "regressed", "inconclusive"].contains(&status) { status } else { "not-judged" };
    let verdict = typed(json!({
        "status": status, "time": time, "work": "pass", "picture": "pass", "budget": "not-judged",
        "summary": format!("{status} in {name}"), "tolerance": 0.02, "stage": name, "stretch": [1, 2],
        "findings": [{"reason": "slower", "status": status, "message": format!("{name} took longer")}],
        "mean_change": {"estimate": slowdown, "low": slowdown - 0.01, "high": slowdown + 0.01},
        "differences": [], "environment": [], "reproduce": [format!("meshgate gate {id}")],
    }));
    Case {
        verdict,
        baseline: Some(case(id, name, 2.0).measurement.into()),
        ..case(id, name, 2.0 + 2.0 * slowdown)
    }
}

pub fn run(device_name: &str, cases: Vec<Case>) -> Run {
    let empty = json!({"schema": 1, "complete": true, "device": device(device_name), "provenance": provenance(), "cases": []});
    Run { cases, ..typed(empty) }
}

/// The axis `name` takes `name` (the winner), `slow`, `wrong` and `odd`.
pub fn sweep(name: &str) -> Sweep {
    let time = |ms: f64| json!({"estimate": ms, "low": ms - 0.1, "high": ms + 0.1});
    let variant = |value: &str, rank: Option<u32>, status: &str, ms: Option<f64>| {
        json!({
            "settings": {name: value}, "rank": rank, "status": status, "reason": rank.is_none().then_some(name),
            "rounds": 5, "frame_ms": ms.map(time), "stages": {name: ms.unwrap_or(0.0)}, "figures": [],
        })
    };
    typed(json!({
        "schema": 1, "complete": true, "device": device(name), "provenance": provenance(), "cases": [name],
        "axes": [{"key": name, "values": [name, "slow", "wrong", "odd"]}], "stage_order": [name],
        "variants": [
            variant(name, Some(1), "ok", Some(2.0)), variant("slow", Some(2), "dropped", Some(3.0)),
            variant("wrong", None, "wrong-picture", Some(1.0)), variant("odd", None, "skipped", None),
        ],
        "effects": [{"key": name, "value": "slow", "against": name, "change": 0.5, "stages": {name: 1.0}}],
        "winner": {"settings": {name: name}, "frame_ms": time(2.0)},
    }))
}

/// The case `name` on the device `name`, and on `others` more, whose cells have `status`.
pub fn matrix(name: &str, others: usize, status: &str) -> Matrix {
    let cell = |label: &str, status: &str| {
        let result = json!({"frame_ms": Stats::from_values(&[1.5]), "stages": {}, "counters": {}, "counter_metrics": [], "image_hash": "i"});
        json!({
            "device": label, "case": name, "settings": {}, "status": status, "known_failure": false,
            "reason": (status != "ok").then_some(name), "result": (status == "ok").then_some(result),
        })
    };
    let others = (0..others).map(|index| cell(&format!("another-device-{index}"), status));
    let cells: Vec<_> = [cell(name, "ok")].into_iter().chain(others).collect();
    typed(
        json!({"schema": 1, "complete": true, "provenance": provenance(), "devices": {name: device(name)}, "cells": cells}),
    )
}

/// Four nights, with a step from 1 to 2 ms on the third.
pub fn history(name: &str) -> History {
    let point = |(day, value)| json!({"time": format!("2026-03-0{day}T01:00:00Z"), "commit": format!("c{day}"), "driver": name, "value": value});
    typed(json!({"schema": 1, "series": [{
        "device": name, "case": name, "metric": name, "unit": "ms", "better": "lower",
        "points": ([(1, 1.0), (2, 1.0), (3, 2.0), (4, 2.0)].map(point)),
        "change_points": [{"index": 2, "commits": "c2..c3", "before": 1.0, "after": 2.0, "p_value": 0.001, "driver_changed": false}],
    }]}))
}
