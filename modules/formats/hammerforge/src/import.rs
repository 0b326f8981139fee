//! From a [`Level`] to a scene. HammerForge's axes and metres are Mortise's.

use std::collections::BTreeSet;

use mortise_scene_file::{Entity, Scene, sort_as_tree};
use mortise_sdk::glam::{DAffine3, DMat2, DVec2, DVec3};
use mortise_sdk::serde_json::{Value, json};
use mortise_sdk::{Context, Result};
use mortise_solids::floors::{Cells, Layer};
use mortise_solids::records::words;
use mortise_solids::records::{MapEntity, Wire};
use mortise_solids::shapes::{self, Shape};
use mortise_solids::{Aabb, Brush, Mapping, Operation, Plane, textures};

use crate::file::{self, Level};

/// The size that a texture is taken to have.
const TEXELS: f64 = 64.0;

#[derive(Default)]
struct Builder {
    entities: Vec<Entity>,
    changes: BTreeSet<String>,
}

/// With a sentence on each kind of thing that could not be kept.
pub fn scene(level: &Level, name: &str) -> Result<(Scene, BTreeSet<String>)> {
    let mut builder = Builder::default();
    level.paint_layers.iter().try_for_each(|layer| builder.add_layer(layer))?;
    for (number, brush) in level.brushes.iter().chain(&level.committed).enumerate() {
        if let Err(error) = builder.add_brush(level, brush, number >= level.brushes.len()) {
            builder.changes.insert(format!("brush {number} is left out: {}", error.message));
        }
    }
    builder.add_entities(&level.entities);
    let is_filled = |value: &Value| {
        value.as_array().is_some_and(|it| !it.is_empty()) || value.as_object().is_some_and(|it| !it.is_empty())
    };
    let unread = ["pending", "terrain_regions", "variants"]
        .into_iter()
        .filter(|key| level.others.get(*key).is_some_and(is_filled));
    builder.changes.extend(unread.map(|key| format!("its `{key}` are left out")));

    let mut scene = Scene::new(name);
    let hidden =
        Vec::from_iter(level.visgroups.iter().filter(|(_, group)| group["visible"] == false).map(|(name, _)| name));
    scene
        .root
        .components
        .extend((!hidden.is_empty()).then(|| ("hidden-groups".to_owned(), json!({ "names": hidden }))));
    scene.entities = sort_as_tree(builder.entities)?;
    Ok((scene, builder.changes))
}

/// A material is Godot's, so only its name is of use.
fn texture_of(material: &Value) -> Option<&str> {
    std::path::Path::new(material.as_str()?).file_stem()?.to_str()
}

fn mapping(face: &file::Face, normal: DVec3, to_world: &DAffine3) -> Mapping {
    let (is_local, rises) = (face.uv_format_version < 2.0, face.uv_format_version < 3.0 || face.legacy_wall_axes);
    let normal = if is_local { to_world.matrix3.transpose() * normal } else { normal };
    let axes =
        match face.uv_projection.filter(|axis| *axis < 3.0).map_or(normal.abs().max_position(), |axis| axis as usize) {
            0 => [DVec3::Z, DVec3::Y].map(|axis| if rises { axis } else { -axis }),
            1 => [DVec3::X, DVec3::Z],
            _ => [DVec3::X, if rises { DVec3::Y } else { DVec3::NEG_Y }],
        };
    let (turn, scale) = (
        DMat2::from_angle(face.uv_rotation),
        DMat2::from_diagonal(face.uv_scale.filter(|it| it.element_product() != 0.0).unwrap_or(DVec2::ONE)),
    );
    let (linear, offset) = if face.uv_format_version < 1.0 {
        (turn * scale, turn * face.uv_offset)
    } else {
        (scale * turn, face.uv_offset)
    };
    let rows =
        [0, 1].map(|row| (axes[0] * linear.row(row).x + axes[1] * linear.row(row).y).extend(offset[row]) * TEXELS);
    Mapping { rows, in_repeats: false }.carried(if is_local { to_world } else { &DAffine3::IDENTITY })
}

