//! Colours that mean the same in every panel.

use mortise_sdk::api::math::Color;

/// X, Y and Z.
pub const AXES: [Color; 3] = [Color::rgb(0.96, 0.27, 0.34), Color::rgb(0.53, 0.84, 0.15), Color::rgb(0.2, 0.56, 0.98)];
/// Something that is selected.
pub const SELECTED: Color = Color::rgb(1.0, 0.62, 0.18);
/// Something that went wrong.
pub const FAILED: Color = Color::rgb(0.95, 0.4, 0.4);
/// Something that went well.
pub const READY: Color = Color::rgb(0.48, 0.76, 0.4);
/// A folder.
pub const FOLDER: Color = Color::rgb(0.87, 0.72, 0.4);
/// The scene itself.
pub const SCENE: Color = Color::rgb(0.88, 0.9, 0.94);
/// A light.
pub const LIGHT: Color = Color::rgb(1.0, 0.84, 0.35);
/// A camera.
pub const CAMERA: Color = Color::rgb(0.76, 0.6, 0.98);

/// The colour of an entity's kind, judged by the most telling of its components.
pub fn of_entity(components: &[String]) -> Color {
    const WATER: Color = Color::rgb(0.3, 0.76, 0.9);
    const SOLID: Color = Color::rgb(0.47, 0.62, 0.92);
    const KINDS: [(&str, Color); 12] = [
        ("prefab", Color::rgb(0.3, 0.85, 0.72)),
        ("foliage", Color::rgb(0.3, 0.6, 0.32)),
        ("camera", CAMERA),
        ("light", LIGHT),
        ("particles", LIGHT),
        ("terrain", Color::rgb(0.48, 0.76, 0.4)),
        ("water", WATER),
        ("river", WATER),
        ("body", Color::rgb(0.96, 0.5, 0.42)),
        ("model", SOLID),
        ("shape", SOLID),
        ("sprite", SOLID),
    ];
    let kind = KINDS.iter().find(|(name, _)| components.iter().any(|component| component == name));
    kind.map_or(Color::rgb(0.55, 0.57, 0.62), |(_, color)| *color)
}
