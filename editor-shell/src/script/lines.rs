//! `mortise shell`: a command on each line of stdin, and a JSON reply on each line of stdout.

use std::io::{self, BufRead, IsTerminal, Write};

use mortise_sdk::{Error, Result, command_line};
use serde_json::{Value, json};

use super::Script;

/// Gives how many lines failed. A script stops at the first, unless it is to `keep_going`; a person never does.
pub fn serve(script: &Script, keep_going: bool) -> Result<usize> {
    let (is_typed, mut failures) = (io::stdin().is_terminal(), 0);
    let prompt = || is_typed.then(|| eprint!("> "));
    if is_typed {
        eprintln!("Type `help` for the commands, or `help NAME` for one. Ctrl+D ends.");
    }
    prompt();
    for (number, bytes) in (1..).zip(io::stdin().lock().split(b'\n')) {
        let bytes = bytes?;
        let line = str::from_utf8(&bytes).map(|line| line.trim_start_matches('\u{feff}').trim());
        if !line.is_ok_and(|line| line.is_empty() || line.starts_with('#')) {
            let line = line.map_err(|_| Error::invalid("the line is not UTF-8").with_hint("save the script as UTF-8"));
            let reply = match line.and_then(|line| answer(script, line)) {
                Ok(result) => json!({ "ok": true, "result": result }),
                Err(Error { message, hint, .. }) => {
                    failures += 1;
                    json!({ "ok": false, "line": number, "error": { "message": message, "hint": hint } })
                }
            };
            writeln!(io::stdout(), "{reply}")?;
        }
        if failures > 0 && !keep_going && !is_typed {
            return Ok(failures);
        }
        prompt();
    }
    script.finish().map(|()| failures)
}

fn answer(script: &Script, line: &str) -> Result<Value> {
    let mut words = line.split_whitespace();
    if words.next() != Some("help") {
        let (name, arguments) = command_line::parse(line, &script.commands)?;
        return script.run(name, &arguments);
    }
    let wanted = words.next().unwrap_or_default();
    let fitting = script.commands.iter().filter(|command| command.name.starts_with(wanted));
    Ok(fitting.map(|command| (command_line::usage(command), Value::from(command.description.as_str()))).collect())
}
