//! Putting a model together, with the files that it names.

use std::collections::HashMap;

use mortise_binary::{damaged, item};
use mortise_sdk::api::files::Files;
use mortise_sdk::api::importer::Asset;
use mortise_sdk::assets::{Alpha, Image, Material, Mesh, Model, Part, Span, Variant, Vertex};
use mortise_sdk::glam::Vec3;
use mortise_sdk::serde_json::{self, Value};
use mortise_sdk::{Error, Result, Sink, log, paths};

use crate::blp;

/// Batches may overlap, so a small file could ask for any number.
const MOST_TRIANGLES: usize = 4_000_000;
/// The most bytes of pixels in one model.
const MOST_PIXEL_BYTES: usize = 1 << 27;
/// Twice as bright in sRGB, as linear light.
const DOUBLE: f32 = 4.595;

/// How a surface is put over what is behind it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Blending {
    /// It covers it.
    Opaque,
    /// The same, where its alpha is 224 or more.
    CutOut,
    /// By its alpha.
    Blend,
    /// The same, with its colour multiplied by its alpha already.
    Premultiplied,
    /// It is added, whatever its alpha.
    Add,
    /// It is added, times its alpha.
    AddByAlpha,
    /// It is multiplied in.
    Multiply,
    /// The same, and doubled.
    MultiplyTwice,
}

/// A model that is being imported.
pub struct Builder<'a, 'b> {
    /// So far.
    pub model: Model,
    data: &'a mut Sink<'b>,
    files: Files,
    /// Of the file that is imported.
    pub path: &'a str,
    dependencies: Vec<String>,
    /// By name in lower case, and the blending that the alpha was changed for.
    images: HashMap<(String, Option<Blending>), Option<usize>>,
    located: HashMap<String, String>,
    counts: (usize, usize),
}

impl<'a, 'b> Builder<'a, 'b> {
    /// With nothing in it.
    pub fn new(files: Files, path: &'a str, data: &'a mut Sink<'b>) -> Self {
        let (model, dependencies, images, located, counts) = Default::default();
        Self { model, data, files, path, dependencies, images, located, counts }
    }

    /// The path of a file that is named from the top of the game's data. For a model that has been extracted, that
    /// may be any folder above it, or the file may lie beside it.
    pub fn locate(&mut self, name: &str) -> String {
        let mut name = name.replace('\\', "/");
        if let Some((stem, _)) = name.rsplit_once('.').filter(|(_, it)| ["mdx", "mdl"].contains(&&*it.to_lowercase())) {
            name = format!("{stem}.m2");
        }
        let Self { files, path, .. } = *self;
        let search = |name: &String| {
            let ends = path.rmatch_indices(['/', '\\']).map(|(at, _)| at + 1).chain([0]);
            let folders = Vec::from_iter(ends.map(|end| &path[..end]).filter(|_| paths::split_scheme(path).is_none()));
            let beside = folders.first().map(|folder| (folder, name.rsplit('/').next().unwrap_or(name)));
            let places = folders.iter().map(|folder| (folder, name.as_str())).chain(beside);
            let mut spellings = places
                .flat_map(|(folder, name)| [name.to_owned(), name.to_lowercase()].map(|it| format!("{folder}{it}")));
            let found = spellings.find(|path| files.metadata(path).is_ok_and(|info| info.is_some()));
            found.unwrap_or_else(|| format!("{}{name}", paths::ARCHIVE))
        };
        self.located.entry(name).or_insert_with_key(search).clone()
    }

    /// Reads a side file.
    pub fn read(&mut self, path: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.dependencies.push(path.to_owned());
        self.files.read(path, &mut bytes).map(|()| bytes)
    }

    /// Notes that the model has to do without something.
    pub fn do_without(&mut self, error: &Error) {
        log::warn!("{}: {error}", self.path);
        self.model.missing.push(error.message.clone());
    }

    /// Adds an image, and gives its index.
    pub fn add_image(&mut self, name: &str, width: usize, pixels: &[[u8; 4]]) -> Result<usize> {
        let (width, height) = (width as u32, (pixels.len() / width) as u32);
        self.model.images.push(Image { width, height, pixels: Span::append(self.data, pixels)? });
        self.model.image_names.push(name.to_owned());
        Ok(self.model.images.len() - 1)
    }

    /// A grey check, in place of a texture.
    pub fn placeholder(&mut self, name: &str) -> Result<usize> {
        let key = (name.to_lowercase(), None);
        if let Some(Some(index)) = self.images.get(&key) {
            return Ok(*index);
        }
        let shade = |place: usize| if (place / 4 + place / 128).is_multiple_of(2) { 150 } else { 180 };
        let pixels = Vec::from_iter((0..32 * 32).map(shade).map(|grey| [grey, grey, grey, 255]));
        self.add_image(name, 32, &pixels).inspect(|index| _ = self.images.insert(key, Some(*index)))
    }

