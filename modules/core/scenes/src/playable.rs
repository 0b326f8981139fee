//! Refusing to play or build a scene whose run-time data has no module.

use std::collections::{BTreeMap, BTreeSet};

use mortise_sdk::api::build_hook::{self, GameInfo};
use mortise_sdk::api::{clock::Time, hook};
use mortise_sdk::contributions::{self, Kind, Schema};
use mortise_sdk::{Context, Error, Result};

use crate::Session;

/// In `ignore-records`, stands for every component.
const EVERY: &str = "*";

impl Session {
    /// The components that no module of this run defines, each with the first entity that has it.
    fn undefined(&self) -> Result<BTreeMap<String, String>> {
        let (document, mut undefined) = (self.imports.document, BTreeMap::new());
        let mut known: BTreeSet<_> = self.settings.ignore_records.iter().cloned().collect();
        if known.contains(EVERY) {
            return Ok(undefined);
        }
        known.extend(contributions::read::<Schema>(self.imports.modules)?.into_iter().map(|schema| schema.value.name));
        for entity in document.entities()? {
            for component in document.components(&entity.id)?.into_iter().filter(|name| !known.contains(name)) {
                undefined.entry(component).or_insert_with(|| match entity.parent {
                    Some(_) => format!("\"{}\" ({})", entity.name, entity.id),
                    None => "the scene itself".to_owned(),
                });
            }
        }
        Ok(undefined)
    }

    pub(crate) fn check_playable(&self) -> Result<()> {
        let mut undefined = self.undefined()?;
        if undefined.is_empty() {
            return Ok(());
        }
        let mut owners = BTreeMap::new();
        for absent in self.imports.modules.absent_contributions(Schema::KEY)? {
            let Ok(schema) = serde_json::from_str::<Schema>(&absent.value) else { continue };
            if absent.locked || absent.editor_only || schema.inert {
                undefined.remove(&schema.name);
            } else {
                owners.insert(schema.name, absent.module);
            }
        }
        if undefined.is_empty() {
            return Ok(());
        }
        let records: Vec<_> = undefined.iter().map(|(name, entity)| format!("`{name}` of {entity}")).collect();
        let fix = |name| match owners.get(name) {
            Some(module) => format!("run `mortise add {module}`"),
            None => format!("add the module that defines `{name}` to mortise.toml"),
        };
        let fixes = Vec::from_iter(undefined.keys().map(fix).collect::<BTreeSet<_>>()).join(", and ");
        Err(Error::unavailable(format!("no module of the game handles the record {}", records.join(", nor ")))
            .with_hint(format!(
                "{fixes}; to do without, list the record in `ignore-records` under `[settings.\"mortise/scenes\"]`"
            )))
    }
}

impl hook::Provider for Session {
    fn run(&mut self, name: &str, time: Time) -> Result<()> {
        if name == "scene-visit" {
            return self.follow_visit(&time);
        } else if name != "playable" {
            return self.follow_answers().and(self.follow_disk());
        }
        if self.checked_session.replace(time.session) == Some(time.session) {
            return Ok(());
        }
        let verdict = self.check_playable();
        if let (Err(_), Some(clock)) = (&verdict, self.imports.clock.get()) {
            clock.stop()?;
        }
        verdict.within("the scene cannot be played")
    }
}

impl build_hook::Provider for Session {
    fn needed_files(&mut self, _: GameInfo) -> Result<Vec<String>> {
        self.check_playable().map(|()| Vec::new())
    }

    /// The game's scenes have been checked, and it lacks the manifests that excuse some records.
    fn game_settings(&mut self, _: GameInfo) -> Result<String> {
        Ok(serde_json::json!({ "ignore-records": [EVERY] }).to_string())
    }
}
