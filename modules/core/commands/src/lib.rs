//! The queue of commands. It checks what is posted and keeps the outcomes; the frame driver runs them.
//!
//! It never calls the module behind a command, so any module may post from anywhere.

mod arguments;
mod permission;
mod questions;

use std::collections::{BTreeMap, VecDeque};

use mortise_sdk::api::commands::{self, Posted};
use mortise_sdk::api::questions::Question;
use mortise_sdk::api::reload;
use mortise_sdk::contributions::{self, Command, Contributed};
use mortise_sdk::{Context, Error, ErrorKind, Result, Sink, log};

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
    /// The tickets that are queued or running, with the sandboxed modules that each was posted for.
    unfinished: BTreeMap<u64, Vec<String>>,
    outcomes: VecDeque<(u64, Vec<String>, Result<String>)>,
    /// Each with its answer, until that is collected.
    questions: Vec<(Question, Option<u32>)>,
}

impl Commands {
    fn new(imports: Imports) -> Result<Self> {
        // The epoch keeps tickets from before a restart from naming later commands.
        let last_ticket = u64::from(imports.host.epoch()?) << 32;
        let (declared, queue, unfinished, outcomes, questions) = Default::default();
        Ok(Self { imports, declared, revision: None, last_ticket, queue, unfinished, outcomes, questions })
    }

    fn is_taken(&self, ticket: u64) -> bool {
        self.queue.first().is_none_or(|posted| ticket < posted.ticket)
    }

    /// Commands are finished in order, so the first that is taken and unfinished is the one that runs.
    fn running(&self) -> Option<u64> {
        self.unfinished.keys().next().copied().filter(|ticket| self.is_taken(*ticket))
    }

    fn refuse_sandboxed(&self, allowed: &[String], deed: &str) -> Result<()> {
        match self.imports.host.sandboxed_callers()?.iter().find(|caller| !allowed.contains(caller)) {
            Some(caller) => Err(Error::new(ErrorKind::Denied, format!("`{caller}` is sandboxed, so it cannot {deed}"))),
            None => Ok(()),
        }
    }

    fn declaration(&mut self, name: &str) -> Result<&Contributed<Command>> {
        let revision = Some(self.imports.modules.revision()?);
        if self.revision != revision {
            self.declared.clear();
            contributions::report_clashes::<Command>(self.imports.modules)?;
            for command in contributions::read::<Command>(self.imports.modules)? {
                match self.declared.get(&command.value.name) {
                    Some(first) => {
                        log::error!("`{}` declares the command `{}` twice; rename one", first.module, first.value.name)
                    }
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
        let (ticket, modules) = (self.last_ticket + 1, self.imports.modules);
        let mut posters = self.imports.host.sandboxed_callers()?;
        posters.extend(self.sandboxed_posters()?);
        posters.sort();
        posters.dedup();
        let declared = self.declaration(name)?;
        posters.iter().try_for_each(|poster| permission::check(modules, poster, declared))?;
        let Contributed { module, value: command } = declared;
        let arguments =
            arguments::complete(&command.arguments, arguments).within(format_args!("the command `{name}`"))?;
        let (module, conditional) = (module.clone(), command.conditional);
        self.imports.host.wake()?;
        self.queue.push(Posted { ticket, module, name: name.to_owned(), arguments, conditional });
        self.unfinished.insert(ticket, posters);
        self.last_ticket = ticket;
        Ok(ticket)
    }

    fn outcome(&mut self, ticket: u64) -> Result<Option<String>> {
        if self.unfinished.contains_key(&ticket) {
            return Ok(None);
        }
        let (_, posters, outcome) = self
            .outcomes
            .iter()
            .rfind(|(finished, ..)| *finished == ticket)
            .ok_or_else(|| Error::not_found(format!("the ticket {ticket} is unknown or too old")))?;
        self.refuse_sandboxed(posters, "read the answer to another's command")?;
        outcome.clone().map(Some)
    }

    fn sandboxed_posters(&mut self) -> Result<Vec<String>> {
        Ok(self.running().map(|ticket| self.unfinished[&ticket].clone()).unwrap_or_default())
    }

    fn take(&mut self) -> Result<Vec<Posted>> {
        self.refuse_sandboxed(&[], "take the queue")?;
        while let Some(ticket) = self.running() {
            self.finish(ticket, Err(Error::failed("the frame that took the command did not finish it")))?;
        }
        Ok(std::mem::take(&mut self.queue))
    }

    fn finish(&mut self, ticket: u64, outcome: Result<String>) -> Result<()> {
        self.refuse_sandboxed(&[], "finish a command")?;
        let Some(posters) = self.is_taken(ticket).then(|| self.unfinished.remove(&ticket)).flatten() else {
            return Err(Error::not_found(format!("the ticket {ticket} is not of a running command")));
        };
        if self.outcomes.len() == OUTCOMES_KEPT {
            self.outcomes.pop_front();
        }
        self.outcomes.push_back((ticket, posters, outcome));
        Ok(())
    }
}

impl reload::Provider for Commands {
    fn save(&mut self, state: &mut Sink<'_>) -> Result<()> {
        state.extend(&postcard::to_allocvec(&(&self.queue, &self.unfinished, &self.outcomes)).map_err(Error::failed)?)
    }

    fn restore(&mut self, state: &[u8]) -> Result<()> {
        (self.queue, self.unfinished, self.outcomes) = postcard::from_bytes(state).map_err(Error::invalid)?;
        Ok(())
    }
}
