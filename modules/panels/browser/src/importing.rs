//! Copying a file into the project.

use mortise_panel_kit::paths;
use mortise_sdk::{Error, Result, log};

use crate::Browser;
use crate::kinds::Kinds;
use crate::uses::below;

impl Browser {
    /// Whether `to` is still to be written; an error if another file is there.
    fn is_needed(&self, bytes: &[u8], to: &str) -> Result<bool> {
        let (files, mut present) = (self.imports.files, Vec::<u8>::new());
        if files.metadata(to)?.is_some() && files.read(to, &mut present).is_ok_and(|()| present != bytes) {
            return Err(Error::invalid(format!("`{to}` exists already, and is another file"))
                .with_hint("rename one of them, or choose another folder"));
        }
        Ok(present != bytes || bytes.is_empty())
    }

    pub fn copy_file(&self, from: &str, to: &str) -> Result<()> {
        let mut bytes = Vec::<u8>::new();
        self.imports.files.read(from, &mut bytes)?;
        if self.is_needed(&bytes, to)? { self.imports.files.write(to, &bytes) } else { Ok(()) }
    }

    /// Nothing is copied unless the file can be read and replaces no other.
    pub fn import(&mut self, path: &str, folder: Option<&str>) -> Result<String> {
        let (path, mut bytes) = (paths::plain(path), Vec::<u8>::new());
        let (kind, mut parts) = if Kinds::read(self.imports.modules)?.is_scene(&path) {
            self.imports.scenes.read(&path, &mut bytes).map(|()| ("scene".to_owned(), Vec::new()))?
        } else {
            self.imports.assets.load_chosen(&path, &mut bytes).map(|asset| (asset.kind, asset.dependencies))?
        };
        let foreign =
            self.imports.scenes.project()?.into_iter().flat_map(|project| project.folders).find(|(of, _)| *of == kind);
        let folder = folder
            .map(paths::plain)
            .or(foreign.map(|(_, folder)| folder))
            .unwrap_or_else(|| self.view.folder().to_owned());
        parts.retain(|part| matches!(self.imports.files.metadata(part), Ok(Some(_))));
        let mut copies = Vec::new();
        for part in parts.iter().map(|part| paths::plain(part)).chain([path.clone()]) {
            let rest = if paths::folder(&path).is_empty() {
                Some(format!("/{part}"))
            } else {
                below(&part, paths::folder(&path))
            };
            let rest = rest.filter(|rest| !rest.contains("/../")).ok_or_else(|| {
                Error::invalid(format!("`{path}` needs `{part}`, which is outside its folder"))
                    .with_hint("export it as one file, such as a .glb")
            })?;
            let to = paths::join(&folder, &rest[1..]);
            self.imports.files.read(&part, &mut bytes)?;
            self.is_needed(&bytes, &to)?;
            copies.push((part, to));
        }
        copies.iter().try_for_each(|(from, to)| self.copy_file(from, to))?;
        let imported = paths::join(&folder, paths::name(&path));
        log::info!("Imported {imported}");
        self.view.show(&imported);
        self.imports.host.wake().map(|()| imported)
    }
}
