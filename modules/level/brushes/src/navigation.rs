//! The level's navmesh, which is built when it is first asked for after an edit.

use std::collections::HashMap;

use mortise_sdk::Result;
use mortise_sdk::api::navigation::Provider;
use mortise_sdk::glam::Vec3;
use mortise_sdk::render::Line;
use mortise_sdk::serde_json::{Value, json};
use mortise_solids::textures::Textures;
use serde::Deserialize;

use crate::model::{Model, Scope};
use crate::navmesh::{Navmesh, Walker};
use crate::snapshot::Snapshot;
use crate::{Brushes, Imports};

#[derive(Deserialize)]
pub struct Journey {
    from: Vec3,
    to: Vec3,
}

impl Brushes {
    /// Doors are taken to be open.
    pub fn navmesh_of(
        &self,
        model: &Model,
        bodies: &HashMap<String, (String, String)>,
        textures: &mut Textures,
        walker: &Walker,
    ) -> Result<Navmesh> {
        let is_door = |body: &str| bodies.get(body).is_some_and(|(_, class)| class.starts_with("func_door"));
        let meshes = Vec::from_iter(
            model.chunks.keys().filter(|(body, _)| !is_door(body)).flat_map(|chunk| model.meshes(chunk, textures)),
        );
        let progress = |done: f32| self.imports.host.report_progress(0.5 + done / 2.0, "Finding where to walk");
        Navmesh::new(meshes.iter().filter(|(look, _)| look.is_solid()).map(|(_, mesh)| mesh), walker, progress)
    }

    pub fn build_navmesh(&self, Snapshot { found, bodies, textures, walker }: Snapshot) -> Result<Navmesh> {
        let Imports { host, assets, files, .. } = self.imports;
        let scope = Scope { all_solid: false, is_wanted: &|_, item| !item.is_omitted };
        let model = Model::of(found, &scope, &self.threads, |done| host.report_progress(done / 2.0, "Uniting"))?;
        self.navmesh_of(&model, &bodies, &mut Textures::new(assets, files, &textures), &walker)
    }

    pub fn find_path(&mut self, Journey { from, to }: Journey) -> Result<Value> {
        let points = self.path(from, to)?;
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

impl Provider for Brushes {
    fn path(&mut self, from: Vec3, to: Vec3) -> Result<Option<Vec<Vec3>>> {
        let since = self.imports.document.changes(self.navmesh.1)?;
        if since.reset || !since.changes.is_empty() {
            self.navmesh = (self.build_navmesh(Snapshot::take(self.imports.document)?)?, since.cursor);
        }
        Ok(self.navmesh.0.path(from, to))
    }
}
