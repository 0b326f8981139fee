//! The block that makes an emitter throw its burst again.

use mortise_sdk::Result;
use mortise_sdk::api::block_provider::{Outcome, Provider, Value};
use mortise_sdk::blocks::Inputs;

use crate::Particles;

impl Provider for Particles {
    mortise_sdk::no_hats!();

    fn run(&mut self, _block: &str, _entity: u64, inputs: Vec<Value>, _progress: Option<f64>) -> Result<Outcome> {
        let (emitter, emitters) =
            (Inputs(&inputs).entity(0), self.show.get().into_iter().flat_map(|show| show.emitters.entries()));
        emitters.filter(|(_, it)| it.entity == Some(emitter)).for_each(|(_, it)| it.value.is_burst_due = true);
        Ok(Outcome::DONE)
    }
}
