//! What the renderer has been told of the scene.

use std::collections::{BTreeMap, HashMap};

use mortise_drawing::{Stage, report};
use mortise_sdk::api::clock::Time;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::renderer::Renderer;
use mortise_sdk::glam::Vec3;
use mortise_sdk::render::PointLight;
use mortise_sdk::{Error, Follower, Result, SCENE_ROOT};
use serde::de::DeserializeOwned;

use crate::Imports;
use crate::library::{Library, Look};
use crate::records::{Environment, Light};

const COMPONENTS: [&str; 4] = ["shape", "model", "light", "environment"];

pub struct Show {
    renderer: Renderer,
    document: Document,
    follower: Follower,
    /// As of the last reset.
    session: Option<u32>,
    stage: Stage,
    library: Library,
    looks: HashMap<String, Look>,
    /// In a stable order, so that the same scene gives the same picture. Positions are filled in when sent.
    lights: BTreeMap<String, PointLight>,
    standard_environment: Environment,
}

impl Show {
    pub fn new(renderer: Renderer, imports: &Imports) -> Result<Self> {
        Ok(Self {
            renderer,
            document: imports.document,
            follower: Follower::default(),
            session: None,
            stage: Stage::new(renderer, imports.world),
            library: Library::new(renderer, imports.assets),
            looks: HashMap::new(),
            lights: BTreeMap::new(),
            standard_environment: Environment::standard(imports.modules)?,
        })
    }

    pub fn sync(&mut self, time: &Time) -> Result<()> {
        let mut dirty = self.follower.poll(self.document, time, &COMPONENTS)?;
        if self.library.follow_files()? && !dirty.reset {
            dirty.ids.extend(self.looks.iter().filter(|(_, look)| look.uses_files()).map(|(id, _)| id.clone()));
        }
        if dirty.reset {
            self.stage.clear();
            self.looks.clear();
            self.lights.clear();
            // Play and Stop keep what is loaded, but opening a scene reads its files again.
            if self.session.replace(time.session) == Some(time.session) {
                self.library.sweep();
            }
        }
        dirty.ids.iter().filter(|id| *id != SCENE_ROOT).for_each(|id| self.update(id));
        if dirty.reset || !dirty.ids.is_empty() {
            self.library.sweep();
        }
        if dirty.reset || dirty.ids.iter().any(|id| id == SCENE_ROOT) {
            self.renderer.set_environment(self.standard_environment.into())?;
            let set = |environment: Environment| self.renderer.set_environment(environment.into());
            with_record(self.document, SCENE_ROOT, "environment", set);
        }
        Ok(())
    }

    fn update(&mut self, id: &str) {
        let mut look = Look::default();
        with_record(self.document, id, "shape", |shape| self.library.add_shape(&mut look, shape));
        with_record(self.document, id, "model", |model| self.library.add_model(&mut look, model));
        let pieces = std::mem::take(&mut look.pieces);
        if pieces.is_empty() {
            self.looks.remove(id);
        } else {
            self.looks.insert(id.to_owned(), look);
        }
        self.stage.show(id, pieces);

        self.lights.remove(id);
        with_record(self.document, id, "light", |Light { color, intensity, range }| {
            let color = Color::from(color).to_linear().truncate();
            if !(color * intensity * range).is_finite() {
                return Err(Error::invalid("its colour, intensity or range is too large"));
            }
            self.lights
                .insert(id.to_owned(), PointLight { position: Vec3::ZERO, range: range.max(0.0), color, intensity });
            self.stage.watch(id);
            Ok(())
        });
    }

    pub fn extract(&mut self, time: &Time) -> Result<()> {
        if !self.stage.extract(time)? {
            return Ok(());
        }
        let placed = self.lights.iter().filter_map(|(id, light)| {
            let position = self.stage.transform(id)?.position;
            position.is_finite().then_some(PointLight { position, ..*light })
        });
        self.renderer.set_point_lights(&placed.collect::<Vec<_>>())
    }
}

/// Passes a record to `apply` if the entity has one. A failure is logged, and spoils nothing else.
fn with_record<T: DeserializeOwned>(
    document: Document,
    id: &str,
    component: &str,
    apply: impl FnOnce(T) -> Result<()>,
) {
    if let Err(error) = document.get(id, component).and_then(|record| record.map_or(Ok(()), apply)) {
        report(document, id, component, &error);
    }
}
