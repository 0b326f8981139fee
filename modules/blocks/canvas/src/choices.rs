//! What the list under a field offers.

use std::collections::BTreeSet;

use mortise_block_language::{Record, Slot, SlotKind, each_block};
use mortise_sdk::Result;
use mortise_sdk::SCENE_ROOT;
use mortise_sdk::contributions::{self, Action};

use crate::Canvas;
use crate::names::Store;

/// The search for files ends after so many.
const MOST_FILES: usize = 5000;

impl Canvas {
    fn files_ending_in(&self, endings: &[String]) -> Result<BTreeSet<String>> {
        let (mut found, mut pending) = (BTreeSet::new(), vec!["assets".to_owned()]);
        for _ in 0..MOST_FILES {
            let Some(path) = pending.pop() else { break };
            if let Ok(names) = self.imports.files.list(&path) {
                pending.extend(names.into_iter().map(|name| format!("{path}/{name}")));
            } else if endings.is_empty() || endings.iter().any(|ending| path.to_lowercase().ends_with(ending)) {
                found.insert(path);
            }
        }
        Ok(found)
    }

    fn messages(&self) -> Result<BTreeSet<String>> {
        let mut found = BTreeSet::new();
        for (_, record) in self.imports.document.all::<Record>(Record::NAME)? {
            for blocks in record.scripts.iter().filter_map(|script| script.parse().ok()) {
                each_block(&blocks, &mut |block| {
                    let slots = self.setter.catalog.get(&block.name).into_iter().flat_map(|it| it.slots());
                    let named = slots.enumerate().filter(|(_, slot)| slot.kind == SlotKind::Message);
                    found.extend(named.map(|(index, _)| block.text(index).to_owned()));
                });
            }
        }
        Ok(found)
    }

    pub fn choices(&self, slot: &Slot) -> Result<Vec<String>> {
        let found = match (slot.kind, Store::of_slot(slot.kind)) {
            (_, Some(store)) => return Ok(store.names(&self.page)),
            (SlotKind::Asset, _) => return self.files_ending_in(&slot.options).map(Vec::from_iter),
            (SlotKind::Message, _) => self.messages()?,
            (SlotKind::Action, _) => {
                contributions::read::<Action>(self.imports.modules)?.into_iter().map(|it| it.value.name).collect()
            }
            (SlotKind::Entity, _) => {
                let entities = self.imports.document.entities()?.into_iter().filter(|entity| entity.id != SCENE_ROOT);
                entities.map(|entity| entity.name).collect()
            }
            _ if slot.options.len() < 2 => return Ok(Vec::new()),
            _ => BTreeSet::new(),
        };
        let others = found.into_iter().filter(|name| !slot.options.contains(name));
        Ok(slot.options.iter().cloned().chain(others).filter(|name| !name.is_empty()).collect())
    }
}
