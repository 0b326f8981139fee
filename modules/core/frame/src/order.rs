//! Putting hooks and systems in running order.

use mortise_sdk::contributions::Schedule;
use mortise_sdk::{Error, Result};

/// In `before` or `after`: as early or as late in the stage as the named constraints allow.
const EVERYTHING: &str = "*";

/// A hook or a system, with the name of its module.
pub type Entry<'a> = (&'a str, &'a Schedule);

/// Why there is no order, and the entry to leave out so that there may be one.
pub struct Obstacle {
    pub index: usize,
    pub error: Error,
}

/// The indices of `entries` in running order. Those that nothing orders stay as they are given.
pub fn order(entries: &[Entry<'_>]) -> Result<Vec<usize>, Obstacle> {
    for (index, (module, schedule)) in entries.iter().enumerate() {
        if let Some((other, _)) = entries[..index].iter().find(|(_, other)| other.name == schedule.name) {
            let message = format!("`{other}` and `{module}` each have a hook or system called `{}`", schedule.name);
            return Err(Obstacle {
                index,
                error: Error::invalid(message).with_hint("rename one of them in its module.toml"),
            });
        }
    }

    let mut waiting: Vec<usize> = (0..entries.len()).collect();
    waiting.sort_by_key(|&index| {
        let Schedule { stage, before, after, .. } = entries[index].1;
        let everything = |names: &[String]| i8::from(names.iter().any(|name| name == EVERYTHING));
        (stage, everything(after) - everything(before))
    });
    let mut ordered = Vec::new();
    while let Some(&first) = waiting.first() {
        let blocker =
            |index: usize| waiting.iter().copied().find(|&other| precedes(entries[other].1, entries[index].1));
        let stage = waiting.iter().take_while(|&&index| entries[index].1.stage == entries[first].1.stage);
        match stage.copied().position(|index| blocker(index).is_none()) {
            Some(position) => ordered.push(waiting.remove(position)),
            None => return Err(cycle(entries, first, blocker)),
        }
    }
    Ok(ordered)
}

fn precedes(one: &Schedule, other: &Schedule) -> bool {
    one.stage == other.stage && (one.before.contains(&other.name) || other.after.contains(&one.name))
}

/// Walks back from an entry that cannot run until the walk meets itself.
fn cycle(entries: &[Entry<'_>], start: usize, blocker: impl Fn(usize) -> Option<usize>) -> Obstacle {
    let mut walk = vec![start];
    while let Some(next) = walk.last().copied().and_then(&blocker) {
        let met = walk.iter().position(|&index| index == next);
        walk.push(next);
        if let Some(position) = met {
            walk.drain(..position);
            break;
        }
    }
    let name = |&index: &usize| format!("`{}` ({})", entries[index].1.name, entries[index].0);
    let chain = walk.iter().rev().map(name).collect::<Vec<_>>().join(" before ");
    let error = Error::invalid(format!("hooks and systems are ordered in a cycle: {chain}"))
        .with_hint("take one of those `before` or `after` entries out of its module.toml");
    // The engine's own hooks have an order, so one from elsewhere is what closed the cycle.
    let index = walk.iter().copied().min_by_key(|&index| entries[index].0.starts_with("mortise/")).unwrap_or(start);
    Obstacle { index, error }
}