    /// The image of a texture that the file names, or a placeholder if that cannot be had.
    pub fn texture(&mut self, name: &str, blending: Blending) -> Result<usize> {
        use Blending::{Add, Multiply, MultiplyTwice, Premultiplied};
        let treatment = match blending {
            Add | Multiply | MultiplyTwice => Some(Add),
            other => Some(other).filter(|it| *it == Premultiplied),
        };
        let key = (name.to_lowercase(), treatment);
        if let Some(Some(index)) = self.images.get(&key) {
            return Ok(*index);
        }
        let path = if paths::split_scheme(name).is_some() { name.to_owned() } else { self.locate(name) };
        let has_room = self.data.bytes().len() <= MOST_PIXEL_BYTES;
        let picture = self.read(&path).and_then(|bytes| match has_room {
            true => blp::decode(&bytes).map_err(|error| error.within(&path)),
            false => Err(Error::limit(format!("`{path}` is left out: the model's textures take more than 128 MiB"))),
        });
        let index = match picture {
            Ok(mut picture) => {
                for [color @ .., alpha] in &mut picture.pixels {
                    match treatment {
                        Some(Premultiplied) => {
                            *color = color.map(|part| (255.0 * f32::from(part) / f32::from(*alpha)) as u8)
                        }
                        Some(_) => *alpha = u8::MAX,
                        None => {}
                    }
                }
                self.add_image(&path, picture.width, &picture.pixels)?
            }
            Err(error) => {
                self.do_without(&error);
                self.placeholder(&format!("{path} (missing)"))?
            }
        };
        self.images.insert(key, Some(index));
        Ok(index)
    }

    /// The index of a matt material, which is added unless there is one like it.
    pub fn material(&mut self, values: Material, blending: Blending) -> usize {
        let mut material = Material { roughness: 1.0, cutoff: 224.0 / 255.0 * values.color[3], ..values };
        material.alpha = match blending {
            Blending::Opaque | Blending::CutOut if material.color[3] < 1.0 => Alpha::Blend,
            Blending::Opaque => Alpha::Opaque,
            Blending::CutOut => Alpha::Mask,
            Blending::Blend | Blending::Premultiplied => Alpha::Blend,
            Blending::Add | Blending::AddByAlpha => Alpha::Add,
            Blending::Multiply | Blending::MultiplyTwice => Alpha::Multiply,
        };
        if blending == Blending::MultiplyTwice {
            material.color[..3].iter_mut().for_each(|part| *part *= DOUBLE);
        }
        self.model.materials.iter().position(|known| *known == material).unwrap_or_else(|| {
            self.model.materials.push(material);
            self.model.materials.len() - 1
        })
    }

    /// The index of a variant, which is added unless there is one of its name.
    pub fn variant(&mut self, variant: Variant) -> usize {
        self.model.variants.iter().position(|known| known.name == variant.name).unwrap_or_else(|| {
            self.model.variants.push(variant);
            self.model.variants.len() - 1
        })
    }

    /// Adds triangles as a mesh of the vertices that they use. `part` says where it is shown.
    pub fn add_mesh(
        &mut self,
        name: String,
        all: &[Vertex],
        corners: &[u16],
        material: usize,
        part: Part,
    ) -> Result<()> {
        self.counts.1 += corners.len() / 3;
        if self.counts.1 > MOST_TRIANGLES {
            return Err(Error::limit(format!("it has more than {MOST_TRIANGLES} triangles"))
                .with_hint("the file may be damaged"));
        }
        let mut used = corners[..corners.len() / 3 * 3].to_vec();
        let corners = used.clone();
        used.sort_unstable();
        used.dedup();
        let indices = Vec::from_iter(corners.iter().map(|corner| used.partition_point(|it| it < corner) as u32));
        let vertices =
            used.iter().map(|index| mend(*item(all, usize::from(*index), "vertex")?)).collect::<Result<Vec<_>>>()?;
        if !vertices.is_empty() {
            self.counts.0 += vertices.len();
            let (vertices, indices) = (Span::append(self.data, &vertices)?, Span::append(self.data, &indices)?);
            self.model.parts.push(Part { mesh: self.model.meshes.len(), ..part });
            self.model.meshes.push(Mesh { name, vertices, indices, material: Some(material), ..Mesh::default() });
        }
        Ok(())
    }

    /// The asset, with the usual figures added to an object of its own.
    pub fn finish(mut self, mut facts: Value) -> Result<Asset> {
        let model = &self.model;
        let matrices = model.members.iter().map(|it| &it.matrix).chain(model.parts.iter().map(|it| &it.matrix));
        if matrices.flatten().any(|number| !number.is_finite()) {
            return Err(damaged("it puts something at a place that is not a number"));
        }
        let counts = [
            ("vertices", self.counts.0),
            ("triangles", self.counts.1),
            ("meshes", model.meshes.len()),
            ("materials", model.materials.len()),
            ("images", model.images.len()),
            ("models", model.members.len()),
        ];
        counts.into_iter().for_each(|(name, count)| facts[name] = count.into());
        self.dependencies.sort();
        self.dependencies.dedup();
        let description = serde_json::to_string(model)?;
        Ok(Asset {
            kind: Model::KIND.to_owned(),
            description,
            facts: facts.to_string(),
            dependencies: self.dependencies,
        })
    }
}

/// Real files have normals of no length, and texture coordinates that are no numbers.
fn mend(vertex: Vertex) -> Result<Vertex> {
    if !Vec3::from(vertex.position).is_finite() {
        return Err(damaged("the position of a vertex is not a number"));
    }
    let normal = Vec3::from(vertex.normal).normalize_or(Vec3::Y).into();
    Ok(Vertex { normal, uv: vertex.uv.map(|part| if part.is_finite() { part } else { 0.0 }), ..vertex })
}
