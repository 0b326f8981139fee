//! The cards that float over the canvas: a field's editor, the menu, and the forms for names and custom blocks.

use mortise_block_language::{Block, Input, SlotKind};
use mortise_sdk::Result;
use mortise_sdk::SCENE_ROOT;
use mortise_sdk::api::log::Level;
use mortise_sdk::api::math::Color;
use mortise_sdk::glam::{Vec2, vec2};

use crate::labels::{self, NOTE};
use crate::names::Declaration;
use crate::page::Placed;
use crate::{Canvas, surgery};

const ROW: f32 = 26.0;
const MOST_ROWS: usize = 9;

pub struct Field {
    pub script: usize,
    pub block: u32,
    pub input: usize,
    pub kind: SlotKind,
    pub value: String,
    pub choices: Vec<String>,
}

pub enum Content {
    Field(Field),
    /// For a script and a block of it, or for the ground.
    Menu(Option<(usize, u32)>),
    Declaration(Declaration),
    Definition {
        written: String,
        is_fast: bool,
    },
}

pub struct Card {
    at: Vec2,
    content: Content,
    is_new: bool,
    /// Why what it holds was refused.
    refusal: Option<String>,
}

impl Field {
    fn is_typed(&self) -> bool {
        !self.kind.is_fixed() || self.kind == SlotKind::Name
    }
}

impl Content {
    fn size(&self) -> Vec2 {
        let (width, rows) = match self {
            Self::Field(field) => (240.0, field.choices.len().min(MOST_ROWS) + usize::from(field.is_typed())),
            Self::Menu(block) => (170.0, if block.is_some() { 4 } else { 2 }),
            Self::Declaration(_) | Self::Definition { .. } => (320.0, 5),
        };
        vec2(width, rows.max(1) as f32 * ROW + 18.0)
    }
}

impl Canvas {
    pub fn open(&mut self, at: Vec2, content: Content) {
        self.cards_opened += 1;
        self.card = Some(Card { at, content, is_new: true, refusal: None });
    }

    /// Each of the parts says whether it is done.
    pub fn draw_card(&mut self) -> Result<()> {
        let Some(mut card) = self.card.take() else { return Ok(()) };
        let (ui, size) = (*self.imports.ui, card.content.size());
        let height = size.y + if card.refusal.is_some() { ROW * 2.0 } else { 0.0 };
        let is_dismissed = ui.begin_floating(&self.cards_opened.to_string(), card.at, size.x, height)?;
        card.refusal.as_ref().map_or(Ok(()), |refusal| ui.message(Level::Error, refusal))?;
        let is_new = std::mem::take(&mut card.is_new);
        let outcome = match &mut card.content {
            Content::Field(field) => self.field(field, is_new),
            Content::Menu(block) => self.menu(*block, self.view.to_plane(card.at)),
            Content::Declaration(declaration) => self.declaration(declaration, is_new),
            Content::Definition { written, is_fast } => self.definition(written, is_fast, is_new),
        };
        let is_done = outcome.unwrap_or_else(|error| {
            card.refusal = Some(error.to_string());
            false
        });
        self.card = (!is_done && !is_dismissed).then_some(card);
        ui.end()
    }

    fn field(&mut self, field: &mut Field, is_new: bool) -> Result<bool> {
        let (ui, mut chosen, mut is_done) = (*self.imports.ui, None, true);
        if field.is_typed() {
            ui.begin_row()?;
            if field.kind == SlotKind::Color
                && let Some(color) =
                    ui.color_picker("colour", Color::from_hex(&field.value).unwrap_or(Color::WHITE), true)?
            {
                let bytes = [color.red, color.green, color.blue, color.alpha].map(|part| (part * 255.0).round() as u8);
                let hex = format!("#{:08x}", u32::from_be_bytes(bytes));
                (chosen, is_done) = (Some(hex[..if bytes[3] == 255 { 7 } else { 9 }].to_owned()), false);
            }
            if is_new {
                ui.next_focus()?;
            }
            chosen = ui.text("value", &field.value)?.or(chosen);
            ui.end()?;
        }
        if !field.choices.is_empty() {
            let rows = ui.begin_list("choices", field.choices.len() as u32, false)?;
            for choice in field.choices.iter().skip(rows.first as usize).take(rows.count as usize) {
                if ui.tree_row(choice, choice, 0, None, *choice == field.value)?.clicked {
                    chosen = Some(choice.clone());
                }
            }
            ui.end()?;
        }
        let Some(text) = chosen else { return Ok(false) };
        let input = if matches!(field.kind, SlotKind::Any | SlotKind::Number) {
            Input::typed(&text)
        } else {
            text.as_str().into()
        };
        self.page.change(&self.setter, field.script, |blocks| {
            surgery::find(blocks, field.block)
                .map(|block| surgery::set_input(&self.setter.catalog, block, field.input, input))
        })?;
        field.value = text;
        self.commit_merging("Set Input", Some(format!("block input {}", self.cards_opened))).map(|()| is_done)
    }

