//! The driver of a frame: it runs the hooks, systems and queued commands of all modules in order.
//!
//! It knows stages and names, and nothing of what any hook does. It has no loop: the editor or the
//! game calls it once for each frame.

mod order;
mod plan;

use std::time::Instant;

use mortise_sdk::api::clock::{FramePlan, Requests, Time};
use mortise_sdk::api::commands::Posted;
use mortise_sdk::api::frame::{self, Report};
use mortise_sdk::api::reload;
use mortise_sdk::contributions::{Hook, Stage, System};
use mortise_sdk::{Error, Result, Sink, items, log};

use crate::plan::{Plan, require_well_formed};

mortise_sdk::module!(Frame);

struct Frame {
    imports: Imports,
    /// With the `modules.revision()` that it was read at.
    plan: Option<(u32, Plan)>,
    /// The session that the world was built for.
    session: Option<u32>,
    /// The time of a frame that has yet to be presented, and whether it was paused.
    prepared: Option<(Time, bool)>,
    /// The ticks of that session in which the game was frozen.
    frozen_ticks: u64,
}

impl Frame {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports, plan: None, session: None, prepared: None, frozen_ticks: 0 })
    }

    fn follow_modules(&mut self) -> Result<()> {
        let revision = self.imports.modules.revision()?;
        if self.plan.as_ref().is_none_or(|(read_at, _)| *read_at != revision) {
            self.plan = Some((revision, Plan::read(&self.imports, self.plan.as_ref().map(|(_, plan)| plan))?));
        }
        Ok(())
    }

    fn run_stages(&mut self, stages: &[Stage], time: Time, paused: bool, report: &mut Report) {
        stages.iter().for_each(|&stage| self.finish_stage(stage, Instant::now(), time, paused, report));
    }

    /// Runs a stage's hooks and systems, and tells the profiler how long it has been since `started`.
    fn finish_stage(&mut self, stage: Stage, started: Instant, time: Time, paused: bool, report: &mut Report) {
        if let Some((_, plan)) = &mut self.plan {
            plan.run(stage, time, paused, &mut report.failures);
        }
        report.failures.extend(self.imports.host.report_zone(zone(stage), started.elapsed().as_secs_f64()).err());
    }

    /// Wakes the hooks that were asked for, and says whether the `sync` stage was.
    fn take_requests(&mut self) -> Result<bool> {
        let Requests { sync, hooks } = self.imports.clock.take_requests()?;
        self.plan.iter_mut().for_each(|(_, plan)| hooks.iter().for_each(|hook| plan.wake(hook)));
        Ok(sync)
    }

    /// Takes the frozen ticks out of a frame's time.
    fn unfrozen(&self, time: Time, step: f32, is_frozen: bool) -> Time {
        let elapsed = if is_frozen { time.tick as f64 * f64::from(step) } else { time.elapsed };
        Time { elapsed: (elapsed - self.frozen_ticks as f64 * f64::from(step)).max(0.0), ..time }
    }

    /// Runs all that is queued, and returns whether there was any.
    fn run_commands(&self) -> Result<bool> {
        let queued = self.imports.commands.take()?;
        for posted in &queued {
            let outcome = self.run_command(posted);
            if let Err(error) = &outcome {
                log::error!("`{}`: {error}", posted.name);
            }
            self.imports.commands.finish(posted.ticket, &outcome)?;
        }
        Ok(!queued.is_empty())
    }

    fn run_command(&self, posted: &Posted) -> Result<String> {
        let provider = self.imports.command.of(&posted.module)?;
        if posted.conditional
            && let Some(reason) = provider.unavailable(&posted.name)?
        {
            return Err(Error::unavailable(reason));
        }
        provider.run(&posted.name, &posted.arguments)
    }
}

/// A stage's name in the profiler.
fn zone(stage: Stage) -> &'static str {
    match stage {
        Stage::Input => "stage:input",
        Stage::Commands => "stage:commands",
        Stage::Sync => "stage:sync",
        Stage::PrePhysics => "stage:pre-physics",
        Stage::Physics => "stage:physics",
        Stage::PostPhysics => "stage:post-physics",
        Stage::Update => "stage:update",
        Stage::Extract => "stage:extract",
        Stage::Present => "stage:present",
        _ => "stage:other",
    }
}

