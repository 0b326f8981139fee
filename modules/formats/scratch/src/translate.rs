//! From one target's blocks to scripts.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::LazyLock;

use mortise_block_language::{Block, Input, MOST_DEPTH, Script, print};
use mortise_sdk::serde_json::{self, Value};
use mortise_sdk::{Error, Result};

use crate::names::{Kind, Literals, Names, text_of};
use crate::project::{self, Entry, HINT, Target};

/// The shared variable that stands for Scratch's hidden counter, as its name and its id.
pub const COUNTER: &str = "counter of Scratch";
/// Scratch still loads these, and they do nothing.
const RETIRED: [&str; 8] = [
    "motion_scroll_right",
    "motion_scroll_up",
    "motion_align_scene",
    "motion_xscroll",
    "motion_yscroll",
    "looks_hideallsprites",
    "looks_changestretchby",
    "looks_setstretchto",
];
const FUNCTIONS: [&str; 14] =
    ["abs", "floor", "ceiling", "sqrt", "sin", "cos", "tan", "asin", "acos", "atan", "ln", "log", "e ^", "10 ^"];
const SUPPORTED_EFFECTS: [&str; 3] = ["ghost", "brightness", "pitch"];
const SPRITE_PROPERTIES: [&str; 7] =
    ["x position", "y position", "direction", "costume #", "costume name", "size", "volume"];

static OPCODES: LazyLock<HashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let lines = include_str!("opcodes.txt").lines().filter(|line| !line.starts_with('#'));
    lines.filter_map(|line| line.split_once(' ')).map(|(opcode, rest)| (opcode, rest.split(' ').collect())).collect()
});

/// Where a block is.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Top,
    Stack,
    Slot,
}

pub struct Translator<'a> {
    pub target: &'a Target,
    pub stage: (&'a Target, &'a Names),
    pub names: &'a mut Names,
    pub literals: &'a Literals,
    /// How many there are of each opcode that does nothing here.
    pub unsupported: &'a mut BTreeMap<String, usize>,
    /// The blocks that the present one lies in or after.
    pub path: HashSet<&'a str>,
    pub depth: usize,
    /// Scripts may share a block, but not so often that they grow without bound.
    pub room: usize,
    /// The mutation of each custom block's first definition.
    pub prototypes: HashMap<String, &'a Value>,
}

/// An array that a mutation keeps inside a string.
fn listed(mutation: &Value, key: &str) -> Vec<Value> {
    mutation[key].as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
}

fn at(x: &Value, y: &Value) -> Option<[i32; 2]> {
    // Scratch's blocks are about half as large again as these.
    Some([x, y].map(|length| (length.as_f64().unwrap_or(0.0) * 0.72).clamp(-1e6, 1e6) as i32))
}

impl<'a> Translator<'a> {
    fn block(&self, id: &Value) -> Option<(&'a str, &'a project::Block)> {
        match self.target.blocks.get_key_value(id.as_str()?)? {
            (id, Entry::Block(block)) => Some((id, block)),
            _ => None,
        }
    }

