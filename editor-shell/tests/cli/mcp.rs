//! `mortise mcp`. The tests of other languages also drive it with the protocol's official client.

use serde_json::{Value, json};

use crate::Desk;

#[test]
fn faults_are_answered_and_the_server_goes_on() {
    let call = |id, name, arguments| json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": { "name": name, "arguments": arguments } });
    let lines = [
        "{ torn".to_owned(),
        String::new(),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }).to_string(),
        json!({ "jsonrpc": "2.0", "id": "a", "method": "resources/list" }).to_string(),
        call(1, "no_such", json!({})).to_string(),
        call(2, "entity_add-box", json!({ "position": "here" })).to_string(),
        call(3, "scene_list", Value::Null).to_string(),
    ];
    let outcome = Desk::new().pipe("", &["mcp"], lines.join("\r\n")).success();
    let replies = Vec::from_iter(outcome.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    assert_eq!(
        Vec::from_iter(replies.iter().map(|reply| reply["error"]["code"].as_i64())),
        [Some(-32700), Some(-32601), Some(-32602), None, None]
    );
    assert_eq!(
        (&replies[3]["result"]["isError"], &replies[4]["result"]["structuredContent"]["total"]),
        (&json!(true), &json!(0))
    );
}
