//! The engine while its modules change or fail: migration, reloading, and the sandbox's guards.

mod clashing;
mod faulting;
mod guarding;
mod migrating;
mod reloading;

use std::path::{Path, PathBuf};

use mortise_manifest::{BundleIndex, Manifest};
use mortise_sdk::api::commands::Commands;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::scenes::Scenes;
use mortise_sdk::api::world::World;
use mortise_sdk::serde_json::{self, Value, json};
use mortise_sdk::{Error, Result};
use mortise_testing::{Placement, Rig, RigBuilder};
use tempfile::TempDir;

const PLACEMENTS: [Placement; 2] = [Placement::Native, Placement::Component];
const CHANGELING: &str = "fixture/changeling";
const SCENE: &str = "assets/yard.scene.json";

/// The core modules and the changeling, running.
struct Engine {
    rig: Rig,
    wanted: RigBuilder,
    /// Holds the packages that a test rewrites.
    packages: TempDir,
    document: Document,
    world: World,
}

fn core_modules() -> RigBuilder {
    Rig::builder().modules(&["mortise/entities", "mortise/migrations", "mortise/scenes"])
}

impl Engine {
    /// `contributions` is TOML to add to the changeling's manifest.
    fn start(placement: Placement, contributions: &str) -> Result<Self> {
        Self::start_with(core_modules(), placement, contributions)
    }

    fn start_with(others: RigBuilder, placement: Placement, contributions: &str) -> Result<Self> {
        let packages = tempfile::tempdir()?;
        let changeling = copy_package(&built_changeling(), packages.path(), contributions)?;
        let wanted = others.path_module(changeling).placement(CHANGELING, placement);
        let rig = wanted.start()?;
        rig.write("mortise.toml", "")?;
        Ok(Self { document: rig.import()?, world: rig.import()?, rig, wanted, packages })
    }

    /// Reloads the changeling with other contributions.
    fn rebuild(&self, contributions: &str) -> Result<()> {
        copy_package(&built_changeling(), self.packages.path(), contributions)?;
        self.rig.change_to(&self.wanted)
    }

    /// Reloads a bundled module that is running, from a copy whose manifest differs.
    fn restart(&mut self, module: &str) -> Result<()> {
        let reloads = |rig: &Rig| -> Result<_> {
            Ok(rig.messages()?.iter().filter(|message| message.module == module && message.text == "reloaded").count())
        };
        let before = reloads(&self.rig)?;
        let bundled = BundleIndex::package_folder(&mortise_testing::bundle(), &module.parse().map_err(Error::invalid)?);
        let copy =
            copy_package(&bundled, self.packages.path(), &format!("[[contributes.editions]]\nnumber = {before}"))?;
        self.wanted = self.wanted.clone().path_module(copy);
        self.rig.change_to(&self.wanted)?;
        assert_eq!(reloads(&self.rig)?, before + 1, "{module}");
        Ok(())
    }

    fn open(&self, scene: &Value) -> Result<()> {
        self.rig.write(SCENE, scene.to_string())?;
        self.rig.import::<Scenes>()?.open(SCENE)
    }

    fn frames(&self, count: u32) -> Result<()> {
        (0..count).try_for_each(|_| self.rig.frame())
    }

    fn command(&self, name: &str, arguments: &Value) -> Result<Value> {
        self.answer(self.rig.import::<Commands>()?.post_with(name, arguments)?)
    }

    fn answer(&self, ticket: u64) -> Result<Value> {
        self.rig.frame()?;
        Ok(serde_json::from_str(&self.rig.import::<Commands>()?.outcome(ticket)?.expect("the command ran"))?)
    }

    /// Has the changeling do something.
    fn act(&self, verb: &str, what: &str, with: &str) -> Result<Value> {
        self.command("changeling.do", &json!({ "verb": verb, "what": what, "with": with }))
    }

    fn entity(&self, id: &str) -> Result<u64> {
        let mut entities = Vec::new();
        self.world.find(&[id], &mut entities).map(|()| entities[0])
    }

    fn column<const N: usize>(&self, name: &str, id: &str) -> Result<[f32; N]> {
        let mut value = [0.0; N];
        self.world.read(name, &[self.entity(id)?], &mut value).map(|()| value)
    }

    fn saved(&self) -> Result<String> {
        let mut bytes = Vec::new();
        self.document.save(&mut bytes)?;
        String::from_utf8(bytes).map_err(Error::invalid)
    }

    /// How many logged messages say all of these.
    fn mentions(&self, parts: &[&str]) -> Result<usize> {
        Ok(self.rig.messages()?.iter().filter(|message| parts.iter().all(|part| message.text.contains(part))).count())
    }
}

/// `entities` holds each entity's records under its id, which in capitals is its name.
fn scene(entities: Value) -> Value {
    let entity =
        |(id, records): (&String, &Value)| json!({ "id": id, "name": id.to_uppercase(), "components": records });
    let entities: Vec<_> = entities.as_object().into_iter().flatten().map(entity).collect();
    json!({ "format": 1, "name": "The Yard", "entities": entities })
}

fn built_changeling() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../sdk/fixtures/changeling").join(Manifest::BUILT_FOLDER)
}

/// Copies a package into a folder below `packages`, with more contributions.
fn copy_package(from: &Path, packages: &Path, contributions: &str) -> Result<PathBuf> {
    let text = std::fs::read_to_string(from.join(Manifest::FILE))?;
    let manifest = Manifest::parse(&text).map_err(Error::invalid)?;
    let to = packages.join(&*manifest.name);
    std::fs::create_dir_all(&to)?;
    for artifact in manifest.artifacts.values().filter(|artifact| !to.join(&artifact.file).exists()) {
        std::fs::copy(from.join(&artifact.file), to.join(&artifact.file))?;
    }
    std::fs::write(to.join(Manifest::FILE), format!("{text}\n{contributions}"))?;
    Ok(to)
}
