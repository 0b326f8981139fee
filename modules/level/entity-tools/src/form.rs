//! A map entity in the inspector: a form from the class's definition, any other keys, and the wires.

use mortise_sdk::Result;
use mortise_sdk::api::inspection::Provider;
use mortise_sdk::api::log::Level;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::ui::Ui;
use mortise_solids::records::{MapEntity, Wire};

use crate::classes::{Class, Classes, Key};
use crate::{EntityTools, Imports};

/// A list to choose from that also has the present value, or a field to type in if there is nothing to list.
fn choose(ui: Ui, id: &str, present: &str, options: &[(String, String)]) -> Result<Option<String>> {
    if options.is_empty() {
        return ui.text(id, present);
    }
    let index = options.iter().position(|(value, _)| value == present).unwrap_or(options.len());
    let labels = Vec::from_iter(
        options.iter().map(|(_, label)| label.as_str()).chain((index == options.len()).then_some(present)),
    );
    Ok(ui
        .choice(id, index as u32, &labels)?
        .and_then(|index| options.get(index as usize))
        .map(|(value, _)| value.clone()))
}

fn plain<'a>(names: impl IntoIterator<Item = &'a String>) -> Vec<(String, String)> {
    names.into_iter().map(|name| (name.clone(), name.clone())).collect()
}

fn field<T>(ui: Ui, label: &str, widget: impl FnOnce() -> Result<T>) -> Result<T> {
    ui.begin_field(label)?;
    widget().and_then(|answer| ui.end().map(|()| answer))
}

/// The key's new value, if the user gave one.
fn edit_key(ui: Ui, key: &Key, value: &str) -> Result<Option<String>> {
    let numbers = Vec::from_iter(value.split_whitespace().filter_map(|word| word.parse::<f64>().ok()));
    if key.kind == "flags" {
        let (bits, mut changed) = (value.parse().unwrap_or(0_u32), None);
        for (bit, label) in key.options.iter().filter_map(|(bit, label)| Some((bit.parse::<u32>().ok()?, label))) {
            changed =
                changed.or(field(ui, label, || ui.checkbox(label, bits & bit != 0))?.map(|_| (bits ^ bit).to_string()));
        }
        return Ok(changed);
    }
    field(ui, if key.label.is_empty() { &key.name } else { &key.label }, || {
        ui.next_tooltip(format!("{}\n{}", key.name, key.help).trim_end())?;
        match (key.kind.as_str(), &numbers[..]) {
            ("boolean", _) => Ok(ui.checkbox(&key.name, value == "1")?.map(|is_on| u8::from(is_on).to_string())),
            (kind @ ("integer" | "float"), [_] | []) => {
                ui.next_step(if kind == "integer" { 1.0 } else { 0.1 })?;
                Ok(ui.number(&key.name, numbers.first().copied().unwrap_or(0.0))?.map(|number| number.to_string()))
            }
            (kind @ ("color255" | "color1"), &[red, green, blue, ref rest @ ..]) => {
                let full = if kind == "color255" { 255.0 } else { 1.0 };
                let picked = ui.color_picker(
                    &key.name,
                    Color::from([red, green, blue].map(|part| (part / full) as f32)),
                    false,
                )?;
                let part = |part: f32| (f64::from(part) * 255.0).round() * full / 255.0;
                Ok(picked.map(|it| {
                    Vec::from_iter([it.red, it.green, it.blue].map(part).iter().chain(rest).map(f64::to_string))
                        .join(" ")
                }))
            }
            _ => choose(ui, &key.name, value, &key.options),
        }
    })
}

