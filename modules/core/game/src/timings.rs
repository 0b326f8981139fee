//! How many ticks ran, and how long they took.

use std::collections::VecDeque;

/// The median is of this many of the latest ticks, so an endless game does not grow.
const KEPT: usize = 1 << 16;

#[derive(Default)]
pub struct Timings {
    count: u64,
    seconds: VecDeque<f32>,
}

impl Timings {
    pub fn push(&mut self, seconds: f32) {
        if self.seconds.len() == KEPT {
            self.seconds.pop_front();
        }
        self.seconds.push_back(seconds);
        self.count += 1;
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    /// To the microsecond; 0 if no tick ran.
    pub fn median_milliseconds(&self) -> f64 {
        let mut sorted = Vec::from(self.seconds.clone());
        sorted.sort_unstable_by(f32::total_cmp);
        sorted.get(sorted.len() / 2).map_or(0.0, |seconds| (f64::from(*seconds) * 1e6).round() / 1e3)
    }
}
