//! Whose turn it is: once a tick in a game, and sweep after sweep in a Scratch project.

use std::rc::Rc;
use std::time::{Duration, Instant};

use mortise_sdk::api::block_vm::{Fault, Spot};
use mortise_sdk::{Error, Result, log};

use crate::code::Program;
use crate::threads::{State, Thread};
use crate::{Machine, Runner, Signal, Value, limits};

const SCRATCH_FRAME: f64 = 1.0 / 30.0;
/// Scratch works for three quarters of a frame, and lets a script go half a second without a yield.
const WORK_TIME: Duration = Duration::from_millis(25);
const WARP_TIME: Duration = Duration::from_millis(500);
/// All the scripts of a frame together may take this many times what one may.
const ALL_SCRIPTS: u32 = 3;
/// The column that tells each actor's place in the order, the last first.
const ORDER: &str = "script-order";

/// What a frame has used up.
struct Spent {
    turns: u64,
    /// When it began, if the wall clock limits it.
    since: Option<Instant>,
    /// Of `turns`, when that clock was last read.
    checked: u64,
    /// No other script than the one that runs could run in this frame.
    is_solo: bool,
}

impl Spent {
    fn is_all(&mut self) -> bool {
        let Some(since) = self.since else { return self.turns >= limits::FRAME_TURNS };
        let is_due = self.turns - self.checked >= 256;
        self.checked = if is_due { self.turns } else { self.checked };
        is_due && since.elapsed() >= WORK_TIME
    }
}

impl Machine {
    /// The script and the block that the innermost frame stopped at.
    fn stopped_at(&self, program: &Program) -> (u32, u32) {
        let (mut frame, mut header) = (self.registers.frame, self.stack[self.registers.frame].bits());
        // A frame that has only just been made stands for its call.
        if header as u32 == 0 && frame > 0 {
            frame -= self.stack[frame + 1].bits() as usize;
            header = self.stack[frame].bits();
        }
        let function = &program.functions[(header >> 32) as usize];
        (function.script, function.places[header as u32 as usize].0)
    }

    /// Runs frames until the first returns, or one stops.
    #[inline]
    fn advance(&mut self, runner: &mut impl Runner, program: &Program) -> Signal {
        loop {
            let frame = self.registers.frame;
            let end = frame + program.functions[(self.stack[frame].bits() >> 32) as usize].size as usize;
            if end > self.stack.len() {
                if end > limits::STACK {
                    let message =
                        format!("custom blocks call one another too deeply, with {} values waiting", limits::STACK);
                    self.fail(Error::limit(message).with_hint("give the recursion a way to end"));
                    return std::mem::take(&mut self.registers.signal);
                }
                self.stack.resize((if frame == 0 { end } else { 2 * end }).min(limits::STACK), Value::ZERO);
            }
            match runner.run(self, program) {
                Signal::Enter => {}
                // The frame that returned may be one that the runner made.
                Signal::Return if self.registers.frame > 0 => {
                    self.registers.frame -= self.stack[self.registers.frame + 1].bits() as usize
                }
                signal => return signal,
            }
        }
    }

    /// Runs the machine's stack until its script yields, waits or ends.
    #[inline]
    fn run_stack(&mut self, runner: &mut impl Runner, program: &Program, spent: &mut Spent) -> Signal {
        let (first, mut began) = (spent.turns, None);
        self.registers.floor = if spent.is_solo { 0 } else { i64::MAX };
        loop {
            let is_counted = spent.is_solo && spent.since.is_none() && spent.turns < limits::FRAME_TURNS;
            self.slice =
                limits::SLICE.min(if is_counted { limits::FRAME_TURNS - spent.turns } else { u64::MAX }) as i64;
            self.registers.fuel = self.slice;
            let signal = self.advance(runner, program);
            spent.turns += (self.slice - self.registers.fuel) as u64;
            if self.texts.is_due() {
                self.collect_texts();
            }
            if signal != Signal::Breath {
                self.note_failure(program);
                return signal;
            }
            let most = if self.is_scratch() { limits::WARP_TURNS } else { limits::GAME_TURNS };
            let is_over = match spent.since {
                Some(since) => {
                    began.get_or_insert_with(Instant::now).elapsed() > WARP_TIME
                        || since.elapsed() > WARP_TIME * ALL_SCRIPTS
                }
                None => spent.turns - first > most || spent.turns > most * u64::from(ALL_SCRIPTS),
            };
            if is_over && self.is_scratch() {
                return Signal::Yield;
            } else if is_over {
                let message = format!(
                    "the script has run for {most} turns without a yield, or its tick for {ALL_SCRIPTS} times that"
                );
                self.failure =
                    Some((Error::limit(message).with_hint("give the loop a way to end, or let it yield"), None));
                self.note_failure(program);
                return Signal::Stop;
            }
        }
    }

