//! The Preview and Details panels: one image or model, loaded in the background and shown apart from the scene.

mod details;
mod display;
mod loading;
mod panel;
mod subject;

use std::collections::HashMap;

use mortise_drawing::Resource;
use mortise_panel_kit::camera::Orbit;
use mortise_panel_kit::navigation::Navigator;
use mortise_sdk::api::clock::Time;
use mortise_sdk::api::jobs::Priority;
use mortise_sdk::api::preview::{self, LoadState};
use mortise_sdk::api::{command, hook};
use mortise_sdk::glam::Vec2;
use mortise_sdk::serde_json::{self, json};
use mortise_sdk::{Error, Result};
use serde::Deserialize;

use crate::details::Tab;
use crate::loading::Loaded;
use crate::subject::Subject;

mortise_sdk::module!(Preview);

struct Preview {
    imports: Imports,
    states: HashMap<String, LoadState>,
    /// The newest file that was asked for, with its job until that ends.
    wanted: (String, Option<u64>),
    /// The last that loaded.
    subject: Option<Subject>,
    /// With the renderer's epoch.
    view: Option<(u32, Resource)>,
    navigator: Navigator,
    /// Of the canvas, in points.
    size: Vec2,
    /// How an image is enlarged, and then moved.
    flat: (f32, Vec2),
    tab: Option<Tab>,
    cursor: u64,
    /// The project's, with the module list's revision when they were read.
    commands: (Option<u32>, Vec<String>),
}

/// The arguments of any of the commands.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    path: String,
    variant: String,
    image: usize,
}

impl Preview {
    fn new(imports: Imports) -> Result<Self> {
        let (states, wanted, subject, view, tab, cursor, commands) = Default::default();
        let (navigator, size, flat) = (Navigator::new(Orbit::default()), Vec2::ONE, (1.0, Vec2::ZERO));
        Ok(Self { imports, states, wanted, subject, view, navigator, size, flat, tab, cursor, commands })
    }

    fn request(&mut self, path: &str) -> Result<()> {
        let Imports { files, jobs, .. } = self.imports;
        if let (earlier, Some(job)) = std::mem::take(&mut self.wanted) {
            self.states.remove(&earlier);
            jobs.cancel(job)?;
        }
        files.watch(path)?;
        self.imports.clock.wake_hook("preview")?;
        self.subject.iter_mut().try_for_each(|subject| subject.pause(jobs))?;
        self.wanted =
            (path.to_owned(), Some(jobs.submit("load", "Loading the preview", Priority::High, path.as_bytes())?));
        self.states.insert(path.to_owned(), LoadState::Loading);
        self.imports.host.wake()
    }

    /// The handle of the view, which is made again if the renderer has restarted.
    fn view(&mut self) -> Result<u64> {
        let (renderer, epoch) = (self.imports.renderer, self.imports.renderer.epoch()?);
        if self.view.take_if(|(made_in, _)| *made_in != epoch).is_some() && self.subject.take().is_some() {
            self.request(&self.wanted.0.clone())?;
        }
        let view = self
            .view
            .take()
            .map_or_else(|| renderer.create_view().map(|it| (epoch, Resource::new(renderer, it))), Ok)?;
        Ok(self.view.insert(view).1.handle())
    }

    fn frame(&mut self) {
        self.flat = (1.0, Vec2::ZERO);
        if let Some(bounds) = self.subject.as_ref().and_then(|subject| subject.bounds) {
            let mut orbit = self.navigator.goal();
            orbit.frame(bounds, self.size.x / self.size.y);
            orbit.zoom(0.65);
            self.navigator = Navigator::new(orbit);
        }
    }

    fn adopt(&mut self, loaded: Loaded) -> Result<()> {
        let (view, path) = (self.view()?, self.wanted.0.clone());
        // A worker's reads are not watched.
        loaded.asset.dependencies.iter().for_each(|file| _ = self.imports.files.watch(file));
        let subject = Subject::new(self.imports.renderer, view, path, loaded)?;
        match self.subject.replace(subject).filter(|earlier| earlier.path == self.wanted.0) {
            Some(earlier) => self.subject.iter_mut().try_for_each(|subject| subject.choose(earlier.choices())),
            None => {
                self.frame();
                Ok(())
            }
        }
    }

    fn follow(&mut self) -> Result<()> {
        let Imports { files, jobs, .. } = self.imports;
        let changes = files.changes(self.cursor)?;
        self.cursor = changes.cursor;
        changes.paths.iter().for_each(|path| _ = self.states.remove(path));
        let used = self.subject.iter().filter(|it| it.path == self.wanted.0).flat_map(|it| &it.asset.dependencies);
        if used.chain([&self.wanted.0]).any(|path| changes.paths.contains(path)) {
            self.request(&self.wanted.0.clone())?;
        }
        self.view()?;
        for job in jobs.finished(0)?.ids {
            let loaded = Loaded::take(jobs, job);
            if self.wanted.1.take_if(|wanted| *wanted == job).is_some() {
                let state = loaded.and_then(|it| self.adopt(it)).map_or_else(LoadState::Failed, |()| LoadState::Loaded);
                self.states.insert(self.wanted.0.clone(), state);
            } else if let Some(subject) = &mut self.subject {
                let was_empty = subject.bounds.is_none();
                subject.take_member(job, loaded)?;
                if was_empty && subject.bounds.is_some() {
                    self.frame();
                }
            }
        }
        let idle = self.subject.as_mut().filter(|_| self.wanted.1.is_none());
        idle.map_or(Ok(()), |subject| subject.load_members(jobs, self.navigator.orbit.eye()))
    }

    fn failure(&self) -> Option<&Error> {
        if let Some(LoadState::Failed(error)) = self.states.get(&self.wanted.0) { Some(error) } else { None }
    }

    fn shown(&mut self) -> Result<&mut Subject> {
        self.subject
            .as_mut()
            .ok_or_else(|| Error::unavailable("the preview shows nothing").with_hint("show a file first"))
    }
}

impl preview::Provider for Preview {
    fn show(&mut self, path: &str) -> Result<()> {
        self.request(path)
    }

    fn states(&mut self, paths: Vec<String>) -> Result<Vec<LoadState>> {
        Ok(paths.iter().map(|path| self.states.get(path).cloned().unwrap_or(LoadState::Untried)).collect())
    }
}

impl hook::Provider for Preview {
    fn run(&mut self, _name: &str, _time: Time) -> Result<()> {
        if self.wanted.0.is_empty() { Ok(()) } else { self.follow() }
    }
}

impl command::Provider for Preview {
    fn run(&mut self, name: &str, arguments: &str) -> Result<String> {
        let Arguments { path, variant, image } = serde_json::from_str(arguments)?;
        // The job has none of its poster's limits, so they are tried here.
        if !path.is_empty() {
            self.imports.files.metadata(&path)?;
        }
        match name {
            "preview.show" => self.request(&path)?,
            "preview.choose" => self.shown()?.choose(vec![variant])?,
            "preview.replace-image" => {
                let assets = self.imports.assets;
                self.shown()?.replace_image(assets, image, &path)?;
            }
            _ => {
                self.failure().cloned().map_or(Ok(()), Err)?;
                return self.shown()?.describe().map(|answer| answer.to_string());
            }
        }
        Ok(json!(null).to_string())
    }

    fn unavailable(&mut self, _name: &str) -> Result<Option<String>> {
        Ok(None)
    }
}
