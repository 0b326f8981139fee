//! Locked axes. Jolt has them, but oxijolt allows them neither for a body with a joint nor for one that
//! cannot travel at all. Such a body is held by a constraint to the world instead.

use mortise_sdk::glam::Vec3;
use mortise_sdk::physics::Velocity;
use mortise_sdk::physics::backend::Body;
use mortise_sdk::{Error, Result};
use oxijolt::{AllowedDofs, SixDofAxis, SixDofConstraintAxis, SixDofConstraintSettings, SwingType};

use crate::bodies::Made;
use crate::simulation::Simulation;
use crate::{declined, from_point, from_turn, from_vector, vector};

const TRAVEL: u32 = 7;

pub fn needs_constraint(flags: u32) -> bool {
    flags & TRAVEL == TRAVEL
}

/// What the locks among a body's `flags` leave free.
pub fn freedom(flags: u32) -> AllowedDofs {
    use AllowedDofs as Dofs;
    let all = [
        Dofs::TRANSLATION_X,
        Dofs::TRANSLATION_Y,
        Dofs::TRANSLATION_Z,
        Dofs::ROTATION_X,
        Dofs::ROTATION_Y,
        Dofs::ROTATION_Z,
    ];
    let free = (0..).zip(all).filter(|(bit, _)| flags & 1 << bit == 0).map(|(_, free)| free);
    free.reduce(|one, other| one | other).unwrap_or(Dofs::ALL)
}

impl Simulation {
    /// Ties a body to the world where it is now.
    pub fn lock(&mut self, made: &mut Made) -> Result<()> {
        use SixDofConstraintAxis::{RotationX, RotationY, RotationZ, TranslationX, TranslationY, TranslationZ};
        // Only the constraint's X turns independently of the other two, so it gets the odd one out.
        let turning = made.row.flags >> 3 & 7;
        let twist = if turning.count_ones() == 1 { turning } else { !turning }.trailing_zeros() as usize % 3;
        let axes = [twist, (twist + 1) % 3, (twist + 2) % 3];
        let position = self.world.body(made.id).map_err(Error::failed)?.position();
        let mut settings =
            SixDofConstraintSettings::new(position, vector(Vec3::AXES[axes[0]]), vector(Vec3::AXES[axes[1]]))
                .swing_type(SwingType::Pyramid);
        let bits = axes.into_iter().chain(axes.map(|axis| axis + 3));
        for (bit, axis) in bits.zip([TranslationX, TranslationY, TranslationZ, RotationX, RotationY, RotationZ]) {
            settings = settings.axis(axis, if made.row.has(1 << bit) { SixDofAxis::Fixed } else { SixDofAxis::Free });
        }
        made.lock = Some(self.world.create_constraint(self.anchor, made.id, &settings).map_err(declined)?.into());
        Ok(())
    }

    /// Ties a held body again, after it was put somewhere else.
    pub fn relock(&mut self, number: u32) -> Result<()> {
        self.remake(number, |simulation, made| {
            made.lock.take().map_or(Ok(()), |lock| simulation.world.remove_constraint(lock)).map_err(Error::failed)?;
            simulation.lock(made)
        })
    }

    /// Makes a body fit to have a joint. One with Jolt's own locks has none yet.
    pub fn allow_joints(&mut self, number: u32) -> Result<()> {
        let made = self.bodies.get(number)?;
        if !made.row.has(Body::LOCKS) || made.lock.is_some() {
            return Ok(());
        }
        self.remake(number, |simulation, made| {
            let body = simulation.world.body(made.id).map_err(Error::failed)?;
            let velocity =
                Velocity { linear: from_vector(body.linear_velocity()), angular: from_vector(body.angular_velocity()) };
            made.row = Body {
                position: from_point(body.position()),
                rotation: from_turn(body.rotation()),
                velocity,
                ..made.row
            };
            simulation.contacts.spoil();
            simulation.destroy(made)?;
            // The body is gone, so this is no fault that one joint can be refused for.
            simulation.create(made, true).map_err(|error| Error::failed(error.message))
        })
    }

    fn remake(&mut self, number: u32, change: impl FnOnce(&mut Self, &mut Made) -> Result<()>) -> Result<()> {
        let mut made = self.bodies.remove(number)?;
        let outcome = change(self, &mut made);
        *self.bodies.vacancy(number)? = Some(made);
        outcome
    }
}
