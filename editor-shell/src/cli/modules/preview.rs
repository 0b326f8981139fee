//! What a change does, or would do.

use std::collections::BTreeSet;

use mortise_kernel::Locations;
use mortise_manifest::{Lock, LockedModule, ModuleName, Source};
use mortise_player::report::Report;
use mortise_registry::Plan;
use mortise_sdk::Result;
use serde::Serialize;

use super::describe::{Details, details};
use crate::trust::Consent;

#[derive(Default, Serialize)]
pub struct Preview {
    /// `mortise.toml` or the lock is changed.
    pub changed: bool,
    pub dry_run: bool,
    /// As `NAME VERSION`. An updated module is in both.
    pub added: Vec<String>,
    pub removed: Vec<String>,
    pub modules: Vec<Move>,
    pub slots: Vec<Rebinding>,
    pub built: Vec<ModuleName>,
    /// The title of the change that is rolled back.
    pub undone: Option<String>,
    /// The editor could open before, and cannot after.
    pub breaks_editor: bool,
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub total: usize,
}

/// A module that joins, leaves or is replaced.
#[derive(Serialize)]
pub struct Move {
    name: ModuleName,
    from: Option<String>,
    to: Option<String>,
    /// Of what it becomes.
    details: Option<Details>,
}

#[derive(Serialize)]
pub struct Rebinding {
    interface: String,
    from: Option<ModuleName>,
    to: Option<ModuleName>,
}

impl Preview {
    /// The differences between the locks.
    pub fn between(before: Option<&Lock>, plan: &Plan, locations: &Locations, consent: &Consent) -> Result<Self> {
        let (empty, after) = (Lock::default(), &plan.shared);
        let before = before.unwrap_or(&empty);
        let mut details = details(plan, locations, consent)?;
        let mut preview = Self { total: after.modules.len(), ..Self::default() };
        for name in before.modules.iter().chain(&after.modules).map(|locked| &locked.name).collect::<BTreeSet<_>>() {
            let [old, new] = [before, after].map(|lock| lock.modules.iter().find(|locked| locked.name == *name));
            let identity = |locked: &LockedModule| (locked.version.clone(), locked.source.clone(), locked.placement);
            if old.map(identity) != new.map(identity) {
                let (from, to) = (old.map(release), new.map(release));
                preview.removed.extend(from.iter().map(|from| format!("{name} {from}")));
                preview.added.extend(to.iter().map(|to| format!("{name} {to}")));
                let place = details.iter().position(|details| details.row.name == *name && !details.row.overridden);
                let details = place.filter(|_| new.is_some()).map(|place| details.swap_remove(place));
                preview.modules.push(Move { name: name.clone(), from, to, details });
            }
        }
        for interface in before.slots.keys().chain(after.slots.keys()).collect::<BTreeSet<_>>() {
            let [from, to] = [before, after].map(|lock| lock.slots.get(interface).cloned());
            preview.slots.extend((from != to).then(|| Rebinding { interface: interface.clone(), from, to }));
        }
        Ok(preview)
    }

    pub fn report(self) -> Result<Report> {
        self.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
        let mut lines: Vec<_> = self.undone.iter().map(|title| format!("Undoing: {title}")).collect();
        self.modules.iter().for_each(|moved| moved.describe(&mut lines));
        lines.extend(self.slots.iter().map(|Rebinding { interface, to, .. }| match to {
            Some(provider) => format!("{interface} is provided by {provider}"),
            None => format!("{interface} has no chosen provider"),
        }));
        lines.extend(
            self.built.iter().map(|name| format!("{} {name}", if self.dry_run { "Would build" } else { "Built" })),
        );
        let state = match (self.changed, self.dry_run) {
            (false, _) => "is up to date",
            (true, false) => "was written",
            (true, true) => "would be written, but this is a dry run",
        };
        lines.push(format!("{} {state}; modules: {}", Lock::FILE, self.total));
        Ok(Report { text: lines.join("\n"), json: serde_json::to_value(self)? })
    }
}

impl Move {
    fn describe(&self, lines: &mut Vec<String>) {
        let Self { name, from, to, details } = self;
        lines.push(match (from, to, details) {
            (Some(from), Some(to), Some(details)) if from == to => {
                format!("~ {name} {to}, now {}", details.row.origin())
            }
            (Some(from), Some(to), _) => format!("~ {name} {from} -> {to}"),
            (None, Some(to), _) => format!("+ {name} {to}"),
            (from, None, _) => format!("- {name} {}", from.as_deref().unwrap_or_default()),
        });
        if let Some(details) = details.as_ref().filter(|details| !details.trusted) {
            lines.extend(details.may.iter().map(|ability| format!("    may {ability}")));
            lines.push(format!("    runs once you trust it, in the editor or with `mortise trust grant {name}`"));
        }
    }
}

fn release(locked: &LockedModule) -> String {
    match &locked.source {
        Source::Git { commit, .. } => format!("{} ({commit:.10})", locked.version),
        _ => locked.version.to_string(),
    }
}
