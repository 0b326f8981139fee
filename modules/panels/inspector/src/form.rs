//! The form of one entity, and the edits that come of it.

use std::collections::BTreeSet;

use mortise_panel_kit::{Schemas, fields, nearest_with};
use mortise_sdk::api::document::EntityInfo;
use mortise_sdk::api::log::Level;
use mortise_sdk::columns::Transform;
use mortise_sdk::contributions::{Contributed, Field, FieldType, Inspection, Schema};
use mortise_sdk::glam::Vec3;
use mortise_sdk::serde_json::{self, Value};
use mortise_sdk::{Edit, Error, ErrorKind, Result, SCENE_ROOT};
use serde::de::IgnoredAny;

use crate::{Imports, components};

/// How many of the selected entities are compared, so that a frame stays quick.
const MOST_COMPARED: usize = 32;

/// Where in the form an edit was made.
#[derive(PartialEq, Eq)]
pub enum Place {
    Name,
    Section(String),
    Field { component: String, field: String },
    Kept(String),
    AddButton,
}

/// An edit that was refused. It is shown where it was made, until the next edit.
pub struct Refusal {
    place: Place,
    error: Error,
}

pub struct Form<'a> {
    pub imports: &'a Imports,
    pub schemas: &'a Schemas,
    pub inspections: &'a [Contributed<Inspection>],
    /// The one whose values are shown.
    pub entity: &'a EntityInfo,
    /// All that a change goes to.
    pub ids: &'a [String],
    pub refusal: &'a mut Option<Refusal>,
}

