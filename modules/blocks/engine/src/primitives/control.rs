//! Waiting, starting and stopping scripts, the time, and what tests report.

use std::time::{SystemTime, UNIX_EPOCH};

use mortise_sdk::Error;

use super::primitives;
use crate::threads::{State, Thread};
use crate::{Machine, Signal, Value};

const DAY: f64 = 86_400.0;
/// From 1970 to 2000.
const DAYS_BEFORE_2000: f64 = 10_957.0;
/// By the tick clock, a session begins at the start of 2025.
const FIRST_DAY: f64 = 9132.0;
/// More reports than this in a tick are dropped.
const MOST_REPORTS: usize = 100_000;
/// A call yields if one of the same block lies this few calls and bodies above it.
pub const RECURSION_LEVELS: u32 = 6;

impl Machine {
    fn thread(&self) -> Option<&Thread> {
        self.threads.current.map(|index| &self.threads.all[index])
    }

    /// As the running script has lived through it.
    fn own_time(&self) -> f64 {
        self.times.now - self.thread().map_or(0.0, |thread| thread.lag)
    }

    fn signal(&mut self, signal: Signal) -> Value {
        if self.registers.signal == Signal::None {
            self.registers.signal = signal;
        }
        Value::EMPTY
    }

    fn days(&self) -> f64 {
        let real = SystemTime::now().duration_since(UNIX_EPOCH).ok().filter(|_| self.options.real_time);
        real.map_or(FIRST_DAY + self.times.now / DAY, |since| since.as_millis() as f64 / 1e3 / DAY - DAYS_BEFORE_2000)
    }
}

/// The year, month and day of a day counted from the start of 2000.
fn date(mut day: u32) -> [u32; 3] {
    let (mut year, mut month) = (2000_u32, 1);
    loop {
        let is_leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
        let length = [31, 28 + u32::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month as usize - 1];
        if day < length {
            return [year, month, day + 1];
        }
        (day, year, month) = (day - length, year + month / 12, month % 12 + 1);
    }
}

primitives! {
    /// When a wait of some seconds ends. It yields unless the operand is 1.
    pub fn deadline(machine, is_fast, seconds, _) {
        machine.redraw();
        machine.signal(if is_fast == 1 { Signal::None } else { Signal::Yield });
        Value(machine.own_time() + machine.texts.number(seconds).max(0.0))
    }

    pub fn sleep(machine, _, until, _) {
        // A tick's length has been through an `f32`.
        machine.signal(if machine.own_time() < until.0 - 1e-4 { Signal::Park } else { Signal::None })
    }

    pub fn idle(machine, _, _, _) {
        machine.signal(Signal::Idle)
    }

    pub fn park(machine, _, _, _) {
        machine.signal(Signal::Park)
    }

    /// Gives the number of the firing.
    pub fn fire(machine, _, hat, value) {
        machine.fire(&machine.texts.string(hat), None, &machine.texts.string(value), value);
        Value(machine.threads.firings as f64)
    }

    pub fn await_firing(machine, _, firing, _) {
        let threads = machine.threads.order.iter().map(|index| &machine.threads.all[*index]);
        let started = Vec::from_iter(threads.filter(|thread| thread.firing as f64 == firing.0).map(|thread| thread.state));
        machine.charge(machine.threads.order.len());
        machine.signal(match started.iter().any(|state| matches!(state, State::Ready | State::Idle)) {
            _ if started.is_empty() => Signal::None,
            true => Signal::Idle,
            false => Signal::Park,
        })
    }

    pub fn event_value(machine, _, _, _) {
        machine.thread().map_or(Value::EMPTY, |thread| thread.event)
    }

    pub fn stop_all(machine, _, _, _) {
        machine.stop_all_threads();
        // The oldest first, so that one within another goes with that.
        for clone in std::mem::take(&mut machine.actors.clones) {
            machine.destroy(clone);
        }
        machine.signal(Signal::Stop)
    }

    pub fn stop_others(machine, _, _, _) {
        for thread in machine.actors.all[machine.me].threads.clone() {
            if machine.threads.current != Some(thread) {
                machine.stop_thread(thread);
            }
        }
        Value::EMPTY
    }

    pub fn redraw(machine, _, _, _) {
        machine.redraw();
        Value::EMPTY
    }

    pub fn thaw(machine, _, _, _) {
        machine.threads.current.into_iter().for_each(|thread| machine.threads.all[thread].is_thawed = true);
        Value::EMPTY
    }

    pub fn timer(machine, _, _, _) {
        Value(((machine.times.now - machine.times.timer_start) * 1e3).round() / 1e3)
    }

    pub fn reset_timer(machine, _, _, _) {
        machine.times.timer_start = machine.times.now;
        Value::EMPTY
    }

    pub fn delta(machine, _, _, _) {
        Value(machine.times.delta)
    }

    pub fn days_since_2000(machine, _, _, _) {
        Value(machine.days())
    }

    pub fn current(machine, _, part, _) {
        let days = machine.days().clamp(0.0, 1e6);
        let ([year, month, day], seconds) = (date(days as u32), (days.fract() * DAY + 1e-4) as u32);
        Value(f64::from(match machine.texts.string(part).as_str() {
            "year" => year,
            "month" => month,
            "date" => day,
            // 2000 began on a Saturday, and Sunday is 1.
            "day of week" => (days as u32 + 6) % 7 + 1,
            "hour" => seconds / 3600,
            "minute" => seconds / 60 % 60,
            _ => seconds % 60,
        }))
    }

    pub fn report(machine, _, line, _) {
        if machine.options.testing && machine.reports.len() < MOST_REPORTS {
            machine.reports.push(machine.texts.with(line, |units| String::from_utf16_lossy(&units[..units.len().min(1000)])));
        }
        Value::EMPTY
    }

    pub fn log(machine, _, line, _) {
        mortise_sdk::log::info!("{}", machine.texts.with(line, |units| String::from_utf16_lossy(&units[..units.len().min(1000)])));
        machine.charge(1 << 14);
        Value::EMPTY
    }

    pub fn fail(machine, _, why, _) {
        machine.fail(Error::failed(machine.texts.string(why)).with_hint("correct the game, or what the script expects"))
    }
}

/// Yields if a call of the script `callee`, which lies in `depth` bodies, is a recursive one to Scratch. `frame` is the
/// caller's.
pub extern "C" fn yield_if_recursive(
    machine: &mut Machine,
    callee: u32,
    depth: Value,
    frame: Value,
    _: Value,
) -> Value {
    let (program, mut frame, mut levels) = (&machine.actors.all[machine.me].program, frame.0 as usize, depth.0 as u32);
    while frame > 0 && levels < RECURSION_LEVELS {
        if program.functions[(machine.stack[frame].bits() >> 32) as usize].script == callee {
            return machine.signal(Signal::Yield);
        }
        frame -= machine.stack[frame + 1].bits() as usize;
        let header = machine.stack[frame].bits();
        levels += 1 + program.functions[(header >> 32) as usize].places[header as u32 as usize].1;
    }
    Value::EMPTY
}

#[cfg(test)]
mod tests {
    #[test]
    fn days_become_dates() {
        assert_eq!(
            [0, 59, 60, 9132, 36_584].map(super::date),
            [[2000, 1, 1], [2000, 2, 29], [2000, 3, 1], [2025, 1, 1], [2100, 3, 1]]
        );
    }
}