impl EntityTools {
    fn draw_keys(&self, ui: Ui, classes: &Classes, id: &str, before: &MapEntity) -> Result<()> {
        let (mut entity, class) = (before.clone(), classes.get(&before.class).cloned().unwrap_or_default());
        let listed = plain(classes.iter().filter(|(_, class)| class.kind != "base").map(|(name, _)| name));
        entity.class = field(ui, "Class", || choose(ui, "class", &before.class, &listed))?.unwrap_or(entity.class);
        if !class.description.is_empty() {
            ui.note(&class.description)?;
        }
        // The outliner and the gizmo stand for these.
        let is_other = |name: &&String| {
            !["classname", "origin"].contains(&name.as_str()) && class.keys.iter().all(|key| key.name != **name)
        };
        let others = before
            .keys
            .iter()
            .map(|(name, _)| name)
            .filter(is_other)
            .map(|name| Key { name: name.clone(), ..Key::default() });
        for (index, key) in class.keys.iter().cloned().chain(others).enumerate() {
            ui.push_id(&index.to_string())?;
            edit_key(ui, &key, before.get(&key.name).unwrap_or(&key.default))?
                .into_iter()
                .for_each(|value| entity.set(&key.name, value));
            ui.end()?;
        }
        let added = field(ui, "Add key", || ui.text("new key", ""))?
            .filter(|name| !name.is_empty() && before.get(name).is_none());
        entity.keys.extend(added.map(|name| (name, String::new())));
        if entity == *before {
            return Ok(());
        }
        self.imports
            .document
            .edit_merging("Set Key", &format!("keys {}", ui.gesture()?), |edit| edit.put(id, MapEntity::NAME, &entity))
    }

    fn draw_wires(&self, ui: Ui, classes: &Classes, id: &str, class: &Class) -> Result<()> {
        let document = self.imports.document;
        for child in document.children(id)? {
            let Some(before) = document.get::<Wire>(&child.id, Wire::NAME)? else { continue };
            let target = before
                .target
                .as_ref()
                .map(|target| document.get::<MapEntity>(target, MapEntity::NAME))
                .transpose()?
                .flatten();
            let inputs =
                plain(target.and_then(|target| classes.get(&target.class)).into_iter().flat_map(|class| &class.inputs));
            let named = |id: String| Some((id.clone(), document.entity(&id).ok()??.name));
            let targets =
                Vec::from_iter(document.records(MapEntity::NAME)?.into_iter().filter_map(|entry| named(entry.id)));
            let mut wire = before.clone();
            ui.push_id(&child.id)?;
            let is_removed = ui.begin_section("Wire", true)?;
            wire.output = field(ui, "When", || choose(ui, "output", &before.output, &plain(&class.outputs)))?
                .unwrap_or(wire.output);
            wire.target =
                field(ui, "Target", || choose(ui, "target", before.target.as_deref().unwrap_or_default(), &targets))?
                    .or(wire.target);
            wire.input = field(ui, "Input", || choose(ui, "input", &before.input, &inputs))?.unwrap_or(wire.input);
            wire.parameter =
                field(ui, "Parameter", || ui.text("parameter", &before.parameter))?.unwrap_or(wire.parameter);
            let delay = || {
                ui.next_unit("s").and_then(|()| ui.next_range(0.0, 1e6)).and_then(|()| ui.number("delay", before.delay))
            };
            wire.delay = field(ui, "Delay", delay)?.unwrap_or(wire.delay);
            wire.once = field(ui, "Only once", || ui.checkbox("once", before.once))?.unwrap_or(wire.once);
            ui.end().and_then(|()| ui.end())?;
            if is_removed {
                document.edit("Remove Wire", |edit| edit.remove_entity(&child.id))?;
            } else if wire != before {
                let stage = |edit: mortise_sdk::Edit| {
                    edit.rename_entity(&child.id, &wire.output).and_then(|()| edit.put(&child.id, Wire::NAME, &wire))
                };
                document.edit_merging("Change Wire", &format!("wire {}", ui.gesture()?), stage)?;
            }
        }
        ui.next_icon("add")?;
        if ui.button("Add Wire")? {
            let output = class.outputs.last().map_or("OnTrigger", String::as_str).to_owned();
            self.add_wire(id, &Wire { output, input: "Trigger".to_owned(), ..Wire::default() })?;
        }
        Ok(())
    }
}

impl Provider for EntityTools {
    fn draw(&mut self, _name: &str, id: &str) -> Result<()> {
        let Imports { ui, document, .. } = self.imports;
        let Some((ui, entity)) = ui.get().zip(document.get::<MapEntity>(id, MapEntity::NAME)?) else { return Ok(()) };
        ui.begin_section(&format!("Keys of {}", document.entity(id)?.map(|it| it.name).unwrap_or_default()), false)?;
        let classes = self
            .classes()
            .or_else(|error| ui.message(Level::Error, &error.to_string()).map(|()| Default::default()))?;
        self.draw_keys(ui, &classes, id, &entity)?;
        ui.end()?;
        self.draw_wires(ui, &classes, id, &classes.get(&entity.class).cloned().unwrap_or_default())
    }
}
