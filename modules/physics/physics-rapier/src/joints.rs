//! Joints, each as one of Rapier's generic joints.

use std::collections::BTreeMap;
use std::f32::consts::TAU;

use mortise_backend_kit::{MOTOR_FREQUENCY, Numbered};
use mortise_sdk::api::physics_backend_joints::{self, JointEnds, JointFrame, JointMotor, JointRange};
use mortise_sdk::{Error, Result, Sink, items};
use rapier3d::prelude::{
    GenericJointBuilder, ImpulseJointHandle, JointAxesMask, JointAxis, MotorModel, PhysicsWorld, RigidBodyHandle,
};

use crate::{Rapier, loads, pose};

/// In radians a second: the spring that stands in for a least length, which Rapier's joints lack.
const STRUT_FREQUENCY: f32 = 60.0 * TAU;
/// How fast a motor makes up a difference in speed, in 1/s. Its strength is what holds it back.
const MOTOR_GRIP: f32 = 1e4;

pub struct Joints {
    /// The body that stands for the world.
    anchor: RigidBodyHandle,
    /// Each with the axis that a motor may drive.
    joints: Numbered<(ImpulseJointHandle, Option<JointAxis>)>,
    /// The joints with a least length that is short of their greatest.
    struts: BTreeMap<u32, (ImpulseJointHandle, f32)>,
}

impl Joints {
    pub fn new(anchor: RigidBodyHandle) -> Self {
        Self { anchor, joints: Numbered::new("joint"), struts: BTreeMap::new() }
    }

    /// Switches each strut on while its ends are too close, or will be after this step.
    pub fn hold_apart(&self, world: &mut PhysicsWorld) {
        for &(handle, least) in self.struts.values() {
            let Some(joint) = world.impulse_joints.get_mut(handle, false) else { continue };
            let ends = [(joint.body1(), joint.data.local_anchor1()), (joint.body2(), joint.data.local_anchor2())];
            let [first, second] = ends.map(|(body, anchor)| {
                let (body, seconds) = (&world.bodies[body], world.integration_parameters.dt);
                let point = body.position() * anchor;
                point
                    + (body.velocity_at_point(point)
                        + if body.is_dynamic() { world.gravity * seconds } else { Default::default() })
                        * seconds
            });
            joint.data.motor_axes.set(JointAxesMask::LIN_X, first.distance(second) < least);
        }
    }
}

impl Rapier {
    fn add_joint(
        &mut self,
        number: u32,
        ends: JointEnds,
        joint: GenericJointBuilder,
        driven: Option<JointAxis>,
    ) -> Result<ImpulseJointHandle> {
        let simulation = self.simulation()?;
        let first = *ends.first.map_or(Ok(&simulation.joints.anchor), |first| simulation.bodies.get(first))?;
        let second = *simulation.bodies.get(ends.second)?;
        let frame = |frame: JointFrame| pose(frame.position, frame.rotation.to_array());
        let joint = joint.local_frame1(frame(ends.first_frame)).local_frame2(frame(ends.second_frame));
        let place = simulation.joints.joints.vacancy(number)?;
        let handle = simulation.world.insert_impulse_joint(first, second, joint.contacts_enabled(ends.collide));
        Ok(place.insert((handle, driven)).0)
    }
}

/// A joint that is free along one axis, within `limits`.
fn single_axis(locked: JointAxesMask, axis: JointAxis, limits: Option<JointRange>) -> GenericJointBuilder {
    let joint = GenericJointBuilder::new(locked);
    limits.map_or(joint, |JointRange { min, max }| joint.limits(axis, [min, max]))
}

/// A joint whose X stands for the distance between its ends.
fn between_points() -> GenericJointBuilder {
    GenericJointBuilder::new(JointAxesMask::empty()).coupled_axes(JointAxesMask::LIN_AXES)
}

impl physics_backend_joints::Provider for Rapier {
    fn add_fixed(&mut self, joint: u32, ends: JointEnds) -> Result<()> {
        self.add_joint(joint, ends, GenericJointBuilder::new(JointAxesMask::LOCKED_FIXED_AXES), None).map(drop)
    }

