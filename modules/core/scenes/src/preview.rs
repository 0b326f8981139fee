//! The scene that an asset opens as.

use mortise_scene_file::{Entity, Scene};
use mortise_sdk::api::importer::Asset;
use mortise_sdk::assets::{Image, Model};
use mortise_sdk::{Error, Result};
use serde_json::json;

/// An image stands on the ground as a board of this height, in metres.
const BOARD_HEIGHT: f64 = 2.0;
const BOARD_THICKNESS: f64 = 0.02;

/// A scene with one entity that shows the asset at `path`.
pub fn scene_showing(path: &str, asset: &Asset) -> Result<Scene> {
    let (transform, component, record) = match asset.kind.as_str() {
        Model::KIND => (json!({}), "model", json!({ "source": path })),
        Image::KIND => {
            let image: Image = serde_json::from_str(&asset.description)?;
            let width = BOARD_HEIGHT * f64::from(image.width) / f64::from(image.height);
            let transform =
                json!({ "position": [0, BOARD_HEIGHT / 2.0, 0], "scale": [width, BOARD_HEIGHT, BOARD_THICKNESS] });
            (transform, "shape", json!({ "kind": "box", "color": [1, 1, 1, 1], "texture": path }))
        }
        kind => {
            return Err(Error::unsupported(format!("an asset of the kind `{kind}` cannot be opened as a scene"))
                .with_hint("refer to it from a component in a scene"));
        }
    };
    let file_name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    let name = file_name.rsplit_once('.').map_or(file_name, |(stem, _)| stem);
    let mut entity = Entity { id: asset.kind.clone(), name: name.to_owned(), ..Entity::default() };
    entity.components.extend([("transform".to_owned(), transform), (component.to_owned(), record)]);
    if asset.kind == Model::KIND && !serde_json::from_str::<Model>(&asset.description)?.clips.is_empty() {
        entity.components.insert("animation".to_owned(), json!({}));
    }
    Ok(Scene { entities: vec![entity], ..Scene::new(name) })
}
