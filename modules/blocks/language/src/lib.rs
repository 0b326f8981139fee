//! Blocks as data: their tree, their text form, the record that holds them, and the vocabulary that modules
//! contribute. Nothing here runs one.

mod catalog;
pub mod numbers;
mod parse;
mod print;
mod record;
mod tokens;
mod tree;

pub use catalog::{Access, Catalog, Category, Definition, Shape, Slot, SlotKind, Word, label_words};
pub use parse::{MOST_DEPTH, parse};
pub use print::print;
pub use record::{Record, Scheduling, Script, Settings};
pub use tree::{Block, Input, each_block};
