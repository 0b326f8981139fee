//! Noticing that another program has changed the scene's file, and asking before anything is lost.

use mortise_sdk::api::scenes::Provider as _;
use mortise_sdk::{Error, ErrorKind, Result, log};
use sha2::{Digest, Sha256};

use crate::Session;

pub fn digest(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// What a question's later answers do.
pub enum Deed {
    Reload,
    Save(String),
    /// After saving, if that is the third answer.
    Open(String),
}

impl Session {
    /// None if the file cannot be read, when there is nothing in it to protect.
    pub fn digest_on_disk(&self, path: &str) -> Option<String> {
        let mut bytes = Vec::<u8>::new();
        self.imports.files.read(path, &mut bytes).ok().map(|()| digest(&bytes))
    }

    /// Whether a path leads to the document's file, however each is spelt.
    pub fn is_own_file(&self, path: &str) -> Result<bool> {
        let project = std::path::PathBuf::from(self.imports.monitor.project_folder()?);
        let real = |path: &str| project.join(path.replace('\\', "/")).canonicalize().ok();
        Ok(self.path.as_deref().is_some_and(|own| own == path || real(own).is_some_and(|own| Some(own) == real(path))))
    }

    pub fn refuse_if_changed(&self, path: &str) -> Result<()> {
        if self.is_own_file(path)? && self.digest_on_disk(path).is_some_and(|now| Some(now) != self.digest) {
            return Err(Error::new(
                ErrorKind::Busy,
                format!("`{path}` has been changed by another program since it was opened"),
            )
            .with_hint("save under another name, or give `overwrite = true` to replace that version"));
        }
        Ok(())
    }

    pub fn ask(&mut self, title: &str, text: &str, answers: &[&str], deed: Deed) -> Result<()> {
        if let Some(questions) = self.imports.questions.get() {
            self.asked.push((questions.ask(title, text, answers)?, deed));
        }
        Ok(())
    }

    pub fn follow_answers(&mut self) -> Result<()> {
        for (ticket, deed) in std::mem::take(&mut self.asked) {
            match (self.imports.questions.answer(ticket)?, deed) {
                (None, deed) => self.asked.push((ticket, deed)),
                (Some(0), _) => {}
                (_, Deed::Reload) => self.path.clone().map_or(Ok(()), |path| self.open(&path))?,
                (Some(answer), Deed::Open(path)) => {
                    if let (2, Some(own)) = (answer, self.path.clone()) {
                        self.save_and_tell(&own, false)?;
                    }
                    self.open(&path)?;
                }
                (_, Deed::Save(path)) => drop(self.save_and_tell(&path, true)?),
            }
        }
        Ok(())
    }

    pub fn follow_disk(&mut self) -> Result<()> {
        let Some(path) = self.path.clone() else { return Ok(()) };
        let batch = self.imports.files.changes(self.files_cursor)?;
        self.files_cursor = batch.cursor;
        if batch.paths.contains(&path) && self.refuse_if_changed(&path).is_err() {
            let at_stake =
                if self.imports.document.status()?.modified { " Reloading drops your unsaved edits." } else { "" };
            let text = format!("`{path}` has been changed by another program.");
            log::warn!("{text}");
            self.ask("Changed on Disk", &format!("{text}{at_stake}"), &["Keep Mine", "Reload"], Deed::Reload)?;
        }
        Ok(())
    }
}
