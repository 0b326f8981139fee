//! The file that is shown. A model's members follow it in, the nearest first.

use std::collections::HashMap;
use std::rc::Rc;

use mortise_drawing::{Resource, Texture, Usage};
use mortise_sdk::api::assets::Assets;
use mortise_sdk::api::importer::Asset;
use mortise_sdk::api::jobs::{Jobs, Priority};
use mortise_sdk::api::math::Bounds;
use mortise_sdk::api::renderer::Renderer;
use mortise_sdk::assets::{Image, Member, Members, Model, Placed, Variant, Vertex};
use mortise_sdk::glam::{Mat4, Vec2, Vec3};
use mortise_sdk::serde_json::{self, Value, json};
use mortise_sdk::{Error, Result};

use crate::display::Display;
use crate::loading::Loaded;

const MOST_LOADING: usize = 8;

pub struct Subject {
    pub path: String,
    pub asset: Asset,
    /// If it is an image: with premultiplied alpha, and its size.
    pub picture: Option<(Resource, Vec2)>,
    /// Empty unless it is a model.
    pub model: Model,
    /// The model's images in the renderer.
    pub images: HashMap<usize, Rc<Texture>>,
    /// The one of those that is described.
    pub picked: usize,
    /// Of its own triangles, or else of its first member's.
    pub bounds: Option<Bounds>,
    pub display: Display,
    /// What it is shown without, and why.
    pub problems: Vec<String>,
    members: Members,
    /// By job: a source, and where it goes. One that was cancelled is asked for again.
    loading: HashMap<u64, (String, Vec<Placed>)>,
    paused: Vec<(String, Vec<Placed>)>,
    /// By source, each with its own members.
    loaded: HashMap<String, (mortise_drawing::Model, Vec<Member>)>,
    bytes: usize,
}

fn bounds_of(model: &Model, data: &[u8], place: Mat4) -> Option<Bounds> {
    let around = |part: &mortise_sdk::assets::Part| {
        let (vertices, matrix) = (
            model.meshes.get(part.mesh)?.vertices.read::<Vertex>(data).ok()?,
            place * Mat4::from_cols_array(&part.matrix),
        );
        Bounds::around(vertices.iter().map(|vertex| matrix.transform_point3(vertex.position.into())))
    };
    model.parts.iter().filter_map(around).reduce(Bounds::union)
}

fn premultiplied(renderer: Renderer, image: &Image, data: &[u8]) -> Result<(Resource, Vec2)> {
    let weigh = |&[red, green, blue, alpha]: &[u8; 4]| {
        [red, green, blue, u8::MAX].map(|part| (u16::from(part) * u16::from(alpha) / 255) as u8)
    };
    let pixels = Vec::from_iter(image.pixels.read(data)?.iter().map(weigh));
    let texture = Resource::new(renderer, renderer.create_texture(image.width, image.height, &pixels, false)?);
    Ok((texture, Vec2::new(image.width as f32, image.height as f32)))
}

impl Subject {
    pub fn new(renderer: Renderer, view: u64, path: String, Loaded { asset, data }: Loaded) -> Result<Self> {
        let (picture, model) = match asset.kind.as_str() {
            Image::KIND => {
                (Some(premultiplied(renderer, &serde_json::from_str(&asset.description)?, &data)?), Model::default())
            }
            Model::KIND => (None, serde_json::from_str(&asset.description)?),
            _ => (None, Model::default()),
        };
        let mortise_drawing::Model { parts, images, .. } = mortise_drawing::Model::upload(renderer, &model, &data)?;
        let mut display = Display::new(renderer, view, Variant::shown(&model.variants, &[]));
        display.add(parts)?;
        let (bounds, problems, members) =
            (bounds_of(&model, &data, Mat4::IDENTITY), model.missing.clone(), Members::of(&model));
        let (picked, loading, paused, loaded, bytes) = Default::default();
        Ok(Self {
            path,
            asset,
            picture,
            model,
            images,
            picked,
            bounds,
            display,
            problems,
            members,
            loading,
            paused,
            loaded,
            bytes,
        })
    }

    /// The placed models that have yet to appear.
    pub fn waiting(&self) -> usize {
        self.members.waiting() + self.loading.values().chain(&self.paused).map(|(_, uses)| uses.len()).sum::<usize>()
    }