impl Builder {
    fn add(
        &mut self,
        name: &str,
        parent: Option<String>,
        position: DVec3,
        records: impl IntoIterator<Item = (&'static str, Value)>,
    ) -> &mut Entity {
        let mut entity =
            Entity { id: format!("part-{}", self.entities.len()), name: name.to_owned(), parent, ..Entity::default() };
        entity.components.insert("transform".to_owned(), json!({ "position": position }));
        entity.components.extend(records.into_iter().map(|(name, record)| (name.to_owned(), record)));
        self.entities.push_mut(entity)
    }

    /// Members of a group that are all gathered in one place would change the order of cuts, so a group is a visibility group.
    fn groups(names: &[String], group: &str) -> Option<(&'static str, Value)> {
        let names = Vec::from_iter(names.iter().map(String::as_str).chain([group]).filter(|name| !name.is_empty()));
        (!names.is_empty()).then(|| ("visibility-groups", json!({ "names": names })))
    }

    fn outline(&mut self, given: &file::Brush) -> Vec<DVec3> {
        let sides = (given.sides as u32).clamp(3, 64);
        let (shape, sides) = match given.shape as u32 {
            0 => (Shape::Box, 0),
            1 => (Shape::Cylinder, sides.max(if given.sides > 4.0 { 0 } else { 16 })),
            2 | 8 => (Shape::Sphere, 12),
            3 => (Shape::Cone, 16),
            4 => (Shape::Wedge, 0),
            5 => (Shape::Cone, sides.max(4)),
            6 => (Shape::Cylinder, 3),
            7 => (Shape::Cylinder, 5),
            12 => (Shape::Sphere, 4),
            other => {
                self.changes.insert(format!("brushes of the shape {other} that have no faces become spheres"));
                (Shape::Sphere, 8)
            }
        };
        shape.fill(Aabb::around([-given.size / 2.0, given.size / 2.0]), sides).concat()
    }

    fn add_brush(&mut self, level: &Level, given: &file::Brush, is_cut: bool) -> Result<()> {
        let (matrix, mut points) =
            (given.transform.matrix(), Vec::from_iter(given.faces.iter().flat_map(|face| &face.local_verts).copied()));
        points.sort_by(|one, other| one.to_array().partial_cmp(&other.to_array()).unwrap_or(std::cmp::Ordering::Equal));
        points.dedup();
        let points = Vec::from_iter(
            if points.is_empty() { self.outline(given) } else { points }
                .into_iter()
                .map(|point| matrix.transform_point3(point)),
        );
        let mut brush = shapes::brush(&points, texture_of(&given.material).unwrap_or(textures::DEFAULT))?;
        let solid = brush.solid()?;
        for face in given.faces.iter().filter(|face| face.local_verts.len() >= 3) {
            let corners = Vec::from_iter(face.local_verts.iter().map(|corner| matrix.transform_point3(*corner)));
            let lies_on = |plane: &Plane| corners.iter().all(|corner| plane.distance(*corner).abs() < 1e-4);
            let mut sides = solid.sides.iter().filter(|side| lies_on(&side.plane)).peekable();
            self.changes.extend(sides.peek().is_none().then(|| "brushes that are not convex are filled in".to_owned()));
            self.changes.extend(
                (!face.paint_layers.is_empty() || !face.displacement.is_null())
                    .then(|| "paint and displacements on faces are left out".to_owned()),
            );
            let material = face
                .material_idx
                .filter(|index| *index >= 0.0)
                .and_then(|index| texture_of(level.materials.get(index as usize)?));
            let texture = (face.face_type == 1.0)
                .then_some("nodraw")
                .or(material)
                .or(Some(face.map_texture.as_str()).filter(|name| !name.is_empty()));
            for side in sides {
                texture.into_iter().for_each(|name| name.clone_into(&mut brush.faces[side.face].texture));
                brush.faces[side.face].set_mapping(mapping(face, side.plane.normal, &matrix));
            }
        }
        self.changes.extend((given.operation == 1.0).then(|| "brushes that intersect add instead".to_owned()));
        brush.operation = if is_cut || given.operation == 2.0 { Operation::Subtract } else { Operation::Add };
        let class = Some(given.brush_entity_class.as_str()).filter(|class| !class.is_empty());
        let records = [(Brush::NAME, json!(brush))].into_iter().chain(Self::groups(&given.visgroups, &given.group_id));
        match class
            .map(|class| self.add(class, None, brush.origin, [(MapEntity::NAME, json!({ "class": class }))]).id.clone())
        {
            Some(body) => self.add("Brush", Some(body), DVec3::ZERO, records),
            None => self.add("Brush", None, brush.origin, records),
        };
        Ok(())
    }

    fn add_entities(&mut self, given: &[file::Entity]) {
        let mut ids = Vec::new();
        for it in given {
            let class = if it.entity_type.is_empty() { &it.entity_class } else { &it.entity_type };
            let record = MapEntity {
                class: class.clone(),
                keys: it.properties.iter().map(|(key, value)| (key.clone(), words(value))).collect(),
            };
            let entity = self.add(
                &it.name,
                None,
                it.transform.origin,
                [(MapEntity::NAME, json!(record))].into_iter().chain(Self::groups(&it.visgroups, &it.group_id)),
            );
            let back = it.transform.matrix().z_axis.normalize_or(DVec3::Z);
            entity.components["transform"]["rotation"] = json!([-back.y.asin() + 0.0, back.x.atan2(back.z), 0]);
            ids.push(entity.id.clone());
        }
        for (source, output) in
            given.iter().zip(&ids).flat_map(|(it, id)| it.io_outputs.iter().map(move |output| (id, output)))
        {
            let targets = Vec::from_iter(
                given.iter().zip(&ids).filter(|(it, _)| it.name == output.target_name).map(|(_, id)| Some(id.clone())),
            );
            for target in if targets.is_empty() { vec![None] } else { targets } {
                let [name, input, parameter] =
                    [&output.output_name, &output.input_name, &output.parameter].map(String::clone);
                let wire = Wire {
                    output: name,
                    target,
                    input,
                    parameter,
                    delay: output.delay.clamp(0.0, 1e6),
                    once: output.fire_once,
                    written: None,
                };
                self.add(&output.output_name, Some(source.clone()), DVec3::ZERO, [(Wire::NAME, json!(wire))]);
            }
        }
    }

    fn add_layer(&mut self, given: &file::Layer) -> Result<()> {
        let (side, mut cells) = (given.chunk_size.clamp(1.0, 4096.0) as usize, Cells::new());
        for chunk in &given.chunks {
            let filled = (0..chunk.bits.len() * 8).filter(|index| chunk.bits[index >> 3] as u8 >> (index & 7) & 1 == 1);
            let at = |chunk: f64, within: usize| (chunk * side as f64 + within as f64) as i32;
            cells.extend(filled.map(|index| (at(chunk.cy, index / side), at(chunk.cx, index % side))));
        }
        self.changes
            .extend((!given.heightmap_b64.is_empty()).then(|| "floors with a heightmap become level".to_owned()));
        let mut layer = Layer {
            cell: given.grid.cell_size.clamp(0.01, 100.0),
            thickness: 0.25,
            wall_height: 3.0,
            runs: Vec::new(),
        };
        layer.paint(&cells, false).within("a floor layer")?;
        let id = self
            .add("Floor Layer", None, given.grid.origin.with_y(given.grid.layer_y), [(Layer::NAME, json!(layer))])
            .id
            .clone();
        for (name, bounds) in ["Floor", "Wall"]
            .into_iter()
            .zip(layer.boxes()?)
            .flat_map(|(name, boxes)| boxes.into_iter().map(move |it| (name, it)))
        {
            let brush = shapes::brush(&Shape::Box.fill(bounds, 0)[0], textures::DEFAULT)?;
            self.add(name, Some(id.clone()), brush.origin, [(Brush::NAME, json!(brush)), (Layer::PART, json!({}))]);
        }
        Ok(())
    }
}
