//! The schemas that modules contribute, and checking records against them.

use std::collections::BTreeSet;
use std::collections::hash_map::{Entry, HashMap};
use std::fmt::{self, Display};

use mortise_scene_file::Object;
use mortise_sdk::api::document::OutdatedComponent;
use mortise_sdk::api::modules::Modules;
use mortise_sdk::contributions::{self, Contributed, Field, Kind, Schema};
use mortise_sdk::{Error, Result, log};
use serde_json::Value;

use crate::tree::{Node, Record, Tree};

pub struct Schemas {
    /// The module list's revision when they were read.
    pub revision: u32,
    by_name: HashMap<String, Contributed<Schema>>,
    /// Every declaration as its manifest has it, to tell which ones a change of modules touched.
    declarations: BTreeSet<String>,
}

impl Schemas {
    pub fn read(modules: Modules) -> Result<Self> {
        contributions::report_clashes::<Schema>(modules)?;
        let mut by_name = HashMap::new();
        for schema in contributions::read::<Schema>(modules)? {
            match by_name.entry(schema.value.name.clone()) {
                Entry::Vacant(entry) => drop(entry.insert(schema)),
                Entry::Occupied(first) => {
                    log::error!("`{}` defines the component `{}` twice; remove one", schema.module, first.key());
                }
            }
        }
        let declarations = modules.contributions(Schema::KEY)?.into_iter().map(|entry| entry.value).collect();
        Ok(Self { revision: modules.revision()?, by_name, declarations })
    }

    /// The components whose schema is not the same in `other`.
    pub fn differences(&self, other: &Self) -> BTreeSet<String> {
        let name = |declaration: &String| Some(serde_json::from_str::<Schema>(declaration).ok()?.name);
        self.declarations.symmetric_difference(&other.declarations).filter_map(name).collect()
    }

    /// None if no module defines the component.
    pub fn version(&self, component: &str) -> Option<u32> {
        self.by_name.get(component).map(|schema| schema.value.version)
    }

    /// The components whose records are older than their schemas, sorted.
    pub fn outdated(&self, tree: &Tree) -> Vec<OutdatedComponent> {
        let outdated = |Contributed { module, value: schema }: &Contributed<Schema>| {
            let (version, stored_version) = (schema.version, tree.versions(&schema.name).next()?);
            (stored_version < version).then(|| OutdatedComponent {
                component: schema.name.clone(),
                module: module.clone(),
                stored_version,
                version,
            })
        };
        let mut found: Vec<_> = self.by_name.values().filter_map(outdated).collect();
        found.sort_by(|one, other| one.component.cmp(&other.component));
        found
    }

    /// Checks a whole record. Without a schema, any object passes.
    pub fn check(&self, component: &str, record: &Record) -> Result<()> {
        let stored = self.check_form(component, record)?;
        self.fields(component)
            .iter()
            .try_for_each(|field| stored.get(&field.name).map_or(Ok(()), |value| check(field, value)))
    }

    /// Checks a new value for one field of a record.
    pub fn check_field(&self, component: &str, record: &Record, name: &str, value: &Value) -> Result<()> {
        self.check_form(component, record)?;
        self.fields(component).iter().find(|field| field.name == name).map_or(Ok(()), |field| check(field, value))
    }

    /// A checked record as JSON text, with defaults in place of absent fields.
    pub fn complete(&self, component: &str, record: &Record) -> Result<String> {
        self.check(component, record)?;
        let mut absent =
            self.fields(component).iter().filter(|field| record.value.get(&field.name).is_none()).peekable();
        if absent.peek().is_none() {
            return Ok(serde_json::to_string(&record.value)?);
        }
        let mut whole = record.value.clone();
        absent.for_each(|field| whole[&field.name] = mortise_fields::default_of(field));
        Ok(serde_json::to_string(&whole)?)
    }

    fn fields(&self, component: &str) -> &[Field] {
        self.by_name.get(component).map_or(&[], |schema| &schema.value.fields)
    }

    fn check_form<'a>(&self, component: &str, record: &'a Record) -> Result<&'a Object> {
        if let Some(Contributed { module, value: schema }) = self.by_name.get(component)
            && schema.version != record.version
        {
            let (stored, present) = (record.version, schema.version);
            return Err(Error::invalid(format!(
                "it was written for version {stored} of its schema, and `{module}` has version {present}"
            ))
            .with_hint(format!("use a version of `{module}` that reads version {stored}")));
        }
        record.value.as_object().ok_or_else(|| {
            Error::invalid(format!("it must be an object of fields, not {}", mortise_fields::excerpt(&record.value)))
                .with_hint("remove the component and add it again")
        })
    }
}

fn check(field: &Field, value: &Value) -> Result<()> {
    mortise_fields::check(field, value).map_err(|cause| Error::invalid(cause).with_hint("give the field such a value"))
}

/// Names a record in a message.
pub fn place_of(id: &str, node: &Node, component: &str) -> impl Display {
    fmt::from_fn(move |out| write!(out, "the `{component}` of `{}` ({id})", node.name))
}