impl Form<'_> {
    pub fn draw(&mut self) -> Result<()> {
        let Imports { ui, document, .. } = *self.imports;
        let present = document.components(&self.entity.id)?;
        self.add_button(&present)?;
        ui.begin_scroll("components")?;
        self.header()?;
        for component in components::in_section_order(self.schemas, &present) {
            self.section(component, &present)?;
        }
        for Contributed { module, value: Inspection { name, component, .. } } in self.inspections {
            // A record that breaks its schema has its own section say so.
            if let Ok(Some((id, IgnoredAny))) = nearest_with(document, Some(self.entity.id.clone()), component) {
                ui.push_id(name)?;
                self.imports.inspection.of(module)?.draw(name, &id)?;
                ui.end()?;
            }
        }
        ui.end()
    }

    fn header(&mut self) -> Result<()> {
        let (Imports { ui, document, .. }, EntityInfo { id, name, .. }) = (self.imports, self.entity);
        ui.begin_field("Name")?;
        ui.next_placeholder(if id == SCENE_ROOT { "Scene" } else { id })?;
        let renamed = ui.text("name", name)?.filter(|renamed| renamed != name);
        ui.end()?;
        let outcome = renamed.map(|name| document.edit("Rename", |edit| edit.rename_entity(id, &name)));
        self.report(Place::Name, outcome)?;
        if id != SCENE_ROOT {
            ui.begin_field("Id")?;
            ui.note(id)?;
            ui.end()?;
        }
        Ok(())
    }

    fn section(&mut self, component: &str, present: &[String]) -> Result<()> {
        let Imports { ui, document, .. } = *self.imports;
        let (id, schema) = (&self.entity.id, self.schemas.get(component));
        let title = schema.map_or(component, |schema| &schema.title);
        let record = match schema.map(|_| document.get::<Value>(id, component)) {
            Some(Err(error)) if error.kind != ErrorKind::Invalid => return Err(error),
            Some(record) => record.map(Option::unwrap_or_default),
            None => Err(Error::unavailable("no module of this project provides this component")
                .with_hint("add its module to mortise.toml")),
        };

        ui.push_id(component)?;
        if let Some(schema) = schema.filter(|schema| !schema.description.is_empty()) {
            ui.next_tooltip(&schema.description)?;
        }
        let removed = ui.begin_section(title, component != Transform::NAME || record.is_err())?;
        match record {
            Ok(record) => {
                let shown = schema.iter().flat_map(|schema| &schema.fields).filter(|field| field.is_shown(&record));
                let compared = self.ids.iter().rev().skip(1).take(MOST_COMPARED);
                let (others, mut group) =
                    (Vec::from_iter(compared.filter_map(|id| document.get::<Value>(id, component).ok()?)), "");
                for field in shown {
                    if std::mem::replace(&mut group, &field.group) != field.group {
                        if group.is_empty() { ui.separator() } else { ui.heading(group) }?;
                    }
                    let differs = others.iter().any(|other| other[&field.name] != record[&field.name]);
                    self.field(component, field, &record[&field.name], differs)?;
                }
                if component == Transform::NAME {
                    self.live_position()?;
                }
            }
            Err(reason) => self.kept(component, &reason)?,
        }
        ui.end()?;
        ui.end()?;

        // Outside the section, so that a refusal shows even when that is folded.
        let outcome = removed.then(|| {
            if !self.held_by_children()?.contains(component) {
                components::check_removable(self.schemas, component, present)?;
            }
            document.edit(&format!("Remove {title}"), |edit| {
                self.ids.iter().try_for_each(|id| edit.remove_record(id, component))
            })
        });
        self.report(Place::Section(component.to_owned()), outcome)
    }

    fn field(&mut self, component: &str, field: &Field, value: &Value, differs: bool) -> Result<()> {
        use FieldType::{Angle, Integer, Number, Rgb, Rgba, Rotation, Vec3};
        let (Imports { ui, document, .. }, id) = (self.imports, &self.entity.id);
        let mut marked = differs.then(|| field.clone());
        marked.iter_mut().for_each(|marked| marked.title = Some(format!("{} *", field.label())));
        let entered = fields::draw(*ui, *document, marked.as_ref().unwrap_or(field), value)?;
        let entered = entered.filter(|entered| entered.as_ref().ok() != Some(value));
        let outcome = entered.map(|entered| {
            let (entered, label) = (entered?, format!("Change {}", field.label()));
            let stage = |edit: Edit| {
                for id in self.ids {
                    if let Some(record) = document.get::<Value>(id, component).ok().flatten() {
                        edit.set(
                            id,
                            component,
                            &field.name,
                            &carried_over(field, value, &entered, &record[&field.name]),
                        )?;
                    }
                }
                Ok(())
            };
            if matches!(field.kind, Integer | Number | Angle | Vec3 | Rotation | Rgb | Rgba) {
                let merge = format!("inspector {} {id} {component} {}", ui.gesture()?, field.name);
                document.edit_merging(&label, &merge, stage)
            } else {
                document.edit(&label, stage)
            }
        });
        self.report(Place::Field { component: component.to_owned(), field: field.name.clone() }, outcome)
    }

    /// A record that has no form: why, and its JSON, in which a mistake can be put right.
    fn kept(&mut self, component: &str, reason: &Error) -> Result<()> {
        let (Imports { ui, document, .. }, id) = (self.imports, &self.entity.id);
        ui.message(Level::Warning, &format!("Kept as it is, but not in use: {reason}"))?;
        let stored = serde_json::from_str(&document.stored_record(id, component)?.unwrap_or_default())?;
        let entered = fields::any_json(*ui, "record", &stored)?;
        let outcome = entered.map(|record| document.edit("Change record", |edit| edit.put(id, component, &record?)));
        self.report(Place::Kept(component.to_owned()), outcome)
    }

    /// During Play, where the entity is in the world. The record stays as it was authored.
    fn live_position(&self) -> Result<()> {
        let Imports { ui, clock, world, .. } = *self.imports;
        let (Some(clock), Some(world)) = (clock.get(), world.get()) else { return Ok(()) };
        let mut entities = Vec::<u64>::new();
        world.find(&[&self.entity.id], &mut entities)?;
        if !clock.state()?.playing || entities == [0] {
            return Ok(());
        }
        let mut live = [Transform::IDENTITY];
        world.read(Transform::NAME, &entities, &mut live)?;
        // Adding zero turns -0 into 0.
        let Vec3 { x, y, z } = (live[0].position * 100.0).round() / 100.0 + 0.0;
        ui.next_tooltip("Where the game has it in the world. Stop puts it back.")?;
        ui.begin_field("Now at")?;
        ui.label(&format!("{x:.2}, {y:.2}, {z:.2}"))?;
        ui.end()
    }

    fn add_button(&mut self, present: &[String]) -> Result<()> {
        let ui = self.imports.ui;
        let addable = components::addable(self.schemas, present, self.entity.id == SCENE_ROOT);
        if addable.is_empty() {
            return Ok(());
        }
        ui.begin_footer()?;
        ui.next_icon("add")?;
        let picked = ui.menu("Add Component", &Vec::from_iter(addable.iter().map(|schema| &schema.title)))?;
        ui.end()?;
        let outcome = picked.and_then(|index| addable.get(index as usize)).map(|schema| self.add(schema));
        self.report(Place::AddButton, outcome)
    }

    /// A child's component meets a requirement too, as a compound's colliders do for its body.
    fn held_by_children(&self) -> Result<BTreeSet<String>> {
        let (document, mut held) = (self.imports.document, BTreeSet::new());
        for child in document.children(&self.entity.id)? {
            held.extend(document.components(&child.id)?.into_iter().filter(|name| name != Transform::NAME));
        }
        Ok(held)
    }

    fn add(&self, wanted: &Schema) -> Result<()> {
        let (document, held) = (self.imports.document, self.held_by_children()?);
        document.edit(&format!("Add {}", wanted.title), |edit| {
            for id in self.ids.iter().filter(|id| (*id == SCENE_ROOT) == wanted.scene_wide) {
                let mut met = document.components(id)?;
                if !met.contains(&wanted.name) {
                    met.extend(held.iter().filter(|_| *id == self.entity.id).cloned());
                    let added = components::with_requirements(self.schemas, wanted, &met)?;
                    added.iter().try_for_each(|schema| edit.put(id, &schema.name, &components::new_record(schema)))?;
                }
            }
            Ok(())
        })
    }

    /// Notes how an edit at `place` ended, if one was made, and shows any refusal that stands there.
    fn report(&mut self, place: Place, outcome: Option<Result<()>>) -> Result<()> {
        if let Some(refusal) = self.refusal.as_ref().filter(|refusal| refusal.place == place) {
            self.imports.ui.message(Level::Error, &refusal.error.to_string())?;
        }
        let Some(outcome) = outcome else { return Ok(()) };
        *self.refusal = outcome.err().map(|error| Refusal { place, error });
        self.imports.host.wake()
    }
}

/// What a change from `old` to `new` makes of another entity's value. Only the axes, tags and keys that
/// were touched are carried over.
fn carried_over(field: &Field, old: &Value, new: &Value, other: &Value) -> Value {
    match (field.kind, old, new, other) {
        _ if old == other => new.clone(),
        (FieldType::Vec3 | FieldType::Rotation, _, _, Value::Array(_)) if new.is_array() => {
            (0..3).map(|axis| if old[axis] == new[axis] { &other[axis] } else { &new[axis] }.clone()).collect()
        }
        (FieldType::TextList, Value::Array(old), Value::Array(new), Value::Array(other)) => {
            let kept = other.iter().filter(|item| new.contains(item) || !old.contains(item));
            kept.chain(new.iter().filter(|item| !old.contains(item) && !other.contains(item))).cloned().collect()
        }
        (FieldType::TextMap, Value::Object(old), Value::Object(new), Value::Object(other)) => {
            let kept = other.iter().filter(|(key, _)| new.contains_key(*key) || !old.contains_key(*key));
            let entries = kept.chain(new.iter().filter(|(key, value)| old.get(*key) != Some(value)));
            entries.map(|(key, value)| (key.clone(), value.clone())).collect()
        }
        _ => new.clone(),
    }
}
