//! Particles on `mortise:effects`: each emitter is an effect that spawns, moves and draws them with no read-back.

mod blocks;
mod emitter;

use mortise_drawing::{Attached, Cache, Resource, Watch, load_texture, with_record};
use mortise_sdk::api::effects::Effects;
use mortise_sdk::api::renderer::Renderer;
use mortise_sdk::api::{clock::Time, hook};
use mortise_sdk::render::HIDDEN;
use mortise_sdk::{Follower, Result, log};

use crate::emitter::{Emitter, Record};

mortise_sdk::module!(Particles);

const COMPONENT: &str = "particles";

struct Particles {
    imports: Imports,
    show: Attached<Show>,
}

struct Show {
    follower: Follower,
    emitters: Watch<Emitter>,
    /// By path; none for a file that cannot be loaded.
    textures: Cache<String, Option<Resource>>,
    assets_cursor: u64,
    /// The game time that has been simulated.
    elapsed: f64,
}

impl Particles {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports, show: Attached::default() })
    }
}

impl hook::Provider for Particles {
    fn run(&mut self, _name: &str, time: Time) -> Result<()> {
        let imports = &self.imports;
        let Some((renderer, effects)) = imports.renderer.get().zip(imports.effects.get()) else { return Ok(()) };
        let show = self.show.attach(renderer, || {
            let (follower, textures, assets_cursor, elapsed) = Default::default();
            Ok(Show { follower, emitters: Watch::new(imports.world), textures, assets_cursor, elapsed })
        })?;
        show.sync(imports, renderer, effects, &time)?;
        show.step(imports, effects, &time)
    }
}

/// An effect keeps its texture when it is installed again, so one that has none needs another name.
fn effect_name(id: &str, is_textured: bool) -> String {
    format!("{id}{}", if is_textured { " textured" } else { "" })
}

impl Show {
    fn sync(&mut self, imports: &Imports, renderer: Renderer, effects: Effects, time: &Time) -> Result<()> {
        let (mut dirty, files) =
            (self.follower.poll(imports.document, time, &[COMPONENT])?, imports.assets.changes(self.assets_cursor)?);
        self.assets_cursor = files.cursor;
        if self.textures.forget(|path, _| files.paths.contains(path)) {
            dirty.ids.extend(self.emitters.entries().map(|(id, _)| id.clone()));
        }
        if dirty.reset {
            self.emitters.clear();
            self.elapsed = 0.0;
        }
        for id in &dirty.ids {
            let run = self.emitters.get(id).and_then(Emitter::run).filter(|_| time.playing);
            let emitter = with_record(imports.document, id, COMPONENT, |record: Record| {
                let texture = self.textures.get(record.texture.clone().unwrap_or_default(), |path| {
                    let warn = |error: &_| log::warn!("the texture `{path}` is not shown: {error}");
                    Ok((!path.is_empty())
                        .then(|| load_texture(imports.assets, renderer, path).inspect_err(warn).ok())
                        .flatten())
                })?;
                Emitter::install(effects, effect_name(id, texture.is_some()), record, texture, run)
            });
            self.emitters.set(id, emitter);
        }
        self.textures.sweep();
        Ok(())
    }

    fn step(&mut self, imports: &Imports, effects: Effects, time: &Time) -> Result<()> {
        let seconds = (time.elapsed - std::mem::replace(&mut self.elapsed, time.elapsed)).max(0.0) as f32;
        self.emitters.follow(time)?;
        let mut is_lost = false;
        for (_, watched) in self.emitters.entries() {
            let is_hidden = imports.world.read(HIDDEN, watched.entity.as_slice(), &mut [0_u8; 0]).is_ok();
            is_lost |=
                !watched.value.step(effects, watched.shown.filter(|_| !is_hidden), time.playing.then_some(seconds))?;
        }
        // The renderer drops an effect after a frame in which it was not kept.
        if is_lost {
            self.follower = Follower::default();
        }
        Ok(())
    }
}
