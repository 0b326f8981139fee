//! Turning `[[contributes.columns]]` into columns of the store.

use std::collections::{BTreeMap, HashMap};

use mortise_sdk::api::modules::Modules;
use mortise_sdk::contributions::{self, Column, ColumnType, Contributed};
use mortise_sdk::{Error, Result, log};

use crate::store::{ColumnIndex, Store};

/// What a system reads to learn each row's entity. No module may declare it.
pub const ENTITY_COLUMN: &str = "entity";

/// The columns that modules have declared.
#[derive(Default)]
pub struct Layouts {
    /// What the store has. A column stays when its module goes, and is whole if that comes back.
    registered: HashMap<String, (ColumnIndex, Column)>,
    /// Why a declared column cannot be used.
    refused: HashMap<String, Error>,
}

impl Layouts {
    /// Registers the columns that are new or changed. A faulty one is logged, and fails only the calls
    /// that name it.
    pub fn read(&mut self, modules: Modules, store: &mut Store) -> Result<()> {
        let mut declared = BTreeMap::<String, Vec<_>>::new();
        for contributed in contributions::read::<Column>(modules)? {
            declared.entry(contributed.value.name.clone()).or_default().push(contributed);
        }
        let known_faults = std::mem::take(&mut self.refused);
        for (name, declarations) in declared {
            if let Err(error) = self.register(&declarations, store) {
                if !known_faults.contains_key(&name) {
                    log::error!("{error}");
                }
                self.refused.insert(name, error);
            }
        }
        Ok(())
    }

    fn register(&mut self, declarations: &[Contributed<Column>], store: &mut Store) -> Result<()> {
        let Contributed { module, value: column } = &declarations[0];
        let name = &column.name;
        if let Some(other) = declarations.iter().find(|other| describe(&other.value) != describe(column)) {
            let (ours, theirs) = (describe(column), describe(&other.value));
            let message =
                format!("`{module}` declares the column `{name}` as {ours}, but `{}` as {theirs}", other.module);
            return Err(Error::invalid(message).with_hint("make the two alike, or rename one of the columns"));
        }
        if self.registered.get(name).is_some_and(|(_, before)| describe(before) == describe(column)) {
            return Ok(());
        }
        let size = size(column).map_err(|error| error.within(format!("the column `{name}` of `{module}`")))?;
        let index = store.add_column(name, size, column.cosmetic);
        match self.registered.insert(name.clone(), (index, column.clone())) {
            Some((old, before)) => store.transfer(old, index, |value| column.convert(&before, value)),
            None => Ok(()),
        }
    }

    pub fn column(&self, name: &str) -> Result<ColumnIndex> {
        if let Some(error) = self.refused.get(name) {
            return Err(error.clone());
        }
        self.registered.get(name).map(|(index, _)| *index).ok_or_else(|| {
            Error::not_found(format!("no module declares the column `{name}`"))
                .with_hint("check the spelling, or declare it under `[[contributes.columns]]`")
        })
    }
}

/// All that two declarations of one column must agree on, such as `(axis: vec3, speed: f32)`.
fn describe(column: &Column) -> String {
    let fields = column.fields.iter().map(|field| (&field.name, format!("{:?}", field.kind).to_lowercase()));
    let fields = fields.map(|(name, kind)| format!("{name}: {kind}")).collect::<Vec<_>>().join(", ");
    format!("{}({fields})", if column.cosmetic { "cosmetic " } else { "" })
}

/// The bytes in one value.
fn size(column: &Column) -> Result<usize> {
    if column.name == ENTITY_COLUMN {
        return Err(Error::invalid("that name is reserved").with_hint("rename the column"));
    }
    let size = column.size();
    let mut offset = 0_usize;
    for field in &column.fields {
        if field.kind == ColumnType::U64 && !(offset.is_multiple_of(8) && size.is_multiple_of(8)) {
            let message = format!("the u64 `{}` starts at byte {offset} of {size}", field.name);
            return Err(Error::invalid(message).with_hint("order or add fields so that both are multiples of 8"));
        }
        offset += field.kind.size();
    }
    Ok(size)
}
