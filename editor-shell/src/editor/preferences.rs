//! The user's theme, scale and key bindings, which hold for all projects.

use std::collections::BTreeMap;
use std::path::PathBuf;

use mortise_sdk::api::workbench::DialogKey;
use mortise_sdk::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Services, saved};

const FILE: &str = "preferences.json";
const SCALES: [f32; 8] = [0.75, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0];

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Theme {
    #[default]
    Dark,
    Light,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    theme: Theme,
    /// A factor on the display's own scale.
    #[serde(skip_serializing_if = "Option::is_none")]
    scale: Option<f32>,
    /// The chords of the commands that the user has rebound.
    pub keys: BTreeMap<String, Vec<String>>,
    /// What a later version wrote.
    #[serde(flatten)]
    unknown: Map<String, Value>,
    /// None if it could not be read, so that it is not written over.
    #[serde(skip)]
    file: Option<PathBuf>,
}

impl Preferences {
    pub fn load(services: Services) -> Result<Self> {
        let file = PathBuf::from(services.monitor.home_folder()?).join(FILE);
        let loaded = saved::load(&file)
            .with_hint("correct or delete it")
            .inspect_err(|error| services.warn(&error.clone().within("the usual preferences are used")));
        Ok(loaded.map_or_else(|_| Self::default(), |loaded| Self { file: Some(file), ..loaded }))
    }

    pub fn save(&self, services: Services) {
        if let Some(Err(error)) = self.file.as_ref().map(|file| saved::store(file, self)) {
            services.warn(&error.within("the preferences were not saved"));
        }
    }

    fn scale(&self) -> f32 {
        self.scale.map_or(1.0, |scale| scale.clamp(0.5, 3.0))
    }

    pub fn apply(&self, services: Services) -> Result<()> {
        services.workbench.set_appearance(self.theme == Theme::Light, self.scale())
    }

    /// The dialog. False once it is closed.
    pub fn describe(&mut self, services: Services) -> Result<bool> {
        let Services { ui, workbench, .. } = services;
        let key = workbench.describe_dialog("Preferences")?;
        ui.begin_field("Theme")?;
        let theme = ui.choice("theme", self.theme as u32, &["Dark", "Light"])?;
        ui.end()?;
        ui.begin_field("Scale")?;
        let nearest = SCALES.iter().position(|scale| *scale >= self.scale()).unwrap_or(SCALES.len() - 1);
        let scale = ui.choice("scale", nearest as u32, &SCALES.map(|scale| format!("{:.0}%", 100.0 * scale)))?;
        ui.end()?;
        ui.begin_row()?;
        ui.spacer()?;
        ui.next_primary()?;
        let is_closed = ui.button("Close")? || matches!(key, Some(DialogKey::Accept | DialogKey::Cancel));
        ui.end()?;
        if theme.is_some() || scale.is_some() {
            self.theme = theme.map_or(self.theme, |index| if index == 0 { Theme::Dark } else { Theme::Light });
            self.scale = scale.map(|index| SCALES[index as usize]).or(self.scale);
            self.save(services);
        }
        workbench.finish(None).map(|_| !is_closed)
    }
}
