//! Where one entity belongs, given what its parent, its author and the game have each done to it.

use mortise_sdk::columns::Transform;
use mortise_sdk::glam::Vec3;
use serde::{Deserialize, Serialize};

/// Which parts of a transform are meant.
#[derive(Clone, Copy, Default, PartialEq)]
struct Parts {
    position: bool,
    rotation: bool,
    scale: bool,
}

impl Parts {
    const ALL: Self = Self { position: true, rotation: true, scale: true };

    fn differing(one: &Transform, other: &Transform) -> Self {
        Self {
            position: one.position != other.position,
            rotation: one.rotation != other.rotation,
            scale: one.scale != other.scale,
        }
    }

    /// These parts of `chosen`, and the others of `rest`.
    fn pick(self, chosen: &Transform, rest: &Transform) -> Transform {
        Transform {
            position: if self.position { chosen } else { rest }.position,
            rotation: if self.rotation { chosen } else { rest }.rotation,
            scale: if self.scale { chosen } else { rest }.scale,
        }
    }
}

/// An entity's transform in the world, before and after it was settled.
#[derive(Clone, Copy)]
pub struct Move {
    pub from: Transform,
    pub to: Transform,
}

impl Move {
    pub fn none(at: Transform) -> Self {
        Self { from: at, to: at }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Placement {
    /// Relative to the parent, as the document has it.
    authored: Transform,
    /// The same when it was last settled; none if it is new or has a new parent since.
    applied: Option<Transform>,
    /// Relative to the parent, as the game has left it.
    local: Transform,
    /// In the world, when it was last settled.
    settled: Transform,
}

impl Placement {
    pub const NEW: Self =
        Self { authored: Transform::IDENTITY, applied: None, local: Transform::IDENTITY, settled: Transform::IDENTITY };

    /// Of an entity with no parent that stands there.
    pub fn at(place: Transform) -> Self {
        Self { authored: place, applied: Some(place), local: place, settled: place }
    }

    pub fn settled(&self) -> Transform {
        self.settled
    }

    pub fn author(&mut self, authored: Transform) {
        self.authored = authored;
    }

    /// Makes the next `settle` put it wholly where the document has it.
    pub fn start_over(&mut self) {
        self.applied = None;
    }

    /// Keeps it where it was last settled, below a parent that stands there.
    pub fn hang_from(&mut self, parent: &Transform) {
        (self.local, self.applied) = (self.relative(&self.settled, parent), Some(self.authored));
    }

    /// Takes in all that happened since the last call. `current` is what the world holds. An edit
    /// overrides only the parts that it changed, and an `independent` entity ignores its parent's move.
    pub fn settle(&mut self, current: Transform, parent: &Move, independent: bool) -> Move {
        // Parts that the game left alone keep their exact values, so rounding cannot build up in them.
        let played = Parts::differing(&current, &self.settled);
        if played != Parts::default() {
            self.local = played.pick(&self.relative(&current, &parent.from), &self.local);
        }
        let edited = self.applied.map_or(Parts::ALL, |applied| Parts::differing(&applied, &self.authored));
        self.local = edited.pick(&self.authored, &self.local);
        self.applied = Some(self.authored);

        let carried = parent.from != parent.to;
        let moved = if carried && !independent { Parts::ALL } else { edited };
        let to = moved.pick(&parent.to.then(&self.local), &current);
        if carried && independent {
            self.local = self.relative(&to, &parent.to);
        }
        Move { from: std::mem::replace(&mut self.settled, to), to }
    }

    /// The inverse of [`Transform::then`]. Along an axis that the parent flattens, `local` stands.
    fn relative(&self, world: &Transform, parent: &Transform) -> Transform {
        let unturn = parent.rotation().conjugate();
        let unscale = |value: Vec3, otherwise| {
            let value = value / parent.scale;
            Vec3::select(value.is_finite_mask(), value, otherwise)
        };
        Transform {
            position: unscale(unturn * (world.position - parent.position), self.local.position),
            rotation: (unturn * world.rotation()).normalize().to_array(),
            scale: unscale(world.scale, self.local.scale),
        }
    }
}
