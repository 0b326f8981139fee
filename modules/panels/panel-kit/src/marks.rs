//! Hiding and locking entities while editing.

use mortise_sdk::Result;
use mortise_sdk::api::document::Document;
use serde::{Deserialize, Serialize};

/// The `editor` record. Each mark also holds for all below its entity.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Marks {
    /// It is not drawn until the game plays.
    pub hidden: bool,
    /// The viewport neither picks nor moves it.
    pub locked: bool,
}

impl Marks {
    /// The component's name.
    pub const NAME: &str = "editor";

    /// An entity's own. A broken record counts as none.
    pub fn of(document: Document, id: &str) -> Self {
        document.get(id, Self::NAME).ok().flatten().unwrap_or_default()
    }

    /// Whether it or an entity above it is locked.
    pub fn is_locked(document: Document, id: &str) -> Result<bool> {
        let mut next = (document.count(Self::NAME)? > 0).then(|| id.to_owned());
        while let Some(id) = next.take_if(|id| !Self::of(document, id).locked) {
            next = document.entity(&id)?.and_then(|entity| entity.parent);
        }
        Ok(next.is_some())
    }

    /// Changes some entities' marks, in one undo step.
    pub fn change(document: Document, label: &str, ids: &[String], change: impl Fn(&mut Self)) -> Result<()> {
        document.edit(label, |edit| {
            ids.iter().try_for_each(|id| {
                let mut marks = Self::of(document, id);
                change(&mut marks);
                if marks == Self::default() {
                    edit.remove_record(id, Self::NAME)
                } else {
                    edit.put(id, Self::NAME, &marks)
                }
            })
        })
    }
}
