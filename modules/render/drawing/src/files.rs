//! The files that entities are drawn with. One that cannot be loaded is held as none, so that it is tried and
//! reported only once.

use std::any::Any;
use std::rc::Rc;

use mortise_sdk::api::assets::Assets;
use mortise_sdk::api::files::PathBatch;
use mortise_sdk::api::renderer::Renderer;
use mortise_sdk::assets::{Overrides, Panorama};
use mortise_sdk::{Result, log};

use crate::{Cache, Model, Resource, Texture, Usage, load};

/// Keeps files loaded.
#[derive(Default)]
pub struct Held(Vec<Rc<dyn Any>>);

impl Held {
    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn take<T: 'static>(
        &mut self,
        shelf: &mut Shelf<T>,
        path: &str,
        load: impl FnOnce() -> Result<T>,
        fate: (&str, &str),
    ) -> Option<Rc<T>> {
        let warn = |error: &_| log::warn!("the {} `{path}` {}: {error}", fate.0, fate.1);
        let attempt =
            |_: &_| Ok((!path.is_empty()).then(load).and_then(|loaded| loaded.inspect_err(warn).ok()).map(Rc::new));
        let entry = shelf.get(path.to_owned(), attempt).ok()?;
        self.0.push(Rc::clone(&entry) as Rc<dyn Any>);
        Option::clone(&entry)
    }
}

/// By path.
type Shelf<T> = Cache<String, Option<Rc<T>>>;

/// What has been loaded into one renderer.
pub struct Files {
    renderer: Renderer,
    assets: Assets,
    /// By usage.
    textures: [Shelf<Texture>; 2],
    models: Shelf<Model>,
    materials: Shelf<Overrides>,
    shaders: Shelf<Resource>,
    panoramas: Shelf<Resource>,
    cursor: u64,
}

/// Light above this is cut from a panorama. Its sun would speckle what it lights, and the scene has a sun of its own.
const BRIGHTEST_SKY: f32 = 20.0;

impl Files {
    /// With nothing loaded.
    pub fn new(renderer: Renderer, assets: Assets) -> Self {
        let (textures, models, materials, shaders, panoramas) = Default::default();
        Self { renderer, assets, textures, models, materials, shaders, panoramas, cursor: 0 }
    }

    /// An image.
    pub fn texture(&mut self, held: &mut Held, path: &str, usage: Usage) -> Option<Rc<Texture>> {
        let load = || Texture::load(self.assets, self.renderer, path, usage);
        held.take(&mut self.textures[usage as usize], path, load, ("texture", "is not shown"))
    }

    /// A model, with its members.
    pub fn model(&mut self, held: &mut Held, path: &str) -> Option<Rc<Model>> {
        held.take(
            &mut self.models,
            path,
            || Model::load(self.assets, self.renderer, path),
            ("model", "is shown as a box"),
        )
    }

    /// A material file.
    pub fn material(&mut self, held: &mut Held, path: &str) -> Option<Rc<Overrides>> {
        let load = || load(self.assets, path, Overrides::KIND).map(|(overrides, _)| overrides);
        held.take(&mut self.materials, path, load, ("material", "is not used"))
    }

    /// A surface shader.
    pub fn shader(&mut self, held: &mut Held, path: &str) -> Option<Rc<Resource>> {
        held.take(&mut self.shaders, path, || compile(self.assets, self.renderer, path), ("shader", "is not used"))
    }

    /// A picture of the sky.
    pub fn panorama(&mut self, held: &mut Held, path: &str) -> Option<Rc<Resource>> {
        let load = || {
            let (Panorama { width, height, pixels }, data) = load(self.assets, path, Panorama::KIND)?;
            let pixels = Vec::from_iter(pixels.read::<f32>(&data)?.iter().map(|light| light.min(BRIGHTEST_SKY)));
            Ok(Resource::new(self.renderer, self.renderer.create_light_texture(width, height, &pixels)?))
        };
        held.take(&mut self.panoramas, path, load, ("sky", "is not shown"))
    }

    /// Forgets what was made from files that have changed. True if there was any.
    pub fn follow(&mut self) -> Result<bool> {
        let PathBatch { cursor, paths } = self.assets.changes(self.cursor)?;
        self.cursor = cursor;
        if paths.is_empty() {
            return Ok(false);
        }
        let compiles = |path: &str| {
            let warn = |error: &_| log::warn!("the shader `{path}` stays as it was: {error}");
            compile(self.assets, self.renderer, path).inspect_err(warn).is_ok()
        };
        let uses = |path: &String, model: &Option<Rc<Model>>| {
            model.iter().flat_map(|it| &it.members).chain([path]).any(|it| paths.contains(it))
        };
        let [colors, data] = self.textures.each_mut().map(|shelf| shelf.forget(|path, _| paths.contains(path)));
        Ok(colors
            | data
            | self.models.forget(uses)
            | self.materials.forget(|path, _| paths.contains(path))
            | self.panoramas.forget(|path, _| paths.contains(path))
            | self.shaders.forget(|path, shader| paths.contains(path) && (shader.is_none() || compiles(path))))
    }

    /// Frees what nothing holds any more.
    pub fn sweep(&mut self) {
        self.textures.iter_mut().for_each(Cache::sweep);
        self.models.sweep();
        self.materials.sweep();
        self.shaders.sweep();
        self.panoramas.sweep();
    }
}

fn compile(assets: Assets, renderer: Renderer, path: &str) -> Result<Resource> {
    let (text, _) = load::<String>(assets, path, Overrides::SHADER_KIND)?;
    Ok(Resource::new(renderer, renderer.create_surface(path, &text)?))
}
