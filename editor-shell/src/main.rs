//! The `mortise` program: the command line, and the editor's menus, layout and keymap.
//!
//! It owns no panel and knows no file format. Everything that it does, it asks of a module.

mod cli;
mod editor;

fn main() -> std::process::ExitCode {
    cli::main()
}
