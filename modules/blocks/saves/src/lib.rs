//! Saved games for blocks: named values in slots, kept with the player's storage.

use mortise_sdk::api::block_provider::{Outcome, Provider, Value};
use mortise_sdk::api::storage::Scope::Player;
use mortise_sdk::blocks::{Inputs, unknown};
use mortise_sdk::serde_json::{self, Value as Json};
use mortise_sdk::{Context, Result};

mortise_sdk::module!(Saves);

const FIRST_SLOT: &str = "1";

struct Saves {
    imports: Imports,
    /// With the session in which it was chosen.
    slot: Option<(u32, String)>,
}

/// What the keys of a slot start with. As JSON, no slot's is the start of another's.
fn prefix(slot: &str) -> String {
    format!("{}/", Json::from(slot))
}

impl Saves {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports, slot: None })
    }

    fn read(&self, key: &str) -> Result<Option<Value>> {
        let mut bytes = Vec::<u8>::new();
        let stored = self.imports.storage.get(Player, key, &mut bytes)?.then(|| serde_json::from_slice(&bytes));
        Ok(stored.transpose().within(format_args!("the saved {key}"))?.map(|json| match json {
            Json::Bool(boolean) => boolean.into(),
            Json::String(text) => text.into(),
            other => other.as_f64().map_or_else(|| other.to_string().into(), Value::Number),
        }))
    }
}

impl Provider for Saves {
    mortise_sdk::no_hats!();

    fn run(&mut self, block: &str, _entity: u64, inputs: Vec<Value>, _progress: Option<f64>) -> Result<Outcome> {
        let (storage, session, name) =
            (self.imports.storage, self.imports.clock.now()?.session, Inputs(&inputs).text(0));
        let slot =
            self.slot.as_ref().filter(|(chosen_in, _)| *chosen_in == session).map_or(FIRST_SLOT, |(_, slot)| slot);
        let key = prefix(slot) + name;
        match block {
            "saves.value" => return Ok(Outcome::of(self.read(&key)?.or(inputs.get(1).cloned()).unwrap_or("".into()))),
            "saves.has" => return Ok(Outcome::of(self.read(&key)?.is_some())),
            "saves.slot-used" => return Ok(Outcome::of(!storage.keys(Player, &prefix(name))?.is_empty())),
            "saves.use-slot" => self.slot = Some((session, name.to_owned())),
            "saves.put" => {
                let json = match inputs.get(1) {
                    Some(Value::Number(number)) if number.is_finite() => Json::from(*number),
                    Some(Value::Number(number)) => number.to_string().replace("inf", "Infinity").into(),
                    Some(Value::Boolean(boolean)) => (*boolean).into(),
                    _ => Inputs(&inputs).text(1).into(),
                };
                // A loop that saves the same again need not wait for the disk.
                if self.read(&key).ok().flatten().as_ref() != inputs.get(1) {
                    storage.put(Player, &key, json.to_string().as_bytes())?;
                }
            }
            "saves.forget" => storage.remove(Player, &key)?,
            "saves.delete-slot" => {
                storage.keys(Player, &prefix(name))?.iter().try_for_each(|key| storage.remove(Player, key))?
            }
            _ => return Err(unknown(block)),
        }
        storage.commit(Player).inspect_err(|_| _ = storage.revert(Player)).map(|()| Outcome::DONE)
    }
}
