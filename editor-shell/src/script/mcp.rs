//! `mortise mcp`: every command as a tool of the Model Context Protocol, on stdio.
//!
//! Requests are answered one at a time, in order, so there is nothing to cancel.

use std::io::{self, BufRead, Write};

use mortise_sdk::Result;
use mortise_sdk::contributions::Command;
use serde_json::{Map, Value, json};

use super::{Script, schema};

/// The revisions of the protocol that it speaks, the latest first.
const REVISIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const INSTRUCTIONS: &str = "These tools edit one open scene of a Mortise project. scene_list and entity_get read it, \
    scene_schemas lists the components, and view_screenshot shows it. Each edit is one undo step, and nothing is \
    written until scene_save. Lengths are metres, angles radians, and Y is up.";

/// A JSON-RPC error's code and message.
type Refusal = (i32, String);

pub fn serve(script: &Script) -> Result<()> {
    for line in io::stdin().lock().split(b'\n') {
        let reply = match serde_json::from_slice::<Value>(line?.trim_ascii()) {
            Ok(Value::Array(batch)) => {
                Some(Vec::from_iter(batch.iter().filter_map(|request| respond(script, request))))
                    .filter(|all| !all.is_empty())
                    .map(Value::from)
            }
            Ok(request) => respond(script, &request),
            Err(error) if error.is_eof() && error.column() == 0 => None,
            Err(error) => Some(envelope(&Value::Null, Err((-32700, error.to_string())))),
        };
        reply.map_or(Ok(()), |reply| writeln!(io::stdout(), "{reply}"))?;
    }
    script.finish()
}

fn envelope(id: &Value, outcome: Result<Value, Refusal>) -> Value {
    match outcome {
        Ok(result) => json!({ "jsonrpc": "2.0", "id": id, "result": result }),
        Err((code, message)) => json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } }),
    }
}

/// None for a notification.
fn respond(script: &Script, request: &Value) -> Option<Value> {
    let (Some(method), parameters) = (request["method"].as_str(), &request["params"]) else {
        return Some(envelope(&request["id"], Err((-32600, "a request needs a `method`".to_owned()))));
    };
    let id = request.get("id")?;
    let outcome = match method {
        "initialize" => Ok(json!({
            "protocolVersion": REVISIONS.into_iter().find(|known| parameters["protocolVersion"] == *known).unwrap_or(REVISIONS[0]),
            "capabilities": { "tools": {} },
            "serverInfo": { "name": "mortise", "version": env!("CARGO_PKG_VERSION") },
            "instructions": INSTRUCTIONS,
        })),
        "ping" => Ok(json!({})),
        "tools/list" => Ok(json!({ "tools": Vec::from_iter(script.commands.iter().map(describe)) })),
        "tools/call" => call(script, parameters),
        _ => Err((-32601, format!("there is no method `{method}`"))),
    };
    Some(envelope(id, outcome))
}

/// Many clients refuse a dot in a tool's name.
fn tool_name(command: &Command) -> String {
    command.name.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-', "_")
}

fn describe(command: &Command) -> Value {
    json!({ "name": tool_name(command), "title": command.title, "description": command.description, "inputSchema": schema::of_arguments(command) })
}

fn call(script: &Script, parameters: &Value) -> Result<Value, Refusal> {
    let command = script.commands.iter().find(|command| parameters["name"] == tool_name(command));
    let command = command.ok_or_else(|| (-32602, format!("there is no tool {}", parameters["name"])))?;
    let arguments = match &parameters["arguments"] {
        Value::Null => &Map::new(),
        given => given.as_object().ok_or_else(|| (-32602, "`arguments` must be an object".to_owned()))?,
    };
    let text = |text: String| json!([{ "type": "text", "text": text }]);
    Ok(match script.run(&command.name, arguments) {
        Err(error) => json!({ "content": text(error.to_string()), "isError": true }),
        Ok(Value::Null) => json!({ "content": text("Done.".to_owned()) }),
        Ok(answer) if answer["image"]["base64"].is_string() => {
            json!({ "content": [{ "type": "image", "data": answer["image"]["base64"], "mimeType": answer["image"]["mime-type"] }] })
        }
        Ok(answer) if answer.is_object() => json!({ "content": text(answer.to_string()), "structuredContent": answer }),
        Ok(answer) => json!({ "content": text(answer.to_string()) }),
    })
}
