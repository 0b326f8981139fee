//! The blocks that pause, slow and end a game.

use mortise_sdk::Result;
use mortise_sdk::api::block_provider::{Outcome, Provider, Value};
use mortise_sdk::api::clock::Provider as _;
use mortise_sdk::blocks::{Inputs, unknown};

use crate::Clock;

impl Provider for Clock {
    mortise_sdk::no_hats!();

    fn run(&mut self, block: &str, _entity: u64, inputs: Vec<Value>, _progress: Option<f64>) -> Result<Outcome> {
        match block {
            "game.freeze" => self.set_frozen(Inputs(&inputs).boolean(0)),
            "game.paused" => return Ok(Outcome::of(self.is_frozen)),
            // With no ticks, no script could ever set it back.
            "game.set-speed" => self.set_time_scale(Inputs(&inputs).float(0).clamp(0.01, 5.0)),
            "game.end" => self.stop(),
            _ => Err(unknown(block)),
        }
        .map(|()| Outcome::DONE)
    }
}