    fn prototype(&self, definition: &project::Block) -> Option<&'a Value> {
        Some(&self.block(&definition.inputs.get("custom_block")?[1])?.1.mutation)
    }

    pub fn scripts(&mut self) -> Result<Vec<Script>> {
        // JavaScript lists the keys that are whole numbers first.
        let mut entries = Vec::from_iter(&self.target.blocks);
        entries.sort_by_key(|(id, _)| {
            id.parse::<u32>().ok().filter(|number| number.to_string() == **id).map_or(u64::MAX, u64::from)
        });
        for (_, entry) in entries.iter().rev() {
            if let Entry::Block(block) = entry {
                self.prototypes
                    .extend(self.prototype(block).map(|mutation| (text_of(&mutation["proccode"]), mutation)));
            }
        }
        let mut scripts = Vec::new();
        for (id, entry) in entries {
            let (blocks, at) = match entry {
                Entry::Block(block) if block.top_level && !block.shadow => {
                    (self.stack(&id.as_str().into(), Place::Top)?, at(&block.x, &block.y))
                }
                Entry::Loose(parts) => {
                    let parts = Value::from(parts.clone());
                    (Vec::from_iter(self.primitive(&parts).block().cloned()), at(&parts[3], &parts[4]))
                }
                Entry::Block(_) => continue,
            };
            scripts.extend((!blocks.is_empty()).then(|| Script { at, text: print(&blocks) }));
        }
        let note = |it: &project::Comment| Script {
            at: at(&it.x, &it.y),
            text: print(&[Block::new("note", [it.text.as_str().into()])]),
        };
        scripts.extend(self.target.comments.values().map(note));
        Ok(scripts)
    }

    /// In a slot it is one block, whatever follows that.
    fn stack(&mut self, first: &Value, mut place: Place) -> Result<Vec<Block>> {
        let (mut blocks, mut entered, mut next) = (Vec::new(), Vec::new(), self.block(first));
        self.depth += 1;
        while let Some((id, block)) = next {
            // Some blocks become a few that lie in one another.
            if self.depth > MOST_DEPTH - 10 {
                return Err(Error::limit(format!(
                    "blocks lie more than {} deep in one another, at `{id}`",
                    MOST_DEPTH - 10
                ))
                .with_hint("move some into a custom block"));
            } else if !self.path.insert(id) || self.room == 0 {
                return Err(Error::invalid(format!("the blocks form a cycle, or are shared too often, at `{id}`"))
                    .with_hint(HINT));
            }
            self.room -= 1;
            entered.push(id);
            blocks.push(self.translate(block, place)?);
            next = block.next.as_deref().filter(|_| place != Place::Slot).and_then(|id| self.block(&id.into()));
            place = Place::Stack;
        }
        self.depth -= 1;
        entered.into_iter().for_each(|id| _ = self.path.remove(id));
        Ok(blocks)
    }

    fn name(&mut self, kind: Kind, name: &Value, id: &Value) -> Input {
        Input::Text(self.names.find(kind, name, id, self.stage.1))
    }

    fn message(&self, name: &Value, id: &Value) -> Input {
        Input::Text(text_of(id.as_str().and_then(|id| self.stage.0.broadcasts.get(id)).unwrap_or(name)))
    }

    fn primitive(&mut self, parts: &Value) -> Input {
        match parts[0].as_u64() {
            Some(11) => self.message(&parts[1], &parts[2]),
            Some(12) => Block::new("get", [self.name(Kind::Variable, &parts[1], &parts[2])]).into(),
            Some(13) => Block::new("list-text", [self.name(Kind::List, &parts[1], &parts[2])]).into(),
            _ => self.literals.input(&parts[1]),
        }
    }

    /// An input, or else a field.
    fn input(&mut self, block: &project::Block, key: &str) -> Result<Input> {
        let Some(given) = block.inputs.get(key).map(|input| &input[1]) else {
            return Ok(block.fields.get(key).map_or(Input::Empty, |field| Input::Text(text_of(&field[0]))));
        };
        let is_menu = |it: &project::Block| {
            it.shadow && it.inputs.is_empty() && it.fields.len() == 1 && !it.opcode.starts_with("argument_")
        };
        Ok(match self.block(given).filter(|(_, it)| is_menu(it)).and_then(|(_, menu)| menu.fields.first()) {
            Some((key, field)) if key == "BROADCAST_OPTION" => self.message(&field[0], &field[1]),
            Some((_, field)) if field[0] == "_myself_" => "myself".into(),
            Some((_, field)) => self.literals.input(&field[0]),
            None if given.is_array() => self.primitive(given),
            None => self.stack(given, Place::Slot)?.pop().map_or(Input::Empty, Input::Block),
        })
    }

    fn body(&mut self, block: &project::Block, key: &str) -> Result<Vec<Block>> {
        block.inputs.get(key).map_or(Ok(Vec::new()), |input| self.stack(&input[1], Place::Stack))
    }

    fn by_recipe(&mut self, block: &project::Block, recipe: &[&str]) -> Result<Block> {
        let mut made = Block::new(recipe[0], []);
        for part in &recipe[1..] {
            let (key, field) = (&part[1..], block.fields.get(&part[1..]).unwrap_or(&Value::Null));
            let input = match part.as_bytes()[0] {
                b'{' => {
                    made.bodies.push(self.body(block, key)?);
                    continue;
                }
                b'=' => Input::Text(key.replace('_', " ")),
                b'~' => Input::Text(text_of(&field[0]).to_lowercase()),
                b'$' => self.name(Kind::Variable, &field[0], &field[1]),
                b'%' => self.name(Kind::List, &field[0], &field[1]),
                _ => self.input(block, part)?,
            };
            made.inputs.push(input);
        }
        Ok(made)
    }

    /// It keeps its opcode, its inputs and its bodies, and does nothing.
    fn inert(&mut self, block: &project::Block, place: Place) -> Result<Block> {
        if !RETIRED.contains(&block.opcode.as_str()) {
            *self.unsupported.entry(block.opcode.clone()).or_default() += 1;
        }
        let is_hat =
            place == Place::Top && block.opcode.split_once('_').is_some_and(|(_, name)| name.starts_with("when"));
        let name = if place == Place::Slot {
            "scratch.other-value"
        } else if is_hat {
            "scratch.other-hat"
        } else {
            "scratch.other"
        };
        let (mut made, mut bodies) = (Block::new(name, [block.opcode.as_str().into()]), Vec::new());
        for key in block.inputs.keys().chain(block.fields.keys()) {
            if key.starts_with("SUBSTACK") && name == "scratch.other" {
                bodies.extend(self.body(block, key)?);
            } else if !key.starts_with("SUBSTACK") {
                made.inputs.push(self.input(block, key)?);
            }
        }
        Ok(if bodies.is_empty() {
            made
        } else {
            Block { bodies: vec![[vec![made], bodies].concat()], ..Block::new("if", [Input::Empty]) }
        })
    }

    fn call(&mut self, block: &project::Block) -> Result<Block> {
        let label = text_of(&block.mutation["proccode"]);
        let prototype = self.prototypes.get(&label).copied().unwrap_or(&block.mutation);
        let (defaults, mut made) = (listed(prototype, "argumentdefaults"), Block::new("call", [Input::Text(label)]));
        for (index, id) in listed(prototype, "argumentids").iter().map(text_of).enumerate() {
            let default = || defaults.get(index).map_or(Input::Empty, |default| self.literals.input(default));
            let input = if block.inputs.get(&id).is_some_and(|input| !input[1].is_null()) {
                self.input(block, &id)?
            } else {
                default()
            };
            made.inputs.push(input);
        }
        Ok(made)
    }

    fn property(&mut self, block: &project::Block) -> Result<Block> {
        let (property, object) = (self.input(block, "PROPERTY")?.shown(), self.input(block, "OBJECT")?);
        let stage = if self.target.is_stage { &*self.names } else { self.stage.1 };
        let of_stage = match (property.as_str(), stage.called(Kind::Variable, &property)) {
            ("background #" | "backdrop #", _) => Block::new("scratch.backdrop-part", ["number".into()]),
            ("backdrop name", _) => Block::new("scratch.backdrop-part", ["name".into()]),
            ("volume", _) => Block::new("scratch.stage-volume", []),
            (_, Some(name)) => Block::new("get", [name.as_str().into()]),
            _ => Block::new("round", [Input::Number(0.0)]),
        };
        let of_sprite = if SPRITE_PROPERTIES.contains(&property.as_str()) { "scratch.of" } else { "variable-of" };
        let of_sprite = Block::new(of_sprite, [Input::Text(property), object.clone()]);
        Ok(match object {
            Input::Block(_) => Block::new(
                "choose",
                [Block::new("equal", [object, "_stage_".into()]), of_stage, of_sprite].map(Input::Block),
            ),
            _ if object.shown() == "_stage_" => of_stage,
            _ => of_sprite,
        })
    }

    /// The count is read once, and the variable is set from a counter that the body cannot change.
    fn for_each(&mut self, block: &project::Block) -> Result<Block> {
        let mut set = self.by_recipe(block, &["set", "$VARIABLE"])?;
        let (name, count) = (Input::Text(format!("each {}", self.depth)), self.input(block, "VALUE")?);
        let counter = || Input::from(Block::new("input", [name.clone()]));
        set.inputs.push(counter());
        let step = Block::new("let", [name.clone(), Block::new("plus", [counter(), Input::Number(1.0)]).into()]);
        let turns = Block {
            bodies: vec![[vec![step, set], self.body(block, "SUBSTACK")?].concat()],
            ..Block::new("while", [Block::new("less", [counter(), count]).into()])
        };
        Ok(Block {
            bodies: vec![vec![Block::new("let", [name.clone(), Input::Number(0.0)]), turns]],
            ..Block::new("group", [])
        })
    }

    fn translate(&mut self, block: &'a project::Block, place: Place) -> Result<Block> {
        let choice = |key: &str| block.fields.get(key).map(|field| text_of(&field[0])).unwrap_or_default();
        let counter = |name: &str, more: &[Input]| Block::new(name, [&[COUNTER.into()], more].concat());
        if let Some(effect) = block
            .fields
            .get("EFFECT")
            .map(|_| choice("EFFECT").to_lowercase())
            .filter(|it| !SUPPORTED_EFFECTS.contains(&it.as_str()))
        {
            *self.unsupported.entry(format!("{} ({effect})", block.opcode)).or_default() += 1;
        }
        Ok(match (block.opcode.as_str(), OPCODES.get(block.opcode.as_str())) {
            ("operator_mathop", _) if !FUNCTIONS.contains(&choice("OPERATOR").to_lowercase().as_str()) => {
                Block::new("round", [Input::Number(0.0)])
            }
            ("event_whenthisspriteclicked" | "event_whenstageclicked", _) => {
                Block::new(if self.target.is_stage { "scratch.when-stage-clicked" } else { "scratch.when-clicked" }, [])
            }
            (_, Some(recipe)) => self.by_recipe(block, recipe)?,
            ("procedures_definition", _) => {
                let mutation = self.prototype(block).unwrap_or(&Value::Null);
                let inputs = [&mutation["proccode"]]
                    .into_iter()
                    .map(text_of)
                    .chain(listed(mutation, "argumentnames").iter().map(text_of).collect::<Vec<_>>());
                Block::new(
                    if text_of(&mutation["warp"]) == "true" { "define-fast" } else { "define" },
                    inputs.map(Input::Text),
                )
            }
            ("procedures_call", _) if place != Place::Slot => self.call(block)?,
            ("argument_reporter_string_number" | "argument_reporter_boolean", _) => {
                Block::new("input", [Input::Text(choice("VALUE"))])
            }
            ("control_stop", _) => match choice("STOP_OPTION").as_str() {
                "all" => Block::new("scratch.stop-all", []),
                "this script" => Block::new("stop-script", []),
                _ => Block::new("stop-others", []),
            },
            ("control_for_each", _) => self.for_each(block)?,
            ("control_get_counter", _) => counter("get", &[]),
            ("control_incr_counter", _) => counter("change", &[Input::Number(1.0)]),
            ("control_clear_counter", _) => counter("set", &[Input::Number(0.0)]),
            ("sensing_of", _) => self.property(block)?,
            ("sensing_current", _) => Block::new(
                "current",
                [Input::Text(choice("CURRENTMENU").to_lowercase().replace("dayofweek", "day of week"))],
            ),
            _ => self.inert(block, place)?,
        })
    }
}
