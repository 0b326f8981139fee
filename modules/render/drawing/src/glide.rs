//! Drawing between ticks. What a tick moved is shown part of the way from where it was.

use mortise_sdk::api::clock::Time;
use mortise_sdk::columns::Transform;

/// A move of more metres than this in one tick is a jump, and is not smoothed.
const JUMP: f32 = 10.0;

/// The frame as a [`Glide`] needs it.
#[derive(Clone, Copy, Default)]
pub struct Pace {
    /// The last tick that ran.
    pub tick: u64,
    /// How many ticks the frame ran.
    pub ticks: u32,
    /// From the last tick towards the next. At 0, as when paused or with one tick a frame, nothing lags.
    pub fraction: f32,
}

impl Pace {
    /// Call this once a frame, after its ticks.
    pub fn follow(&mut self, time: &Time) {
        *self =
            Self { tick: time.tick, ticks: time.tick.saturating_sub(self.tick) as u32, fraction: time.interpolation };
    }
}

/// Where an entity is, and where it is coming from.
#[derive(Clone, Copy)]
pub struct Glide {
    to: Transform,
    /// Where it was one tick earlier, and the tick that it reached `to` in.
    from: Option<(Transform, u64)>,
    /// The last tick after which something other than a tick moved it.
    nudged: Option<u64>,
}

impl Glide {
    /// At rest.
    pub fn at(place: Transform) -> Self {
        Self { to: place, from: None, nudged: None }
    }

    /// Notes where the world has it after this frame's ticks.
    pub fn move_to(&mut self, place: Transform, pace: Pace) {
        let before = std::mem::replace(&mut self.to, place);
        if before == place {
            return;
        }
        // What moves in every frame is smooth already.
        let is_by_frame = self.nudged.is_some_and(|tick| tick + u64::from(pace.ticks) == pace.tick);
        self.nudged = (pace.ticks == 0).then_some(pace.tick);
        let is_smooth =
            pace.ticks > 0 && !is_by_frame && before.position.distance(place.position) <= JUMP * pace.ticks as f32;
        self.from = is_smooth.then(|| (between(&before, &place, 1.0 - 1.0 / pace.ticks as f32), pace.tick));
    }

    /// Whether it will be shown somewhere else in a later frame, even if it is not moved.
    pub fn is_moving(&self, pace: Pace) -> bool {
        self.from.is_some_and(|(_, tick)| tick == pace.tick) && pace.fraction > 0.0
    }

    /// Where to draw it.
    pub fn shown(&self, pace: Pace) -> Transform {
        self.from.filter(|_| self.is_moving(pace)).map_or(self.to, |(from, _)| between(&from, &self.to, pace.fraction))
    }
}

pub fn between(from: &Transform, to: &Transform, fraction: f32) -> Transform {
    Transform {
        position: from.position.lerp(to.position, fraction),
        rotation: from.rotation().lerp(to.rotation(), fraction).to_array(),
        scale: from.scale.lerp(to.scale, fraction),
    }
}

#[cfg(test)]
mod tests {
    use mortise_sdk::glam::Vec3;

    use super::*;

    /// Where an entity is drawn in each frame, given as its tick, its fraction and the entity's X.
    fn drawn(frames: &[(u64, f32, f32)]) -> Vec<f32> {
        let (mut pace, mut glide) = (Pace::default(), Glide::at(Transform::IDENTITY));
        let draw = |&(tick, interpolation, x): &(u64, f32, f32)| {
            pace.follow(&Time { tick, interpolation, delta: 0.0, frame: 0, elapsed: 0.0, playing: true, session: 1 });
            glide.move_to(Transform { position: Vec3::X * x, ..Transform::IDENTITY }, pace);
            glide.shown(pace).position.x
        };
        frames.iter().map(draw).collect()
    }

    #[test]
    fn a_steady_mover_is_drawn_one_tick_behind_at_any_frame_rate() {
        let frames = [(1, 0.25, 1.0), (1, 0.75, 1.0), (2, 0.25, 2.0), (4, 0.5, 4.0), (5, 0.5, 4.0)];
        assert_eq!(drawn(&frames), [0.25, 0.75, 1.25, 3.5, 4.0]);
    }

    #[test]
    fn a_pause_a_jump_and_a_move_between_ticks_are_drawn_as_they_are() {
        assert_eq!(drawn(&[(1, 0.0, 1.0), (2, 0.5, 50.0), (2, 0.75, 51.0), (3, 0.25, 52.0)]), [1.0, 50.0, 51.0, 52.0]);
    }
}
