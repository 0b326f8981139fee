//! What the commands that add an entity put in it.

use mortise_sdk::columns::Transform;
use mortise_sdk::glam::DVec3;
use mortise_sdk::serde_json::{Value, json};

/// One kind of new entity.
pub struct Preset {
    /// What it is called. In lower case, this also ends the command's name.
    pub name: &'static str,
    /// Metres above the point that it is added at, so that it stands there rather than sinks in.
    pub lift: f64,
    scale: [f64; 3],
    content: Content,
}

enum Content {
    Nothing,
    /// A `shape` of this kind, and a `collider` to match.
    Solid(&'static str),
    /// A component with its defaults.
    Component(&'static str),
    /// A `light` that shines down.
    Spot,
}

static PRESETS: [Preset; 14] = [
    Preset { name: "Empty", lift: 0.0, scale: [1.0; 3], content: Content::Nothing },
    Preset { name: "Box", lift: 0.5, scale: [1.0; 3], content: Content::Solid("box") },
    Preset { name: "Sphere", lift: 0.5, scale: [1.0; 3], content: Content::Solid("sphere") },
    Preset { name: "Cylinder", lift: 0.5, scale: [1.0; 3], content: Content::Solid("cylinder") },
    Preset { name: "Capsule", lift: 1.0, scale: [1.0, 2.0, 1.0], content: Content::Solid("capsule") },
    Preset { name: "Cone", lift: 0.5, scale: [1.0; 3], content: Content::Solid("cone") },
    Preset { name: "Water", lift: -0.5, scale: [1.0; 3], content: Content::Component("water") },
    Preset { name: "River", lift: 0.0, scale: [1.0; 3], content: Content::Component("river") },
    Preset { name: "Ramp", lift: 0.5, scale: [2.0, 1.0, 3.0], content: Content::Solid("wedge") },
    Preset { name: "Light", lift: 2.0, scale: [1.0; 3], content: Content::Component("light") },
    Preset { name: "Spotlight", lift: 4.0, scale: [1.0; 3], content: Content::Spot },
    Preset { name: "Sprite", lift: 0.5, scale: [1.0; 3], content: Content::Component("sprite") },
    Preset { name: "Particles", lift: 0.1, scale: [1.0; 3], content: Content::Component("particles") },
    Preset { name: "Camera", lift: 1.5, scale: [1.0; 3], content: Content::Component("camera") },
];

impl Preset {
    /// The preset that a command adds, if it adds one.
    pub fn of_command(command: &str) -> Option<&'static Self> {
        let kind = command.strip_prefix("entity.add-")?;
        PRESETS.iter().find(|preset| preset.name.eq_ignore_ascii_case(kind))
    }

    /// The component without which there is no point in adding it.
    pub fn essential(&self) -> Option<&'static str> {
        match self.content {
            Content::Nothing => None,
            Content::Solid(_) => Some("shape"),
            Content::Component(component) => Some(component),
            Content::Spot => Some("light"),
        }
    }

    /// Its records, by component.
    pub fn records(&self, position: DVec3) -> Vec<(&'static str, Value)> {
        let transform = json!({ "position": position, "rotation": [0, 0, 0], "scale": self.scale });
        let mut records = vec![(Transform::NAME, transform)];
        match self.content {
            Content::Nothing => {}
            Content::Solid(kind) => {
                let solid = if kind == "cone" { "cylinder" } else { kind };
                records.extend([("shape", json!({ "kind": kind })), ("collider", json!({ "shape": solid }))]);
            }
            Content::Component(component) => records.push((component, json!({}))),
            Content::Spot => {
                records[0].1["rotation"][0] = (-std::f64::consts::FRAC_PI_2).into();
                records.push(("light", json!({ "kind": "spot", "intensity": 3 })));
            }
        }
        records
    }
}
