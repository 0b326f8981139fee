//! The blocks that lead a character along a path, and change how it moves and is seen.

use mortise_sdk::api::block_provider::{Outcome, Provider, Value};
use mortise_sdk::blocks::{Inputs, unknown};
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::Vec3;
use mortise_sdk::{Error, Result};

use crate::records::{Column, Intent, View};
use crate::{Characters, read};

/// Level metres from a corner at which it has been reached.
const NEAR: f32 = 0.3;
/// It gives up after this many ticks without reaching one.
const PATIENCE: f64 = 1800.0;

impl Characters {
    /// `waited` is the ticks since the last corner; none at the start.
    fn navigate(&mut self, entity: u64, goal: Vec3, waited: Option<f64>) -> Result<Outcome> {
        let world = self.imports.world;
        let here = read::<Transform>(world, entity).ok_or_else(no_character)?.position;
        if waited.is_none() {
            let path = self.imports.navigation.get().map_or(Ok(None), |navigation| navigation.path(here, goal))?;
            self.routes.insert(entity, path.unwrap_or(vec![goal]).into_iter().rev().collect());
        }
        let (route, mut waited) = (self.routes.entry(entity).or_default(), waited.unwrap_or(0.0) + 1.0);
        while route.pop_if(|corner| (*corner - here).with_y(0.0).length() < NEAR).is_some() {
            waited = 0.0;
        }
        let way =
            route.last().filter(|_| waited < PATIENCE).map(|corner| (corner - here).with_y(0.0).normalize_or_zero());
        let intent = Intent { direction: way.unwrap_or_default(), ..read(world, entity).unwrap_or_default() };
        world.insert(Intent::NAME, &[entity], &[intent])?;
        Ok(way.map_or(Outcome::DONE, |_| Outcome::Pending(waited)))
    }
}

fn no_character() -> Error {
    Error::unavailable("the entity is no character with a motor").with_hint("add a Character Motor in the inspector")
}

impl Provider for Characters {
    mortise_sdk::no_hats!();

    fn run(&mut self, block: &str, entity: u64, inputs: Vec<Value>, progress: Option<f64>) -> Result<Outcome> {
        self.follow_document(&self.imports.clock.now()?).and_then(|()| self.follow_copies())?;
        let (inputs, cameras) = (Inputs(&inputs), self.cameras.values_mut().map(|(_, camera)| camera));
        match block {
            "character.navigate" => return self.navigate(entity, inputs.vector(0), progress),
            "character.set" => {
                let walker = self.walkers.values_mut().find(|walker| walker.entity == entity);
                let motor = walker.and_then(|walker| walker.motor.as_mut()).ok_or_else(no_character)?;
                *match inputs.text(0) {
                    "walk speed" => &mut motor.walk_speed,
                    "sprint speed" => &mut motor.sprint_speed,
                    "acceleration" => &mut motor.acceleration,
                    _ => &mut motor.jump_height,
                } = inputs.float(1).clamp(0.0, 500.0);
            }
            "camera.set-view" => cameras.for_each(|camera| {
                camera.view = match inputs.text(0) {
                    "first person" => View::FirstPerson,
                    "third person" => View::ThirdPerson,
                    _ => View::TopDown,
                }
            }),
            "camera.set-distance" => cameras.for_each(|camera| camera.distance = inputs.float(0).clamp(0.0, 1000.0)),
            "camera.set-pitch" => {
                cameras.for_each(|camera| camera.pitch = inputs.float(0).to_radians().clamp(-1.55, 1.55))
            }
            _ => return Err(unknown(block)),
        }
        Ok(Outcome::DONE)
    }
}
