//! Writes a program in the text form as a Scratch project, whose green flag calls its block `main`.

use std::io::{Cursor, Write};

use mortise_block_language::{Block, Input, Record};
use mortise_sdk::{Error, Result};
use serde_json::{Map, Value, json};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

/// Each block's opcode, and its inputs and bodies. Those that are fields begin with a dot.
const OPCODES: [(&str, &str); 30] = [
    ("when-start", "event_whenflagclicked"),
    ("set", "data_setvariableto .VARIABLE VALUE"),
    ("change", "data_changevariableby .VARIABLE VALUE"),
    ("get", "data_variable .VARIABLE"),
    ("input", "argument_reporter_string_number .VALUE"),
    ("add", "data_addtolist ITEM .LIST"),
    ("clear", "data_deletealloflist .LIST"),
    ("item", "data_itemoflist INDEX .LIST"),
    ("replace", "data_replaceitemoflist INDEX .LIST ITEM"),
    ("repeat", "control_repeat TIMES SUBSTACK"),
    ("until", "control_repeat_until CONDITION SUBSTACK"),
    ("if", "control_if CONDITION SUBSTACK"),
    ("if-else", "control_if_else CONDITION SUBSTACK SUBSTACK2"),
    ("plus", "operator_add NUM1 NUM2"),
    ("minus", "operator_subtract NUM1 NUM2"),
    ("times", "operator_multiply NUM1 NUM2"),
    ("divide", "operator_divide NUM1 NUM2"),
    ("mod", "operator_mod NUM1 NUM2"),
    ("math", "operator_mathop .OPERATOR NUM"),
    ("less", "operator_lt OPERAND1 OPERAND2"),
    ("more", "operator_gt OPERAND1 OPERAND2"),
    ("equal", "operator_equals OPERAND1 OPERAND2"),
    ("or", "operator_or OPERAND1 OPERAND2"),
    ("not", "operator_not OPERAND"),
    ("join", "operator_join STRING1 STRING2"),
    ("letter", "operator_letter_of LETTER STRING"),
    ("length", "operator_length STRING"),
    ("contains", "operator_contains STRING1 STRING2"),
    ("call", "procedures_call"),
    ("define-fast", "procedures_definition"),
];
const BACKDROP: &str = "0123456789abcdef0123456789abcdef";

#[derive(Default)]
struct Writer(Map<String, Value>);

impl Writer {
    fn input(&mut self, input: &Input, parent: &str) -> Result<Value> {
        Ok(match input {
            Input::Block(block) => json!([2, self.stack(std::slice::from_ref(block), Some(parent))?]),
            Input::Number(_) => json!([1, [4, input.shown()]]),
            _ => json!([1, [10, input.shown()]]),
        })
    }

    /// Gives the id of its first block.
    fn stack(&mut self, blocks: &[Block], parent: Option<&str>) -> Result<Option<String>> {
        let Some((block, rest)) = blocks.split_first() else { return Ok(None) };
        let id = format!("b{}", self.0.len());
        self.0.insert(id.clone(), Value::Null);
        let known = OPCODES.iter().find(|(name, _)| *name == block.name);
        let mut names = known.ok_or_else(|| Error::invalid(format!("`{}` has no opcode", block.name)))?.1.split(' ');
        let mut made = json!({ "opcode": names.next(), "parent": parent, "topLevel": parent.is_none(), "shadow": false, "inputs": {}, "fields": {} });
        if block.name == "call" || block.name == "define-fast" {
            let ids = json!(Vec::from_iter((1..block.inputs.len()).map(|index| format!("a{index}")))).to_string();
            let mut mutation = json!({ "tagName": "mutation", "children": [], "proccode": block.text(0), "argumentids": ids, "warp": "true" });
            if block.name == "call" {
                for (index, input) in block.inputs.iter().enumerate().skip(1) {
                    made["inputs"][format!("a{index}")] = self.input(input, &id)?;
                }
                made["mutation"] = mutation;
            } else {
                let (names, prototype) = (Vec::from_iter(block.inputs[1..].iter().map(Input::shown)), format!("{id}p"));
                mutation["argumentdefaults"] = json!(vec![""; names.len()]).to_string().into();
                mutation["argumentnames"] = json!(names).to_string().into();
                made["inputs"]["custom_block"] = json!([1, prototype]);
                self.0.insert(prototype, json!({ "opcode": "procedures_prototype", "parent": id, "next": null, "topLevel": false, "shadow": true, "inputs": {}, "fields": {}, "mutation": mutation }));
            }
        } else {
            for (input, name) in block.inputs.iter().zip(&mut names) {
                match name.strip_prefix('.') {
                    Some(field @ ("VARIABLE" | "LIST")) => {
                        made["fields"][field] = json!([input.shown(), input.shown()])
                    }
                    Some(field) => made["fields"][field] = json!([input.shown(), null]),
                    None => made["inputs"][name] = self.input(input, &id)?,
                }
            }
            for (body, name) in block.bodies.iter().zip(names) {
                made["inputs"][name] = json!([2, self.stack(body, Some(&id))?]);
            }
        }
        made["next"] = json!(self.stack(rest, Some(&id))?);
        self.0.insert(id.clone(), made);
        Ok(Some(id))
    }
}

pub fn write(text: &str) -> Result<Vec<u8>> {
    let (record, mut writer) =
        (Record::from_text(&format!("{text}\n\nwhen-start\ncall(\"main\")"))?, Writer::default());
    record.scripts.iter().try_for_each(|script| writer.stack(&script.parse()?, None).map(drop))?;
    let declared = |all: Map<String, Value>| {
        Value::from_iter(all.into_iter().map(|(name, value)| (name.clone(), json!([name, value]))))
    };
    let file = format!("{BACKDROP}.svg");
    let stage = json!({
        "isStage": true, "name": "Stage", "variables": declared(record.variables), "lists": declared(record.lists), "blocks": writer.0,
        "currentCostume": 0, "sounds": [], "costumes": [{ "name": "plain", "assetId": BACKDROP, "md5ext": file, "dataFormat": "svg" }],
    });
    let project = json!({ "targets": [stage], "meta": { "semver": "3.0.0" } }).to_string();
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in
        [("project.json", &*project), (&file, r#"<svg xmlns="http://www.w3.org/2000/svg" width="2" height="2"/>"#)]
    {
        zip.start_file(name, SimpleFileOptions::default()).map_err(Error::failed)?;
        zip.write_all(content.as_bytes())?;
    }
    Ok(zip.finish().map_err(Error::failed)?.into_inner())
}
