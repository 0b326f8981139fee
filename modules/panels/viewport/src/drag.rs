//! Moving the selection in the document as the gizmo is dragged.

use mortise_panel_kit::{Placement, TransformRecord, count_of, topmost};
use mortise_sdk::api::document::Document;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::DVec3;
use mortise_sdk::serde_json::json;
use mortise_sdk::{Result, SCENE_ROOT};

use crate::gizmo::Grab;

/// One drag of a handle, which becomes one undo step.
pub struct Drag {
    pub grab: Grab,
    /// How far the entities have been moved, in the world.
    pub offset: DVec3,
    label: String,
    merge_key: String,
    entities: Vec<Dragged>,
}

/// An entity as it was when the drag began.
struct Dragged {
    id: String,
    parent: Placement,
    /// None if it had no `transform`.
    position: Option<DVec3>,
}

impl Drag {
    /// Begins to move `selected`. No other edit may share `merge_key`.
    pub fn begin(document: Document, selected: &[String], grab: Grab, merge_key: String) -> Result<Self> {
        let targets = topmost(document, selected)?;
        let label = format!("Move {}", count_of(&targets));
        let mut entities = Vec::new();
        for entity in targets {
            entities.push(Dragged {
                parent: Placement::of(document, entity.parent.as_deref().unwrap_or(SCENE_ROOT))?,
                position: document.get::<TransformRecord>(&entity.id, Transform::NAME)?.map(|record| record.position),
                id: entity.id,
            });
        }
        Ok(Self { grab, offset: DVec3::ZERO, label, merge_key, entities })
    }

    /// Puts the entities `offset` from where they began. True if that moved them.
    pub fn move_to(&mut self, document: Document, offset: DVec3) -> Result<bool> {
        if offset == self.offset {
            return Ok(false);
        }
        document.edit_merging(&self.label, &self.merge_key, |edit| {
            self.entities.iter().try_for_each(|Dragged { id, parent, position }| {
                let moved = parent.move_child(position.unwrap_or_default(), offset);
                match position {
                    Some(_) => edit.set(id, Transform::NAME, "position", &moved),
                    None => edit.put(id, Transform::NAME, &json!({ "position": moved })),
                }
            })
        })?;
        self.offset = offset;
        Ok(true)
    }

    /// Leaves the document and its history as if the drag had not been.
    pub fn cancel(self, document: Document) -> Result<()> {
        document.retract(&self.merge_key).map(drop)
    }
}
