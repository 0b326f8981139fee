//! Turns the document's shapes, models, lights and environment into calls to the renderer, keeps the renderer's
//! owners where the world has them, and offers the scene's cameras.
//!
//! Records are read in the `sync` stage and transforms in `extract`, each only where they changed.

mod animation;
mod atmosphere;
mod blocks;
mod cameras;
mod environment;
mod library;
mod owners;
mod patterns;
mod records;
mod show;

use mortise_drawing::Attached;
use mortise_sdk::Result;
use mortise_sdk::api::{clock::Time, hook, system};

use crate::cameras::FirstCamera;
use crate::show::Show;

mortise_sdk::module!(Scene);

struct Scene {
    imports: Imports,
    show: Attached<Show>,
    camera: FirstCamera,
}

impl Scene {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports, show: Attached::default(), camera: FirstCamera::default() })
    }
}

impl hook::Provider for Scene {
    fn run(&mut self, name: &str, time: Time) -> Result<()> {
        let Some(renderer) = self.imports.renderer.get() else { return Ok(()) };
        if name == "scene-sync" {
            self.follow_camera(&time)?;
        }
        match name {
            "scene-sync" => self.show.attach(renderer, || Show::new(renderer, &self.imports))?.sync(&time),
            "scene-owners" => self.show.get().map_or(Ok(()), |show| show.owners.follow()),
            _ => self.glide_camera(&time).and(self.show.get().map_or(Ok(()), |show| show.extract(&time))),
        }
    }
}

impl system::Provider for Scene {
    fn run(&mut self, _name: &str, _time: Time, reads: &[&[u8]], _writes: &mut [&mut [u8]]) -> Result<()> {
        self.show.get().map_or(Ok(()), |show| show.owners.place(reads[0], reads[1]))
    }
}
