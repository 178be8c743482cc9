//! Reports the progress of a long bake on standard error.

use std::{
    io::Write,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Instant,
};

const REPORT_INTERVAL_SECONDS: u64 = 5;

pub struct Progress {
    start: Instant,
    triangle_count: u64,
    simplified_count: AtomicU64,
    report_count: AtomicU64,
}

impl Progress {
    /// For a bake of `triangle_count` source triangles.
    pub fn new(triangle_count: u64) -> Self {
        Self {
            start: Instant::now(),
            triangle_count,
            simplified_count: 0.into(),
            report_count: 0.into(),
        }
    }

    pub fn add_simplified_triangles(&self, count: usize) {
        let simplified_count = self.simplified_count.fetch_add(count as u64, Relaxed);
        let interval_count = self.start.elapsed().as_secs() / REPORT_INTERVAL_SECONDS;
        if self.report_count.fetch_max(interval_count, Relaxed) < interval_count {
            // All levels together have about twice the source's triangles.
            let percent = (50 * simplified_count / self.triangle_count.max(1)).min(99);
            let millions = self.triangle_count as f64 / 1e6;
            _ = writeln!(std::io::stderr(), "baking {millions:.1} million triangles: {percent}%");
        }
    }
}
