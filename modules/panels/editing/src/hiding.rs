//! Keeping hidden entities from being drawn, while the game is not playing.

use mortise_panel_kit::{Marks, with_descendants};
use mortise_sdk::api::{clock::Time, hook};
use mortise_sdk::render::HIDDEN;
use mortise_sdk::{Result, SCENE_ROOT};
use serde::Deserialize;

use crate::Editing;

const GROUPS: &str = "visibility-groups";
const HIDDEN_GROUPS: &str = "hidden-groups";

/// Either of those records.
#[derive(Default, Deserialize)]
struct Groups {
    names: Vec<String>,
}

#[derive(Default)]
pub struct Hiding {
    cursor: u64,
    session: Option<u32>,
    /// Those that were given the marker.
    entities: Vec<u64>,
}

impl hook::Provider for Editing {
    fn run(&mut self, _name: &str, time: Time) -> Result<()> {
        let (document, hiding) = (self.imports.document, &mut self.hiding);
        let (Some(world), batch) = (self.imports.world.get(), document.changes(hiding.cursor)?) else { return Ok(()) };
        hiding.cursor = batch.cursor;
        let is_new = hiding.session.replace(time.session) != Some(time.session) || batch.reset;
        if time.playing
            || !(is_new
                || batch.changes.iter().any(|change| {
                    change.component.as_deref().is_none_or(|it| [Marks::NAME, GROUPS, HIDDEN_GROUPS].contains(&it))
                }))
        {
            return Ok(());
        }
        let tops = document.all::<Marks>(Marks::NAME)?.into_iter().filter(|(_, marks)| marks.hidden).map(|(id, _)| id);
        let hidden = document.get::<Groups>(SCENE_ROOT, HIDDEN_GROUPS)?.unwrap_or_default().names;
        let grouped = document
            .all::<Groups>(GROUPS)?
            .into_iter()
            .filter(|(_, own)| own.names.iter().any(|name| hidden.contains(name)));
        let tops = tops.chain(grouped.map(|(id, _)| id));
        // Nothing else hides entities while editing, so a number that the world has reused does no harm.
        world.remove(HIDDEN, &hiding.entities)?;
        world.find(&with_descendants(document, &Vec::from_iter(tops))?, &mut hiding.entities)?;
        hiding.entities.retain(|entity| *entity != 0);
        world.insert(HIDDEN, &hiding.entities, &[] as &[u8])
    }
}
