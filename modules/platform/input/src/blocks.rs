//! The blocks that read the player.

use mortise_sdk::Result;
use mortise_sdk::api::block_provider::{Event, Outcome, Provider, Value};
use mortise_sdk::api::input::Provider as _;
use mortise_sdk::blocks::{Inputs, unknown};

use crate::devices::THRESHOLD;
use crate::{Input, controls, raw};

impl Provider for Input {
    fn run(&mut self, block: &str, _entity: u64, inputs: Vec<Value>, _progress: Option<f64>) -> Result<Outcome> {
        let (name, inputs) = (Inputs(&inputs).text(0), Inputs(&inputs));
        match block {
            "input.key-down" => return Ok(Outcome::of(self.control(name)?.held)),
            "input.key-pressed" => return Ok(Outcome::of(self.control(name)?.pressed)),
            "input.control" => return Ok(Outcome::of(self.control(name)?.value)),
            "input.value" => return Ok(Outcome::of(self.state(name)?.value)),
            "input.action" => {
                let state = self.state(name)?;
                return Ok(Outcome::of(match inputs.text(1) {
                    "pressed" => state.pressed,
                    "released" => state.released,
                    _ => state.held,
                }));
            }
            "input.pointer" => return Ok(Outcome::of(360.0 * self.pointer()?.position[usize::from(name == "y")])),
            "input.lock-pointer" => self.set_captures_pointer(name == "lock")?,
            "input.bind" => self.rebind(name, Some(inputs.text(1).split_whitespace().map(str::to_owned).collect()))?,
            "input.unbind" => self.rebind(name, None)?,
            "input.hold" => {
                if !raw::is_name(name) {
                    self.actions.require(&self.imports, name)?;
                }
                self.session()?
                    .into_iter()
                    .for_each(|session| _ = session.held.insert(name.to_owned(), inputs.float(1)));
            }
            "input.fullscreen" => {
                let window = self.imports.window.get().filter(|_| !self.raw.is_in_editor);
                window.map_or(Ok(()), |window| window.set_fullscreen(name == "on"))?;
            }
            _ => return Err(unknown(block)),
        }
        Ok(Outcome::DONE)
    }

    fn listen(&mut self, hat: &str, _entity: u64) -> Result<()> {
        self.sampled("", hat == "input.when-key").map(drop)
    }

    fn events(&mut self) -> Result<Vec<Event>> {
        let values = self.session()?.into_iter().flat_map(|session| &session.values);
        let pressed =
            values.filter(|(_, [before, now])| *before < THRESHOLD && *now >= THRESHOLD).map(|(name, _)| name);
        let event = |name: &String| {
            let is_key = controls::is_known(name)
                && ![controls::MOUSE_X, controls::MOUSE_Y, controls::WHEEL].contains(&name.as_str());
            let hat = if is_key { "input.when-key" } else { "input.when-action" };
            (is_key || !raw::is_name(name)).then(|| Event {
                hat: hat.to_owned(),
                entity: 0,
                value: name.clone().into(),
            })
        };
        Ok(pressed.filter_map(event).collect())
    }
}
