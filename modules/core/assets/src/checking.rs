//! The files that a scene names and that are missing or cannot be imported.

use std::collections::HashMap;

use mortise_sdk::api::checker::{self, Problem};
use mortise_sdk::contributions::{self, FieldType, Schema};
use mortise_sdk::serde_json::Value;
use mortise_sdk::{Context, Error, Result};

use crate::Library;

impl Library {
    fn try_file(&mut self, path: &str) -> Result<()> {
        self.refresh_importers()?;
        let info = self.imports.files.metadata(path)?;
        let info = info.ok_or_else(|| {
            Error::not_found(format!("`{path}` does not exist")).with_hint("put the file there, or name another")
        })?;
        // What no importer reads is for its own module to judge.
        if info.folder || self.choose_importer(path).is_err() {
            return Ok(());
        }
        let (files, mut bytes) = (self.imports.files, Vec::<u8>::new());
        let (_, module) = self.choose_importer(path)?;
        if self.sandboxed.contains(&module) {
            files.read_confined(path, &mut bytes)
        } else {
            files.read(path, &mut bytes)
        }?;
        self.imports.importer.of(&module)?.import(path, &bytes, &mut Vec::<u8>::new()).map(drop).within(path)
    }
}

impl checker::Provider for Library {
    fn problems(&mut self) -> Result<Vec<Problem>> {
        let (mut problems, mut tried) = (Vec::new(), HashMap::new());
        for Schema { name, fields, .. } in
            contributions::read::<Schema>(self.imports.modules)?.into_iter().map(|it| it.value)
        {
            for field in fields.iter().filter(|field| field.kind == FieldType::Asset) {
                for (id, record) in self.imports.document.all::<Value>(&name)? {
                    let Some(path) = record[&field.name].as_str().filter(|path| !path.is_empty()) else { continue };
                    if let Err(error) = tried.entry(path.to_owned()).or_insert_with(|| self.try_file(path)) {
                        let reason = error.clone().within(format_args!("the `{}` of its `{name}`", field.name));
                        problems.push(Problem { entity: Some(id), reason, remedy: None });
                    }
                }
            }
        }
        Ok(problems)
    }
}
