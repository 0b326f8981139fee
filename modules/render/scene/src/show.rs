//! What the renderer has been told of the scene.

use std::collections::HashMap;

use mortise_drawing::{Stage, Watch, with_record};
use mortise_sdk::api::clock::Time;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::renderer::Renderer;
use mortise_sdk::glam::Vec3;
use mortise_sdk::render::Light;
use mortise_sdk::{Follower, Result, SCENE_ROOT};

use crate::animation::Animator;
use crate::environment::{Environment, Heavens};
use crate::library::{Library, Look};
use crate::owners::Owners;
use crate::{Imports, records};

const COMPONENTS: [&str; 6] = ["shape", "model", "material", "animation", "light", "environment"];

pub struct Show {
    renderer: Renderer,
    document: Document,
    follower: Follower,
    /// As of the last reset.
    session: Option<u32>,
    /// The game time that animations have reached.
    elapsed: f64,
    pub owners: Owners,
    stage: Stage,
    library: Library,
    looks: HashMap<String, Look>,
    pub animators: HashMap<String, Animator>,
    lights: Watch<Light>,
    heavens: Heavens,
    standard_environment: Environment,
}

impl Show {
    pub fn new(renderer: Renderer, imports: &Imports) -> Result<Self> {
        Ok(Self {
            renderer,
            document: imports.document,
            follower: Follower::default(),
            session: None,
            elapsed: 0.0,
            owners: Owners::new(renderer, imports.world),
            stage: Stage::new(renderer, imports.world),
            library: Library::new(renderer, imports.assets),
            looks: HashMap::new(),
            animators: HashMap::new(),
            lights: Watch::new(imports.world),
            heavens: Heavens::default(),
            standard_environment: Environment::standard(imports.modules)?,
        })
    }

    pub fn sync(&mut self, time: &Time) -> Result<()> {
        let mut dirty = self.follower.poll(self.document, time, &COMPONENTS)?;
        if self.library.files.follow()? && !dirty.reset {
            let using_files = self.looks.iter().filter(|(_, look)| !look.held.is_empty());
            dirty.ids.extend(using_files.map(|(id, _)| id.clone()).chain([SCENE_ROOT.to_owned()]));
        }
        if dirty.reset {
            self.stage.clear();
            self.looks.clear();
            self.lights.clear();
            self.elapsed = time.elapsed;
            // Play and Stop keep what is loaded, but opening a scene reads its files again.
            if self.session.replace(time.session) == Some(time.session) {
                self.heavens = Heavens::default();
                self.library.sweep();
            }
        }
        for id in dirty.ids.iter().filter(|id| *id != SCENE_ROOT) {
            self.update(id, time.playing && !dirty.reset);
        }
        if dirty.reset || dirty.ids.iter().any(|id| id == SCENE_ROOT) {
            let mut show =
                |environment: &Environment| self.heavens.show(self.renderer, &mut self.library.files, environment);
            with_record(self.document, SCENE_ROOT, "environment", |own| show(&own))
                .map_or_else(|| show(&self.standard_environment), Ok)?;
        }
        if dirty.reset {
            self.animators.retain(|id, _| self.looks.contains_key(id));
        }
        if dirty.reset || !dirty.ids.is_empty() {
            self.library.sweep();
        }
        Ok(())
    }

    fn update(&mut self, id: &str, is_mid_game: bool) {
        let (mut look, before, document) = (Look::default(), self.animators.remove(id), self.document);
        with_record(document, id, "material", |material| self.library.add_material(&mut look, material));
        with_record(document, id, "model", |model| self.library.add_model(&mut look, model));
        if let Some(model) = look.model.take() {
            let animate = |record| Animator::new(self.renderer, model, &mut look.pieces, &record, before, is_mid_game);
            self.animators
                .extend(with_record(document, id, "animation", animate).map(|animator| (id.to_owned(), animator)));
        }
        with_record(document, id, "shape", |shape| self.library.add_shape(&mut look, shape));
        self.stage.show(id, std::mem::take(&mut look.pieces));
        if look.held.is_empty() && look.pattern.is_none() {
            self.looks.remove(id);
        } else {
            self.looks.insert(id.to_owned(), look);
        }
        self.lights.set(id, with_record(document, id, "light", records::Light::unplaced));
    }

    pub fn extract(&mut self, time: &Time) -> Result<()> {
        let seconds = (time.elapsed - std::mem::replace(&mut self.elapsed, time.elapsed)).max(0.0) as f32;
        let advance =
            |(id, animator): (&String, &mut Animator)| animator.advance(self.renderer, &mut self.stage, id, seconds);
        let animated = self.animators.iter_mut().map(advance).fold(Ok(()), Result::and);
        if self.lights.follow(time)? {
            let placed = self.lights.entries().filter_map(|(_, light)| {
                light.shown.map(|place| Light {
                    position: place.position,
                    direction: place.rotation() * Vec3::NEG_Z,
                    ..light.value
                })
            });
            self.renderer.set_lights(&Vec::from_iter(placed))?;
        }
        self.stage.extract().and(animated)
    }
}
