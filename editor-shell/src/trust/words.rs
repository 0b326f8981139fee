//! What an import lets a sandboxed module do, for people who have never read its interface.

/// Completes "It may ...".
pub fn ability(interface: &str) -> String {
    let known = match interface.strip_prefix("mortise:").unwrap_or_default() {
        "assets" => "load the project's models and images",
        "animation" => "play the scene's animations",
        "cameras" => "use the scene's cameras",
        "effects" => "run its own shaders on the graphics device",
        "checker" => "ask other modules for the scene's problems",
        "clock" => "read game time, and start, pause and stop the game",
        "command" => "run the commands of other modules directly",
        "commands" => "run commands",
        "document" => "read and change the open scene",
        "files" => "read and write the project's files",
        "frame" => "run the game's frames",
        "game" => "run the game",
        "gamepads" => "see all that you do with a gamepad",
        "hook" => "call the frame hooks of other modules",
        "importer" => "call the importers of other modules",
        "input" => "see the player's actions and the key last pressed, rebind them, and save and replay them",
        "job" | "jobs" | "workers" => "run work in the background",
        "monitor" => "read the log, and see where your project and settings are",
        "overlay" => "read the lines that other modules draw over the scene",
        "panel" => "draw the panels of other modules",
        "physics" => "query and move physical bodies",
        backend if backend.starts_with("physics-backend") => "drive the physics engine directly",
        "profiler" => "see how much time and memory each module takes",
        "questions" => "ask you questions in dialogs",
        "renderer" => "draw in the scene with your graphics card",
        "scene-format" => "call the file formats of other modules",
        "scenes" => "open and save scenes",
        "selection" => "see and change what is selected",
        "storage" => "keep its own data in the project and in saved games",
        "system" => "call the systems of other modules",
        "tool" => "work the viewport tools of other modules",
        "ui" => "show panels and widgets",
        "viewport" => "use the editor's view of the scene",
        "window" => "see all that you type and click in Mortise, and use the clipboard",
        "workbench" => "rearrange the editor's window, and show menus and dialogs in it",
        "world" => "read and change the running game",
        _ => return format!("use all that another module offers as `{}`", printable(interface)),
    };
    known.to_owned()
}

/// A stranger's text, made unable to pass for ours: one short line, with no terminal escapes and
/// no change of direction.
pub fn printable(text: &str) -> String {
    const LONGEST: usize = 200;
    let is_sly =
        |letter: char| letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let ending = text.chars().nth(LONGEST).map(|_| '…');
    text.chars().take(LONGEST).map(|letter| if is_sly(letter) { ' ' } else { letter }).chain(ending).collect()
}
