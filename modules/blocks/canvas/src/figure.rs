//! A script as shapes and words, with the places where other blocks fit.

use mortise_block_language::Slot;
use mortise_sdk::api::math::Color;
use mortise_sdk::glam::Vec2;

use crate::outline;

/// The index of the blocks that show where a drop would go.
pub const GHOST: u32 = u32::MAX;

/// What a press on a piece takes hold of.
#[derive(Clone)]
pub enum Role {
    Block,
    Field(usize, Slot),
    Parameter(String),
    /// It passes through.
    Ornament,
}

pub enum Paint {
    /// From the piece's top left.
    Shape {
        outline: Vec<Vec2>,
        fill: Color,
        edge: Color,
    },
    Text(String, Color),
}

pub struct Piece {
    /// Its index in its script.
    pub block: u32,
    pub at: Vec2,
    pub size: Vec2,
    pub role: Role,
    pub paint: Paint,
}

/// Where blocks can go, by the index of a block that is there.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Top,
    After(u32),
    Body(u32, usize),
    Slot(u32, usize),
}

#[derive(Clone, Copy)]
pub struct Socket {
    pub place: Place,
    /// The top left of what would go there.
    pub at: Vec2,
    /// Of a slot.
    pub size: Vec2,
    /// A block follows it in the stack.
    pub is_followed: bool,
    pub takes_only_booleans: bool,
}

impl Socket {
    pub fn in_stack(place: Place, at: Vec2, is_followed: bool) -> Self {
        Self { place, at, size: Vec2::ZERO, is_followed, takes_only_booleans: false }
    }
}

#[derive(Default)]
pub struct Figure {
    pub size: Vec2,
    /// From the back.
    pub pieces: Vec<Piece>,
    pub sockets: Vec<Socket>,
}

impl Figure {
    pub fn of(piece: Piece) -> Self {
        Self { size: piece.size, pieces: vec![piece], sockets: Vec::new() }
    }

    pub fn add(&mut self, other: Self, at: Vec2) {
        self.size = self.size.max(at + other.size);
        self.pieces.extend(other.pieces.into_iter().map(|piece| Piece { at: piece.at + at, ..piece }));
        self.sockets.extend(other.sockets.into_iter().map(|socket| Socket { at: socket.at + at, ..socket }));
    }

    /// The foremost that can be pressed there.
    pub fn piece_at(&self, point: Vec2) -> Option<&Piece> {
        self.pieces.iter().rev().find(|piece| match (&piece.role, &piece.paint) {
            (Role::Ornament, _) | (_, Paint::Text(..)) => false,
            (_, Paint::Shape { outline, .. }) => outline::contains(outline, point - piece.at),
        })
    }

    /// A block's own shape.
    pub fn body_of(&self, block: u32) -> Option<&Piece> {
        self.pieces.iter().find(|piece| piece.block == block && matches!(piece.role, Role::Block))
    }
}
