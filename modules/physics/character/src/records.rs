//! The records and columns of module.toml.

use bytemuck::{Pod, Zeroable};
use mortise_sdk::glam::Vec3;
use serde::Deserialize;

pub const CHARACTER: &str = "character";
pub const MOTOR: &str = "motor";
pub const FOLLOW_CAMERA: &str = "follow-camera";

#[derive(Clone, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Character {
    pub radius: f32,
    pub height: f32,
    pub step_height: f32,
    pub max_slope: f32,
    pub mass: f32,
    pub push_force: f32,
    pub gravity_scale: f32,
    pub layer: String,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Driver {
    Player,
    Game,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Motor {
    pub driver: Driver,
    pub walk_speed: f32,
    pub sprint_speed: f32,
    pub crouch_speed: f32,
    pub crouch_height: f32,
    pub acceleration: f32,
    pub air_control: f32,
    pub jump_height: f32,
    pub coyote_time: f32,
    pub jump_buffer: f32,
    pub respawn_below: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum View {
    FirstPerson,
    ThirdPerson,
    TopDown,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct FollowCamera {
    pub view: View,
    pub target: Option<String>,
    pub distance: f32,
    pub pitch: f32,
    pub mouse_sensitivity: f32,
    pub turn_speed: f32,
}

/// A value that is a column of the world.
pub trait Column: Pod {
    const NAME: &str;
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct State {
    /// Apart from that of the ground under it.
    pub velocity: Vec3,
    pub grounded: u32,
    pub crouched: u32,
    /// Seconds for which it may still jump, and for which a jump is still wanted.
    pub coyote_left: f32,
    pub buffer_left: f32,
    /// Where it looks: radians about Y from -Z, and above where its camera started.
    pub yaw: f32,
    pub pitch: f32,
    /// The height of its eyes in the world, which trails behind steps and crouching.
    pub eye: f32,
    pub start: Vec3,
}

impl Column for State {
    const NAME: &str = "character-state";
}

#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Intent {
    pub direction: Vec3,
    pub jump: u32,
    pub sprint: u32,
    pub crouch: u32,
}

impl Column for Intent {
    const NAME: &str = "character-intent";
}

#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Footing {
    /// 0 in the air.
    pub entity: u64,
    /// Where it touches that entity: in the entity's space, and in the world at the time.
    pub local: Vec3,
    pub point: Vec3,
}

impl Column for Footing {
    const NAME: &str = "character-footing";
}

impl Column for mortise_sdk::columns::Transform {
    const NAME: &str = Self::NAME;
}

impl Column for mortise_sdk::physics::Velocity {
    const NAME: &str = Self::NAME;
}
