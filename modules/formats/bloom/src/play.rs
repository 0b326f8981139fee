//! Playing the world in the project's own game, through its `playCommand`.
//!
//! The command comes with the project, so it runs only after this user has approved it for this folder.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::{Command, Stdio};

use mortise_sdk::api::{clock::Time, command, hook};
use mortise_sdk::{Context, Error, ErrorKind, Result, log};
use serde_json::{Value, json};

use crate::Bloom;
use crate::origin::Origin;

const SCRATCH: &str = "__playtest.world.json";
/// In the per-user folder.
const APPROVALS: &str = "approved-programs.json";

/// A project's folder, and its command.
pub type Approval = (String, String);

impl Bloom {
    fn wanted(&self) -> Result<Approval> {
        let project = self.project_of("")?;
        let command = project
            .play_command()
            .ok_or_else(|| Error::unavailable("the project has no `playCommand` in an editor.project.json"))?;
        Ok((self.imports.monitor.project_folder()?, command.to_owned()))
    }

    /// The file's path and its entries. One that cannot be read approves nothing.
    fn approvals(&self) -> Result<(String, BTreeSet<Approval>)> {
        let path = format!("{}/{APPROVALS}", self.imports.monitor.home_folder()?);
        let entries = std::fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Ok((path, entries.unwrap_or_default()))
    }

    fn play(&mut self) -> Result<Value> {
        let wanted = self.wanted()?;
        if !self.approvals()?.1.contains(&wanted) {
            let text = format!(
                "This project wants to run the program {:?}, which can do all that you can. Run it only if you trust the project.",
                wanted.1
            );
            if let Some(questions) = self.imports.questions.get() {
                self.asked = Some((questions.ask("Run This Program?", &text, &["Cancel", "Run"])?, wanted.clone()));
            }
            return Err(Error::new(ErrorKind::Denied, format!("the program `{}` has not been approved", wanted.1))
                .with_hint("choose Play in Game in the editor, and answer its question"));
        }
        let (mut scene, (folder, program)) = (Vec::<u8>::new(), wanted);
        let scratch = format!("{}/{SCRATCH}", self.project_of("")?.worlds());
        self.imports.document.save(&mut scene)?;
        let world = self.translate(&scratch, &scene)?;
        self.imports.files.write(&scratch, &world)?;
        let mut command = Command::new(Path::new(&folder).join(&program));
        command
            .args(["--world", &scratch])
            .current_dir(&folder)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let game = command
            .spawn()
            .within(format_args!("cannot start `{program}`"))
            .with_hint("build the game, or correct `playCommand`")?;
        log::info!("Started {program} on {scratch}");
        self.games.push(game);
        Ok(json!({ "program": program, "world": scratch }))
    }
}

impl command::Provider for Bloom {
    fn run(&mut self, _name: &str, _arguments: &str) -> Result<String> {
        Ok(self.play()?.to_string())
    }

    fn unavailable(&mut self, _name: &str) -> Result<Option<String>> {
        if self.imports.document.count(Origin::COMPONENT)? == 0 {
            return Ok(Some("the scene is not a Bloom world".to_owned()));
        }
        Ok(self.wanted().err().map(|error| error.message))
    }
}

impl hook::Provider for Bloom {
    fn run(&mut self, _name: &str, _time: Time) -> Result<()> {
        self.games.retain_mut(|game| matches!(game.try_wait(), Ok(None)));
        let Some((ticket, _)) = self.asked else { return Ok(()) };
        let answer = self.imports.questions.answer(ticket)?;
        if let (Some((_, approved)), Some(1)) = (self.asked.take_if(|_| answer.is_some()), answer) {
            let (path, mut approvals) = self.approvals()?;
            approvals.insert(approved);
            self.imports.files.write(&path, &serde_json::to_vec_pretty(&approvals)?)?;
            self.play()?;
        }
        Ok(())
    }
}
