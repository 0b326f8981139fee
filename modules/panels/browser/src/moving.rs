//! Moving a file or a folder, and repairing whatever names it.

use mortise_panel_kit::paths;
use mortise_sdk::serde_json::json;
use mortise_sdk::{Context, Error, Result, log};

use crate::kinds::Kinds;
use crate::uses::{below, redirect_scene};
use crate::{Browser, Imports};

impl Browser {
    /// Gives the scene files that were rewritten.
    pub fn relocate(&mut self, from: &str, to: &str) -> Result<Vec<String>> {
        let Imports { files, scenes, document, .. } = self.imports;
        if let Some(stray) = [from, to].into_iter().find(|path| {
            path.is_empty() || path.split('/').any(|part| ["", ".."].contains(&part) || part.ends_with(':'))
        }) {
            return Err(Error::invalid(format!("`{stray}` is not inside the project"))
                .with_hint("give a path from the project's folder"));
        }
        let moved = |path: &str| below(path, from).map_or_else(|| path.to_owned(), |rest| format!("{to}{rest}"));
        let side_files = self.side_files_to_copy(from, &moved)?;
        let (open, mut repaired) = (self.open_path()?, Vec::new());
        self.each_scene(|path, mut scene| {
            repaired.extend((!redirect_scene(&mut scene, from, to).is_empty()).then(|| (moved(&path), scene)))
        })?;
        // The document may go on from its file only if nobody else has changed that.
        let (own_path, known) = (scenes.path()?, scenes.digest()?);
        scenes.adopt(own_path.as_deref(), None)?;
        let foreign = known.filter(|known| scenes.digest().is_ok_and(|now| now.as_ref() != Some(known)));
        scenes.adopt(own_path.as_deref(), foreign.as_deref())?;

        files.rename(from, to)?;
        side_files.iter().try_for_each(|(old, new)| self.copy_file(old, new))?;
        for (path, scene) in &repaired {
            if let Err(error) = scenes.write(path, &scene.to_bytes()) {
                log::error!("`{path}` still names `{from}`: {error}");
            }
        }
        let open = open.map(|open| moved(&open));
        scenes.adopt(open.as_deref(), foreign.as_deref())?;
        let (was_saved, changed) = (!document.status()?.modified, redirect_scene(&mut self.open_scene()?, from, to));
        document.edit(&format!("Follow {}", paths::name(to)), |edit| {
            changed.iter().try_for_each(|entity| {
                entity.components.iter().try_for_each(|(component, record)| edit.put(&entity.id, component, record))
            })
        })?;
        if was_saved && foreign.is_none() && repaired.iter().any(|(path, _)| Some(path) == open.as_ref()) {
            document.mark_saved()?;
        }
        if let Some(start) = scenes.start_scene()?.filter(|start| below(start, from).is_some()) {
            let outcome =
                self.imports.project.set_setting("mortise/scenes", "start", &json!(moved(&start)).to_string());
            outcome
                .with_hint(format!("make `{}` the project's start scene", moved(&start)))
                .within("the start scene has moved")
                .unwrap_or_else(|error| log::warn!("{error}"));
        }
        self.view.show(to);
        Ok(repaired.into_iter().map(|(path, _)| path).collect())
    }

    /// An asset names its side files from its own folder, and cannot be repaired. So they are copied along with
    /// it, since others may share them, and one of them alone may not move.
    fn side_files_to_copy(&self, from: &str, moved: &impl Fn(&str) -> String) -> Result<Vec<(String, String)>> {
        let (kinds, mut copies, mut data) = (Kinds::read(self.imports.modules)?, Vec::new(), Vec::<u8>::new());
        let is_near = |path: &String| {
            below(path, from).is_some() || paths::folder(path).is_empty() || below(from, paths::folder(path)).is_some()
        };
        for asset in self.listing()?.into_iter().filter(|path| !kinds.is_scene(path) && is_near(path)) {
            if kinds.is_asset(&moved(&asset)) != kinds.is_asset(&asset) {
                return Err(Error::invalid(format!("no module would read `{}`", moved(&asset)))
                    .with_hint("keep the ending of its name"));
            }
            for side in self
                .imports
                .assets
                .load(&asset, &mut data)
                .into_iter()
                .flat_map(|it| it.dependencies)
                .map(|path| paths::plain(&path))
            {
                let expected = below(&side, paths::folder(&asset))
                    .map_or(side.clone(), |rest| format!("{}{rest}", paths::folder(&moved(&asset))));
                if moved(&side) != side && moved(&side) != expected {
                    return Err(Error::invalid(format!("`{side}` is a part of `{asset}`"))
                        .with_hint("move that file, or their folder"));
                }
                copies.extend((moved(&side) != expected).then_some((side, expected)));
            }
        }
        Ok(copies)
    }
}
