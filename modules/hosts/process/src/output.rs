//! What a child prints, as lines for the log.

use std::collections::VecDeque;
use std::io::Read;
use std::process::ChildStderr;

use crate::system;

/// A longer line is broken.
const LINE_BYTES: usize = 4096;
/// The most lines that may wait for the instance's thread. The oldest give way.
const WAITING_LINES: usize = 1000;

/// The pipe behind a child's stdout and stderr.
pub struct Output {
    pipe: ChildStderr,
    unfinished: Vec<u8>,
    lines: VecDeque<String>,
    dropped: usize,
}

impl Output {
    pub fn new(pipe: ChildStderr) -> Self {
        Self { pipe, unfinished: Vec::new(), lines: VecDeque::new(), dropped: 0 }
    }

    /// Reads what is in the pipe, and says whether there was anything. It never waits, not even for
    /// the pipe's end, which a program that the module started may hold open.
    pub fn collect(&mut self) -> bool {
        let mut bytes = vec![0; system::waiting_bytes(&self.pipe)];
        if bytes.is_empty() || self.pipe.read_exact(&mut bytes).is_err() {
            return false;
        }
        for byte in bytes {
            let begins_character = byte & 0xc0 != 0x80 || self.unfinished.len() >= 2 * LINE_BYTES;
            if byte == b'\n' || self.unfinished.len() >= LINE_BYTES && begins_character {
                self.end_line();
            }
            self.unfinished.extend((byte != b'\n').then_some(byte));
        }
        true
    }

    pub fn end_line(&mut self) {
        let line = String::from_utf8_lossy(&self.unfinished).trim_end().to_owned();
        self.unfinished.clear();
        self.lines.extend((!line.is_empty()).then_some(line));
        if self.lines.len() > WAITING_LINES {
            self.lines.pop_front();
            self.dropped += 1;
        }
    }

    /// The lines that have not been taken, oldest first.
    pub fn lines(&self) -> &VecDeque<String> {
        &self.lines
    }

    pub fn take_lines(&mut self) -> VecDeque<String> {
        if self.dropped > 0 {
            self.lines.push_front(format!("{} lines of its output are left out", std::mem::take(&mut self.dropped)));
        }
        std::mem::take(&mut self.lines)
    }
}