    /// Makes way for a newer file.
    pub fn pause(&mut self, jobs: Jobs) -> Result<()> {
        for (job, wanted) in self.loading.drain() {
            self.paused.push(wanted);
            jobs.cancel(job)?;
        }
        Ok(())
    }

    pub fn load_members(&mut self, jobs: Jobs, eye: Vec3) -> Result<()> {
        if self.bytes > mortise_drawing::Model::MEMBERS_BUDGET && self.members.waiting() > 0 {
            self.problems.push(format!("{} models are left out: the nearer ones take 1 GiB", self.members.waiting()));
            self.members = Members::default();
        }
        while self.loading.len() < MOST_LOADING
            && let Some((source, uses)) = self.paused.pop().or_else(|| self.members.take_nearest(eye))
        {
            if self.loaded.contains_key(&source) {
                self.place(&source, &uses)?;
            } else if let Some((_, waiting)) = self.loading.values_mut().find(|(own, _)| *own == source) {
                waiting.extend(uses);
            } else {
                self.loading.insert(
                    jobs.submit("load", "Loading placed models", Priority::Normal, source.as_bytes())?,
                    (source, uses),
                );
            }
        }
        Ok(())
    }

    /// A job that is not one of its own is passed over.
    pub fn take_member(&mut self, job: u64, loaded: Result<Loaded>) -> Result<()> {
        let Some((source, uses)) = self.loading.remove(&job) else { return Ok(()) };
        let renderer = self.display.renderer;
        let uploaded = loaded.and_then(|Loaded { asset, data }| {
            let model: Model = serde_json::from_str(&asset.description)?;
            self.bytes += data.len();
            self.bounds = self.bounds.or_else(|| bounds_of(&model, &data, uses.first()?.matrix()));
            self.problems.extend(model.missing.iter().cloned());
            Ok((mortise_drawing::Model::upload(renderer, &model, &data)?, model.members))
        });
        let uploaded = uploaded.or_else(|error| {
            self.problems.push(error.message);
            mortise_drawing::Model::placeholder(renderer).map(|model| (model, Vec::new()))
        })?;
        self.loaded.insert(source.clone(), uploaded);
        self.place(&source, &uses)
    }

    fn place(&mut self, source: &str, uses: &[Placed]) -> Result<()> {
        let (model, inner) = &self.loaded[source];
        uses.iter().for_each(|placed| self.members.add_within(placed, inner, &model.variants));
        self.display.add(uses.iter().flat_map(|placed| model.parts_as(placed)).collect())
    }

    /// What a `model` record's `variants` need to look the same.
    pub fn choices(&self) -> Vec<String> {
        let changed =
            self.model.variants.iter().zip(&self.display.shown).filter(|(variant, shown)| variant.shown != **shown);
        changed.map(|(variant, shown)| format!("{}{}", if *shown { "" } else { "-" }, variant.name)).collect()
    }

    /// Shows variants by name, or hides them if a `-` comes first.
    pub fn choose(&mut self, choices: Vec<String>) -> Result<()> {
        self.display.shown = Variant::shown(&self.model.variants, &[self.choices(), choices].concat());
        self.display.refresh()
    }

    pub fn replace_image(&mut self, assets: Assets, image: usize, path: &str) -> Result<()> {
        let old = self
            .images
            .get(&image)
            .ok_or_else(|| Error::invalid(format!("the model has no image of colours numbered {image}")))?;
        let new = Texture::load(assets, self.display.renderer, path, Usage::Color)?;
        self.display.replaced.push([Rc::clone(old), Rc::new(new)]);
        self.display.refresh()
    }

    pub fn describe(&self) -> Result<Value> {
        let variants = self
            .model
            .variants
            .iter()
            .map(|variant| variant.name.clone())
            .zip(self.display.shown.iter().map(|it| json!(it)));
        Ok(json!({
            "path": self.path,
            "kind": self.asset.kind,
            "facts": serde_json::from_str::<Value>(&self.asset.facts)?,
            "variants": serde_json::Map::from_iter(variants),
            "parts": self.display.count(),
            "waiting": self.waiting(),
            "problems": self.problems,
        }))
    }
}
