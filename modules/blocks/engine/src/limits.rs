//! The limits that docs/blocks.md states. A *turn* is one turn of a loop or one call of a custom block.

/// Turns between two looks at the clock and the limits.
pub const SLICE: u64 = 1 << 13;
/// The turns that a block of a module counts as.
pub const REQUEST_TURNS: usize = 16;
/// Work on this many items or characters counts as a turn.
pub const ITEMS_A_TURN: usize = 16;
/// A game's script that runs this many turns in one tick is stopped.
pub const GAME_TURNS: u64 = 20_000_000;
/// By the tick clock, these stand for Scratch's half second without a yield and its share of a frame.
pub const WARP_TURNS: u64 = 4_000_000;
/// See [`WARP_TURNS`].
pub const FRAME_TURNS: u64 = 200_000;
/// The values in one script's stack.
pub const STACK: usize = 1 << 20;
/// Clones at once, in a game and in a Scratch project.
pub const CLONES: [usize; 2] = [50_000, 300];
/// The items of a list or a dictionary, likewise.
pub const ITEMS: [usize; 2] = [1_000_000, 200_000];
/// The items of them all.
pub const ALL_ITEMS: usize = 32_000_000;
/// The UTF-16 units of one text.
pub const TEXT: usize = 1 << 24;
/// The bytes of them all.
pub const ALL_TEXT: usize = 512 << 20;
