//! The vocabulary: what modules declare under `[[contributes.blocks]]`.

use std::collections::HashMap;
use std::rc::Rc;

use mortise_sdk::api::modules::Modules;
use mortise_sdk::contributions::{self, Contributed, Kind};
use mortise_sdk::{Error, Result, log, serde_json};
use serde::Deserialize;

use crate::tokens::name_length;
use crate::{Block, Input, parse};

/// Where a block fits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    /// In a stack.
    #[default]
    Statement,
    /// At the end of one.
    Cap,
    /// At the top of one.
    Hat,
    /// In a slot.
    Reporter,
    /// In a slot, with a boolean.
    Predicate,
}

impl Shape {
    /// Whether it fits in a slot.
    pub fn reports(self) -> bool {
        matches!(self, Self::Reporter | Self::Predicate)
    }
}

/// What a module does with the world's columns while it carries out a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Access {
    /// Nothing.
    #[default]
    None,
    /// It sees what the scripts have written.
    Read,
    /// They also see what it wrote.
    Write,
}

/// What a slot takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[expect(missing_docs, reason = "docs/writing-blocks.md has a table of them")]
pub enum SlotKind {
    Any,
    Number,
    Text,
    Boolean,
    Entity,
    Asset,
    Color,
    Message,
    Action,
    Variable,
    List,
    Dictionary,
    Name,
    Menu,
}

impl SlotKind {
    /// Whether it is settled before the game plays, and so takes no reporter.
    pub fn is_fixed(self) -> bool {
        matches!(self, Self::Variable | Self::List | Self::Dictionary | Self::Name | Self::Menu)
    }
}

/// A place for an input.
#[derive(Clone, Debug)]
pub struct Slot {
    /// What a `body` calls it.
    pub name: String,
    /// What it takes.
    pub kind: SlotKind,
    /// Its default first. Any others are offered too, and a menu takes nothing else.
    pub options: Vec<String>,
}

impl Slot {
    /// What it holds at first.
    pub fn default(&self) -> Input {
        match (self.options.first(), self.kind) {
            (_, SlotKind::Boolean) => Input::Empty,
            // Its options are the endings of the files to offer.
            (_, SlotKind::Asset) => "".into(),
            (Some(text), SlotKind::Number | SlotKind::Any) => Input::typed(text),
            (None, SlotKind::Number) => Input::Number(0.0),
            (text, _) => Input::Text(text.cloned().unwrap_or_default()),
        }
    }
}

/// A part of a label.
#[derive(Clone, Debug)]
pub enum Word {
    /// Shown as it is.
    Text(String),
    /// The next input.
    Slot(Slot),
    /// The next body.
    Body,
}

/// The parts of a label such as `repeat {times:number=10} {}`.
pub fn label_words(label: &str) -> Result<Vec<Word>> {
    let (mut words, mut rest) = (Vec::new(), label);
    while !rest.is_empty() {
        let (text, after) = rest.split_once('{').unwrap_or((rest, ""));
        words.extend((!text.trim().is_empty()).then(|| Word::Text(text.trim().to_owned())));
        if text.len() == rest.len() {
            break;
        }
        let slot;
        (slot, rest) = after.split_once('}').ok_or_else(|| Error::invalid("a `{` in its label is not closed"))?;
        let (name, spec) = slot.split_once(':').unwrap_or((slot, "any"));
        let (kind, listed) = spec.split_once('=').map_or((spec, None), |(kind, listed)| (kind, Some(listed)));
        let (kind, listed) = match serde_json::from_value(kind.into()) {
            Ok(kind) => (kind, listed),
            Err(_) if spec.contains('|') => (SlotKind::Menu, Some(spec)),
            Err(_) => return Err(Error::invalid(format!("`{kind}` is no type of input"))),
        };
        let options = listed.into_iter().flat_map(|listed| listed.split('|')).map(str::to_owned).collect();
        words.push(if slot.is_empty() {
            Word::Body
        } else {
            Word::Slot(Slot { name: name.to_owned(), kind, options })
        });
    }
    Ok(words)
}

/// A kind of block.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Definition {
    /// Unique among all blocks.
    pub name: String,
    /// Its words and slots, as declared.
    pub label: String,
    /// One sentence, for a tooltip.
    pub help: String,
    /// Where it fits.
    pub shape: Shape,
    /// What it does, in the text form. A hat's is a condition, and it starts when that comes to hold.
    body: Option<String>,
    /// If its module carries it out.
    pub world: Access,
    /// Its module may answer `pending`.
    pub waits: bool,
    /// A hat that starts its script over if that is running.
    pub restarts: bool,
    /// A hat whose script goes on while the game is paused.
    #[serde(rename = "while-paused")]
    pub while_paused: bool,
    /// The palette does not offer it.
    pub hidden: bool,
    /// It takes any number of inputs after those of its label.
    pub variadic: bool,
    /// The module that declared it.
    #[serde(skip)]
    pub module: String,
    /// An index into the catalog's categories.
    #[serde(skip)]
    pub category: usize,
    /// Its label.
    #[serde(skip)]
    pub words: Vec<Word>,
    /// Its `body`.
    #[serde(skip)]
    pub blocks: Option<Vec<Block>>,
}

