//! Material files and surface shaders as assets. A material also opens as a scene with one ball that has its record,
//! so that the inspector, undo and saving serve for it as they are.

mod file;

use mortise_json::Object;
use mortise_scene_file::{Entity, Scene};
use mortise_sdk::api::command;
use mortise_sdk::api::importer::{self, Asset};
use mortise_sdk::api::scene_format::{self, ForeignProject};
use mortise_sdk::assets::Overrides;
use mortise_sdk::serde_json::{self, Value, json};
use mortise_sdk::{Error, Result, Sink};
use serde::Deserialize;

mortise_sdk::module!(Materials);

const COMPONENT: &str = "material";

struct Materials {
    imports: Imports,
}

/// The arguments of `material.save`.
#[derive(Deserialize)]
struct Saving {
    path: String,
    id: Option<String>,
    overwrite: bool,
}

impl Materials {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports })
    }
}

fn facts(record: &Object) -> String {
    json!({ "fields": record.len() }).to_string()
}

/// The scene that a material opens as.
fn preview(path: &str, record: Object) -> Scene {
    let file_name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    let name = file_name.split('.').next().unwrap_or(file_name);
    let mut ball = Entity { id: COMPONENT.to_owned(), name: name.to_owned(), ..Entity::default() };
    let records = [
        ("transform", json!({ "position": [0, 0.5, 0] })),
        ("shape", json!({ "kind": "sphere" })),
        (COMPONENT, record.into()),
    ];
    ball.components.extend(records.map(|(component, record)| (component.to_owned(), record)));
    Scene { entities: vec![ball], ..Scene::new(name) }
}

impl importer::Provider for Materials {
    fn import(&mut self, path: &str, bytes: &[u8], _data: &mut Sink<'_>) -> Result<Asset> {
        let (kind, description, facts) = if path.to_lowercase().ends_with(file::ENDING) {
            let record = file::parse(bytes)?;
            (Overrides::KIND, serde_json::to_string(&record)?, facts(&record))
        } else {
            let text = str::from_utf8(bytes).map_err(|error| {
                Error::invalid(format!("the shader is not text: {error}")).with_hint("save it as UTF-8")
            })?;
            let facts = json!({ "lines": text.lines().count() }).to_string();
            (Overrides::SHADER_KIND, serde_json::to_string(text.trim_start_matches('\u{feff}'))?, facts)
        };
        Ok(Asset { kind: kind.to_owned(), description, facts, dependencies: Vec::new() })
    }
}

impl scene_format::Provider for Materials {
    fn open(&mut self, path: &str, bytes: &[u8], scene: &mut Sink<'_>) -> Result<()> {
        scene.extend(&preview(path, file::parse(bytes)?).to_bytes())
    }

    fn save(&mut self, _path: &str, scene: &[u8], bytes: &mut Sink<'_>) -> Result<()> {
        let scene = Scene::parse(scene)?;
        match (&scene.entities[..], scene.entities.first().and_then(|ball| ball.components.get(COMPONENT))) {
            ([_], Some(Value::Object(record))) => bytes.extend(&file::print(record)),
            _ => Err(Error::invalid("a material's file holds one entity's material and nothing else")
                .with_hint("keep one entity, with a Material, or save this as a .scene.json")),
        }
    }

    fn facts(&mut self, _path: &str, bytes: &[u8]) -> Result<String> {
        file::parse(bytes).map(|record| facts(&record))
    }

    fn limitations(&mut self, path: &str, scene: &[u8]) -> Result<Vec<String>> {
        let (scene, plain) = (Scene::parse(scene)?, preview(path, Object::new()));
        let is_changed = |(component, record): &(&String, &Value)| {
            *component != COMPONENT
                && !plain.entities[0].components.get(*component).is_some_and(|own| mortise_json::identical(own, record))
        };
        let changed =
            scene.entities.iter().chain([&scene.root]).flat_map(|entity| &entity.components).filter(is_changed);
        Ok(changed
            .map(|(component, _)| {
                format!("The {component} is only for the preview, and is not saved with the material.")
            })
            .collect())
    }

    fn project(&mut self) -> Result<Option<ForeignProject>> {
        Ok(None)
    }
}

impl command::Provider for Materials {
    fn run(&mut self, _name: &str, arguments: &str) -> Result<String> {
        let (Saving { path, id, overwrite }, Imports { document, files, selection, .. }) =
            (serde_json::from_str(arguments)?, &self.imports);
        if !path.to_lowercase().ends_with(file::ENDING) {
            return Err(Error::invalid(format!("`{path}` is no name for a material"))
                .with_hint(format!("end it in {}", file::ENDING)));
        } else if !overwrite && files.metadata(&path)?.is_some() {
            return Err(
                Error::invalid(format!("`{path}` exists already")).with_hint("choose another name, or set `overwrite`")
            );
        }
        let selected = || selection.get().map_or(Ok(None), |selection| selection.selected().map(|mut ids| ids.pop()));
        let id = id.map_or_else(selected, |id| document.resolve(&id).map(Some))?;
        let found = id
            .map(|id| document.get::<Object>(&id, COMPONENT).map(|record| record.map(|record| (id, record))))
            .transpose()?;
        let (id, mut record) = found.flatten().ok_or_else(|| {
            Error::unavailable("there is no material to save").with_hint("select an entity that has a Material")
        })?;
        // A file cannot build on itself, so it takes in what it held.
        if record.get("source").and_then(Value::as_str) == Some(&path) {
            let mut bytes = Vec::<u8>::new();
            files.read(&path, &mut bytes)?;
            let own = std::mem::replace(&mut record, file::parse(&bytes)?);
            record.extend(own.into_iter().filter(|(name, value)| !value.is_null() && name != "source"));
        }
        files.write(&path, &file::print(&record))?;
        document.edit("Save as material", |edit| edit.put(&id, COMPONENT, &json!({ "source": path })))?;
        Ok(json!({ "path": path }).to_string())
    }

    fn unavailable(&mut self, _name: &str) -> Result<Option<String>> {
        Ok(None)
    }
}
