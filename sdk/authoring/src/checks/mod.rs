//! Testing a built module in the real kernel, by what its manifest says that it does.

pub(crate) mod contributions;
mod files;
mod panels;
mod physics;
mod playing;
mod scene;

use std::path::Path;

use mortise_kernel::Kernel;
use mortise_manifest::{Import, Manifest, Placement, Take};
use mortise_registry::Package;
use mortise_sdk::api::log::Level;
use mortise_sdk::api::monitor::Monitor;
use mortise_sdk::contributions::{Command, Hook, Panel, Schema, System};
use mortise_sdk::{Context, Error, Result};

use self::contributions::declared;
use crate::build::Built;
use crate::interfaces::is_the_kernels;
use crate::tools;
use crate::trial::{self, Trial};

/// One thing that was tried.
#[derive(Clone, Debug)]
pub struct Check {
    /// What, such as `system spin`.
    pub name: String,
    /// Where the module ran; none if the check ran none of its code in the kernel.
    pub placement: Option<Placement>,
    /// How it went; an error is a failure.
    pub outcome: Result<Verdict>,
}

/// How a check went that did not fail.
#[derive(Clone, Debug)]
pub enum Verdict {
    /// With what was seen.
    Passed(String),
    /// With why it could not be tried.
    Skipped(String),
}

/// Runs every check, once for each form that was built, and then the module's own tests. `others` are
/// modules to run beside it, such as the providers of a third party's interfaces.
pub fn run(built: &Built, others: &[Package]) -> Result<Vec<Check>> {
    let manifest = &built.package.manifest;
    let mut checks = Vec::new();
    for key in manifest.contributes.keys() {
        let outcome = contributions::check(manifest, key).within(Manifest::FILE);
        checks.push(Check { name: format!("contributes {key}"), placement: None, outcome });
    }
    let placements = trial::placements(manifest);
    if placements.is_empty() {
        return Err(Error::unsupported("none of what was built runs on this system").with_hint("leave out --target"));
    }
    for placement in placements {
        let trial = Trial::new(&built.package, placement, others, &built.locations)?;
        let mut runner = Runner { trial: &trial, placement, checks: &mut checks };
        runner.try_all(&built.job.folder)?;
    }
    if let Some(mut command) = built.language.map(|language| language.own_tests(&built.job)).transpose()?.flatten() {
        // Tests that use `mortise-testing` are programs of their own, with no bundle beside them.
        command.env("MORTISE_BUNDLE", &built.locations.bundle);
        let outcome = tools::step(&mut command).map(|()| Verdict::Passed(tools::line(&command)));
        checks.push(Check { name: "own tests".to_owned(), placement: None, outcome });
    }
    Ok(checks)
}

/// Runs the checks for one placement.
struct Runner<'a> {
    trial: &'a Trial,
    placement: Option<Placement>,
    checks: &'a mut Vec<Check>,
}

impl Runner<'_> {
    fn try_all(&mut self, folder: &Path) -> Result<()> {
        let (trial, manifest) = (self.trial, &self.trial.manifest);
        let started = if manifest.has_code() { "loaded and linked" } else { "it has no code" };
        self.attempt("start", |_| Ok(Verdict::Passed(started.to_owned())));
        for (interface, import) in &manifest.imports {
            self.attempt(format!("import {interface}"), |_| providers(trial, interface, *import));
        }
        for schema in declared::<Schema>(manifest) {
            self.attempt(format!("schema {}", schema.name), |kernel| scene::check_schema(trial, kernel, &schema));
        }
        for system in declared::<System>(manifest) {
            self.attempt(format!("system {}", system.schedule.name), |kernel| playing::system(trial, kernel, &system));
        }
        for hook in declared::<Hook>(manifest) {
            self.attempt(format!("hook {}", hook.schedule.name), |kernel| playing::hook(trial, kernel, &hook));
        }
        for command in declared::<Command>(manifest) {
            self.attempt(format!("command {}", command.name), |kernel| playing::command(trial, kernel, &command));
        }
        for panel in declared::<Panel>(manifest) {
            self.attempt(format!("panel {}", panel.name), |kernel| panels::draw(trial, kernel, &panel));
        }
        files::try_samples(self, folder)?;
        if manifest.exports.contains_key("mortise:physics-backend") {
            physics::conform(self);
        }
        Ok(())
    }

    /// Runs a check in a kernel of its own, so that one fault spoils no other check. An error in the
    /// log fails it too.
    fn attempt(&mut self, name: impl Into<String>, check: impl FnOnce(&Kernel) -> Result<Verdict>) {
        let outcome = self.trial.start().and_then(|kernel| {
            let outcome = check(&kernel);
            let log = kernel.import::<Monitor>()?.messages(0)?.messages;
            if outcome.is_err() {
                let own = log.iter().filter(|message| *message.module == *self.trial.manifest.name);
                own.take(20).for_each(|message| eprintln!("{}: {}", message.module, message.text));
            }
            match (outcome, log.iter().find(|message| message.level == Level::Error)) {
                (Ok(Verdict::Passed(_)), Some(logged)) => {
                    Err(Error::failed(format!("`{}` logged an error: {}", logged.module, logged.text)))
                }
                (outcome, _) => outcome,
            }
        });
        self.checks.push(Check { name: name.into(), placement: self.placement, outcome });
    }
}

/// Says who serves an import.
fn providers(trial: &Trial, interface: &str, import: Import) -> Result<Verdict> {
    if is_the_kernels(interface) {
        return Ok(Verdict::Passed("from the kernel".to_owned()));
    }
    let mut names = Vec::new();
    for (name, member) in &trial.members {
        match member.exports.get(interface) {
            Some(offered) if offered.serves(import.version) => names.push(name.to_string()),
            Some(offered) => {
                return Err(Error::unsupported(format!("it needs {}, but `{name}` has {offered}", import.version))
                    .with_hint(format!("ask for the lower version in module.toml, or update `{name}`")));
            }
            None => {}
        }
    }
    Ok(match (&names[..], import.take) {
        ([], Take::All) => Verdict::Passed("it takes any number of providers".to_owned()),
        ([], _) => Verdict::Skipped("nothing here provides it; add a module that does with --with DIR".to_owned()),
        _ => Verdict::Passed(format!("from {}", names.join(", "))),
    })
}
