//! The blocks that build the HUD and hear of its use.

use mortise_sdk::api::block_provider::{Event, Outcome, Provider, Value};
use mortise_sdk::api::hud::Provider as _;
use mortise_sdk::blocks::{Inputs, unknown};
use mortise_sdk::serde_json::{Value as Json, json};
use mortise_sdk::{Error, Result};

use crate::Hud;

impl Provider for Hud {
    fn run(&mut self, block: &str, entity: u64, inputs: Vec<Value>, _progress: Option<f64>) -> Result<Outcome> {
        let (id, it, screen) = (Inputs(&inputs).text(0), Inputs(&inputs), self.screen()?);
        let missing = || {
            Error::not_found(format!("the HUD has nothing called `{id}`"))
                .with_hint("make it with a `show` block first")
        };
        let placed = |kind: &str, (key, content): (&str, Json)| json!({ "kind": kind, key: content, "anchor": it.text(2), "x": it.float(3), "y": it.float(4), "shown": true });
        let properties = match block {
            "hud.value" => return Ok(Outcome::of(screen.elements.get(id).ok_or_else(missing)?.reading())),
            "hud.exists" => return Ok(Outcome::of(screen.elements.contains_key(id))),
            "hud.say" | "hud.think" => {
                return self.speak(entity, id, block == "hud.think", it.float(1)).map(|()| Outcome::DONE);
            }
            "hud.remove" => return self.remove(id).map(|()| Outcome::DONE),
            "hud.clear" | "hud.focus" | "hud.set-font" => {
                match block {
                    "hud.clear" => screen.elements.clear(),
                    "hud.focus" => screen.focused = Some(id.to_owned()),
                    _ => id.clone_into(&mut screen.font),
                }
                return Ok(Outcome::DONE);
            }
            "hud.label" | "hud.button" | "hud.toggle" | "hud.input" => placed(&block[4..], ("text", it.text(1).into())),
            "hud.bar" | "hud.slider" => placed(&block[4..], ("value", it.float(1).into())),
            "hud.image" => placed("image", ("image", it.text(1).into())),
            "hud.panel" => {
                json!({ "kind": "panel", "background": it.text(1), "width": it.float(2), "height": it.float(3), "shown": true })
            }
            _ if !screen.elements.contains_key(id) => return Err(missing()),
            "hud.set-number" => json!({ it.text(1): it.float(2) }),
            "hud.set-color" => json!({ it.text(1).replace("text colour", "color"): it.text(2) }),
            "hud.set-text" => json!({ "text": it.text(1) }),
            "hud.put-in" => json!({ "parent": it.text(1) }),
            "hud.set-shown" => json!({ "shown": it.text(1) == "shown" }),
            _ => return Err(unknown(block)),
        };
        self.set(id, &properties.to_string()).map(|()| Outcome::DONE)
    }

    fn listen(&mut self, _hat: &str, _entity: u64) -> Result<()> {
        self.screen().map(drop)
    }

    fn events(&mut self) -> Result<Vec<Event>> {
        let batch = self.uses(self.heard)?;
        self.heard = batch.cursor;
        Ok(batch
            .uses
            .into_iter()
            .map(|used| Event { hat: "hud.when-used".to_owned(), entity: 0, value: used.id.into() })
            .collect())
    }
}
