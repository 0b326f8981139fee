//! The `mortise` program: the command line, and the editor's menus, layout and keymap.
//!
//! It owns no panel and knows no file format. Everything that it does, it asks of a module. What it
//! keeps to itself is the choice of which code may run.

mod cli;
mod editor;
mod live;
mod script;
mod start;
mod trail;
mod trust;

pub use crate::cli::main;
pub use crate::live::{Live, News};
