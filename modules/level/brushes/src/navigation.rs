//! The level's navmesh, which is built when it is first asked for after an edit.

use mortise_sdk::glam::Vec3;
use mortise_sdk::render::Line;
use mortise_sdk::serde_json::{Value, json};
use mortise_sdk::{Result, SCENE_ROOT};
use mortise_solids::records::MapEntity;
use serde::Deserialize;

use crate::Brushes;
use crate::meshes::is_solid;
use crate::model::{Model, Scope};
use crate::navmesh::Navmesh;

#[derive(Deserialize)]
pub struct Journey {
    from: Vec3,
    to: Vec3,
}

impl Brushes {
    /// Doors are taken to be open.
    pub fn navmesh_of(&self, model: &Model) -> Result<Navmesh> {
        let (document, mut textures) = (self.imports.document, self.textures_of_level()?);
        let is_door = |body: &str| {
            document
                .get::<MapEntity>(body, MapEntity::NAME)
                .is_ok_and(|it| it.is_some_and(|it| it.class.starts_with("func_door")))
        };
        let meshes = Vec::from_iter(
            model.chunks.keys().filter(|(body, _)| !is_door(body)).flat_map(|chunk| model.meshes(chunk, &mut textures)),
        );
        Navmesh::new(
            meshes.iter().filter(|(look, _)| is_solid(look)).map(|(_, mesh)| mesh),
            &document.get(SCENE_ROOT, "navigation")?.unwrap_or_default(),
        )
    }

    pub fn navmesh(&mut self) -> Result<&Navmesh> {
        let (document, mut model) = (self.imports.document, Model::default());
        let since = document.changes(self.navmesh.1)?;
        if since.reset || !since.changes.is_empty() {
            model.follow(
                document,
                &Scope { all_solid: false, is_wanted: &|_, item| !item.is_omitted },
                &self.threads,
                Vec::new(),
            )?;
            self.navmesh = (self.navmesh_of(&model)?, since.cursor);
        }
        Ok(&self.navmesh.0)
    }

    pub fn find_path(&mut self, Journey { from, to }: Journey) -> Result<Value> {
        let points = self.navmesh()?.path(from, to);
        Ok(
            json!({ "length": points.as_ref().map(|points| points.array_windows().map(|[one, next]| one.distance(*next)).sum::<f32>()), "points": points }),
        )
    }

    /// Of the one that was last built. Its rim is brighter.
    pub fn navmesh_lines(&self) -> Vec<Line> {
        let edges = (0..self.navmesh.0.0.len()).flat_map(|polygon| self.navmesh.0.edges(polygon));
        edges
            .map(|(from, to, beyond)| Line {
                ends: [from, to],
                color: [60, 200, 255, if beyond.is_some() { 60 } else { 255 }],
            })
            .collect()
    }
}
