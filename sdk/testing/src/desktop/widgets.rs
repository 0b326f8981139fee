//! The list of widgets that the UI module writes after each frame.

use std::path::Path;
use std::{fmt, fs, io};

use mortise_sdk::{Result, serde_json};
use serde::Deserialize;

#[derive(Default, Deserialize)]
pub struct Snapshot {
    pub frame: u64,
    pub marks: u64,
    pub settled: bool,
    pub widgets: Vec<Widget>,
}

impl Snapshot {
    /// An empty one until the first frame.
    pub fn read(path: &Path) -> Result<Self> {
        match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            bytes => Ok(serde_json::from_slice(&bytes?)?),
        }
    }
}

/// A widget on the screen.
#[derive(Clone, Debug, Deserialize)]
pub struct Widget {
    /// Its panel, as `MODULE:NAME`; or `menu-bar`, `toolbar`, `status-bar`, `dialog` or `tabs`.
    pub panel: String,
    /// The ids, sections, fields and menus around it, outermost first.
    pub scopes: Vec<String>,
    /// The function that made it, such as `number` or `tree-row`; or `panel`, `tab` or `item`.
    pub kind: String,
    /// Its id, or its text if it has none.
    pub id: String,
    /// What it shows: its text or its value, without any unit.
    pub text: String,
    /// Left, top, right and bottom of the part in view, in pixels.
    pub rect: [f32; 4],
    /// It is not greyed.
    pub enabled: bool,
    /// It is selected, ticked, open or on.
    pub selected: bool,
}

impl Widget {
    /// Whether a path such as `inspector > Transform > Position > x` names it. The last part is its
    /// id or text. Those before are any of its panel and scopes, in order.
    pub fn is(&self, path: &str) -> bool {
        let parts: Vec<_> = path.split(" > ").collect();
        let Some((last, mut outer)) = parts.split_last() else { return false };
        if outer.first().is_some_and(|first| self.is_in(first)) {
            outer = &outer[1..];
        }
        let mut scopes = self.scopes.iter();
        (self.id == *last || self.text == *last) && outer.iter().all(|part| scopes.any(|scope| scope == part))
    }

    /// Whether it is in this panel or region. A panel's module may be left out.
    pub fn is_in(&self, panel: &str) -> bool {
        self.panel == panel || self.panel.split_once(':').is_some_and(|(_, name)| name == panel)
    }

    /// Its middle, in pixels.
    pub fn center(&self) -> [f32; 2] {
        self.at(0.5, 0.5)
    }

    /// The pixel at these fractions of its width and height.
    pub fn at(&self, across: f32, down: f32) -> [f32; 2] {
        let [left, top, right, bottom] = self.rect;
        [left + (right - left) * across, top + (bottom - top) * down]
    }
}

impl fmt::Display for Widget {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} > ", self.panel)?;
        self.scopes.iter().try_for_each(|scope| write!(out, "{scope} > "))?;
        out.write_str(&self.id)?;
        if self.text != self.id {
            write!(out, " = {}", self.text)?;
        }
        Ok(())
    }
}
