//! Commands that read and write any record, for scripts.

use mortise_scene_file::Object;
use mortise_sdk::contributions::FieldType;
use mortise_sdk::serde_json::{self, Value, json};
use mortise_sdk::{Error, Result, SCENE_ROOT};

use crate::Editing;

impl Editing {
    /// Refuses a component or a field that no schema has, since that is nearly always a slip; and turns the
    /// names in `entity` fields into ids.
    pub fn check_fields(&mut self, component: &str, fields: &mut Value) -> Result<()> {
        self.schemas.refresh(self.imports.modules)?;
        let unknown = |what: String, known: Vec<&str>| {
            Error::not_found(what).with_hint(format!("choose from `{}`", known.join("`, `")))
        };
        let offered = || self.schemas.iter().filter(|schema| !schema.hidden).map(|schema| &*schema.name).collect();
        let schema = self
            .schemas
            .get(component)
            .ok_or_else(|| unknown(format!("there is no component `{component}`"), offered()))?;
        let not_an_object = || {
            Error::invalid(format!("the fields of `{component}` are not an object"))
                .with_hint("write them as {\"name\": value}")
        };
        for (name, value) in fields.as_object_mut().ok_or_else(not_an_object)? {
            let field = schema.fields.iter().find(|field| field.name == *name).ok_or_else(|| {
                unknown(
                    format!("`{component}` has no field `{name}`"),
                    schema.fields.iter().map(|field| &*field.name).collect(),
                )
            })?;
            if let (FieldType::Entity, Value::String(other)) = (field.kind, value) {
                *other = self.imports.document.resolve(other)?;
            }
        }
        Ok(())
    }

    pub fn set(&mut self, ids: &[String], component: &str, mut fields: Value) -> Result<Value> {
        self.check_fields(component, &mut fields)?;
        self.imports.document.edit(&format!("Set {component}"), |edit| {
            for id in ids {
                if edit.stored_record(id, component)?.is_none() {
                    edit.put(id, component, &fields)?;
                }
                fields
                    .as_object()
                    .into_iter()
                    .flatten()
                    .try_for_each(|(field, value)| edit.set(id, component, field, value))?;
            }
            Ok(Value::Null)
        })
    }

    pub fn get(&self, id: &str) -> Result<Value> {
        let document = self.imports.document;
        let (entity, mut components) = (document.entity(id)?, Object::new());
        for component in document.components(id)? {
            let record = document.record(id, &component).or_else(|_| document.stored_record(id, &component))?;
            components.insert(component, serde_json::from_str(&record.unwrap_or_default())?);
        }
        let (name, parent) = entity.map(|entity| (entity.name, entity.parent)).unwrap_or_default();
        Ok(json!({ "id": id, "name": name, "parent": parent, "components": components }))
    }

    pub fn list(&self, search: &str, component: Option<&str>, first: usize, count: usize) -> Result<Value> {
        let (document, search, mut found) = (self.imports.document, search.to_lowercase(), Vec::new());
        for entity in document
            .entities()?
            .into_iter()
            .filter(|it| it.id != SCENE_ROOT && it.name.to_lowercase().contains(&search))
        {
            let components = document.components(&entity.id)?;
            if component.is_none_or(|wanted| components.iter().any(|name| name == wanted)) {
                found.push((entity, components));
            }
        }
        let page = found.iter().skip(first).take(count);
        let page = page.map(
            |(it, components)| json!({ "id": it.id, "name": it.name, "parent": it.parent, "components": components }),
        );
        Ok(json!({ "total": found.len(), "entities": Vec::from_iter(page) }))
    }

    pub fn describe_schemas(&self, component: Option<&str>) -> Result<Value> {
        let declared = self
            .imports
            .modules
            .contributions("schemas")?
            .into_iter()
            .map(|entry| serde_json::from_str::<Value>(&entry.value));
        let mut schemas = declared.collect::<Result<Vec<_>, _>>()?;
        schemas.retain(|schema| component.map_or(schema["hidden"] != true, |wanted| schema["name"] == wanted));
        Ok(json!({ "schemas": schemas }))
    }
}
