//! The `bloom` record: what a world said of an object that no other component holds.

use mortise_json::Object;
use mortise_scene_file::Entity;
use serde::{Deserialize, Serialize};

use crate::world::Form;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Origin {
    pub form: Form,
    /// The object's id, if the entity could not have it, or could be taken for a copy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// A water box's `surfaceHeight`, if making it relative to the entity rounded it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub surface_height: Option<f64>,
    /// The rest of the object: `prefabRef`, the world's `id`, `bounds` and `metadata`, and any field
    /// that is unknown or of the wrong type.
    #[serde(default, skip_serializing_if = "Object::is_empty")]
    pub fields: Object,
}

impl Origin {
    pub const COMPONENT: &str = "bloom";

    pub fn new(form: Form) -> Self {
        Self { form, id: None, surface_height: None, fields: Object::new() }
    }

    /// Whether this is the entity that the object opened as, and not a copy of it. Copies get the
    /// document's ids, which are 16 hex digits.
    pub fn is_of(&self, entity: &Entity) -> bool {
        let is_fresh = entity.id.len() == 16 && entity.id.bytes().all(|byte| byte.is_ascii_hexdigit());
        !is_fresh || self.id.as_ref() == Some(&entity.id)
    }

    /// None for an entity that did not come from a Bloom world.
    pub fn of(entity: &Entity) -> Option<Self> {
        Self::deserialize(entity.components.get(Self::COMPONENT)?).ok()
    }
}
