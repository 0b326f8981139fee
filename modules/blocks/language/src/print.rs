//! Writing the text form.

use mortise_sdk::serde_json::Value;

use crate::tokens::{NOT_LEVEL, OPERATORS, is_plain_variable};
use crate::{Block, Input, numbers};

/// One script, with no line feed at its end.
pub fn print(script: &[Block]) -> String {
    let mut text = String::new();
    stack(script, 0, &mut text);
    text.pop();
    text
}

fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

fn variable(sigil: char, name: &str) -> String {
    if !name.is_empty() && name.chars().all(is_plain_variable) {
        format!("{sigil}{name}")
    } else {
        format!("{sigil}{}", quoted(name))
    }
}

fn stack(blocks: &[Block], depth: usize, text: &mut String) {
    let indent = "    ".repeat(depth);
    for block in blocks {
        let assignment =
            |sigil, name: &str, sign, value| format!("{} {sign} {}", variable(sigil, name), input(value, 0));
        *text += &indent;
        *text += &match (block.name.as_str(), &block.inputs[..], block.bodies.len()) {
            ("note", [Input::Text(note)], 0) if note.trim() == note && !note.contains(['\n', '\r']) => {
                format!("# {note}")
            }
            ("set", [Input::Text(name), value], 0) => assignment('$', name, "=", value),
            ("change", [Input::Text(name), value], 0) => assignment('$', name, "+=", value),
            ("let", [Input::Text(name), value], 0) => assignment('@', name, "=", value),
            ("if-else", inputs, 2) => call("if", inputs),
            // `$a = 1` would read as an assignment, so a loose comparison is spelt out.
            ("get" | "input" | "not", _, 0) => reporter(block, 0),
            (name, inputs, _) => call(name, inputs),
        };
        for (index, body) in block.bodies.iter().enumerate() {
            *text += if index == 0 { " {\n" } else { " else {\n" };
            stack(body, depth + 1, text);
            *text += &format!("{indent}}}");
        }
        text.push('\n');
    }
}

fn call(name: &str, inputs: &[Input]) -> String {
    if inputs.is_empty() {
        return name.to_owned();
    }
    format!("{name}({})", Vec::from_iter(inputs.iter().map(|it| input(it, 0))).join(", "))
}

/// In brackets if it binds more loosely than `level`.
fn input(input: &Input, level: usize) -> String {
    match input {
        Input::Empty => "_".to_owned(),
        Input::Number(number) if *number == 0.0 && number.is_sign_negative() => "-0".to_owned(),
        Input::Number(number) => numbers::to_text(*number),
        Input::Text(text) => quoted(text),
        Input::Block(block) => reporter(block, level),
    }
}

fn reporter(block: &Block, level: usize) -> String {
    let sign = |(level, all): (usize, &&[(&'static str, &str)])| {
        all.iter().find(|it| it.1 == block.name).map(|it| (level, it.0))
    };
    let (own, text) = match (block.name.as_str(), &block.inputs[..], OPERATORS.iter().enumerate().find_map(sign)) {
        ("get", [Input::Text(name)], _) => return variable('$', name),
        ("input", [Input::Text(name)], _) => return variable('@', name),
        ("not", operands, _) => {
            (NOT_LEVEL - 1, format!("not {}", input(operands.first().unwrap_or(&Input::Empty), NOT_LEVEL)))
        }
        (_, [left, right], Some((own, sign))) => {
            (own, format!("{} {sign} {}", input(left, own), input(right, own + 1)))
        }
        (name, inputs, _) => return call(name, inputs),
    };
    if own < level { format!("({text})") } else { text }
}
