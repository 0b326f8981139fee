//! Adding spans up, frame by frame.

use std::collections::{BTreeMap, VecDeque};
use std::ops::AddAssign;

use crate::spans::{Labels, Role, STAGES, Span};

const KEPT_FRAMES: usize = 600;
/// The tables are averages over this many of the latest frames.
const AVERAGED_FRAMES: usize = 120;

/// What some calls came to. Times are in seconds.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    /// Less the time in the other modules that they called.
    pub own: f64,
    pub total: f64,
    pub calls: u64,
    pub errors: u64,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.own += other.own;
        self.total += other.total;
        self.calls += other.calls;
        self.errors += other.errors;
    }
}

#[derive(Default)]
pub struct Frame {
    /// From 1, within its recording.
    pub number: u64,
    /// The time in modules since the frame before.
    pub seconds: f64,
    /// By label, for calls and zones.
    pub tallies: BTreeMap<u32, Tally>,
    /// A stage's calls are its runs.
    pub stages: [Tally; STAGES.len()],
}

impl Frame {
    /// The seconds in each stage, and then those in none, which is mostly the editor's interface.
    pub fn parts(&self) -> impl Iterator<Item = f64> {
        let staged = self.stages.iter().map(|stage| stage.total);
        staged.clone().chain([(self.seconds - staged.sum::<f64>()).max(0.0)])
    }
}

#[derive(Default)]
pub struct Frames {
    pub kept: VecDeque<Frame>,
    /// Failed calls of the whole recording, by label.
    pub errors: BTreeMap<u32, u64>,
    /// Frame 0 is dropped: it also holds the rest of the frame in which recording began.
    current: Frame,
    /// The calls of the current frame whose caller has not returned, in order.
    unclaimed: Vec<Span>,
}

impl Frames {
    /// Takes spans in the order that they ended.
    pub fn add(&mut self, span: Span, labels: &Labels) {
        let tally = Tally { own: 0.0, total: span.seconds, calls: 1, errors: span.failed.into() };
        match labels.role(span.label) {
            Role::Overhead => {}
            Role::Stage(stage) => self.current.stages[stage] += tally,
            Role::Zone => *self.current.tallies.entry(span.label).or_default() += tally,
            Role::Call => self.add_call(span, tally),
            Role::FrameEnd => {
                self.add_call(span, tally);
                self.end_frame();
            }
        }
    }

    pub fn latest(&self) -> Vec<&Frame> {
        self.kept.range(self.kept.len().saturating_sub(AVERAGED_FRAMES)..).collect()
    }

    fn add_call(&mut self, span: Span, tally: Tally) {
        let inside = self.unclaimed.partition_point(|earlier| earlier.start < span.start);
        let own = (span.seconds - self.unclaimed.drain(inside..).map(|call| call.seconds).sum::<f64>()).max(0.0);
        self.unclaimed.push(span);
        self.current.seconds += own;
        *self.current.tallies.entry(span.label).or_default() += Tally { own, ..tally };
        if tally.errors > 0 {
            *self.errors.entry(span.label).or_default() += 1;
        }
    }

    fn end_frame(&mut self) {
        let next = Frame { number: self.current.number + 1, ..Frame::default() };
        self.kept.extend(Some(std::mem::replace(&mut self.current, next)).filter(|frame| frame.number > 0));
        self.unclaimed.clear();
        if self.kept.len() > KEPT_FRAMES {
            self.kept.pop_front();
        }
    }
}
