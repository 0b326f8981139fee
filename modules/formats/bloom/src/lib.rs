//! Opens and saves Bloom worlds, `*.world.json`, losing nothing in either direction.
//!
//! Each object of a world becomes an entity ([`import`]), and each entity an object ([`export`]).
//! What only Bloom knows waits in the entity's `bloom` record ([`origin`]). What only Mortise knows is
//! found by importing the exported object again and comparing, and travels in the world's maps of
//! strings ([`carried`]). So no list of Mortise's components is kept here.

mod baking;
mod carried;
mod export;
mod fields;
mod import;
mod layout;
mod migrate;
mod open;
mod order;
mod origin;
mod placeholders;
mod pose;
mod save;
mod terrain;
mod validate;
mod world;

use mortise_scene_file::Scene;
use mortise_sdk::api::scene_format;
use mortise_sdk::{Result, Sink, log};

use crate::export::Exporter;
use crate::import::Importer;
use crate::placeholders::Palette;
use crate::world::{Form, World};

mortise_sdk::module!(Bloom);

struct Bloom {
    imports: Imports,
}

impl Bloom {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports })
    }
}

impl scene_format::Provider for Bloom {
    fn open(&mut self, path: &str, bytes: &[u8], scene: &mut Sink<'_>) -> Result<()> {
        let world = World::parse(bytes)?;
        for item in [&world.head].into_iter().chain(&world.items) {
            for key in fields::mistyped(item) {
                let owner = item.id();
                log::warn!("{path}: the `{key}` of `{owner}` has the wrong type, so it is kept but a default is shown");
            }
        }
        let importer = Importer::new(Palette::of_project(self.imports.files, path));
        scene.extend(&open::open(world, importer, &Exporter::new(self.imports.modules)?)?.to_bytes())
    }

    fn save(&mut self, _path: &str, scene: &[u8], bytes: &mut Sink<'_>) -> Result<()> {
        let importer = Importer::new(Palette::default());
        bytes.extend(&save::save(&Scene::parse(scene)?, importer, &Exporter::new(self.imports.modules)?)?.into_bytes()?)
    }

    fn facts(&mut self, _path: &str, bytes: &[u8]) -> Result<String> {
        let world = World::parse(bytes)?;
        let count =
            |form: Form| (form.key().to_owned(), world.items.iter().filter(|item| item.form == form).count().into());
        Ok(serde_json::Value::Object(Form::LISTED.into_iter().map(count).collect()).to_string())
    }
}
