//! One character's tick: it rides its ground, is driven, moves, and presses on what it meets.

use mortise_sdk::api::physics::{Hit, QueryFilter};
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{Quat, Vec3};
use mortise_sdk::physics::Velocity;
use mortise_sdk::serde_json::json;
use mortise_sdk::{Error, Result};

use crate::controller::Capsule;
use crate::records::{Character, Footing, Intent, Motor, State};
use crate::{Imports, read};

/// Metres a second.
const FASTEST_FALL: f32 = 60.0;
/// It presses on a body with no more than this many times that body's weight, or a pebble would shoot away.
const HEAVIEST_LOAD: f32 = 10.0;

pub struct Walker {
    pub entity: u64,
    pub character: Character,
    pub motor: Option<Motor>,
    /// The height of the body that physics was given, and the layers that it collides with.
    pub given: Option<(f32, u32)>,
}

impl Walker {
    pub fn height(&self, state: &State) -> f32 {
        let crouched = self.motor.filter(|_| state.crouched != 0).map(|motor| motor.crouch_height);
        crouched.unwrap_or(f32::MAX).min(self.character.height).max(2.0 * self.character.radius)
    }

    /// Gives it a kinematic body of its present height, which triggers, rays and other bodies meet.
    fn capsule(&mut self, imports: &Imports, state: &State, scale: Vec3) -> Result<Capsule> {
        let (physics, height) = (imports.physics, self.height(state));
        let Character { radius, step_height, max_slope, ref layer, .. } = self.character;
        let layers = match self.given {
            Some((given, layers)) if given == height => layers,
            _ => {
                let known = physics.layers()?.into_iter().find(|known| known.name == *layer);
                let unknown =
                    || Error::invalid(format!("the `layer` of its `character` is `{layer}`, which the project lacks"));
                let layers = known.ok_or_else(|| unknown().with_hint("add it in the Physics panel"))?.collides_with;
                let (size, offset) =
                    (Vec3::new(2.0 * radius, height, 2.0 * radius) / scale.abs(), Vec3::Y * height / 2.0 / scale);
                let collider = json!({ "shape": "capsule", "size": size, "offset": offset, "layer": layer });
                physics.set_body(self.entity, &collider.to_string(), Some(r#"{"kind":"kinematic"}"#))?;
                self.given.insert((height, layers)).1
            }
        };
        let filter = QueryFilter { layers, ignore: self.entity, ..QueryFilter::ALL };
        Ok(Capsule { physics, filter, radius, height, step_height, flatness: max_slope.cos() })
    }

    pub fn advance(
        &mut self,
        imports: &Imports,
        place: &mut Transform,
        state: &mut State,
        intent: &Intent,
        seconds: f32,
    ) -> Result<()> {
        let Imports { physics, world, .. } = *imports;
        let (mut capsule, gravity) = (self.capsule(imports, state, place.scale)?, physics.gravity()?);
        let fall = -gravity.y * self.character.gravity_scale;

        let footing = read::<Footing>(world, self.entity).unwrap_or_default();
        let ground = read::<Transform>(world, footing.entity).filter(|_| state.grounded != 0);
        let carry =
            ground.map_or(Vec3::ZERO, |ground| ground.position + ground.rotation() * footing.local - footing.point);
        let carry = if carry.is_finite() && carry.length() > 1e-4 { carry } else { Vec3::ZERO };
        // Lifted first, so that ground which rose is no obstacle.
        let mut feet = capsule.slide(place.position + Vec3::Y * carry.y.max(0.0), carry.with_y(0.0), true)?.feet;
        feet = capsule.escape(feet)?;

        if let Some(motor) = self.motor {
            let standing = Capsule { height: self.character.height.max(capsule.height), ..capsule };
            state.crouched = (intent.crouch != 0 || state.crouched != 0 && !standing.fits(feet)?).into();
            capsule = self.capsule(imports, state, place.scale)?;
            motor.drive(intent, state, fall, seconds);
        }
        let wish = self.motor.map_or(state.velocity.with_y(0.0), |motor| motor.wish(intent, state));
        let (is_on_foot, level) =
            (state.grounded != 0 && state.velocity.y <= 0.0, state.velocity.with_y(0.0) * seconds);
        let slid = if is_on_foot {
            capsule.walk(feet, level, footing.point.y + carry.y)?
        } else {
            capsule.slide(feet, level, true)?
        };
        feet = slid.feet;
        for wall in &slid.walls {
            self.press(imports, wall, wish, state, seconds)?;
        }

        let mut standing = if is_on_foot { capsule.settle(feet)? } else { None };
        if standing.is_none() {
            if state.grounded != 0 {
                state.velocity += carry.with_y(carry.y.max(0.0)) / seconds;
            }
            (feet, standing) = fly(&capsule, feet, state, fall, seconds)?;
        }
        let mut footing = Footing::default();
        if let Some((landed, hit)) = standing {
            let ground = read::<Transform>(world, hit.entity).unwrap_or(Transform::IDENTITY);
            footing = Footing {
                entity: hit.entity,
                local: ground.rotation().conjugate() * (hit.point - ground.position),
                point: hit.point,
            };
            if let Some(mass) = physics.mass(hit.entity)? {
                physics.apply_force(
                    hit.entity,
                    gravity * self.character.mass.min(HEAVIEST_LOAD * mass),
                    Some(hit.point),
                )?;
            }
            (feet, state.velocity.y) = (landed, 0.0);
        }
        state.grounded = standing.is_some().into();
        if self.motor.and_then(|motor| motor.respawn_below).is_some_and(|lowest| f64::from(feet.y) < lowest) {
            (feet, state.velocity, state.eye) = (state.start, Vec3::ZERO, state.start.y + capsule.height);
        }
        place.position = feet;
        world.insert(<Footing as crate::records::Column>::NAME, &[self.entity], &[footing])
    }

    /// Pushes a body towards the speed that the character wishes for, or loses its speed into a wall.
    fn press(&self, imports: &Imports, wall: &Hit, wish: Vec3, state: &mut State, seconds: f32) -> Result<()> {
        let inwards = -wall.normal.with_y(0.0).normalize_or_zero();
        let mut yielded = 0.0;
        if let Some((mass, velocity)) =
            imports.physics.mass(wall.entity)?.zip(read::<Velocity>(imports.world, wall.entity))
        {
            let speed = velocity.linear.dot(inwards);
            let impulse = (mass * (wish.dot(inwards) - speed)).min(self.character.push_force * seconds);
            if impulse > 0.0 {
                // Through its centre, so that a crate slides and does not topple.
                imports.physics.apply_impulse(wall.entity, inwards * impulse, None)?;
            }
            yielded = (speed + impulse.max(0.0) / mass).max(0.0);
        }
        state.velocity -= inwards * (state.velocity.dot(inwards) - yielded).max(0.0);
        Ok(())
    }
}

/// Rises or falls. Gives where it ends, and the floor if it landed.
fn fly(
    capsule: &Capsule,
    feet: Vec3,
    state: &mut State,
    fall: f32,
    seconds: f32,
) -> Result<(Vec3, Option<(Vec3, Hit)>)> {
    let before = state.velocity.y;
    state.velocity.y = (before - fall * seconds).max(-FASTEST_FALL);
    let rise = (before + state.velocity.y) / 2.0 * seconds;
    let slid = capsule.slide(feet, Vec3::Y * rise, false)?;
    if rise > 0.0 && slid.walls.iter().any(|wall| wall.normal.y < -0.5) {
        state.velocity.y = 0.0;
    }
    let last = slid.walls.last().filter(|_| rise < 0.0);
    // Held up between steep sides, it can at least jump out.
    let is_wedged = slid.walls.len() > 1 && slid.feet.distance(feet) < 1e-4;
    let is_floor = last.map_or(Ok(false), |hit| capsule.is_floor(hit))? || is_wedged;
    Ok((slid.feet, last.filter(|_| is_floor).map(|hit| (slid.feet, *hit))))
}

/// Turns it towards a level direction, quickly but not at once.
pub fn face(place: &mut Transform, direction: Vec3, seconds: f32) {
    if direction.with_y(0.0).length_squared() > 0.01 {
        let goal = Quat::from_rotation_y((-direction.x).atan2(-direction.z));
        place.set_rotation(place.rotation().lerp(goal, (14.0 * seconds).min(1.0)));
    }
}
