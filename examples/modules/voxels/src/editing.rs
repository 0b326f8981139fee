//! The tool and the command. Both work on the world's grid, and add a chunk wherever one is needed.

use mortise_sdk::api::command;
use mortise_sdk::api::tool::{self, ToolInput, ToolReply};
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{IVec3, Vec3};
use mortise_sdk::render::Line;
use mortise_sdk::serde_json::{self, json};
use mortise_sdk::{Error, Result, SCENE_ROOT, Sink};
use serde::Deserialize;

use crate::cells::{Cells, Material, SIDE, SIZE, index, places};
use crate::{COMPONENT, Voxels};

/// Blocks along each side of the largest fill.
const LONGEST: i32 = 128;

#[derive(Deserialize)]
struct Choice {
    material: Material,
    #[serde(default)]
    from: Vec3,
    #[serde(default)]
    to: Vec3,
}

#[derive(Deserialize)]
struct Place {
    position: Vec3,
}

fn block_at(point: Vec3) -> IVec3 {
    (point / SIZE).floor().clamp(Vec3::splat(-1e6), Vec3::splat(1e6)).as_ivec3()
}

impl Voxels {
    fn fill(&self, min: IVec3, max: IVec3, material: Material) -> Result<()> {
        let (document, side, mut chunks) = (self.imports.document, IVec3::splat(SIDE), Vec::new());
        for entry in document.records(COMPONENT)? {
            chunks.extend(document.get::<Place>(&entry.id, Transform::NAME)?.map(|place| (place.position, entry.id)));
        }
        document.edit("Voxels", |edit| {
            for corner in places(min.div_euclid(side), max.div_euclid(side)).map(|chunk| chunk * SIDE) {
                let position = corner.as_vec3() * SIZE;
                let id = match chunks.iter().find(|(at, _)| *at == position) {
                    Some((_, id)) => id.clone(),
                    None if matches!(material, Material::Air) => continue,
                    None => {
                        let id = edit.create_entity("Voxels", SCENE_ROOT)?;
                        edit.put(&id, Transform::NAME, &json!({ "position": position })).map(|()| id)?
                    }
                };
                let mut cells = Cells::read(document, &id)?;
                let inside = places((min - corner).max(IVec3::ZERO), (max - corner).min(side - 1));
                inside.filter_map(index).for_each(|index| cells.0[index] = material as u8);
                edit.put(&id, COMPONENT, &json!({ "cells": edit.put_tile(&cells.0)? }))?;
            }
            Ok(())
        })
    }
}

impl tool::Provider for Voxels {
    fn update(&mut self, _name: &str, settings: &str, input: ToolInput, lines: &mut Sink<'_>) -> Result<ToolReply> {
        if let Some(hit) = input.pointer.and_then(|pointer| pointer.hit) {
            let (outward, material) = if input.modifiers.shift {
                (-0.5, Material::Air)
            } else {
                (0.5, serde_json::from_str::<Choice>(settings)?.material)
            };
            let block = block_at(hit.position + hit.normal * SIZE * outward);
            for corner in places(IVec3::ZERO, IVec3::ONE) {
                let edges = IVec3::AXES.into_iter().filter(|axis| axis.dot(corner) == 0);
                let line = |axis| Line {
                    ends: [block + corner, block + corner + axis].map(|end: IVec3| end.as_vec3() * SIZE),
                    color: [255; 4],
                };
                lines.extend(&Vec::from_iter(edges.map(line)))?;
            }
            if input.button.pressed {
                self.fill(block, block, material)?;
            }
        }
        Ok(ToolReply { hint: "Click: add a block    Shift+click: remove one".to_owned(), labels: Vec::new() })
    }

    fn unavailable(&mut self, _name: &str) -> Result<Option<String>> {
        Ok(None)
    }
}

impl command::Provider for Voxels {
    fn run(&mut self, _name: &str, arguments: &str) -> Result<String> {
        let Choice { material, from, to } = serde_json::from_str(arguments)?;
        let min = block_at(from.min(to));
        let max = block_at(from.max(to) - SIZE / 100.0).max(min);
        if (max - min).max_element() >= LONGEST {
            return Err(Error::limit(format!("a fill may be {LONGEST} blocks long")).with_hint("fill it in parts"));
        }
        self.fill(min, max, material).map(|()| "null".to_owned())
    }

    fn unavailable(&mut self, _name: &str) -> Result<Option<String>> {
        Ok(None)
    }
}
