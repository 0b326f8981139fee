//! The schemas that modules contribute.

use mortise_sdk::Result;
use mortise_sdk::api::modules::Modules;
use mortise_sdk::contributions::{self, Schema};

/// Every schema, as of the last [`Self::refresh`].
#[derive(Debug, Default)]
pub struct Schemas {
    revision: Option<u32>,
    sorted_by_title: Vec<Schema>,
}

impl Schemas {
    /// Reads the schemas again if the set of modules has changed.
    pub fn refresh(&mut self, modules: Modules) -> Result<()> {
        let revision = Some(modules.revision()?);
        if revision != self.revision {
            *self = contributions::read::<Schema>(modules)?.into_iter().map(|schema| schema.value).collect();
            self.revision = revision;
        }
        Ok(())
    }

    /// The schema of a component.
    pub fn get(&self, component: &str) -> Option<&Schema> {
        self.iter().find(|schema| schema.name == component)
    }

    /// All of them, sorted by title.
    pub fn iter(&self) -> impl Iterator<Item = &Schema> {
        self.sorted_by_title.iter()
    }
}

impl FromIterator<Schema> for Schemas {
    fn from_iter<I: IntoIterator<Item = Schema>>(schemas: I) -> Self {
        let mut sorted_by_title = Vec::from_iter(schemas);
        sorted_by_title.sort_by(|a, b| a.title.cmp(&b.title));
        Self { revision: None, sorted_by_title }
    }
}
