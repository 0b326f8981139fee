//! The places where a scene names entities and files.

use std::collections::HashMap;

use mortise_sdk::Result;
use mortise_sdk::api::modules::Modules;
use mortise_sdk::contributions::{self, FieldType, Schema};
use serde_json::Value;

use crate::Entity;

/// The fields of one type, by component.
pub struct References(HashMap<String, Vec<String>>);

impl References {
    /// Those that the present modules' schemas have.
    pub fn of_type(modules: Modules, kind: FieldType) -> Result<Self> {
        let fields = |schema: Schema| {
            (
                schema.name,
                schema.fields.into_iter().filter(|field| field.kind == kind).map(|field| field.name).collect(),
            )
        };
        Ok(Self(contributions::read::<Schema>(modules)?.into_iter().map(|schema| fields(schema.value)).collect()))
    }

    /// Gives an entity, its parent and the entities that these fields name their ids in `ids`, where they have one.
    pub fn rename(&self, entity: &mut Entity, ids: &HashMap<String, String>) {
        let rename = |id: &mut String| ids.get(id).into_iter().for_each(|new| id.clone_from(new));
        [&mut entity.id].into_iter().chain(&mut entity.parent).for_each(rename);
        for (component, record) in &mut entity.components {
            for field in self.0.get(component).into_iter().flatten() {
                if let Some(Value::String(id)) = record.get_mut(field) {
                    rename(id);
                }
            }
        }
    }
}
