//! Those of the motion, looks and sensing blocks that are no mere arithmetic on the entity's own fields.

use mortise_sdk::api::block_provider::{Outcome, Provider, Value};
use mortise_sdk::blocks::{Inputs, unknown};
use mortise_sdk::columns::{Look, Transform, rotation_from_euler};
use mortise_sdk::glam::{EulerRot, Quat, Vec3};
use mortise_sdk::render::HIDDEN;
use mortise_sdk::{Error, Result};

use crate::Entities;

impl Provider for Entities {
    mortise_sdk::no_hats!();

    fn run(&mut self, block: &str, entity: u64, inputs: Vec<Value>, _progress: Option<f64>) -> Result<Outcome> {
        let (world, inputs) = (self.imports.world, Inputs(&inputs));
        let place = |entity| {
            let missing = || {
                Error::not_found("there is no such entity")
                    .with_hint("choose one from the menu; the scene itself has no place")
            };
            world.get::<Transform>(Transform::NAME, entity).ok_or_else(missing)
        };
        let (axis, family) =
            (["x", "y", "z"].iter().position(|axis| *axis == inputs.text(0)).unwrap_or(0), || self.tree.family(entity));
        let turn = |rotation: Quat| {
            world.write(Transform::NAME, &[entity], &[Transform { rotation: rotation.into(), ..place(entity)? }])
        };
        let angles = || place(entity).map(|own| own.rotation().to_euler(EulerRot::YXZ)).map(|(y, x, z)| [x, y, z]);
        match block {
            "sensing.position-of" => return Ok(Outcome::of(place(inputs.entity(1))?.position[axis])),
            "sensing.distance" => {
                return Ok(Outcome::of(place(entity)?.position.distance(place(inputs.entity(0))?.position)));
            }
            "sensing.exists" => return Ok(Outcome::of(place(inputs.entity(0)).is_ok())),
            "motion.rotation" => return Ok(Outcome::of((f64::from(angles()?[axis]).to_degrees() * 1e3).round() / 1e3)),
            "looks.shown" => return Ok(Outcome::of(world.read(HIDDEN, &[entity], &mut [0_u8; 0]).is_err())),
            "looks.mix" => {
                let [from, to] = [inputs.color(0)?, inputs.color(1)?].map(|it| Vec3::new(it.red, it.green, it.blue));
                let [red, green, blue] =
                    (from.lerp(to, inputs.float(2)) * 255.0).round().to_array().map(|part| part as u8);
                return Ok(Outcome::of(format!("#{red:02x}{green:02x}{blue:02x}")));
            }
            "motion.set-rotation" => {
                let mut angles = angles()?;
                angles[axis] = inputs.float(1).to_radians();
                turn(Quat::from_euler(EulerRot::YXZ, angles[1], angles[0], angles[2]))?;
            }
            "motion.point-towards" => {
                let way = place(inputs.entity(0))?.position - place(entity)?.position;
                let (yaw, rise) = ((-way.x).atan2(-way.z), way.y.atan2(way.x.hypot(way.z)));
                turn(rotation_from_euler(match inputs.text(1) {
                    "in 2D" => [0.0, 0.0, way.y.atan2(way.x)],
                    "upright" => [0.0, yaw, 0.0],
                    _ => [rise, yaw, 0.0],
                }))?;
            }
            "sensing.parent" => return Ok(Outcome::of(Value::Entity(self.tree.parent(entity).unwrap_or(0)))),
            "motion.attach" => place(entity)
                .and(place(inputs.entity(0)))
                .and_then(|_| self.tree.attach(entity, Some(inputs.entity(0))))?,
            "motion.detach" => place(entity).and_then(|_| self.tree.attach(entity, None))?,
            "looks.show" => world.remove(HIDDEN, &family())?,
            "looks.hide" => place(entity).and_then(|_| world.insert(HIDDEN, &family(), &[0_u8; 0]))?,
            "looks.set-color" => {
                let (color, look) =
                    (inputs.color(0)?, place(entity).map(|_| world.get(Look::NAME, entity).unwrap_or_default())?);
                let look = Look { color: Vec3::new(color.red, color.green, color.blue), colored: 1, ..look };
                world.insert(Look::NAME, &[entity], &[look])?;
            }
            _ => return Err(unknown(block)),
        }
        Ok(Outcome::DONE)
    }
}
