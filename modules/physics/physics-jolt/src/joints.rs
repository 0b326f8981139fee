//! Joints, as Jolt's constraints.

use mortise_backend_kit::MOTOR_FREQUENCY;
use mortise_sdk::api::physics_backend_joints::{self, JointEnds, JointFrame, JointMotor, JointRange};
use mortise_sdk::glam::{Quat, Vec2, Vec3};
use mortise_sdk::{Error, Result, Sink, items};
use oxijolt::{
    AnyConstraintId, ConeConstraint, ConeConstraintSettings, ConstraintError, ConstraintKind, ConstraintRef,
    ConstraintSettings, DistanceConstraint, DistanceConstraintSettings, DistanceRange, FixedConstraint,
    FixedConstraintSettings, HingeConstraint, HingeConstraintSettings, MotorSettings, MotorState, PhysicsWorld,
    PointConstraint, PointConstraintSettings, RVec3, SliderConstraint, SliderConstraintSettings, SpringSettings,
    limits,
};

use crate::simulation::Simulation;
use crate::{Jolt, declined, from_point, from_turn, from_vector, point, vector};

pub struct Joint {
    id: AnyConstraintId,
    ends: JointEnds,
}

/// A joint's frame in the world: its point, its axis and a direction across that.
type Frame = (RVec3, oxijolt::Vec3, oxijolt::Vec3);

impl Simulation {
    fn add_joint<S: ConstraintSettings>(
        &mut self,
        number: u32,
        ends: JointEnds,
        settings: impl FnOnce(Frame, Frame) -> S,
    ) -> Result<()> {
        self.joints.vacancy(number)?;
        let mut side = |body: Option<u32>, frame: JointFrame| {
            let (mut id, mut position, mut rotation) = (self.anchor, frame.position, frame.rotation);
            if let Some(body) = body {
                self.allow_joints(body)?;
                id = self.bodies.get(body)?.id;
                let body = self.world.body(id).map_err(Error::failed)?;
                let turn = Quat::from_array(from_turn(body.rotation()));
                (position, rotation) = (from_point(body.position()) + turn * position, (turn * rotation).normalize());
            }
            Ok::<_, Error>((id, (point(position), vector(rotation * Vec3::X), vector(rotation * Vec3::Y))))
        };
        let (first, second) = (side(ends.first, ends.first_frame)?, side(Some(ends.second), ends.second_frame)?);
        let id = self.world.create_constraint(first.0, second.0, &settings(first.1, second.1)).map_err(declined)?;
        *self.joints.vacancy(number)? = Some(Joint { id: id.into(), ends });
        self.keep_apart(ends, true)
    }

    fn keep_apart(&mut self, ends: JointEnds, is_added: bool) -> Result<()> {
        let Some(first) = ends.first.filter(|_| !ends.collide) else { return Ok(()) };
        self.contacts.keep_apart(first, ends.second, is_added);
        self.world.body_mut(self.bodies.get(ends.second)?.id).map_err(Error::failed)?.invalidate_contact_cache();
        Ok(())
    }
}

impl physics_backend_joints::Provider for Jolt {
    fn add_fixed(&mut self, joint: u32, ends: JointEnds) -> Result<()> {
        self.simulation()?
            .add_joint(joint, ends, |a, b| FixedConstraintSettings::new(a.0, a.1, a.2).frame2(b.0, b.1, b.2))
    }

    fn add_hinge(&mut self, joint: u32, ends: JointEnds, limits: Option<JointRange>) -> Result<()> {
        self.simulation()?.add_joint(joint, ends, |a, b| {
            let hinge = HingeConstraintSettings::new(a.0, a.1, a.2).frame2(b.0, b.1, b.2);
            limits.into_iter().fold(hinge, |hinge, JointRange { min, max }| hinge.limits(min, max))
        })
    }

    fn add_ball(&mut self, joint: u32, ends: JointEnds, cone: Option<f32>) -> Result<()> {
        let simulation = self.simulation()?;
        match cone {
            Some(cone) => {
                simulation.add_joint(joint, ends, |a, b| ConeConstraintSettings::new(a.0, a.1, cone).frame2(b.0, b.1))
            }
            None => simulation.add_joint(joint, ends, |a, b| PointConstraintSettings::new(a.0).point2(b.0)),
        }
    }

    fn add_slider(&mut self, joint: u32, ends: JointEnds, limits: Option<JointRange>) -> Result<()> {
        self.simulation()?.add_joint(joint, ends, |a, b| {
            let slider = SliderConstraintSettings::new(a.0, a.1, a.2).frame2(b.0, b.1, b.2);
            limits.into_iter().fold(slider, |slider, JointRange { min, max }| slider.limits(min, max))
        })
    }

