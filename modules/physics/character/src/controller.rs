//! Moving a capsule through the world with sweeps alone, so that it behaves alike on every backend.
//!
//! It keeps a thin gap to all that it touches, and never enters a body: it pushes with impulses.

use mortise_sdk::Result;
use mortise_sdk::api::physics::{Hit, Physics, Probe, QueryFilter};
use mortise_sdk::glam::{Quat, Vec3};

/// The gap, in metres.
pub const SKIN: f32 = 0.02;
/// Travel shorter than this many metres is none.
const NEGLIGIBLE: f32 = 1e-5;
/// How many surfaces one move may slide along.
const SLIDES: usize = 4;
/// An edge that the capsule meets higher up its side than this holds nothing up.
const LEAST_SUPPORT: f32 = 0.1;

pub struct Capsule {
    pub physics: Physics,
    pub filter: QueryFilter,
    pub radius: f32,
    pub height: f32,
    pub step_height: f32,
    /// The cosine of the steepest slope that it stands on.
    pub flatness: f32,
}

/// Where a slide ended.
pub struct Slid {
    pub feet: Vec3,
    /// The surfaces that were too steep to walk on, or all of them in the air.
    pub walls: Vec<Hit>,
}

impl Capsule {
    fn center(&self, feet: Vec3) -> Vec3 {
        feet + Vec3::Y * self.height / 2.0
    }

    /// Goes as far along `travel` as the gap allows.
    fn sweep(&self, feet: Vec3, travel: Vec3) -> Result<(Vec3, Option<Hit>)> {
        let (direction, length) = travel.normalize_and_length();
        if length < NEGLIGIBLE {
            return Ok((feet, None));
        }
        let (probe, reach) = (Probe::Capsule((self.radius, self.height)), direction * (length + 2.0 * SKIN));
        let hit = self.physics.cast_shape(probe, self.center(feet), Quat::IDENTITY, reach, self.filter)?;
        let free = |hit: &Hit| hit.distance - SKIN / (-hit.normal.dot(direction)).max(0.5);
        let hit = hit.filter(|hit| free(hit) < length);
        Ok((feet + direction * hit.map_or(length, |hit| free(&hit).max(0.0)), hit))
    }

    /// Whether there is room for it, bodies that can be pushed apart.
    pub fn fits(&self, feet: Vec3) -> Result<bool> {
        let (probe, filter) = (Probe::Capsule((self.radius - SKIN / 2.0, self.height - SKIN)), self.filter);
        Ok(self
            .physics
            .overlap(probe, self.center(feet), Quat::IDENTITY, QueryFilter { dynamic: false, ..filter })?
            .is_empty())
    }

    /// Steps out of whatever has moved into it. Dynamic bodies are pushed out by the backend instead.
    pub fn escape(&self, mut feet: Vec3) -> Result<Vec3> {
        let probe = Probe::Capsule((self.radius + SKIN / 2.0, self.height + SKIN));
        for _ in 0..SLIDES {
            let hits = self.physics.overlap(
                probe,
                self.center(feet),
                Quat::IDENTITY,
                QueryFilter { dynamic: false, ..self.filter },
            )?;
            match hits.into_iter().max_by(|one, other| one.distance.total_cmp(&other.distance)) {
                Some(hit) if hit.distance > SKIN / 10.0 => feet += hit.normal * hit.distance,
                _ => break,
            }
        }
        Ok(feet)
    }

    /// Whether a hit is on something to stand on. On an edge the hit's own normal leans, so a short ray
    /// finds that of the top.
    pub fn is_floor(&self, hit: &Hit) -> Result<bool> {
        if hit.normal.y >= self.flatness || hit.normal.y < LEAST_SUPPORT {
            return Ok(hit.normal.y >= self.flatness);
        }
        let above = hit.point - hit.normal.with_y(0.0).normalize_or_zero() * SKIN + Vec3::Y * 3.0 * SKIN;
        let top = self.physics.cast_ray(above, Vec3::Y * -6.0 * SKIN, self.filter)?;
        Ok(top.is_some_and(|top| top.distance > 0.0 && top.normal.y >= self.flatness))
    }

    /// Moves along `travel`, and then along what it meets. On foot, a slope keeps the heading and
    /// anything steeper is an upright wall.
    pub fn slide(&self, mut feet: Vec3, mut travel: Vec3, is_on_foot: bool) -> Result<Slid> {
        let (mut walls, mut last, wanted) = (Vec::new(), None::<Vec3>, travel);
        for _ in 0..SLIDES {
            let (reached, hit) = self.sweep(feet, travel)?;
            travel -= reached - std::mem::replace(&mut feet, reached);
            let Some(hit) = hit else { break };
            if is_on_foot && hit.normal.y >= self.flatness {
                travel.y = -travel.with_y(0.0).dot(hit.normal) / hit.normal.y;
                continue;
            }
            walls.push(hit);
            if !is_on_foot && travel.y < 0.0 && self.is_floor(&hit)? {
                break;
            }
            let normal = if is_on_foot { hit.normal.with_y(0.0).normalize_or_zero() } else { hit.normal };
            travel -= normal * travel.dot(normal).min(0.0);
            if let Some(other) = last.replace(normal).filter(|other| travel.dot(*other) < -NEGLIGIBLE) {
                let crease = other.cross(normal).normalize_or_zero();
                travel = crease * travel.dot(crease);
            }
            if travel.dot(wanted) <= 0.0 {
                break;
            }
        }
        Ok(Slid { feet, walls })
    }

    /// Walks along level `travel` from ground at the height `floor`, up a step if that gets it farther.
    pub fn walk(&self, feet: Vec3, travel: Vec3, floor: f32) -> Result<Slid> {
        let level = self.slide(feet, travel, true)?;
        if level.walls.is_empty() || self.step_height == 0.0 {
            return Ok(level);
        }
        let (raised, _) = self.sweep(feet, Vec3::Y * self.step_height)?;
        let over = self.slide(raised, travel, true)?;
        let (landed, hit) = self.sweep(over.feet, Vec3::Y * (feet.y - over.feet.y - SKIN))?;
        let progress = |to: Vec3| (to - feet).dot(travel);
        let is_better = progress(landed) > progress(level.feet) + 0.05 * travel.length_squared();
        Ok(match hit.filter(|hit| is_better && hit.point.y - floor <= self.step_height + SKIN / 2.0) {
            Some(hit) if self.is_floor(&hit)? => Slid { feet: landed, walls: over.walls },
            _ => level,
        })
    }

    /// Comes down to ground that is within a step, if there is any.
    pub fn settle(&self, feet: Vec3) -> Result<Option<(Vec3, Hit)>> {
        let (landed, hit) = self.sweep(feet, Vec3::NEG_Y * (self.step_height + SKIN))?;
        let Some(hit) = hit else { return Ok(None) };
        if self.is_floor(&hit)? {
            return Ok(Some((landed, hit)));
        }
        // At the foot of a steep slope it leans on that, with the floor right below.
        let below = self.physics.cast_ray(landed + Vec3::Y * SKIN, Vec3::Y * -5.0 * SKIN, self.filter)?;
        Ok(below.filter(|below| below.normal.y >= self.flatness).map(|below| (landed, below)))
    }
}
