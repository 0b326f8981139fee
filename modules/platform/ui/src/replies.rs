//! What playing a pass found out, kept for the calls of the next pass.

use std::collections::HashMap;

use egui::Id;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::ui::{Canvas, Payload, RowRange, RowResponse};
use mortise_sdk::api::workbench::DialogKey;

/// Measures outlive their widgets, for tabs that come back; this bounds how many are kept.
const MOST_MEASURES: usize = 10_000;

/// Something that the user did. It is delivered once.
pub enum Reply {
    Clicked,
    Number(f64),
    Text(String),
    Color(Color),
    Index(u32),
    Row(RowResponse),
    Canvas(Canvas),
    Dialog(DialogKey),
    Dropped(Payload),
}

/// How a widget turned out. It holds until the widget is next shown.
#[derive(PartialEq)]
pub enum Measure {
    Rows(RowRange),
    /// With no events in it.
    Canvas(Canvas),
    Open(bool),
    /// A panel's width, in characters and in points.
    Width(u32, f32),
}

#[derive(Default)]
pub struct Replies {
    waiting: HashMap<Id, Reply>,
    measures: HashMap<Id, Measure>,
    /// The last play found something that its description did not know.
    news: bool,
}

impl Replies {
    /// Drops what nobody asked for: its widget is gone.
    pub fn begin_play(&mut self) {
        self.waiting.clear();
        self.news = false;
        if self.measures.len() > MOST_MEASURES {
            self.measures.clear();
        }
    }

    pub fn send(&mut self, id: Id, reply: Reply) {
        self.waiting.insert(id, reply);
        self.news = true;
    }

    pub fn measure(&mut self, id: Id, measure: Measure) {
        if self.measures.get(&id) != Some(&measure) {
            self.measures.insert(id, measure);
            self.news = true;
        }
    }

    pub fn take(&mut self, id: Id) -> Option<Reply> {
        self.waiting.remove(&id)
    }

    pub fn take_click(&mut self, id: Id) -> bool {
        matches!(self.take(id), Some(Reply::Clicked))
    }

    pub fn measured(&self, id: Id) -> Option<&Measure> {
        self.measures.get(&id)
    }

    pub fn any_click(&self) -> bool {
        self.waiting.values().any(|reply| matches!(reply, Reply::Clicked))
    }

    pub fn has_news(&self) -> bool {
        self.news
    }
}
