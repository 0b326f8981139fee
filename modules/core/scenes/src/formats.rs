//! Choosing a format by how a file's name ends, in any letter case.

use mortise_sdk::api::scene_format::{ForeignProject, SceneFormat};
use mortise_sdk::contributions::{self, Format, Importer};
use mortise_sdk::{Context, Result, log};

use crate::Imports;

/// What translates a scene file.
pub enum Codec {
    /// Nothing has to.
    Native,
    Module(SceneFormat),
}

impl Codec {
    /// A file's bytes as a native scene.
    pub fn translate(&self, path: &str, bytes: Vec<u8>) -> Result<Vec<u8>> {
        let (Self::Module(format), mut scene) = (self, Vec::new()) else { return Ok(bytes) };
        format.open(path, &bytes, &mut scene).within(path).map(|()| scene)
    }
}

/// What the first format that knows the project's folder says of it.
pub fn foreign_project(imports: &Imports) -> Result<Option<ForeignProject>> {
    for format in contributions::read::<Format>(imports.modules)? {
        if !format.value.root_markers.is_empty()
            && let Some(project) = imports.scene_format.of(&format.module)?.project()?
        {
            return Ok(Some(project));
        }
    }
    Ok(None)
}

/// The endings that the present modules read, in lower case with their first dot.
pub struct Formats<'a> {
    imports: &'a Imports,
    /// Each with its module, or none for the native format.
    scenes: Vec<(String, Option<String>)>,
    assets: Vec<String>,
}

impl<'a> Formats<'a> {
    pub fn read(imports: &'a Imports) -> Result<Self> {
        let ending = |extension: &str| format!(".{}", extension.to_lowercase());
        let mut scenes = vec![(ending(mortise_scene_file::EXTENSION), None)];
        for format in contributions::read::<Format>(imports.modules)? {
            scenes.extend(format.value.extensions.iter().map(|each| (ending(each), Some(format.module.clone()))));
        }
        let importers = contributions::read::<Importer>(imports.modules)?;
        let assets =
            importers.iter().flat_map(|importer| &importer.value.extensions).map(|each| ending(each)).collect();
        Ok(Self { imports, scenes, assets })
    }

    pub fn report_clashes(&self) -> Result<()> {
        for (ending, module) in self.scenes.iter().filter(|(ending, _)| is_native(ending)) {
            if let Some(module) = module {
                log::error!("`{module}` claims `{ending}`, but such files are native scenes; give it another ending");
            }
        }
        contributions::report_clashes::<Format>(self.imports.modules)
    }

    /// The native format, or else the first of those with the longest ending that fits.
    pub fn choose(&self, path: &str) -> Result<Option<Codec>> {
        let name = path.to_lowercase();
        if is_native(&name) {
            return Ok(Some(Codec::Native));
        }
        let fitting = self.scenes.iter().rev().filter(|(ending, _)| name.ends_with(ending));
        Ok(match fitting.max_by_key(|(ending, _)| ending.len()) {
            Some((_, Some(module))) => Some(Codec::Module(self.imports.scene_format.of(module)?)),
            _ => None,
        })
    }

    pub fn is_asset(&self, path: &str) -> bool {
        let name = path.to_lowercase();
        self.assets.iter().any(|ending| name.ends_with(ending))
    }

    pub fn scene_endings(&self) -> String {
        self.scenes.iter().map(|(ending, _)| ending.as_str()).collect::<Vec<_>>().join(", ")
    }

    pub fn readable_endings(&self) -> String {
        self.assets.iter().fold(self.scene_endings(), |list, ending| format!("{list}, {ending}"))
    }
}

fn is_native(name: &str) -> bool {
    name.strip_suffix(mortise_scene_file::EXTENSION).is_some_and(|rest| rest.ends_with('.'))
}
