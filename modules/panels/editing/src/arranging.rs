//! Commands that move entities, in the world and in the tree, and that fit colliders.

use mortise_panel_kit::{Motion, Movable, Placement, count_of, stage_reparenting};
use mortise_sdk::api::math::Bounds;
use mortise_sdk::assets::{Model, Vertex};
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{DQuat, DVec3, EulerRot, Mat4, Vec3};
use mortise_sdk::serde_json::{self, Value, json};
use mortise_sdk::{Error, Result, SCENE_ROOT};

use crate::Editing;

impl Editing {
    /// Moves the selection. It turns and stretches about the entity that was selected last.
    pub fn transform(&self, name: &str, by: DVec3) -> Result<Value> {
        let (document, targets) = (self.imports.document, self.targets()?);
        let pivot = targets.last().map_or(Ok(Placement::ROOT), |last| Placement::of(document, &last.id))?;
        let (verb, motion) = match name {
            "entity.move" => ("Move", Motion::Shift(by)),
            "entity.rotate" => {
                ("Rotate", Motion::Turn(pivot.position, DQuat::from_euler(EulerRot::ZYX, by.z, by.y, by.x)))
            }
            _ => ("Scale", Motion::Stretch(pivot.position, pivot.rotation, by)),
        };
        let label = format!("{verb} {}", count_of(&targets));
        document
            .edit(&label, |edit| targets.iter().try_for_each(|it| Movable::of(document, it)?.stage(edit, motion)))?;
        Ok(Value::Null)
    }

    pub fn reparent(&self, parent: &str) -> Result<Value> {
        let (document, targets) = (self.imports.document, self.targets()?);
        let place = Placement::of(document, parent)?;
        document.edit(&format!("Reparent {}", count_of(&targets)), |edit| {
            stage_reparenting(edit, &targets, parent, None, &place)
        })?;
        Ok(Value::Null)
    }

    /// Puts the selection under a new entity, at its middle and its lowest height.
    pub fn group(&self, name: &str) -> Result<Value> {
        let (document, targets) = (self.imports.document, self.targets()?);
        let places = targets
            .iter()
            .map(|entity| Ok(Placement::of(document, &entity.id)?.position))
            .collect::<Result<Vec<_>>>()?;
        let (min, max) =
            places.iter().fold((DVec3::MAX, DVec3::MIN), |(min, max), place| (min.min(*place), max.max(*place)));
        let parent = targets[0].parent.as_deref().unwrap_or(SCENE_ROOT);
        let mut place = Placement::of(document, parent)?;
        let position = (place.localize_point(min.midpoint(max).with_y(min.y)) * 100.0).round() / 100.0 + 0.0;
        place.position = place.point(position);
        let id = document.edit(&format!("Group {}", count_of(&targets)), |edit| {
            let id = edit.create_entity(name, parent)?;
            edit.move_entity(&id, parent, Some(&targets[0].id))?;
            edit.put(&id, Transform::NAME, &json!({ "position": position }))?;
            stage_reparenting(edit, &targets, &id, None, &place).map(|()| id)
        })?;
        self.imports.selection.select(&[&id]).map(|()| json!({ "id": id }))
    }

    pub fn fit_colliders(&self) -> Result<Value> {
        let (document, selected) = (self.imports.document, self.imports.selection.selected()?);
        document.edit("Fit Collider", |edit| {
            for id in selected.iter().filter(|id| *id != SCENE_ROOT) {
                let mut collider: Value =
                    serde_json::from_str(&document.stored_record(id, "collider")?.unwrap_or("{}".into()))?;
                let fields = self.fitting(id, collider["shape"].as_str())?;
                collider
                    .as_object_mut()
                    .into_iter()
                    .for_each(|all| all.extend(fields.as_object().cloned().unwrap_or_default()));
                edit.put(id, "collider", &collider)?;
            }
            Ok(Value::Null)
        })
    }

    /// The fields of a collider that matches what an entity shows. One on a model keeps its shape.
    fn fitting(&self, id: &str, shape: Option<&str>) -> Result<Value> {
        let document = self.imports.document;
        let Some(model) = document.get::<Value>(id, "model")? else {
            let drawn = document.get::<Value>(id, "shape")?.ok_or_else(|| {
                Error::invalid(format!("`{id}` has neither a model nor a shape to fit"))
                    .with_hint("select one that has")
            })?;
            let shape = if drawn["kind"] == "cone" { json!("cylinder") } else { drawn["kind"].clone() };
            return Ok(json!({ "shape": shape, "size": [1, 1, 1], "offset": [0, 0, 0] }));
        };
        if matches!(shape, Some("hull" | "mesh")) {
            return Ok(json!({ "size": [1, 1, 1], "offset": [0, 0, 0] }));
        }
        let (path, mut data, mut points) = (model["source"].as_str().unwrap_or_default(), Vec::<u8>::new(), Vec::new());
        let model: Model = serde_json::from_str(&self.imports.assets.load(path, &mut data)?.description)?;
        for (part, mesh) in model.parts.iter().filter_map(|part| Some((part, model.meshes.get(part.mesh)?))) {
            let matrix = Mat4::from_cols_array(&part.matrix);
            points.extend(
                mesh.vertices
                    .read::<Vertex>(&data)?
                    .iter()
                    .map(|vertex| matrix.transform_point3(vertex.position.into())),
            );
        }
        let bounds =
            Bounds::around(points).ok_or_else(|| Error::invalid(format!("`{path}` has no mesh of its own to fit")))?;
        let [size, offset] =
            [bounds.size().max(Vec3::splat(0.01)), bounds.center()].map(|it| (it.as_dvec3() * 1e4).round() / 1e4 + 0.0);
        Ok(json!({ "size": size, "offset": offset }))
    }
}
