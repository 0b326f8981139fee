//! A log that any number of readers follow by cursor.

use std::collections::VecDeque;

/// How many of a cursor's low bits count events; the rest hold the instance's epoch.
const POSITION_BITS: u32 = 44;

/// The provider's side of a `changes(since)` function. It keeps the latest events only.
#[derive(Debug)]
pub struct EventLog<T> {
    events: VecDeque<T>,
    /// The cursor of a reader who has seen none of `events`.
    start: u64,
    capacity: usize,
}

/// What a reader has not seen.
#[derive(Debug)]
pub struct Batch<I> {
    /// For the reader's next call.
    pub cursor: u64,
    /// None if the reader must rebuild from scratch.
    pub events: Option<I>,
}

impl<T> EventLog<T> {
    /// An empty log for the instance with this `host.epoch()`, keeping up to `capacity` events.
    pub fn new(epoch: u32, capacity: usize) -> Self {
        Self { events: VecDeque::new(), start: u64::from(epoch) << POSITION_BITS | 1, capacity }
    }

    /// Adds an event.
    pub fn push(&mut self, event: T) {
        self.events.push_back(event);
        if self.events.len() > self.capacity {
            self.events.pop_front();
            self.start += 1;
        }
    }

    /// Makes every reader rebuild from scratch.
    pub fn reset(&mut self) {
        self.start = self.cursor() + 1;
        self.events.clear();
    }

    /// The cursor of a reader who has seen everything.
    pub fn cursor(&self) -> u64 {
        self.start + self.events.len() as u64
    }

    /// For a reader who can use a part: whether the cursor is known, and the events after it or else
    /// all that are still kept.
    pub fn since_or_kept(&self, cursor: u64) -> (bool, impl ExactSizeIterator<Item = &T>) {
        let known = self.since(cursor).events.is_some();
        (known, self.events.range(if known { (cursor - self.start) as usize } else { 0 }..))
    }

    /// The events after a cursor, oldest first.
    pub fn since(&self, cursor: u64) -> Batch<impl ExactSizeIterator<Item = &T> + Clone> {
        let known = (self.start..=self.cursor()).contains(&cursor);
        Batch { cursor: self.cursor(), events: known.then(|| self.events.range((cursor - self.start) as usize..)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(log: &EventLog<u8>, cursor: u64) -> Option<Vec<u8>> {
        log.since(cursor).events.map(|events| events.copied().collect())
    }

    #[test]
    fn a_reader_gets_each_event_once() {
        let mut log = EventLog::new(1, 4);
        let start = log.cursor();
        log.push(7);
        log.push(8);
        assert_eq!(read(&log, start), Some(vec![7, 8]));
        assert_eq!(read(&log, log.since(start).cursor), Some(vec![]));
    }

    #[test]
    fn new_late_and_foreign_readers_are_reset() {
        let mut log = EventLog::new(1, 2);
        let start = log.cursor();
        assert_eq!(read(&log, 0), None);
        assert_eq!(read(&EventLog::new(2, 2), start), None);
        (0..3).for_each(|event| log.push(event));
        assert_eq!(read(&log, start), None);
        let current = log.cursor();
        log.reset();
        assert_eq!(read(&log, current), None);
    }
}
