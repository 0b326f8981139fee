//! What a block says, and its colour. A custom block's label has `%s` or `%b` where an input goes.

use mortise_block_language::{Block, Catalog, Input, Shape, Slot, SlotKind, Word};
use mortise_sdk::api::math::Color;
use mortise_sdk::{Error, Result};

pub const NOTE: &str = "note";
const UNKNOWN: Color = Color::rgb(0.45, 0.46, 0.5);
const PAPER: Color = Color::rgb(0.96, 0.89, 0.55);

pub enum Token {
    Text(String),
    /// With the index of its input.
    Slot(usize, Slot),
    /// Of a definition: a reporter to drag off it.
    Parameter(String),
    Body,
}

pub struct Label {
    pub tokens: Vec<Token>,
    pub shape: Shape,
    pub color: Color,
}

pub fn is_definition(block: &Block) -> bool {
    block.name == "define" || block.name == "define-fast"
}

pub fn category_color(catalog: &Catalog, category: usize) -> Color {
    Color::from_hex(&catalog.categories[category].color).unwrap_or(UNKNOWN)
}

fn slot(kind: SlotKind) -> Slot {
    Slot { name: String::new(), kind, options: Vec::new() }
}

/// The kinds of a custom block's inputs.
pub fn parameter_kinds(label: &str) -> impl Iterator<Item = SlotKind> {
    label.split(' ').filter_map(|word| match word {
        "%s" | "%n" => Some(SlotKind::Any),
        "%b" => Some(SlotKind::Boolean),
        _ => None,
    })
}

/// Inputs that its label has no place for follow it.
fn custom(block: &Block, input: impl Fn(usize, SlotKind) -> Token) -> Vec<Token> {
    let (mut tokens, mut used) = (Vec::new(), 0);
    for word in block.text(0).split(' ').filter(|word| !word.is_empty()) {
        tokens.push(parameter_kinds(word).next().map_or_else(
            || Token::Text(word.to_owned()),
            |kind| {
                used += 1;
                input(used, kind)
            },
        ));
    }
    tokens.extend((used + 1..block.inputs.len()).map(|index| input(index, SlotKind::Any)));
    tokens
}

impl Label {
    /// A block that no module has, or that does not fit its definition, is grey and shows all that it holds.
    pub fn of(catalog: &Catalog, block: &Block, is_in_slot: bool) -> Self {
        let plain = |first| (first..block.inputs.len()).map(|index| Token::Slot(index, slot(SlotKind::Any)));
        let Ok(definition) = catalog.require(block) else {
            let tokens = [Token::Text(block.name.clone())].into_iter().chain(plain(0));
            let shape = if is_in_slot && block.bodies.is_empty() { Shape::Reporter } else { Shape::Statement };
            return Self {
                tokens: tokens.chain(block.bodies.iter().map(|_| Token::Body)).collect(),
                shape,
                color: UNKNOWN,
            };
        };
        let tokens = match block.name.as_str() {
            "get" | "input" if block.inputs.iter().all(|it| it.block().is_none()) => {
                vec![Token::Text(block.text(0).to_owned())]
            }
            "call" | "result" => custom(block, |index, kind| Token::Slot(index, slot(kind))),
            _ if is_definition(block) => {
                let opening =
                    Token::Text(if block.name == "define" { "define" } else { "define without yielding" }.to_owned());
                [opening]
                    .into_iter()
                    .chain(custom(block, |index, _| Token::Parameter(block.text(index).to_owned())))
                    .collect()
            }
            _ => {
                let mut inputs = 0..;
                let words = definition.words.iter().map(|word| match word {
                    Word::Text(text) => Token::Text(text.clone()),
                    Word::Slot(slot) => Token::Slot(inputs.next().unwrap_or(0), slot.clone()),
                    Word::Body => Token::Body,
                });
                words.chain(plain(definition.slots().count())).collect()
            }
        };
        let color = if block.name == NOTE { PAPER } else { category_color(catalog, definition.category) };
        Self { tokens, shape: definition.shape, color }
    }
}

/// The hat for what a user wrote, such as `jump {height} times {fast?}`.
pub fn definition(written: &str, is_fast: bool) -> Result<Block> {
    let (mut words, mut parameters, mut rest) = (Vec::new(), Vec::new(), written);
    while let Some((before, after)) = rest.split_once('{') {
        let unclosed = || Error::invalid("a `{` is not closed").with_hint("write an input as {name}");
        let name;
        (name, rest) = after.split_once('}').ok_or_else(unclosed)?;
        words.extend(before.split_whitespace().chain([if name.ends_with('?') { "%b" } else { "%s" }]));
        parameters.push(Input::from(name.trim()));
    }
    words.extend(rest.split_whitespace());
    if words.len() == parameters.len() {
        return Err(Error::invalid("the block has no name").with_hint("write one, such as: jump {height}"));
    }
    let label = Input::Text(words.join(" "));
    Ok(Block::new(if is_fast { "define-fast" } else { "define" }, [label].into_iter().chain(parameters)))
}
