//! One recording, from its start until the next.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use mortise_sdk::Result;
use mortise_sdk::api::profiler::{Figure, Profiler};

use crate::frames::Frames;
use crate::spans::{Labels, Span};
use crate::trace;

/// Asking every module for its memory is too slow for each frame, and too jumpy to read.
const SAMPLE_PERIOD: Duration = Duration::from_millis(250);
const KEPT_SAMPLES: usize = 1000;

/// The modules' figures at one time.
pub struct Sample {
    /// On the spans' clock.
    pub time: f64,
    pub memory: Vec<Figure>,
    pub counters: Vec<Figure>,
}

pub struct Recording {
    pub labels: Labels,
    pub frames: Frames,
    pub samples: VecDeque<Sample>,
    profiler: Profiler,
    running: bool,
    /// The cursors before its first span, and after the last that was collected.
    first: u64,
    cursor: u64,
    /// When that last span ended.
    time: f64,
    sampled: Option<Instant>,
}

impl Recording {
    pub fn start(profiler: Profiler) -> Result<Self> {
        let first = profiler.spans(0, &mut Vec::<Span>::new())?;
        profiler.set_recording(true)?;
        let (labels, frames, samples, time, sampled) = Default::default();
        Ok(Self { labels, frames, samples, profiler, running: true, first, cursor: first, time, sampled })
    }

    pub fn is_running(&self) -> bool {
        self.running
    }

    pub fn stop(&mut self) -> Result<()> {
        if std::mem::take(&mut self.running) { self.profiler.set_recording(false) } else { Ok(()) }
    }

    /// Adds up the spans that have ended since the last time.
    pub fn collect(&mut self) -> Result<()> {
        if !self.running {
            return Ok(());
        }
        let mut spans = Vec::<Span>::new();
        self.cursor = self.profiler.spans(self.cursor, &mut spans)?;
        self.labels.update(self.profiler)?;
        self.time = spans.last().map_or(self.time, Span::end);
        spans.into_iter().for_each(|span| self.frames.add(span, &self.labels));
        if self.sampled.is_none_or(|then| then.elapsed() >= SAMPLE_PERIOD) { self.sample() } else { Ok(()) }
    }

    /// Reads the modules' memory and counters.
    pub fn sample(&mut self) -> Result<()> {
        if self.running {
            let (memory, counters) = (self.profiler.memory()?, self.profiler.counters()?);
            self.samples.pop_back_if(|last| last.time == self.time);
            self.samples.push_back(Sample { time: self.time, memory, counters });
            self.sampled = Some(Instant::now());
            if self.samples.len() > KEPT_SAMPLES {
                self.samples.pop_front();
            }
        }
        Ok(())
    }

    /// All of it that the kernel still has, as a Chrome trace, and the number of spans in that.
    pub fn trace(&mut self) -> Result<(String, usize)> {
        let mut spans = Vec::<Span>::new();
        self.profiler.spans(self.first, &mut spans)?;
        self.labels.update(self.profiler)?;
        Ok((trace::print(&spans, &self.labels, self.samples.iter()), spans.len()))
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        // A reloaded profiler starts with no recording, and would leave the kernel timing calls.
        self.stop().ok();
    }
}