    fn add_hinge(&mut self, joint: u32, ends: JointEnds, limits: Option<JointRange>) -> Result<()> {
        let hinge = single_axis(JointAxesMask::LOCKED_REVOLUTE_AXES, JointAxis::AngX, limits);
        self.add_joint(joint, ends, hinge, Some(JointAxis::AngX)).map(drop)
    }

    fn add_ball(&mut self, joint: u32, ends: JointEnds, cone: Option<f32>) -> Result<()> {
        let ball = GenericJointBuilder::new(JointAxesMask::LOCKED_SPHERICAL_AXES);
        let swings = JointAxesMask::ANG_Y | JointAxesMask::ANG_Z;
        let ball = cone.map_or(ball, |cone| ball.coupled_axes(swings).limits(JointAxis::AngY, [0.0, cone]));
        self.add_joint(joint, ends, ball, None).map(drop)
    }

    fn add_slider(&mut self, joint: u32, ends: JointEnds, limits: Option<JointRange>) -> Result<()> {
        let slider = single_axis(JointAxesMask::LOCKED_PRISMATIC_AXES, JointAxis::LinX, limits);
        self.add_joint(joint, ends, slider, Some(JointAxis::LinX)).map(drop)
    }

    fn add_distance(&mut self, joint: u32, ends: JointEnds, JointRange { min, max }: JointRange) -> Result<()> {
        let rope = between_points().limits(JointAxis::LinX, [0.0, max]);
        let strut = rope.motor_position(JointAxis::LinX, min, STRUT_FREQUENCY.powi(2), 2.0 * STRUT_FREQUENCY);
        let handle = self.add_joint(joint, ends, if min > 0.0 { strut } else { rope }, None)?;
        self.simulation()?.joints.struts.extend((0.0 < min && min < max).then_some((joint, (handle, min))));
        Ok(())
    }

    fn add_spring(&mut self, joint: u32, ends: JointEnds, length: f32, stiffness: f32, damping: f32) -> Result<()> {
        let spring = between_points().motor_position(JointAxis::LinX, length, stiffness, damping);
        self.add_joint(joint, ends, spring.motor_model(JointAxis::LinX, MotorModel::ForceBased), None).map(drop)
    }

    fn set_motor(&mut self, joint: u32, motor: Option<JointMotor>) -> Result<()> {
        let simulation = self.simulation()?;
        let (handle, driven) = *simulation.joints.joints.get(joint)?;
        let (Some(axis), Some(joint)) = (driven, simulation.world.impulse_joints.get_mut(handle, true)) else {
            return Err(Error::invalid(format!("joint {joint} is neither a hinge nor a slider")));
        };
        let Some(JointMotor { positional, target, strength }) = motor else {
            joint.data.motor_axes.remove(axis.into());
            return Ok(());
        };
        let frequency = MOTOR_FREQUENCY * TAU;
        if positional {
            joint.data.set_motor(axis, target, 0.0, frequency * frequency, 2.0 * frequency)
        } else {
            joint.data.set_motor(axis, 0.0, target, 0.0, MOTOR_GRIP)
        }
        .set_motor_max_force(axis, strength);
        Ok(())
    }

    fn remove_joint(&mut self, joint: u32) -> Result<()> {
        let simulation = self.simulation()?;
        simulation.joints.struts.remove(&joint);
        simulation.world.remove_impulse_joint(simulation.joints.joints.remove(joint)?.0);
        Ok(())
    }

    fn loads(&mut self, joints: &[u8], loads: &mut Sink<'_>) -> Result<()> {
        let simulation = self.simulation()?;
        // Rapier keeps the impulses of the last substep.
        let parameters = &simulation.world.integration_parameters;
        let rate = parameters.num_solver_iterations as f32 / parameters.dt;
        for &number in items::<u32>(joints)? {
            let (handle, _) = *simulation.joints.joints.get(number)?;
            let Some(joint) = simulation.world.impulse_joints.get(handle) else { continue };
            loads.extend(&loads::impulses(joint, &simulation.world.bodies).map(|impulse| impulse * rate))?;
        }
        Ok(())
    }
}