    fn menu(&mut self, block: Option<(usize, u32)>, at: Vec2) -> Result<bool> {
        let items: &[&str] = match block {
            Some((script, _)) if self.page.scripts[script].laid.is_broken => &["Delete Script"],
            Some(_) => &["Duplicate", "Add Comment", "Delete Block", "Delete Script"],
            None => &["Add Comment", "Clean Up"],
        };
        let mut picked = None;
        for item in items {
            picked = self.imports.ui.tree_row(item, item, 0, None, false)?.clicked.then_some(*item).or(picked);
        }
        let Some(item) = picked else { return Ok(false) };
        let (setter, page, note) = (&self.setter, &mut self.page, [Block::new(NOTE, ["A comment".into()])]);
        match (item, block) {
            ("Duplicate", Some((script, block))) => {
                let copy = surgery::take(&setter.catalog, &mut page.scripts[script].laid.blocks.clone(), block, false);
                let beside = page.scripts[script].at.x + page.scripts[script].laid.figure.size.x + 24.0;
                page.scripts.push(Placed::new(setter, at.with_x(beside), &copy)?);
            }
            ("Delete Block", Some((script, block))) => {
                _ = page.change(setter, script, |blocks| surgery::take(&setter.catalog, blocks, block, true))?
            }
            ("Delete Script", Some((script, _))) => _ = page.scripts.remove(script),
            ("Clean Up", _) => {
                let mut order = Vec::from_iter(0..page.scripts.len());
                order.sort_by(|a, b| page.scripts[*a].at.y.total_cmp(&page.scripts[*b].at.y));
                page.line_up(order, 0.0);
            }
            (_, block) => {
                let beside = block.map_or(at.x, |(script, _)| {
                    page.scripts[script].at.x + page.scripts[script].laid.figure.size.x + 24.0
                });
                page.scripts.push(Placed::new(setter, at.with_x(beside), &note)?);
            }
        }
        self.commit(item).map(|()| true)
    }

    fn typed_row(&self, label: &str, text: &mut String, takes_focus: bool) -> Result<()> {
        let ui = *self.imports.ui;
        ui.begin_field(label)?;
        if takes_focus {
            ui.next_focus()?;
        }
        if let Some(typed) = ui.text(&label.to_lowercase(), text)? {
            *text = typed;
        }
        ui.end()
    }

    fn tick_row(&self, label: &str, is_on: &mut bool, is_enabled: bool) -> Result<()> {
        let ui = *self.imports.ui;
        ui.begin_field(label).and_then(|()| ui.next_enabled(is_enabled))?;
        *is_on = ui.checkbox(label, *is_on)?.unwrap_or(*is_on);
        ui.end()
    }

    fn declaration(&mut self, declaration: &mut Declaration, is_new: bool) -> Result<bool> {
        let (ui, exists) = (*self.imports.ui, declaration.former.is_some());
        ui.heading(declaration.store.words()[0])?;
        self.typed_row("Name", &mut declaration.name, is_new)?;
        self.typed_row("Starts as", &mut declaration.value, false)?;
        self.tick_row("For all entities", &mut declaration.is_shared, !exists && self.page.entity != SCENE_ROOT)?;
        ui.begin_row()?;
        let is_deleted = exists && ui.button("Delete")?;
        ui.spacer().and_then(|()| ui.next_primary())?;
        let is_done = ui.button("OK")? || is_deleted;
        ui.end()?;
        if is_done {
            declaration.store_in(self.imports.document, &self.setter.catalog, &self.page, is_deleted)?;
        }
        Ok(is_done)
    }

    fn definition(&mut self, written: &mut String, is_fast: &mut bool, is_new: bool) -> Result<bool> {
        let ui = *self.imports.ui;
        ui.heading("Block")?;
        self.typed_row("Label", written, is_new)?;
        ui.note("With inputs: jump {height} {twice?}")?;
        self.tick_row("Without yielding", is_fast, true)?;
        ui.begin_row().and_then(|()| ui.spacer()).and_then(|()| ui.next_primary())?;
        let is_done = ui.button("OK")?;
        ui.end()?;
        if is_done {
            let at = vec2(0.0, self.page.bottom());
            self.page.scripts.push(Placed::new(&self.setter, at, &[labels::definition(written, *is_fast)?])?);
            self.reveal(at);
            self.commit("Make a Block")?;
        }
        Ok(is_done)
    }
}