    #[inline]
    fn note_failure(&mut self, program: &Program) {
        if let Some((reason, spot)) = self.failure.take() {
            let (script, block) = spot.unwrap_or_else(|| self.stopped_at(program));
            let spot = Spot { entity: self.actors.all[self.me].origin.to_string(), script, block };
            // Ten thousand clones fail alike.
            if self.faults.iter().all(|fault| fault.spot != spot) {
                self.faults.push(Fault { spot, reason });
            }
        }
    }

    /// Gives a thread its turn. True if it got anywhere.
    #[inline]
    fn step(&mut self, runner: &mut impl Runner, index: usize, spent: &mut Spent) -> bool {
        let thread = &mut self.threads.all[index];
        let (program, before) = (Rc::clone(&self.actors.all[thread.actor].program), (thread.state, thread.frame));
        if thread.is_fresh {
            thread.rewind(program.hats[thread.hat].function);
        }
        let header = thread.stack[thread.frame].bits();
        std::mem::swap(&mut self.stack, &mut thread.stack);
        (self.me, self.registers.frame, self.threads.current) = (thread.actor, thread.frame, Some(index));
        let signal = self.run_stack(runner, &program, spent);
        self.note_written();

        let thread = &mut self.threads.all[index];
        std::mem::swap(&mut self.stack, &mut thread.stack);
        (thread.frame, self.threads.current) = (self.registers.frame, None);
        thread.state = match signal {
            // It has started itself over.
            _ if thread.is_fresh => State::Ready,
            _ if thread.is_doomed => State::Done,
            Signal::Yield => State::Ready,
            Signal::Idle => State::Idle,
            Signal::Park => State::Parked,
            _ => State::Done,
        };
        self.threads.has_done |= thread.state == State::Done;
        thread.state != State::Idle
            || (before.0, before.1, header) != (State::Idle, thread.frame, thread.stack[thread.frame].bits())
    }

    /// Starts the scripts whose hats' conditions have come to hold.
    fn try_conditions(&mut self, runner: &mut impl Runner, spent: &mut Spent) {
        if self.programs.values().all(|program| program.hats.iter().all(|hat| hat.condition.is_none())) {
            return;
        }
        for place in 0..self.actors.order.len() {
            let actor = self.actors.order[place];
            let program = Rc::clone(&self.actors.all[actor].program);
            for (index, condition) in
                program.hats.iter().enumerate().filter_map(|(index, hat)| Some((index, hat.condition?)))
            {
                self.stack.clear();
                self.stack.extend([Value::from_bits(u64::from(condition) << 32), Value::from_bits(0)]);
                (self.me, self.registers.frame) = (actor, 0);
                let is_alive = self.actors.all[actor].is_alive;
                let holds = is_alive
                    && self.run_stack(runner, &program, spent) == Signal::Return
                    && self.texts.boolean(self.stack[0]);
                self.note_written();
                let holding = &mut self.actors.all[actor].holding;
                let held = holding.extract_if(.., |own| *own == index).count() > 0;
                holding.extend(holds.then_some(index));
                if holds && !held {
                    self.start(actor, index, Value::EMPTY);
                }
            }
        }
    }