impl Definition {
    /// In the order of its inputs.
    pub fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.words.iter().filter_map(|word| if let Word::Slot(slot) = word { Some(slot) } else { None })
    }

    /// How many stacks it holds.
    pub fn body_count(&self) -> usize {
        self.words.iter().filter(|word| matches!(word, Word::Body)).count()
    }

    /// One with its defaults.
    pub fn instance(&self) -> Block {
        Block { bodies: vec![Vec::new(); self.body_count()], ..Block::new(&self.name, self.slots().map(Slot::default)) }
    }

    fn complete(self, module: &str, category: usize) -> Result<Self> {
        if self.name.is_empty() || name_length(&self.name) != self.name.len() {
            return Err(Error::invalid("a name is letters and digits, with single `-` and `.` between them"));
        }
        let blocks = self.body.as_deref().map(parse).transpose()?.map(|scripts| scripts.concat());
        Ok(Self { module: module.to_owned(), category, words: label_words(&self.label)?, blocks, ..self })
    }
}

/// Blocks of one colour. Modules that give the same name share it.
#[derive(Clone, Debug, Deserialize)]
pub struct Category {
    /// For people.
    #[serde(rename = "category")]
    pub name: String,
    /// As `#rrggbb`.
    #[serde(default)]
    pub color: String,
    /// Its place in the palette.
    pub order: Option<i32>,
    /// The palette offers it only in a scene that has this component.
    pub component: Option<String>,
    #[serde(default)]
    blocks: Vec<Definition>,
}

impl Kind for Category {
    const KEY: &str = "blocks";
}

/// The blocks of the present modules.
#[derive(Default)]
pub struct Catalog {
    /// In the order in which they were met.
    pub categories: Vec<Category>,
    /// As declared.
    pub definitions: Vec<Rc<Definition>>,
    by_name: HashMap<String, usize>,
    /// The bundled modules that would bring other blocks.
    absent: HashMap<String, String>,
}

impl Catalog {
    /// A faulty definition is logged and left out. A built-in module keeps a name that another claims.
    pub fn read(modules: Modules) -> Result<Self> {
        let (mut catalog, mut declared) = (Self::default(), contributions::read::<Category>(modules)?);
        declared.sort_by_key(|it| (!it.module.starts_with("mortise/"), it.value.order.is_none()));
        for Contributed { module, value: mut category } in declared {
            let blocks = std::mem::take(&mut category.blocks);
            let index = catalog.categories.iter().position(|known| known.name == category.name).unwrap_or_else(|| {
                catalog.categories.push(category);
                catalog.categories.len() - 1
            });
            for definition in blocks {
                let name = definition.name.clone();
                let outcome = match catalog.get(&name) {
                    Some(first) => Err(Error::invalid(format!("`{}` has that name", first.module))),
                    None => definition.complete(&module, index),
                };
                match outcome {
                    Ok(definition) => {
                        catalog.by_name.insert(name, catalog.definitions.len());
                        catalog.definitions.push(definition.into());
                    }
                    Err(error) => {
                        log::error!("`{module}`: the block `{name}` is left out: {error}; correct its module.toml")
                    }
                }
            }
        }
        for absent in modules.absent_contributions(Category::KEY)? {
            let blocks = serde_json::from_str::<Category>(&absent.value).into_iter().flat_map(|it| it.blocks);
            catalog.absent.extend(blocks.map(|definition| (definition.name, absent.module.clone())));
        }
        Ok(catalog)
    }

    /// By its name.
    pub fn get(&self, name: &str) -> Option<&Rc<Definition>> {
        self.by_name.get(name).map(|index| &self.definitions[*index])
    }

    /// The definition of a block that has no more inputs than that, and as many bodies.
    pub fn require(&self, block: &Block) -> Result<&Rc<Definition>> {
        let name = &block.name;
        let definition = self.get(name).ok_or_else(|| {
            let hint = self.absent.get(name).map(|module| format!("run `mortise add {module}`"));
            Error::unavailable(format!("no module has the block `{name}`")).with_hint(
                hint.unwrap_or("check its spelling, add its module to mortise.toml, or delete it".to_owned()),
            )
        })?;
        let (inputs, bodies) = (definition.slots().count(), definition.body_count());
        if block.inputs.len() > inputs && !definition.variadic || block.bodies.len() != bodies {
            let (given, held) = (block.inputs.len(), block.bodies.len());
            return Err(Error::invalid(format!(
                "`{name}` takes {inputs} inputs and {bodies} bodies, and has {given} and {held}"
            ))
            .with_hint(format!("it reads: {}", definition.label)));
        }
        Ok(definition)
    }
}
