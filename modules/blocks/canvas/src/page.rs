//! One entity's scripts, laid out. A change stays here until it is committed, as one undo step.

use std::collections::HashMap;
use std::rc::Rc;

use mortise_block_language::{Block, Input, Record, Script, print};
use mortise_sdk::api::document::Document;
use mortise_sdk::glam::{Vec2, vec2};
use mortise_sdk::{Edit, Result, SCENE_ROOT};

use crate::figure::{Figure, Piece};
use crate::labels::NOTE;
use crate::layout::Typesetter;

/// A longer block goes on in another line.
pub const WIDTH: f32 = 720.0;
const SPACING: f32 = 44.0;

pub struct Laid {
    pub blocks: Vec<Block>,
    pub figure: Figure,
    /// Its text does not parse. Its blocks are then a note that says why, and it can only be deleted.
    pub is_broken: bool,
}

#[derive(Clone)]
pub struct Placed {
    pub at: Vec2,
    pub text: String,
    pub laid: Rc<Laid>,
}

#[derive(Default)]
pub struct Page {
    pub entity: String,
    /// Without its scripts.
    pub own: Record,
    /// The scene's, likewise.
    pub shared: Record,
    /// One that was emptied keeps its place until the commit.
    pub scripts: Vec<Placed>,
}

impl Placed {
    fn parse(setter: &Typesetter, at: Vec2, text: String) -> Self {
        let parsed = Script { at: None, text: text.clone() }.parse();
        let is_broken = parsed.is_err();
        let blocks =
            parsed.unwrap_or_else(|error| vec![Block::new(NOTE, [Input::Text(format!("Cannot be read: {error}"))])]);
        Self { at, text, laid: Rc::new(Laid { figure: setter.stack(&blocks, WIDTH), blocks, is_broken }) }
    }

    /// Going through the text numbers the blocks, and refuses what could not be read again.
    pub fn new(setter: &Typesetter, at: Vec2, blocks: &[Block]) -> Result<Self> {
        let script = Script { at: None, text: print(blocks) };
        script.parse().map(|_| Self::parse(setter, at, script.text))
    }
}

impl Page {
    /// Scripts that have not changed keep their layout.
    pub fn load(&mut self, document: Document, setter: &Typesetter, entity: &str) -> Result<()> {
        let read = |id| document.get::<Record>(id, Record::NAME).map(Option::unwrap_or_default);
        let known: HashMap<_, _> = self.scripts.drain(..).map(|script| (script.text, script.laid)).collect();
        (self.entity, self.own, self.shared) =
            (entity.to_owned(), read(entity)?, Record { scripts: Vec::new(), ..read(SCENE_ROOT)? });
        let mut unplaced = Vec::new();
        for Script { at, text } in std::mem::take(&mut self.own.scripts) {
            unplaced.extend(at.is_none().then_some(self.scripts.len()));
            let at = at.map_or(Vec2::NEG_INFINITY, |[x, y]| vec2(x as f32, y as f32));
            self.scripts.push(match known.get(&text) {
                Some(laid) => Placed { at, text, laid: laid.clone() },
                None => Placed::parse(setter, at, text),
            });
        }
        self.line_up(unplaced, self.bottom());
        Ok(())
    }

    /// Where another script would go.
    pub fn bottom(&self) -> f32 {
        self.scripts.iter().map(|script| script.at.y + script.laid.figure.size.y + SPACING).fold(0.0, f32::max)
    }

    pub fn line_up(&mut self, order: Vec<usize>, mut top: f32) {
        for index in order {
            self.scripts[index].at = vec2(0.0, top);
            top += self.scripts[index].laid.figure.size.y + SPACING;
        }
    }

    /// The foremost, with the index of its script.
    pub fn piece_at(&self, point: Vec2) -> Option<(usize, &Piece)> {
        self.scripts
            .iter()
            .enumerate()
            .rev()
            .find_map(|(index, script)| Some((index, script.laid.figure.piece_at(point - script.at)?)))
    }

    pub fn change<R>(
        &mut self,
        setter: &Typesetter,
        script: usize,
        change: impl FnOnce(&mut Vec<Block>) -> R,
    ) -> Result<R> {
        let mut blocks = self.scripts[script].laid.blocks.clone();
        let outcome = change(&mut blocks);
        self.scripts[script] = Placed::new(setter, self.scripts[script].at, &blocks)?;
        Ok(outcome)
    }

    /// Commits with the same merge key are one step.
    pub fn commit(&self, document: Document, label: &str, merge: Option<String>) -> Result<()> {
        let kept = self.scripts.iter().filter(|script| !script.laid.blocks.is_empty());
        let scripts =
            kept.map(|script| Script { at: Some(script.at.round().as_ivec2().into()), text: script.text.clone() });
        let record = Record { scripts: scripts.collect(), ..self.own.clone() };
        let store = |edit: Edit| edit.put(&self.entity, Record::NAME, &record);
        match merge {
            Some(merge) => document.edit_merging(label, &merge, store),
            None => document.edit(label, store),
        }
    }
}
