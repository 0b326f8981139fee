//! Writes each finished edit to a journal until the scene is saved, and offers the journal of an editor
//! that ended without closing. It also tells when another editor has the project open.
//!
//! A journal is handed to the system at once but not synced, so it outlives the program, and a power
//! cut may take its last seconds.

mod desk;

use std::path::PathBuf;

use mortise_sdk::api::{clock::Time, command, hook};
use mortise_sdk::serde_json::{self, Value, json};
use mortise_sdk::{Context, Error, Result, log};

use crate::desk::{About, Desk};

mortise_sdk::module!(Journal);

/// Bytes of entries that a journal may always hold. Past this and four times its scene, it starts afresh.
const ROOMY: usize = 64 << 20;
const ANSWERS: [&str; 3] = ["Not Now", "Discard", "Recover"];

struct Journal {
    imports: Imports,
    /// Made in the first frame.
    desk: Option<Desk>,
    abandoned: Vec<Desk>,
    /// The question about the last of those.
    ticket: Option<u64>,
    /// The bytes that may still be added.
    room: usize,
}

impl Journal {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports, desk: None, abandoned: Vec::new(), ticket: None, room: 0 })
    }

    fn about(&self) -> Result<About> {
        let Imports { monitor, scenes, .. } = self.imports;
        Ok(About { project: monitor.project_folder()?, scene: scenes.path()?, digest: scenes.digest()? })
    }

    fn start(&mut self) -> Result<()> {
        if self.desk.is_some() {
            return Ok(());
        }
        let (root, about) = (PathBuf::from(self.imports.monitor.home_folder()?).join("journals"), self.about()?);
        let survey = Desk::survey(&root, &about.project);
        self.desk =
            Some(Desk::create(&root, about).within(format_args!("cannot keep a journal in {}", root.display()))?);
        for other in survey.running {
            let scene = other.scene.map_or(String::new(), |scene| format!(", at `{scene}`"));
            log::warn!("another editor has this project open{scene}; neither will save over the other without asking");
        }
        self.abandoned = survey.abandoned;
        self.offer()
    }

    fn offer(&mut self) -> Result<()> {
        if let Some(desk) = self.abandoned.last() {
            let scene = desk.about.scene.as_ref().map_or("a new scene".to_owned(), |scene| format!("`{scene}`"));
            let text = format!("An editor ended without closing, while it had unsaved edits to {scene}.");
            log::info!("{text} `scene.recover` opens them.");
            self.ticket = Some(self.imports.questions.ask("Recover Unsaved Edits?", &text, &ANSWERS)?);
        }
        Ok(())
    }

    fn recover(&mut self, discard: bool) -> Result<Value> {
        let Imports { document, scenes, .. } = self.imports;
        if !discard && document.status()?.modified {
            return Err(
                Error::unavailable("the scene has unsaved edits").with_hint("save it first, or give `discard = true`")
            );
        }
        let left = self.abandoned.last().ok_or_else(|| Error::unavailable("there is nothing to recover"))?;
        document.recover(&left.read()?)?;
        scenes.adopt(left.about.scene.as_deref(), left.about.digest.as_deref())?;
        // The old journal goes only once this editor's holds the same.
        self.write()?;
        self.abandoned.pop().into_iter().for_each(Desk::remove);
        Ok(json!({ "path": scenes.path()? }))
    }

    fn write(&mut self) -> Result<()> {
        let (document, about) = (self.imports.document, self.about()?);
        let Some(desk) = &mut self.desk else { return Ok(()) };
        if !document.status()?.modified {
            return desk.clear().and_then(|()| desk.describe(about));
        }
        let mut bytes = Vec::<u8>::new();
        let is_whole = document.journal(!desk.has_journal() || self.room == 0, &mut bytes)?;
        self.room = if is_whole { ROOMY.max(4 * bytes.len()) } else { self.room.saturating_sub(bytes.len()) };
        desk.describe(about)?;
        desk.write(&bytes, is_whole)
            .within("unsaved edits are not being journalled")
            .with_hint("save, and free some space")
    }
}

impl hook::Provider for Journal {
    fn run(&mut self, _name: &str, _time: Time) -> Result<()> {
        self.start()?;
        let answer = self.ticket.map(|ticket| self.imports.questions.answer(ticket)).transpose()?.flatten();
        self.ticket.take_if(|_| answer.is_some());
        match answer {
            Some(1) => {
                self.abandoned.pop().into_iter().for_each(Desk::remove);
                self.offer()?;
            }
            Some(2) => drop(self.recover(false)?),
            _ => {}
        }
        self.write()
    }
}

impl command::Provider for Journal {
    fn run(&mut self, _name: &str, arguments: &str) -> Result<String> {
        self.start()?;
        Ok(self.recover(serde_json::from_str::<Value>(arguments)?["discard"] == true)?.to_string())
    }

    fn unavailable(&mut self, _name: &str) -> Result<Option<String>> {
        self.start()?;
        Ok(self.abandoned.is_empty().then(|| "no editor has left any behind".to_owned()))
    }
}

impl Drop for Journal {
    /// The editor has asked about unsaved edits by now.
    fn drop(&mut self) {
        self.desk.take().into_iter().for_each(Desk::remove);
    }
}
