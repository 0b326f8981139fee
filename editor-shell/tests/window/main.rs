//! The editor as a user meets it: the real program in a real window, driven by pointer and keys.
//!
//! With `MORTISE_SCREENSHOTS` set to a folder, the tests save pictures of their steps there.

mod archives;
mod blocks;
mod brushes;
mod building;
mod comforts;
mod guards;
mod inspector;
mod jobs;
mod journey;
mod modules;
mod outliner;
mod playing;
mod profiler;
mod session;
mod shell;
mod viewport;
