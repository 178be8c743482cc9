//! Chrome's trace events: a process for each case, with tracks for frames, stages and counters.
//!
//! A record holds each stage's median duration but not its start, so stages are laid end to end.
//! Medians need not add up to the frame's, which is why they have a track of their own.

use super::{Document, unwritable};
use crate::{error::Result, schema::Measurement};
use serde::Serialize;
use std::collections::BTreeMap;

const FRAMES: u32 = 1;
const STAGES: u32 = 2;

#[derive(Serialize)]
struct Event<'a, T> {
    name: &'a str,
    cat: &'a str,
    ph: char,
    pid: usize,
    tid: u32,
    /// Microseconds.
    ts: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    dur: Option<f64>,
    args: BTreeMap<&'a str, T>,
}

struct Trace {
    json: Vec<u8>,
    /// The current process.
    pid: usize,
}

pub fn render(document: Document) -> Result<String> {
    let Document::Run(run) = document else { return Err(document.lacks("trace")) };
    let mut trace = Trace { json: Vec::new(), pid: 0 };
    for case in &run.cases {
        trace.case(case, &case.id)?;
        if let Some(baseline) = &case.baseline {
            trace.case(baseline, &format!("{} (baseline)", case.id))?;
        }
    }
    let events = String::from_utf8(trace.json).map_err(unwritable)?;
    Ok(format!("{{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n{events}\n]}}\n"))
}

/// In steps of 1/64 µs, which add up exactly, so that no slice overlaps the next by a rounding error.
fn microseconds(ms: f64) -> f64 {
    (ms * 64_000.0).round() / 64.0
}

impl Trace {
    fn case(&mut self, case: &Measurement, title: &str) -> Result<()> {
        self.pid += 1;
        self.add('M', "process_name", FRAMES, 0.0, None, ("name", title))?;
        self.add('M', "thread_name", FRAMES, 0.0, None, ("name", "frames"))?;
        self.add('M', "thread_name", STAGES, 0.0, None, ("name", "stages"))?;
        let series = &case.per_frame;
        let mut start = 0.0;
        for (frame, &ms) in series.frame_ms.iter().enumerate() {
            self.add('X', "frame", FRAMES, start, Some(microseconds(ms)), ("frame", frame))?;
            for (name, count) in
                series.counters.iter().filter_map(|(name, counts)| Some((name, counts.get(frame)?)))
            {
                self.add('C', name, FRAMES, start, None, ("value", count))?;
            }
            let mut end = start;
            for (name, &ms) in case
                .stage_order
                .iter()
                .filter_map(|name| Some((name, series.stages.get(name)?.get(frame)?)))
            {
                self.add('X', name, STAGES, end, Some(microseconds(ms)), ("frame", frame))?;
                end += microseconds(ms);
            }
            start = end.max(start + microseconds(ms));
        }
        Ok(())
    }

    fn add(
        &mut self,
        ph: char,
        name: &str,
        tid: u32,
        ts: f64,
        dur: Option<f64>,
        argument: (&str, impl Serialize),
    ) -> Result<()> {
        if !self.json.is_empty() {
            self.json.extend(b",\n");
        }
        let cat = if ph == 'M' { "__metadata" } else { "gpu" };
        let event = Event { name, cat, ph, pid: self.pid, tid, ts, dur, args: [argument].into() };
        serde_json::to_writer(&mut self.json, &event).map_err(unwritable)
    }
}
