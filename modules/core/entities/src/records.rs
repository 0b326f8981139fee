//! The columns that are declared `from-record`.

use std::collections::HashMap;

use mortise_sdk::api::document::{Change, Document};
use mortise_sdk::api::modules::Modules;
use mortise_sdk::api::world::World;
use mortise_sdk::columns::{Transform, rotation_from_euler};
use mortise_sdk::contributions::{self, Column, ColumnField, ColumnType, Contributed, Schema};
use mortise_sdk::serde_json::Value;
use mortise_sdk::{Result, log};
use serde::{Deserialize, Serialize};

use crate::tree::Tree;
use crate::{Imports, changed, usable_record};

pub struct RecordColumns {
    modules: Modules,
    document: Document,
    world: World,
    pub columns: Vec<RecordColumn>,
    /// The `modules.revision()` that `columns` was read at.
    revision: Option<u32>,
}

#[derive(Serialize, Deserialize)]
pub struct RecordColumn {
    layout: Column,
    #[serde(skip)]
    schema: Option<Schema>,
    /// What each entity's record last came to, by id. Against this, an edit shows which fields it touched.
    authored: HashMap<String, (u64, Vec<u8>)>,
    /// The world refused the column, so it is left alone until the next Play, Stop or change of modules.
    refused: bool,
}

impl RecordColumns {
    pub fn new(&Imports { modules, document, world, .. }: &Imports) -> Self {
        Self { modules, document, world, columns: Vec::new(), revision: None }
    }

    /// Takes up changed modules, then applies changed records.
    pub fn sync(&mut self, tree: &Tree, changes: &[Change]) -> Result<()> {
        let revision = Some(self.modules.revision()?);
        if self.revision != revision {
            self.follow_modules(tree)?;
            self.revision = revision;
        }
        for column in self.columns.iter_mut().filter(|column| !column.refused) {
            let name = &column.layout.name;
            let record = |id: &str| Ok((id.to_owned(), usable_record(self.document, id, name)?));
            let records = changed(changes, Some(name)).map(record).collect::<Result<_>>()?;
            column.apply(self.world, tree, records);
        }
        Ok(())
    }

    /// Fills the columns that are new, and the new fields of those whose layout changed.
    fn follow_modules(&mut self, tree: &Tree) -> Result<()> {
        let schemas = contributions::read::<Schema>(self.modules)?;
        let mut earlier = std::mem::take(&mut self.columns);
        for Contributed { value: layout, .. } in contributions::read::<Column>(self.modules)? {
            let has_name = |column: &RecordColumn| column.layout.name == layout.name;
            if !layout.from_record || layout.name == Transform::NAME || self.columns.iter().any(has_name) {
                continue;
            }
            let before = earlier.iter().position(has_name).map(|index| earlier.swap_remove(index));
            let schema = schemas.iter().map(|schema| &schema.value).find(|schema| schema.name == layout.name).cloned();
            let mut column = RecordColumn { layout, schema, authored: HashMap::new(), refused: false };
            let mut is_filled = false;
            if let Some(before) = before.filter(|before| !before.refused) {
                is_filled = before.layout == column.layout;
                // The world converts its values in the same way, so the game's changes to kept fields stay.
                column.authored = before.authored;
                column
                    .authored
                    .values_mut()
                    .for_each(|(_, value)| *value = column.layout.convert(&before.layout, value));
            }
            if !is_filled {
                let records = self.document.all::<Value>(&column.layout.name)?;
                column.apply(self.world, tree, records.into_iter().map(|(id, record)| (id, Some(record))).collect());
            }
            self.columns.push(column);
        }
        Ok(())
    }
}

impl RecordColumn {
    /// One module's faulty column must not keep the rest of the scene from being built.
    fn apply(&mut self, world: World, tree: &Tree, records: Vec<(String, Option<Value>)>) {
        if !records.is_empty()
            && let Err(error) = self.write(world, tree, records)
        {
            log::error!("the `{}` records are not in use: {error}", self.layout.name);
            self.refused = true;
        }
    }

    fn write(&mut self, world: World, tree: &Tree, records: Vec<(String, Option<Value>)>) -> Result<()> {
        let (mut entities, mut values, mut removed) = (Vec::new(), Vec::new(), Vec::new());
        for (id, record) in records {
            let before = self.authored.remove(&id);
            let Some(entity) = tree.entity(&id) else { continue };
            let Some(record) = record else {
                removed.push(entity);
                continue;
            };
            let authored: Vec<u8> = self.layout.fields.iter().flat_map(|field| self.encode(field, &record)).collect();
            entities.push(entity);
            match before.filter(|(owner, _)| *owner == entity) {
                Some((_, before)) => values.extend(self.merge(world, entity, &before, &authored)),
                None => values.extend(&authored),
            }
            self.authored.insert(id, (entity, authored));
        }
        world.remove(&self.layout.name, &removed)?;
        world.insert(&self.layout.name, &entities, &values)
    }

    /// The value that the game has made, with the fields that the edit changed put over it.
    fn merge(&self, world: World, entity: u64, before: &[u8], authored: &[u8]) -> Vec<u8> {
        let mut value = authored.to_vec();
        // If the game has taken the column away, the edit gives it back whole.
        if world.read(&self.layout.name, &[entity], &mut value).is_ok() {
            let mut start = 0;
            for field in &self.layout.fields {
                let bytes = start..start + field.kind.size();
                start = bytes.end;
                if before[bytes.clone()] != authored[bytes.clone()] {
                    value[bytes.clone()].copy_from_slice(&authored[bytes]);
                }
            }
        }
        value
    }

    /// One field's bytes; zeros where the record has nothing that fits.
    fn encode(&self, field: &ColumnField, record: &Value) -> Vec<u8> {
        let value = &record[&field.name];
        let number = |value: &Value| value.as_f64().unwrap_or_default();
        let parts: [f32; 4] = std::array::from_fn(|index| number(&value[index]) as f32);
        let floats = |floats: &[f32]| floats.iter().flat_map(|float| float.to_le_bytes()).collect();
        match field.kind {
            ColumnType::F32 => floats(&[number(value) as f32]),
            ColumnType::I32 => (number(value) as i32).to_le_bytes().into(),
            ColumnType::U32 => match value {
                Value::Bool(flag) => u32::from(*flag),
                Value::String(choice) => self.choice_index(&field.name, choice).unwrap_or_default() as u32,
                other => number(other) as u32,
            }
            .to_le_bytes()
            .into(),
            ColumnType::U64 => 0_u64.to_le_bytes().into(),
            ColumnType::Vec3 => floats(&parts[..3]),
            ColumnType::Quat if value.is_array() => {
                floats(&rotation_from_euler([parts[0], parts[1], parts[2]]).to_array())
            }
            ColumnType::Vec4 | ColumnType::Quat => floats(&parts),
        }
    }

    fn choice_index(&self, field: &str, choice: &str) -> Option<usize> {
        let field = self.schema.as_ref()?.fields.iter().find(|other| other.name == field)?;
        field.options.iter().position(|option| option == choice)
    }
}
