//! Brushes in the live scene. The editor shows their true union, and a game also gets it as solid ground.

mod background;
mod bake;
mod checks;
mod coats;
mod glb;
mod lightmap;
mod meshes;
mod model;
mod navigation;
mod navmesh;
mod show;
mod snapshot;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use mortise_drawing::{Attached, report};
use mortise_panel_kit::{Placement, with_descendants};
use mortise_sdk::api::build_hook::{self, GameInfo};
use mortise_sdk::api::checker::{self, Problem, Remedy};
use mortise_sdk::api::physics::Physics;
use mortise_sdk::api::{clock::Time, command, hook, overlay};
use mortise_sdk::bytemuck::bytes_of;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{Affine3A, Vec3};
use mortise_sdk::render::{HIDDEN, Line};
use mortise_sdk::serde_json::{self, Value, json};
use mortise_sdk::{Error, Result, SCENE_ROOT, Sink, items};
use mortise_solids::records::{Decal, Level, MapEntity, Paint, Patch};
use mortise_solids::textures::Textures;
use mortise_solids::{Brush, Operation};

use crate::background::{Running, Task};
use crate::meshes::{Look, Mesh};
use crate::model::{ChunkKey, Item, Model, Scope};
use crate::show::{Carrier, Show};
use crate::snapshot::Snapshot;

mortise_sdk::module!(Brushes);

struct Brushes {
    imports: Imports,
    threads: rayon::ThreadPool,
    model: Model,
    /// With the sources that they were listed from.
    textures: Option<(Vec<String>, Textures)>,
    assets_cursor: u64,
    /// The entities that the editor hides, and the world's cursor for them.
    hidden: (HashMap<u64, String>, u64),
    show: Attached<Show>,
    /// The entity that holds each chunk's ground.
    grounds: HashMap<ChunkKey, u64>,
    /// With the document's cursor when it was built.
    navmesh: (navmesh::Navmesh, u64),
    reported: HashSet<String>,
    running: Vec<Running>,
}

impl Brushes {
    fn new(imports: Imports) -> Result<Self> {
        let threads = rayon::ThreadPoolBuilder::new()
            .num_threads(imports.host.threads()? as usize)
            .build()
            .map_err(Error::failed)?;
        let (model, textures, assets_cursor, hidden, show, grounds, navmesh, reported, running) = Default::default();
        Ok(Self { imports, threads, model, textures, assets_cursor, hidden, show, grounds, navmesh, reported, running })
    }

    fn texture_sources(&self) -> Result<Vec<String>> {
        Ok(self.imports.document.get::<Level>(SCENE_ROOT, Level::NAME)?.unwrap_or_default().textures)
    }

    fn textures_of_level(&self) -> Result<Textures> {
        Ok(Textures::new(self.imports.assets, self.imports.files, &self.texture_sources()?))
    }

    /// True if they were listed afresh.
    fn follow_textures(&mut self) -> Result<bool> {
        let (sources, changed) = (self.texture_sources()?, self.imports.assets.changes(self.assets_cursor)?);
        self.assets_cursor = changed.cursor;
        let is_stale = !changed.paths.is_empty() || self.textures.as_ref().is_none_or(|(before, _)| *before != sources);
        if is_stale {
            self.textures = Some((sources, self.textures_of_level()?));
        }
        Ok(is_stale)
    }

    /// The ids whose being hidden has changed, and whether the world's entities are new.
    fn follow_hidden(&mut self) -> Result<(Vec<String>, bool)> {
        let (world, (hidden, cursor), mut entities, mut shown) =
            (self.imports.world, &mut self.hidden, Vec::<u64>::new(), Vec::<u64>::new());
        let progress = world.changes(HIDDEN, *cursor, &mut entities, &mut Vec::<u8>::new(), &mut shown)?;
        *cursor = progress.cursor;
        shown.extend(hidden.keys().filter(|_| progress.reset));
        let mut ids = Vec::from_iter(shown.iter().filter_map(|entity| hidden.remove(entity)));
        for entity in entities {
            let id = world.id_of(entity)?;
            ids.extend(id.clone());
            hidden.extend(id.map(|id| (entity, id)));
        }
        Ok((ids, progress.reset))
    }

