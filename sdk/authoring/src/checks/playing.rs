//! Systems, hooks and commands, run by the real frame driver.

use mortise_kernel::Kernel;
use mortise_sdk::api::clock::Clock;
use mortise_sdk::api::commands::Commands;
use mortise_sdk::api::frame::Frame;
use mortise_sdk::api::world::World;
use mortise_sdk::contributions::{Column, ColumnType, Command, Hook, Stage, System};
use mortise_sdk::{Error, ErrorKind, Result};

use super::Verdict;
use super::scene::{ENTITIES, populate};
use crate::trial::Trial;

const TICKS: u32 = 60;

/// Runs a frame with at most `ticks` ticks. Only a module with work in the `present` stage gets that
/// stage, since a renderer would need a GPU for it.
fn frame(kernel: &Kernel, ticks: u32, stage: Stage) -> Result<()> {
    let (driver, step) = (kernel.import::<Frame>()?, f64::from(kernel.import::<Clock>()?.state()?.step));
    let seconds = step * f64::from(ticks);
    let report = if stage == Stage::Present { driver.run(seconds, ticks) } else { driver.prepare(seconds, ticks) }?;
    report.failures.into_iter().next().map_or(Ok(()), Err)
}

/// Plays entities that have all of a system's columns, and says which columns changed.
pub fn system(trial: &Trial, kernel: &Kernel, system: &System) -> Result<Verdict> {
    let names: Vec<_> = system.reads.iter().chain(&system.writes).filter(|name| *name != "entity").cloned().collect();
    let layout = |name: &String| {
        trial.contributed::<Column>().find(|column| column.name == *name).ok_or_else(|| {
            Error::not_found(format!("no module here has the column `{name}`"))
                .with_hint("declare it under `[[contributes.columns]]`, or add the module that does with --with DIR")
        })
    };
    let columns = names.iter().map(layout).collect::<Result<Vec<_>>>()?;
    let ids = populate(trial, kernel, &names)?;
    kernel.import::<Clock>()?.play()?;
    frame(kernel, 0, Stage::Sync)?;

    let (world, mut entities) = (kernel.import::<World>()?, Vec::<u64>::new());
    world.find(&ids, &mut entities)?;
    let zeroes = |column: &Column| {
        vec![0_u32; ENTITIES * column.fields.iter().map(|field| field.kind.size() / 4).sum::<usize>()]
    };
    let read = |column: &Column| {
        let mut words = zeroes(column);
        world.read(&column.name, &entities, &mut words).map(|()| words)
    };
    // A column that no record fills is some module's to add, so here it starts at zero.
    for column in columns.iter().filter(|column| read(column).is_err()) {
        world.insert(&column.name, &entities, &zeroes(column))?;
    }
    let written: Vec<_> = columns.iter().filter(|column| system.writes.contains(&column.name)).collect();
    let (before, mut changed) = (written.iter().map(|column| read(column)).collect::<Result<Vec<_>>>()?, Vec::new());
    for _ in 0..TICKS {
        frame(kernel, 1, system.schedule.stage)?;
    }
    for (column, before) in written.into_iter().zip(before) {
        let after = read(column)?;
        check_finite(column, &after)?;
        changed.extend((after != before).then_some(column.name.as_str()));
    }
    let changed = if changed.is_empty() { "nothing".to_owned() } else { changed.join(", ") };
    Ok(Verdict::Passed(format!("{TICKS} ticks on {ENTITIES} entities changed {changed}")))
}

fn check_finite(column: &Column, words: &[u32]) -> Result<()> {
    let field_of_word =
        column.fields.iter().flat_map(|field| std::iter::repeat_n(field, field.kind.size() / 4)).cycle();
    let is_float = |kind| !matches!(kind, ColumnType::U32 | ColumnType::I32 | ColumnType::U64);
    match field_of_word.zip(words).find(|(field, word)| is_float(field.kind) && f32::from_bits(**word).is_nan()) {
        Some((field, _)) => Err(Error::invalid(format!("`{}` of `{}` became NaN", field.name, column.name))
            .with_hint("look for a division by a field whose default is zero")),
        None => Ok(()),
    }
}

/// Runs a hook while editing, while playing and after Stop.
pub fn hook(trial: &Trial, kernel: &Kernel, hook: &Hook) -> Result<Verdict> {
    let (clock, stage) = (kernel.import::<Clock>()?, hook.schedule.stage);
    populate(trial, kernel, &hook.components)?;
    frame(kernel, 1, stage)?;
    clock.play()?;
    (0..TICKS).try_for_each(|_| frame(kernel, 1, stage))?;
    clock.stop()?;
    frame(kernel, 1, stage)?;
    Ok(Verdict::Passed(format!("edited, played {TICKS} ticks and stopped")))
}

/// Runs a command with its default arguments. It may refuse them, but not break.
pub fn command(trial: &Trial, kernel: &Kernel, command: &Command) -> Result<Verdict> {
    if let Some(needed) = command.arguments.iter().find(|argument| argument.default.is_none() && !argument.optional) {
        return Ok(Verdict::Skipped(format!("`{}` has no default", needed.name)));
    }
    populate(trial, kernel, &[])?;
    let queue = kernel.import::<Commands>()?;
    let ticket = queue.post(&command.name, "{}")?;
    frame(kernel, 0, Stage::Commands)?;
    match queue.outcome(ticket) {
        Ok(Some(answer)) => {
            Ok(Verdict::Passed(format!("answered {}", mortise_fields::excerpt(&serde_json::from_str(&answer)?))))
        }
        Ok(None) => Err(Error::failed("it was not run")),
        Err(error) if matches!(error.kind, ErrorKind::Invalid | ErrorKind::NotFound | ErrorKind::Unavailable) => {
            Ok(Verdict::Skipped(format!("it declined: {}", error.message)))
        }
        Err(error) => Err(error),
    }
}
