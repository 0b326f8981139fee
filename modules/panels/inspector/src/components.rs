//! Which components an entity shows, may gain and may lose, going by their schemas.

use mortise_panel_kit::Schemas;
use mortise_panel_kit::fields::first_value;
use mortise_sdk::columns::Transform;
use mortise_sdk::contributions::Schema;
use mortise_sdk::serde_json::Value;
use mortise_sdk::{Error, Result};

/// The components to show: the transform, then the rest as stored, then those with no schema.
pub fn in_section_order<'a>(schemas: &Schemas, present: &'a [String]) -> Vec<&'a str> {
    let mut shown: Vec<&str> = present.iter().map(String::as_str).collect();
    shown.retain(|component| schemas.get(component).is_none_or(|schema| !schema.hidden));
    shown.sort_by_key(|component| (*component != Transform::NAME, schemas.get(component).is_none()));
    shown
}

/// The components that can be added to an entity, or to the scene's root.
pub fn addable<'a>(schemas: &'a Schemas, present: &[String], is_root: bool) -> Vec<&'a Schema> {
    let fits = |schema: &&Schema| !schema.hidden && schema.scene_wide == is_root && !present.contains(&schema.name);
    schemas.iter().filter(fits).collect()
}

/// `wanted`, then all that it requires, directly or not, and that is not yet present.
pub fn with_requirements<'a>(schemas: &'a Schemas, wanted: &'a Schema, present: &[String]) -> Result<Vec<&'a Schema>> {
    let mut added = vec![wanted];
    let mut next = 0;
    while let Some(&schema) = added.get(next) {
        for required in schema.requires.iter().filter(|required| !present.contains(required)) {
            let required = schemas.get(required).ok_or_else(|| {
                Error::unavailable(format!("{} needs `{required}`, which no module provides", schema.title))
                    .with_hint("add the module that provides it to mortise.toml")
            })?;
            if added.iter().all(|schema| schema.name != required.name) {
                added.push(required);
            }
        }
        next += 1;
    }
    Ok(added)
}

/// Refuses to remove a component that another needs. Two that need each other may go in any order.
pub fn check_removable(schemas: &Schemas, component: &str, present: &[String]) -> Result<()> {
    let Some(doomed) = schemas.get(component) else { return Ok(()) };
    let needs_it = |other: &&Schema| other.requires.contains(&doomed.name) && !doomed.requires.contains(&other.name);
    match present.iter().filter_map(|other| schemas.get(other)).find(needs_it) {
        Some(Schema { title, .. }) => {
            Err(Error::invalid(format!("{title} needs {}", doomed.title)).with_hint(format!("remove {title} first")))
        }
        None => Ok(()),
    }
}

/// A new record. It holds only the fields that have no default to fall back on.
pub fn new_record(schema: &Schema) -> Value {
    let without_default = schema.fields.iter().filter(|field| field.default.is_none() && !field.optional);
    without_default.map(|field| (field.name.clone(), first_value(field))).collect()
}

#[cfg(test)]
mod tests {
    use mortise_sdk::serde_json::{self, json};

    use super::*;

    fn schemas() -> Schemas {
        let schemas = json!([
            { "name": "transform", "title": "Transform" },
            { "name": "collider", "title": "Collider", "requires": ["transform"] },
            { "name": "body", "title": "Body", "requires": ["collider"] },
            { "name": "sky", "title": "Sky", "scene-wide": true },
            { "name": "origin", "title": "Origin", "hidden": true },
            { "name": "wheel", "title": "Wheel", "requires": ["axle"], "fields": [
                { "name": "radius", "type": "number", "min": 0.5 },
                { "name": "grip", "type": "number", "default": 1 },
                { "name": "tread", "type": "asset", "optional": true },
            ] },
        ]);
        serde_json::from_value::<Vec<Schema>>(schemas).expect("valid schemas").into_iter().collect()
    }

    fn owned(names: &[&str]) -> Vec<String> {
        names.iter().map(|name| (*name).to_owned()).collect()
    }

    fn names(schemas: Vec<&Schema>) -> Vec<&str> {
        schemas.into_iter().map(|schema| schema.name.as_str()).collect()
    }

    #[test]
    fn the_transform_comes_first_and_the_unknown_last() {
        let present = owned(&["mystery", "body", "origin", "transform", "collider"]);
        assert_eq!(in_section_order(&schemas(), &present), ["transform", "body", "collider", "mystery"]);
    }

    #[test]
    fn the_scene_and_entities_are_offered_their_own_components() {
        assert_eq!(names(addable(&schemas(), &[], true)), ["sky"]);
        assert_eq!(names(addable(&schemas(), &owned(&["transform"]), false)), ["body", "collider", "wheel"]);
    }

    #[test]
    fn requirements_come_along_and_hold_a_component_in_place() {
        let schemas = schemas();
        let adding = |name, present| with_requirements(&schemas, schemas.get(name).unwrap(), &owned(present));
        assert_eq!(names(adding("body", &[]).unwrap()), ["body", "collider", "transform"]);
        assert_eq!(names(adding("body", &["collider"]).unwrap()), ["body"]);
        assert!(adding("wheel", &[]).unwrap_err().message.contains("`axle`"));

        let present = owned(&["collider", "body"]);
        assert_eq!(check_removable(&schemas, "collider", &present).unwrap_err().hint, "remove Body first");
        assert!(check_removable(&schemas, "body", &present).is_ok());
    }

    #[test]
    fn a_new_record_fills_only_what_has_no_default() {
        assert_eq!(new_record(schemas().get("wheel").unwrap()), json!({ "radius": 0.5 }));
    }
}