    fn carrier(&self, body: &str) -> Result<Carrier> {
        let mut entity = vec![0_u64];
        if !body.is_empty() {
            self.imports.world.find(&[body], &mut entity)?;
        }
        let inverse = (entity != [0])
            .then(|| Placement::of(self.imports.document, body))
            .transpose()?
            .map(|place| place.matrix().inverse());
        Ok((
            entity[0],
            inverse.map_or(Affine3A::IDENTITY, |inverse| {
                Affine3A::from_cols_array(&inverse.to_cols_array().map(|it| it as f32))
            }),
        ))
    }

    fn lay_ground(
        &self,
        physics: Physics,
        held: Option<u64>,
        meshes: &BTreeMap<Look, Mesh<'_>>,
        (body, local): Carrier,
    ) -> Result<Option<u64>> {
        let (mut points, mut triangles) = (Vec::<Vec3>::new(), Vec::new());
        for mesh in meshes.iter().filter(|(look, _)| look.is_solid()).map(|(_, mesh)| mesh) {
            triangles.extend(mesh.triangles.iter().map(|corners| corners.map(|corner| corner + points.len() as u32)));
            points.extend(mesh.vertices.iter().map(|vertex| local.transform_point3(vertex.position.into())));
        }
        let mut entity = Vec::from_iter(held.or((body != 0).then_some(body)));
        if triangles.is_empty() {
            return Ok(held.inspect(|entity| _ = physics.remove_ground(*entity)));
        } else if entity.is_empty() {
            self.imports.world.spawn(1, &[Transform::NAME], &[bytes_of(&Transform::IDENTITY)], &mut entity)?;
        }
        physics.set_mesh(entity[0], &points, &triangles).map(|()| entity.pop())
    }
}

impl hook::Provider for Brushes {
    fn run(&mut self, _name: &str, time: Time) -> Result<()> {
        let Imports { document, world, renderer, physics, assets, .. } = self.imports;
        self.follow_jobs()?;
        let (has_new_textures, (mut also, is_new_world)) = (self.follow_textures()?, self.follow_hidden()?);
        if is_new_world {
            self.grounds.clear();
            // Layers that a game leaves out come and go with Play.
            let layers = document
                .all::<MapEntity>(MapEntity::NAME)?
                .into_iter()
                .filter(|(_, it)| it.get("_tb_layer_omit_from_export").is_some());
            also.extend(with_descendants(document, &Vec::from_iter(layers.map(|(id, _)| id)))?);
        }
        let hidden =
            std::cell::LazyCell::new(|| HashSet::<&str>::from_iter(self.hidden.0.values().map(String::as_str)));
        let is_wanted = |id: &str, item: &Item| !(time.playing && item.is_omitted || hidden.contains(id));
        let mut touched =
            self.model.follow(document, &Scope { all_solid: false, is_wanted: &is_wanted }, &self.threads, also)?;
        self.reported.retain(|id| self.model.faults.contains_key(id));
        for (id, error) in self.model.faults.iter().filter(|(id, _)| self.reported.insert((*id).clone())) {
            report(document, id, Brush::NAME, error);
        }

        let mut is_new_show = false;
        if let Some(renderer) = renderer.get() {
            let show = self.show.attach(renderer, || {
                is_new_show = true;
                Ok(Show::new(renderer, world, assets))
            })?;
            show.files.follow()?;
            show.materials.forget(|_, _| has_new_textures);
        }
        touched.extend(self.model.chunks.keys().filter(|_| has_new_textures || is_new_world || is_new_show).cloned());
        let Some((sources, mut textures)) = self.textures.take() else { return Ok(()) };
        let outcome = touched.iter().try_for_each(|chunk| {
            let (meshes, carrier) = (self.model.meshes(chunk, &mut textures), self.carrier(&chunk.0)?);
            if let Some(physics) = physics.get().filter(|_| time.playing) {
                let ground = self.lay_ground(physics, self.grounds.get(chunk).copied(), &meshes, carrier)?;
                self.grounds.extend(ground.map(|entity| (chunk.clone(), entity)));
            }
            self.show.get().map_or(Ok(()), |show| show.replace(chunk, &meshes, carrier, &mut textures, !time.playing))
        });
        self.textures = Some((sources, textures));
        if let Some(show) = self.show.get().filter(|_| !touched.is_empty()) {
            show.materials.sweep();
            show.files.sweep();
        }
        outcome
    }
}

