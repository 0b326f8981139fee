//! The HUD's elements and where they are. Lengths are 720ths of the picture's height, from its middle, with Y up.

use indexmap::IndexMap;
use mortise_sdk::api::math::Color;
use mortise_sdk::glam::Vec2;
use mortise_sdk::serde_json::{self, Map, Value};
use mortise_sdk::{Error, Result};
use serde::{Deserialize, Serialize};

pub const HEIGHT: f32 = 720.0;
pub const MOST_TEXT: usize = 4000;
/// Elements may lie this deep in one another, which also ends a cycle.
const DEEPEST: usize = 16;
const ANCHORS: [&str; 9] =
    ["bottom left", "bottom", "bottom right", "left", "center", "right", "top left", "top", "top right"];

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    #[default]
    Label,
    Panel,
    Image,
    Bar,
    Button,
    Toggle,
    Slider,
    Input,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Element {
    pub kind: Kind,
    pub text: String,
    /// 0 to 100, for a bar or a slider; 0 or 1 for a toggle.
    pub value: f32,
    pub image: String,
    pub parent: String,
    anchor: String,
    x: f32,
    y: f32,
    /// With 0, a label fits its text, a panel fills its parent, and the others have a usual size.
    width: f32,
    height: f32,
    pub size: f32,
    pub font: String,
    color: String,
    background: String,
    shown: bool,
}

impl Default for Element {
    fn default() -> Self {
        let (kind, text, value, image, parent, x, y, width, height, font) = Default::default();
        let [anchor, color, background] = ["center", "#ffffff", ""].map(str::to_owned);
        Self {
            kind,
            text,
            value,
            image,
            parent,
            anchor,
            x,
            y,
            width,
            height,
            size: 28.0,
            font,
            color,
            background,
            shown: true,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Area {
    pub middle: Vec2,
    pub size: Vec2,
}

impl Area {
    pub fn holds(self, point: Vec2) -> bool {
        (point - self.middle).abs().cmple(self.size / 2.0).all()
    }
}

impl Element {
    pub fn with(&self, properties: Map<String, Value>) -> Result<Self> {
        let mut all: Map<_, _> = serde_json::from_value(serde_json::to_value(self)?)?;
        all.extend(properties);
        let mut it: Self = serde_json::from_value(all.into())
            .map_err(|error| Error::invalid(error).with_hint("docs/hud.md lists the properties"))?;
        Color::from_hex(&it.color)
            .and(Some(&it.background).filter(|it| !it.is_empty()).map(|it| Color::from_hex(it)).transpose())?;
        if !ANCHORS.contains(&it.anchor.as_str()) {
            return Err(Error::invalid(format!("`{}` is no anchor", it.anchor))
                .with_hint(format!("use one of: {}", ANCHORS.join(", "))));
        }
        it.text.truncate(it.text.floor_char_boundary(MOST_TEXT));
        (it.size, it.value) = (it.size.clamp(4.0, 300.0), it.value.clamp(0.0, 100.0));
        [it.x, it.y, it.width, it.height] = [it.x, it.y, it.width, it.height].map(|length| length.clamp(-1e5, 1e5));
        Ok(it)
    }

    pub fn takes_input(&self) -> bool {
        matches!(self.kind, Kind::Button | Kind::Toggle | Kind::Slider | Kind::Input)
    }

    pub fn color(&self) -> Color {
        Color::from_hex(&self.color).unwrap_or(Color::WHITE)
    }

    pub fn background(&self) -> Option<Color> {
        Color::from_hex(&self.background).ok()
    }

    /// The width that its text wraps at.
    pub fn wrap(&self) -> f32 {
        if self.width > 0.0 { self.width } else { 1.5 * HEIGHT }
    }

    /// What `hud.value` reports.
    pub fn reading(&self) -> String {
        match self.kind {
            Kind::Toggle => (self.value > 0.0).to_string(),
            Kind::Bar | Kind::Slider => self.value.to_string(),
            _ => self.text.clone(),
        }
    }

    /// `fitted` is a label's own size.
    fn within(&self, outer: Area, fitted: Vec2) -> Area {
        let usual = match self.kind {
            Kind::Label => fitted,
            Kind::Panel => outer.size,
            Kind::Image => Vec2::splat(96.0),
            Kind::Bar | Kind::Slider => Vec2::new(280.0, 24.0),
            Kind::Button | Kind::Toggle => Vec2::new(280.0, 60.0),
            Kind::Input => Vec2::new(440.0, 56.0),
        };
        let (given, anchor) =
            (Vec2::new(self.width, self.height), ANCHORS.iter().position(|it| *it == self.anchor).unwrap_or(4));
        let (size, side) = (
            Vec2::select(given.cmpgt(Vec2::ZERO), given, usual),
            Vec2::new((anchor % 3) as f32, (anchor / 3) as f32) - 1.0,
        );
        Area { middle: outer.middle + side * (outer.size - size) / 2.0 + Vec2::new(self.x, self.y), size }
    }
}

/// The elements that are shown, in drawing order. A label holds no others, so what takes input never depends on a font.
pub fn lay_out<'a>(
    elements: &'a IndexMap<String, Element>,
    aspect: f32,
    fit: &mut dyn FnMut(&Element) -> Vec2,
) -> Vec<(&'a str, &'a Element, Area)> {
    let children = |parent: &'a str| elements.iter().rev().filter(move |(_, it)| it.shown && it.parent == parent);
    let whole = Area { middle: Vec2::ZERO, size: Vec2::new(aspect, 1.0) * HEIGHT };
    let (mut placed, mut pending) = (Vec::new(), Vec::from_iter(children("").map(|child| (child, whole, 0))));
    while let Some(((id, element), outer, depth)) = pending.pop() {
        let area = element.within(outer, if element.kind == Kind::Label { fit(element) } else { Vec2::ZERO });
        placed.push((id.as_str(), element, area));
        if element.kind != Kind::Label && depth < DEEPEST && !id.is_empty() {
            pending.extend(children(id).map(|child| (child, area, depth + 1)));
        }
    }
    placed
}
