//! The queue of commands. It checks what is posted and keeps the outcomes; the frame driver runs them.
//!
//! It never calls the module behind a command, so any module may post from anywhere.

mod arguments;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use mortise_sdk::api::commands::{self, Posted};
use mortise_sdk::contributions::{self, Command, Contributed};
use mortise_sdk::{Context, Error, Result, log};

mortise_sdk::module!(Commands);

/// The most commands that may wait for one frame.
const QUEUE_LIMIT: usize = 4096;
/// How many outcomes are kept: enough that a full frame's are still there after the next.
const OUTCOMES_KEPT: usize = 2 * QUEUE_LIMIT;

struct Commands {
    imports: Imports,
    declared: BTreeMap<String, Contributed<Command>>,
    /// The `modules.revision()` that `declared` was read at.
    revision: Option<u32>,
    last_ticket: u64,
    queue: Vec<Posted>,
    /// The tickets that are queued or running.
    unfinished: BTreeSet<u64>,
    outcomes: VecDeque<(u64, Result<String>)>,
}

impl Commands {
    fn new(imports: Imports) -> Result<Self> {
        // The epoch keeps tickets from before a restart from naming later commands.
        let last_ticket = u64::from(imports.host.epoch()?) << 32;
        let (declared, queue, unfinished, outcomes) = Default::default();
        Ok(Self { imports, declared, revision: None, last_ticket, queue, unfinished, outcomes })
    }

    fn declaration(&mut self, name: &str) -> Result<&Contributed<Command>> {
        let revision = Some(self.imports.modules.revision()?);
        if self.revision != revision {
            self.declared.clear();
            for command in contributions::read::<Command>(self.imports.modules)? {
                match self.declared.get(&command.value.name) {
                    Some(first) => log::error!(
                        "`{}` and `{}` both declare the command `{}`, and the first is used; rename one",
                        first.module,
                        command.module,
                        command.value.name
                    ),
                    None => drop(self.declared.insert(command.value.name.clone(), command)),
                }
            }
            self.revision = revision;
        }
        self.declared.get(name).ok_or_else(|| {
            let hint = arguments::suggest(name, self.declared.keys().map(String::as_str));
            Error::not_found(format!("there is no command `{name}`"))
                .with_hint(hint.unwrap_or_else(|| "add the module that declares it to mortise.toml".to_owned()))
        })
    }
}

impl commands::Provider for Commands {
    fn post(&mut self, name: &str, arguments: &str) -> Result<u64> {
        if self.queue.len() == QUEUE_LIMIT {
            return Err(Error::limit(format!("{QUEUE_LIMIT} commands are waiting already, so `{name}` is refused"))
                .with_hint("post the rest after the next frame"));
        }
        let ticket = self.last_ticket + 1;
        let Contributed { module, value: command } = self.declaration(name)?;
        let arguments =
            arguments::complete(&command.arguments, arguments).within(format_args!("the command `{name}`"))?;
        let (module, conditional) = (module.clone(), command.conditional);
        self.imports.host.wake()?;
        self.queue.push(Posted { ticket, module, name: name.to_owned(), arguments, conditional });
        self.unfinished.insert(ticket);
        self.last_ticket = ticket;
        Ok(ticket)
    }

    fn outcome(&mut self, ticket: u64) -> Result<Option<String>> {
        if self.unfinished.contains(&ticket) {
            return Ok(None);
        }
        match self.outcomes.iter().rfind(|(finished, _)| *finished == ticket) {
            Some((_, outcome)) => outcome.clone().map(Some),
            None => Err(Error::not_found(format!("the ticket {ticket} is unknown or too old"))),
        }
    }

    fn take(&mut self) -> Result<Vec<Posted>> {
        Ok(std::mem::take(&mut self.queue))
    }

    fn finish(&mut self, ticket: u64, outcome: Result<String>) -> Result<()> {
        let queued = self.queue.first().is_some_and(|posted| posted.ticket <= ticket);
        if queued || !self.unfinished.remove(&ticket) {
            return Err(Error::not_found(format!("the ticket {ticket} is not of a running command")));
        }
        if self.outcomes.len() == OUTCOMES_KEPT {
            self.outcomes.pop_front();
        }
        self.outcomes.push_back((ticket, outcome));
        Ok(())
    }
}