impl reload::Provider for Frame {
    /// Without the session, a reload just after Play or Stop would leave the old world standing.
    fn save(&mut self, state: &mut Sink<'_>) -> Result<()> {
        state.extend(self.session.as_slice())
    }

    fn restore(&mut self, state: &[u8]) -> Result<()> {
        self.session = items(state)?.first().copied();
        Ok(())
    }
}

impl frame::Provider for Frame {
    fn check(&mut self) -> Result<()> {
        require_well_formed::<Hook>(self.imports.modules)?;
        require_well_formed::<System>(self.imports.modules)?;
        self.follow_modules()?;
        self.plan.as_ref().and_then(|(_, plan)| plan.obstacle.clone()).map_or(Ok(()), Err)
    }

    fn run(&mut self, seconds: f64, tick_limit: u32) -> Result<Report> {
        let mut report = self.prepare(seconds, tick_limit)?;
        report.failures.extend(self.present()?.failures);
        Ok(report)
    }

    fn prepare(&mut self, seconds: f64, tick_limit: u32) -> Result<Report> {
        self.follow_modules()?;
        // The time is settled here, so a Play or Stop during the frame waits for the next, and no
        // frame is split between two sessions.
        let FramePlan { before, ticks, after } = self.imports.clock.advance(seconds, tick_limit)?;
        let state = self.imports.clock.state()?;
        if self.session.is_some_and(|session| session != before.session) {
            self.imports.world.clear()?;
            self.frozen_ticks = 0;
        }
        self.session = Some(before.session);
        let clock = self.imports.clock;
        let before = self.unfrozen(before, state.step, clock.is_frozen()?);

        let mut report = Report { tick_seconds: Vec::new(), failures: Vec::new() };
        self.run_stages(&[Stage::Input], before, state.paused, &mut report);
        let started = Instant::now();
        let ran_commands = self.run_commands()?;
        self.finish_stage(Stage::Commands, started, before, state.paused, &mut report);
        self.take_requests()?;
        self.run_stages(&[Stage::Sync], before, state.paused, &mut report);
        self.take_requests()?;
        for tick in (before.tick..).take(ticks as usize) {
            let time = self.unfrozen(Time { delta: state.step, tick, interpolation: 0.0, ..before }, state.step, true);
            let (started, mut is_frozen) = (Instant::now(), false);
            for stage in [Stage::PrePhysics, Stage::Physics, Stage::PostPhysics] {
                is_frozen = clock.is_frozen()?;
                self.run_stages(&[stage], time, is_frozen, &mut report);
            }
            self.frozen_ticks += u64::from(is_frozen);
            if self.take_requests()? {
                self.run_stages(&[Stage::Sync], time, state.paused, &mut report);
            }
            report.tick_seconds.push(started.elapsed().as_secs_f32());
            // A game that has ended itself gets the same number of ticks at any frame rate.
            if !clock.state()?.playing {
                break;
            }
        }
        let (after, is_still) =
            (self.unfrozen(after, state.step, clock.is_frozen()?), state.paused || clock.is_frozen()?);
        self.run_stages(&[Stage::Update], after, is_still, &mut report);
        self.run_stages(&[Stage::Extract], after, state.paused, &mut report);

        self.prepared = Some((after, state.paused));
        if ran_commands || (after.playing && !state.paused) {
            self.imports.host.wake()?;
        }
        Ok(report)
    }

    fn present(&mut self) -> Result<Report> {
        let unprepared = || Error::invalid("there is no frame to present").with_hint("call `prepare` first");
        let (time, paused) = self.prepared.take().ok_or_else(unprepared)?;
        let mut report = Report { tick_seconds: Vec::new(), failures: Vec::new() };
        self.run_stages(&[Stage::Present], time, paused, &mut report);
        Ok(report)
    }
}
