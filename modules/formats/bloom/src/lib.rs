//! Opens and saves Bloom worlds and prefabs, `*.world.json` and `*.prefab.json`, losing nothing in either direction.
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
mod library;
mod limitations;
mod migrate;
mod newcomers;
mod open;
mod order;
mod origin;
mod placeholders;
mod play;
mod pose;
mod prefab;
mod project;
mod save;
mod terrain;
mod validate;
mod world;

use std::collections::HashMap;
use std::process::Child;

use mortise_scene_file::{References, Scene};
use mortise_sdk::api::importer::{self, Asset};
use mortise_sdk::api::scene_format::{self, ForeignProject};
use mortise_sdk::assets::Model;
use mortise_sdk::contributions::FieldType;
use mortise_sdk::glam::DMat4;
use mortise_sdk::{Error, Result, SCENE_ROOT, Sink, log};
use serde::Deserialize;
use serde_json::json;

use crate::export::Exporter;
use crate::import::Importer;
use crate::library::{Expansion, Library};
use crate::newcomers::Numbering;
use crate::origin::Origin;
use crate::placeholders::Palette;
use crate::project::Project;
use crate::world::{Form, Item, World};

mortise_sdk::module!(Bloom);

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Settings {
    /// The project's file, where that is not the nearest `editor.project.json`.
    project_file: Option<String>,
}

struct Bloom {
    imports: Imports,
    settings: Settings,
    /// By the path that was saved to.
    numberings: HashMap<String, Numbering>,
    /// The ticket of the question about a program.
    asked: Option<(u64, play::Approval)>,
    /// Those that were started, until they end.
    games: Vec<Child>,
}

impl Bloom {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self {
            settings: mortise_sdk::settings(imports.host)?,
            imports,
            numberings: HashMap::new(),
            asked: None,
            games: Vec::new(),
        })
    }

    fn project_of(&self, path: &str) -> Result<Project> {
        Project::find(self.imports.files, self.settings.project_file.as_deref(), path)
    }

    /// A world is worth more than its project's settings, so a fault in those is a warning.
    fn surroundings(&self, path: &str) -> (Project, Library) {
        let project =
            self.project_of(path).inspect_err(|error| log::warn!("the usual folders and colours are used: {error}"));
        let project = project.unwrap_or_default();
        let library = Library::read(self.imports.files, project.prefabs());
        (project, library)
    }

    fn translate(&mut self, path: &str, scene: &[u8]) -> Result<Vec<u8>> {
        let (mut scene, (_, library), modules) = (Scene::parse(scene)?, self.surroundings(path), self.imports.modules);
        let (mut importer, exporter) = (Importer::new(Palette::default(), &library), Exporter::new(modules, &library)?);
        let is_prefab = prefab::is_prefab(path);
        if is_prefab && Origin::of(&scene.root).is_none() {
            let mut head =
                importer.import(Item { form: Form::World, object: prefab::new_head(path) }, SCENE_ROOT)?.components;
            head.extend(std::mem::take(&mut scene.root.components));
            scene.root.components = head;
        }
        // A native scene keeps its own ids and records, so that it opens again as it was.
        if let Some(mut origin) = Origin::of(&scene.root) {
            let (references, mut metadata) = (
                References::of_type(modules, FieldType::Entity)?,
                origin.fields.get("metadata").cloned().unwrap_or_default(),
            );
            self.numberings.entry(path.to_owned()).or_default().apply(&mut scene, &mut metadata, &references);
            origin.fields.extend((!is_prefab && !metadata.is_null()).then(|| ("metadata".to_owned(), metadata)));
            scene.root.components[Origin::COMPONENT] = serde_json::to_value(origin)?;
            newcomers::adopt(&mut scene, &mut importer, &exporter)?;
        }
        let name = scene.root.name.clone();
        if is_prefab && name.is_empty() {
            // Unlike a world's, a prefab's name may be empty, so there is nothing to carry for it.
            "Prefab".clone_into(&mut scene.root.name);
        }
        let world = save::save(&scene, importer, &exporter)?;
        if !is_prefab {
            return Ok(layout::print(world.into_object()?, &layout::WORLD));
        }
        let own = world.head.id();
        let closes_cycle = |item: &&Item| {
            item.object.get("prefabRef").and_then(|id| id.as_str()).is_some_and(|id| library.reaches(id, own))
        };
        if let Some(item) = world.items.iter().find(closes_cycle) {
            return Err(Error::invalid(format!("{} would put the prefab `{own}` inside itself", item.object["name"]))
                .with_hint("delete that entity"));
        }
        prefab::print(world, &name)
    }
}

fn parse(path: &str, bytes: &[u8]) -> Result<World> {
    if prefab::is_prefab(path) { prefab::into_world(prefab::parse(bytes)?) } else { World::parse(bytes) }
}

impl scene_format::Provider for Bloom {
    fn open(&mut self, path: &str, bytes: &[u8], scene: &mut Sink<'_>) -> Result<()> {
        let world = parse(path, bytes)?;
        for item in [&world.head].into_iter().chain(&world.items) {
            for key in fields::mistyped(item) {
                let owner = item.id();
                log::warn!("{path}: the `{key}` of `{owner}` has the wrong type, so it is kept but a default is shown");
            }
        }
        let (project, library) = self.surroundings(path);
        let importer = Importer::new(Palette::of(&project), &library);
        scene.extend(&open::open(world, importer, &Exporter::new(self.imports.modules, &library)?)?.to_bytes())
    }

    fn save(&mut self, path: &str, scene: &[u8], bytes: &mut Sink<'_>) -> Result<()> {
        bytes.extend(&self.translate(path, scene)?)
    }

    fn facts(&mut self, path: &str, bytes: &[u8]) -> Result<String> {
        let world = parse(path, bytes)?;
        let count =
            |form: Form| (form.key().to_owned(), world.items.iter().filter(|item| item.form == form).count().into());
        Ok(serde_json::Value::Object(Form::LISTED.into_iter().map(count).collect()).to_string())
    }

    fn limitations(&mut self, path: &str, scene: &[u8]) -> Result<Vec<String>> {
        Ok(limitations::of(&Scene::parse(scene)?, prefab::is_prefab(path)))
    }

    fn project(&mut self) -> Result<Option<ForeignProject>> {
        Ok(self.project_of("")?.describe())
    }
}

impl importer::Provider for Bloom {
    fn import(&mut self, path: &str, bytes: &[u8], _data: &mut Sink<'_>) -> Result<Asset> {
        let (prefab, mut found) = (prefab::parse(bytes)?, Expansion::default());
        self.surroundings(path).1.expand(&prefab, DMat4::IDENTITY, None, &mut found)?;
        Ok(Asset {
            kind: Model::KIND.to_owned(),
            description: serde_json::to_string(&found.model)?,
            facts: json!({ "models": found.model.members.len() }).to_string(),
            dependencies: found.files,
        })
    }
}