impl overlay::Provider for Brushes {
    fn lines(&mut self, name: &str, entities: &[u8], lines: &mut Sink<'_>) -> Result<()> {
        if name == "navmesh" {
            return lines.extend(&self.navmesh_lines());
        }
        let selected = items::<u64>(entities)?
            .iter()
            .filter_map(|entity| self.imports.world.id_of(*entity).transpose())
            .collect::<Result<Vec<_>>>()?;
        let ids = if entities.is_empty() {
            self.model.chunks.values().flatten().cloned().collect()
        } else {
            with_descendants(self.imports.document, &selected)?
        };
        for (member, _) in ids.iter().filter_map(|id| self.model.surface(id)) {
            let color = match member.operation {
                Operation::Subtract => [255, 90, 90, 220],
                Operation::Add if entities.is_empty() => [255, 255, 255, 70],
                Operation::Add => [255, 158, 46, 255],
            };
            lines.extend(&Vec::from_iter(
                member.solid.edges().map(|(from, to)| Line { ends: [from.as_vec3(), to.as_vec3()], color }),
            ))?;
        }
        Ok(())
    }
}

impl checker::Provider for Brushes {
    fn problems(&mut self) -> Result<Vec<Problem>> {
        if self.imports.document.count(Brush::NAME)? == 0 {
            return Ok(Vec::new());
        }
        let problem = |finding: checks::Finding| {
            let arguments = json!({ "id": finding.id, "only": finding.reason.message }).to_string();
            let remedy = Some(Remedy { command: "level.fix".to_owned(), arguments });
            Problem { entity: Some(finding.id), reason: finding.reason, remedy }
        };
        Ok(self.findings()?.0.into_iter().map(problem).collect())
    }
}

impl command::Provider for Brushes {
    fn run(&mut self, name: &str, arguments: &str) -> Result<String> {
        let answer = match name {
            "level.bake" => self.bake(&self.baking(arguments)?, Snapshot::take(self.imports.document)?)?,
            "level.start-bake" => self.submit(Task::Bake(self.baking(arguments)?))?,
            "level.navmesh" => self.submit(Task::Navmesh)?,
            "level.path" => self.find_path(serde_json::from_str(arguments)?)?,
            _ => {
                let given: Value = serde_json::from_str(arguments)?;
                let id = given["id"].as_str().map(|id| self.imports.document.resolve(id)).transpose()?;
                json!({ "fixed": self.fix(id.as_deref(), given["only"].as_str())? })
            }
        };
        Ok(answer.to_string())
    }

    fn unavailable(&mut self, _name: &str) -> Result<Option<String>> {
        Ok(None)
    }
}

impl build_hook::Provider for Brushes {
    fn needed_files(&mut self, _game: GameInfo) -> Result<Vec<String>> {
        let (document, textures) = (self.imports.document, self.textures_of_level()?);
        let faces =
            document.all::<Brush>(Brush::NAME)?.into_iter().flat_map(|(_, brush)| brush.faces).map(|face| face.texture);
        let mut names = BTreeSet::from_iter(faces);
        for component in [Patch::NAME, Decal::NAME, Paint::NAME] {
            // All three have a decal's one field.
            names.extend(document.all::<Decal>(component)?.into_iter().map(|(_, it)| it.texture));
        }
        Ok(names.iter().filter_map(|name| textures.file_of(name)).map(str::to_owned).collect())
    }

    fn game_settings(&mut self, _game: GameInfo) -> Result<String> {
        Ok("{}".to_owned())
    }
}
