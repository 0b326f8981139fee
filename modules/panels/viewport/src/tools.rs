//! The tools that modules contribute: choosing one, its settings, and running it.

use std::collections::HashMap;

use mortise_panel_kit::fields;
use mortise_sdk::api::tool::{ToolInput, ToolReply};
use mortise_sdk::contributions::{self, Contributed, FieldType, Tool};
use mortise_sdk::render::Line;
use mortise_sdk::serde_json::{Map, Value};
use mortise_sdk::{Error, Result, log};

use crate::Imports;
use crate::gizmo::Mode;

/// The viewport's own, which it carries out itself.
const GIZMOS: [(&str, Mode); 3] = [("move", Mode::Move), ("rotate", Mode::Rotate), ("scale", Mode::Scale)];

#[derive(Clone, Copy)]
pub struct Snapping {
    pub is_on: bool,
    /// Metres, degrees or times.
    pub step: f64,
}

#[derive(Default)]
pub struct Tools {
    revision: Option<u32>,
    declared: Vec<Contributed<Tool>>,
    /// None for the first.
    chosen: Option<String>,
    /// What the user has changed, by tool.
    settings: HashMap<String, Map<String, Value>>,
    /// The pointer is over a drag, or over a tool that shows a figure, so digits are meant for that.
    pub takes_digits: bool,
}

impl Tools {
    pub fn follow_modules(&mut self, imports: &Imports) -> Result<()> {
        let revision = Some(imports.modules.revision()?);
        if std::mem::replace(&mut self.revision, revision) != revision {
            self.declared = contributions::read(imports.modules)?;
            self.declared.sort_by_key(|tool| tool.value.order);
        }
        Ok(())
    }

    fn find(&self, name: &str) -> Option<&Contributed<Tool>> {
        self.declared.iter().find(|tool| tool.value.name == name)
    }

    fn current(&self) -> Option<&Contributed<Tool>> {
        self.chosen.as_deref().and_then(|name| self.find(name)).or_else(|| self.find(GIZMOS[0].0))
    }

    /// None while another module's tool is in use.
    pub fn mode(&self) -> Option<Mode> {
        let name = self.current().map_or(GIZMOS[0].0, |tool| &tool.value.name);
        GIZMOS.iter().find(|(own, _)| *own == name).map(|(_, mode)| *mode)
    }

    pub fn choose(&mut self, imports: &Imports, name: &str, settings: Map<String, Value>) -> Result<()> {
        self.follow_modules(imports)?;
        let names = || Vec::from_iter(self.declared.iter().map(|tool| &*tool.value.name)).join("`, `");
        let missing =
            || Error::not_found(format!("there is no tool `{name}`")).with_hint(format!("choose from `{}`", names()));
        let declared = &self.find(name).ok_or_else(missing)?.value.settings;
        for (key, value) in &settings {
            let field = declared.iter().find(|field| field.name == *key);
            let field = field.ok_or_else(|| Error::not_found(format!("the tool `{name}` has no setting `{key}`")))?;
            mortise_fields::check(field, value).map_err(|cause| Error::invalid(format!("`{key}` {cause}")))?;
        }
        self.settings.entry(name.to_owned()).or_default().extend(settings);
        self.chosen = Some(name.to_owned());
        imports.host.wake()
    }

    /// The present tool's settings.
    pub fn values(&self) -> Value {
        let Some(Contributed { value: tool, .. }) = self.current() else { return Value::Null };
        let value = |name: &String| self.settings.get(&tool.name)?.get(name).cloned();
        tool.settings
            .iter()
            .map(|field| (field.name.clone(), value(&field.name).unwrap_or_else(|| mortise_fields::default_of(field))))
            .collect()
    }

    pub fn snapping(&self) -> Snapping {
        let values = self.values();
        Snapping { is_on: values["snap"] == true, step: values["step"].as_f64().unwrap_or(1.0) }
    }

    /// The two rows above the canvas. The second is there even with no settings, so that changing tools moves nothing.
    pub fn describe(&mut self, imports: &Imports) -> Result<()> {
        let (ui, current, values) = (imports.ui, self.current().cloned(), self.values());
        let (mut group, mut picked) = (None, None);
        ui.begin_row()?;
        for Contributed { value: tool, .. } in &self.declared {
            if group.replace(tool.order.div_euclid(100)).is_some_and(|last| last != tool.order.div_euclid(100)) {
                ui.separator()?;
            }
            if let Some(icon) = &tool.icon {
                ui.next_icon(icon)?;
                ui.next_width(28.0)?;
            }
            ui.next_tooltip(format!("{}\n{}", tool.title, tool.description).trim_end())?;
            if ui.toggle(&tool.title, current.as_ref().is_some_and(|it| it.value.name == tool.name))? {
                picked = Some(tool.name.clone());
            }
        }
        ui.end().and_then(|()| ui.begin_row())?;
        if let Some(Contributed { value: tool, .. }) = current {
            ui.note(&format!("{} tool", tool.title))?;
            if !tool.settings.is_empty() {
                ui.separator()?;
            }
            ui.push_id(&tool.name)?;
            for field in tool.settings.iter().filter(|field| field.is_shown(&values)) {
                ui.next_tooltip(&field.description)?;
                ui.note(&field.label())?;
                ui.next_width(if field.kind == FieldType::Bool { 18.0 } else { 76.0 })?;
                if let Some(Ok(value)) = fields::widgets(ui, imports.document, field, &values[&field.name])? {
                    self.settings.entry(tool.name.clone()).or_default().insert(field.name.clone(), value);
                }
            }
            ui.end()?;
        }
        ui.end()?;
        picked.map_or(Ok(()), |name| self.choose(imports, &name, Map::new()))
    }

    /// Runs another module's tool. One that fails is put down.
    pub fn update(&mut self, imports: &Imports, input: &ToolInput, lines: &mut Vec<Line>) -> ToolReply {
        let idle = |hint| ToolReply { hint, labels: Vec::new() };
        let Some(Contributed { module, value: tool }) = self.current().cloned() else { return idle(String::new()) };
        // Every brush has these keys.
        let growth: i32 =
            input.keys.iter().map(|key| i32::from(key == "CloseBracket") - i32::from(key == "OpenBracket")).sum();
        if let Some(field) = tool.settings.iter().find(|field| field.name == "radius" && growth != 0) {
            let radius =
                (self.values()["radius"].as_f64().unwrap_or(1.0) * 1.25_f64.powi(growth) * 100.0).round() / 100.0;
            let radius = radius.max(field.min.unwrap_or(0.01)).min(field.max.unwrap_or(f64::MAX));
            self.settings.entry(tool.name.clone()).or_default().insert(field.name.clone(), radius.into());
        }
        let outcome = imports.tool.of(&module).and_then(|provider| match provider.unavailable(&tool.name)? {
            Some(reason) => Ok(idle(format!("{} cannot be used: {reason}", tool.title))),
            None => provider.update(&tool.name, &self.values().to_string(), input, lines),
        });
        outcome.unwrap_or_else(|error| {
            log::error!("the tool `{}` of `{module}`: {error}", tool.name);
            self.chosen = None;
            lines.clear();
            idle(String::new())
        })
    }
}
