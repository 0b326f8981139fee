//! The Problems panel: what `mortise check` would say of the open scene. A click goes to the entity.

use std::time::{Duration, Instant};

use mortise_sdk::api::checker::Problem;
use mortise_sdk::api::{command, panel};
use mortise_sdk::serde_json::json;
use mortise_sdk::{Error, Result};

mortise_sdk::module!(Problems);

/// A check that takes longer would stall editing, so it is repeated only on request.
const QUICK: Duration = Duration::from_millis(30);

/// The cursors of the document and the files, and the modules' revision.
type Moment = (u64, u64, u32);

struct Problems {
    imports: Imports,
    found: Vec<Problem>,
    /// When they were found, and how long that took.
    checked: Option<Moment>,
    took: Duration,
    /// The last draw's moment and frame. A check waits for a frame in which nothing changed.
    seen: (Moment, u64),
}

impl Problems {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports, found: Vec::new(), checked: None, took: Duration::ZERO, seen: Default::default() })
    }

    fn moment(&self) -> Result<Moment> {
        let Imports { document, files, modules, .. } = self.imports;
        Ok((document.changes(0)?.cursor, files.changes(0)?.cursor, modules.revision()?))
    }

    fn check(&mut self) -> Result<()> {
        if self.imports.clock.state()?.playing {
            return Err(Error::unavailable("the scene cannot be checked while it plays").with_hint("stop it first"));
        }
        let began = Instant::now();
        self.found = self.imports.document.problems()?;
        for checker in self.imports.checker.providers()? {
            let failed =
                |error: Error| vec![Problem { entity: None, reason: error.within(&checker.module), remedy: None }];
            self.found.extend(checker.client.problems().unwrap_or_else(failed));
        }
        (self.checked, self.took) = (Some(self.moment()?), began.elapsed());
        Ok(())
    }

    fn name_of(&self, problem: &Problem) -> Result<Option<String>> {
        Ok(problem
            .entity
            .as_deref()
            .map(|id| self.imports.document.entity(id))
            .transpose()?
            .flatten()
            .map(|entity| entity.name))
    }

    /// Checks again if that is due, and says whether the list is out of date.
    fn follow(&mut self) -> Result<bool> {
        let (now, time) = (self.moment()?, self.imports.clock.now()?);
        if self.checked == Some(now) || time.playing || self.took > QUICK {
            return Ok(self.checked != Some(now));
        }
        match self.seen {
            (moment, frame) if moment == now && frame != time.frame => self.check()?,
            _ => {
                self.seen = (now, time.frame);
                self.imports.host.wake()?;
            }
        }
        Ok(false)
    }
}

impl panel::Provider for Problems {
    fn draw(&mut self, _name: &str) -> Result<()> {
        let Imports { ui, selection, viewport, clock, commands, .. } = self.imports;
        let is_stale = self.follow()?;
        ui.begin_row()?;
        ui.note(&match self.found.len() {
            0 => "No problems.".to_owned(),
            1 => "1 problem".to_owned(),
            count => format!("{count} problems"),
        })?;
        ui.spacer()?;
        if is_stale && !clock.state()?.playing && ui.button("Check Again")? {
            self.check()?;
        }
        ui.end()?;
        let rows = ui.begin_list("problems", self.found.len() as u32, false)?;
        for (row, problem) in self.found.iter().enumerate().skip(rows.first as usize).take(rows.count as usize) {
            let name = self.name_of(problem)?;
            ui.push_id(&row.to_string()).and_then(|()| ui.begin_row())?;
            ui.next_icon("warning")?;
            ui.next_tooltip(&problem.reason.to_string())?;
            ui.next_detail(name.as_deref().unwrap_or_default())?;
            if ui.tree_row(&row.to_string(), &problem.reason.message, 0, None, false)?.clicked && name.is_some() {
                selection.select(problem.entity.as_slice())?;
                viewport.get().map_or(Ok(()), |viewport| viewport.frame(problem.entity.as_slice()))?;
            }
            if let Some(remedy) = &problem.remedy {
                ui.next_tooltip(&problem.reason.hint).and_then(|()| ui.next_enabled(!is_stale))?;
                if ui.button("Fix")? {
                    commands.post(&remedy.command, &remedy.arguments)?;
                }
            }
            ui.end().and_then(|()| ui.end())?;
        }
        ui.end()
    }
}

impl command::Provider for Problems {
    fn run(&mut self, _name: &str, _arguments: &str) -> Result<String> {
        self.check()?;
        let describe = |it: &Problem| {
            Ok(
                json!({ "entity": it.entity, "name": self.name_of(it)?, "message": it.reason.message, "hint": it.reason.hint }),
            )
        };
        Ok(json!({ "problems": self.found.iter().map(describe).collect::<Result<Vec<_>>>()? }).to_string())
    }

    fn unavailable(&mut self, _name: &str) -> Result<Option<String>> {
        Ok(None)
    }
}