    /// Lets time pass. False if Scratch has no frame in this tick.
    fn pass_time(&mut self, seconds: f64) -> bool {
        let (is_scratch, times) = (self.is_scratch(), &mut self.times);
        times.owed += seconds;
        if is_scratch && !self.options.testing && times.real.is_some() && times.owed < SCRATCH_FRAME - 1e-4 {
            return false;
        }
        let (owed, last) = (std::mem::take(&mut times.owed), times.real.replace(Instant::now()));
        // A pause of the editor's is no time to a script.
        let real =
            last.filter(|_| is_scratch && self.options.real_time).map(|last| last.elapsed().as_secs_f64().min(2.0));
        times.delta = real.unwrap_or(owed);
        times.now += if last.is_some() { times.delta } else { 0.0 };
        times.timer_start += if self.is_frozen { times.delta } else { 0.0 };
        true
    }

    pub(crate) fn tick(&mut self, runner: &mut impl Runner, seconds: f64, is_frozen: bool) -> Result<()> {
        let was_frozen = std::mem::replace(&mut self.is_frozen, is_frozen);
        if !self.pass_time(seconds) {
            return Ok(());
        }
        self.refresh()?;
        for index in &self.threads.order {
            let Thread { state, is_thawed, lag, actor, hat, .. } = &mut self.threads.all[*index];
            *is_thawed &= is_frozen || !was_frozen;
            *is_thawed |= is_frozen && self.actors.all[*actor].program.hats[*hat].definition.while_paused;
            if is_frozen && !*is_thawed && *state != State::Done {
                (*state, *lag) = (State::Parked, *lag + self.times.delta);
            } else if *state == State::Parked {
                *state = State::Ready;
            }
        }
        self.take_events()?;
        let since = (self.is_scratch() && self.options.real_time).then(Instant::now);
        let mut spent = Spent { turns: 0, since, checked: 0, is_solo: false };
        if !is_frozen {
            self.try_conditions(runner, &mut spent);
        }
        (self.needs_redraw, self.actors.new_clones) = (false, 0);
        while self.sweep(runner, &mut spent) && self.is_scratch() && !self.needs_redraw && !spent.is_all() {}
        self.flush()?;
        self.actors.bury();
        self.publish_order()
    }

    /// Gives each thread that can run a turn, with those that start meanwhile. True if another sweep could do anything.
    fn sweep(&mut self, runner: &mut impl Runner, spent: &mut Spent) -> bool {
        let (mut place, mut awake, mut has_moved) = (0, 0, false);
        self.threads.has_new = false;
        while let Some(&index) = self.threads.order.get(place) {
            if matches!(self.threads.all[index].state, State::Ready | State::Idle) {
                has_moved |= self.step(runner, index, spent);
                awake += usize::from(matches!(self.threads.all[index].state, State::Ready | State::Idle));
                spent.is_solo = false;
            }
            place += 1;
        }
        // Even a sweep in which no loop turns has to bring the frame nearer to its end.
        spent.turns += 1 + place as u64 / 8;
        spent.is_solo = awake == 1 && !self.threads.has_new && !self.needs_redraw;
        self.sweep_threads();
        has_moved && (awake > 0 || self.threads.has_new)
    }

    fn publish_order(&mut self) -> Result<()> {
        if !std::mem::take(&mut self.actors.has_new_order) || !self.is_scratch() {
            return Ok(());
        }
        let entities = self.actors.order.iter().rev().map(|actor| self.actors.all[*actor].entity);
        let entities = Vec::from_iter(entities.filter(|entity| *entity != 0));
        self.services.world.insert(ORDER, &entities, &Vec::from_iter(0..entities.len() as u32))
    }

    /// For one of Scratch's limits, which a project runs on past. It is mentioned once.
    #[cold]
    pub(crate) fn notice(&mut self, message: &'static str) {
        if !self.noticed.contains(&message) {
            self.noticed.push(message);
            log::warn!("`{}`: {message}", self.actors.title(self.actors.all[self.me].entity));
        }
    }
}