    fn add_distance(&mut self, joint: u32, ends: JointEnds, JointRange { min, max }: JointRange) -> Result<()> {
        self.simulation()?.add_joint(joint, ends, |a, b| {
            DistanceConstraintSettings::new(a.0, b.0).range(DistanceRange::Range { min, max })
        })
    }

    fn add_spring(&mut self, joint: u32, ends: JointEnds, length: f32, stiffness: f32, damping: f32) -> Result<()> {
        self.simulation()?.add_joint(joint, ends, |a, b| {
            let rod =
                DistanceConstraintSettings::new(a.0, b.0).range(DistanceRange::Range { min: length, max: length });
            rod.limits_spring(SpringSettings::StiffnessAndDamping { stiffness, damping })
        })
    }

    fn set_motor(&mut self, joint: u32, motor: Option<JointMotor>) -> Result<()> {
        let simulation = self.simulation()?;
        let (id, world) = (simulation.joints.get(joint)?.id, &mut simulation.world);
        let JointMotor { positional, target, strength } = motor.unwrap_or_default();
        let state =
            motor.map_or(MotorState::Off, |_| if positional { MotorState::Position } else { MotorState::Velocity });
        let spring = SpringSettings::FrequencyAndDamping { frequency: MOTOR_FREQUENCY, damping: 1.0 };
        let settings = MotorSettings::default()
            .spring(spring)
            .force_limits(-strength, strength)
            .torque_limits(-strength, strength);
        let speed = |most: f32| target.clamp(-most, most);
        let set = if let Some(id) = id.downcast::<HingeConstraint>() {
            world.constraint_mut(id).and_then(|mut hinge| {
                hinge.set_motor_settings(settings)?;
                hinge.set_motor_state(state);
                if positional {
                    hinge.set_target_angle(target)
                } else {
                    hinge.set_target_angular_velocity(speed(limits::MAX_ANGULAR_VELOCITY))
                }
            })
        } else if let Some(id) = id.downcast::<SliderConstraint>() {
            world.constraint_mut(id).and_then(|mut slider| {
                slider.set_motor_settings(settings)?;
                slider.set_motor_state(state);
                if positional {
                    slider.set_target_position(target)
                } else {
                    slider.set_target_velocity(speed(limits::MAX_LINEAR_VELOCITY))
                }
            })
        } else {
            return Err(Error::invalid(format!("joint {joint} is neither a hinge nor a slider")));
        };
        set.map_err(declined)
    }

    fn remove_joint(&mut self, joint: u32) -> Result<()> {
        let simulation = self.simulation()?;
        let Joint { id, ends } = simulation.joints.remove(joint)?;
        simulation.world.remove_constraint(id).map_err(Error::failed)?;
        simulation.keep_apart(ends, false)
    }

    fn loads(&mut self, joints: &[u8], loads: &mut Sink<'_>) -> Result<()> {
        let simulation = self.simulation()?;
        let rate = simulation.collision_steps as f32 / simulation.step_seconds;
        for &number in items::<u32>(joints)? {
            let impulses = impulses(&simulation.world, simulation.joints.get(number)?.id).map_err(Error::failed)?;
            loads.extend(&impulses.map(|impulse| impulse * rate))?;
        }
        Ok(())
    }
}

/// The linear and the angular impulse that a constraint gave in the last collision step.
fn impulses(world: &PhysicsWorld, id: AnyConstraintId) -> Result<[f32; 2], ConstraintError> {
    fn of<K: ConstraintKind>(
        world: &PhysicsWorld,
        id: AnyConstraintId,
    ) -> Result<Option<ConstraintRef<'_, K>>, ConstraintError> {
        id.downcast().map(|id| world.constraint(id)).transpose()
    }
    let length = |vector| from_vector(vector).length();
    let with_limit = |across: [f32; 2], limit: f32| Vec2::from(across).extend(limit).length();
    Ok(if let Some(it) = of::<FixedConstraint>(world, id)? {
        [length(it.total_lambda_position()), length(it.total_lambda_rotation())]
    } else if let Some(it) = of::<HingeConstraint>(world, id)? {
        [length(it.total_lambda_position()), with_limit(it.total_lambda_rotation(), it.total_lambda_rotation_limits())]
    } else if let Some(it) = of::<SliderConstraint>(world, id)? {
        [with_limit(it.total_lambda_position(), it.total_lambda_position_limits()), length(it.total_lambda_rotation())]
    } else if let Some(it) = of::<ConeConstraint>(world, id)? {
        [length(it.total_lambda_position()), it.total_lambda_rotation().abs()]
    } else if let Some(it) = of::<PointConstraint>(world, id)? {
        [length(it.total_lambda_position()), 0.0]
    } else {
        [of::<DistanceConstraint>(world, id)?.map_or(0.0, |it| it.total_lambda_position().abs()), 0.0]
    })
}
