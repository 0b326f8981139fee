//! What a face's `texture` names: an image or a material file, a generated prototype such as `proto/grid-orange`, or a name that the
//! level's WAD files and folders are searched for.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use mortise_sdk::api::assets::Assets;
use mortise_sdk::api::files::Files;
use mortise_sdk::assets::{Image, Overrides};
use mortise_sdk::glam::DVec2;
use mortise_sdk::{Result, log, paths, serde_json};

/// The kind of an asset whose description is an object of [`Image`]s by their names in lower case.
pub const SET_KIND: &str = "texture-set";
/// What new brushes get.
pub const DEFAULT: &str = "proto/grid-grey";

const MATERIAL_ENDING: &str = ".material.json";
const ENDINGS: [&str; 4] = [MATERIAL_ENDING, ".png", ".jpg", ".jpeg"];
const SET_ENDINGS: [&str; 2] = [".wad", ".bsp"];
/// The folders of mounted archives that are searched after a level's own.
const MOUNTED: [&str; 3] = ["textures", "gfx", "maps"];
/// Material files are followed to this many sources.
const MOST_SOURCES: usize = 9;
const PATTERNS: [&str; 5] = ["grid", "checker", "bricks", "stripes", "plain"];
const COLORS: [(&str, [f32; 3]); 9] = [
    ("grey", [168.0, 170.0, 174.0]),
    ("dark", [86.0, 90.0, 98.0]),
    ("sand", [214.0, 194.0, 152.0]),
    ("orange", [232.0, 140.0, 56.0]),
    ("green", [112.0, 164.0, 96.0]),
    ("blue", [92.0, 140.0, 204.0]),
    ("red", [196.0, 80.0, 68.0]),
    ("purple", [150.0, 108.0, 190.0]),
    ("yellow", [232.0, 200.0, 72.0]),
];
/// A prototype's pixels along a side, which stand for 64 texels.
const SIDE: u32 = 256;
/// Folders of textures are searched this deep.
const DEEPEST: usize = 4;

/// What a face does besides being seen, as its texture's name tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Matter {
    /// It is drawn, and stops things.
    Solid,
    /// The same, but it has holes, so it hides no other face.
    CutOut,
    /// It lies over another face, and stops nothing.
    Coat,
    /// It is see-through, and stops nothing.
    Liquid,
    /// It stops things, and only the editor shows it.
    Clip,
    /// It stops nothing, and only the editor shows it.
    Marker,
    /// It is part of a solid, and is never drawn.
    Unseen,
}

impl Matter {
    /// By Quake's conventions.
    pub fn of(texture: &str) -> Self {
        let name = texture.rsplit('/').next().unwrap_or(texture).to_lowercase();
        match name.as_str() {
            "trigger" | "hint" | "hintskip" | "origin" | "areaportal" | "aaatrigger" => Self::Marker,
            "skip" | "nodraw" | "null" | "caulk" => Self::Unseen,
            _ if name.ends_with("clip") => Self::Clip,
            _ if name.starts_with("sky") && !name.contains('.') => Self::Unseen,
            _ if name.starts_with(['*', '!']) => Self::Liquid,
            _ if name.starts_with('{') => Self::CutOut,
            _ => Self::Solid,
        }
    }
}

/// A texture's pixels.
pub struct Picture {
    /// In pixels.
    pub size: (u32, u32),
    /// The size that mappings go by.
    pub texels: DVec2,
    /// sRGB, top row first.
    pub pixels: Vec<[u8; 4]>,
    /// It stands in for one that was not found.
    pub is_missing: bool,
    /// The material file whose colour this is.
    pub material: Option<String>,
}

impl Picture {
    fn of(image: &Image, data: &[u8]) -> Result<Self> {
        let (size, pixels) = ((image.width, image.height), image.pixels.read(data)?.to_vec());
        Ok(Self { size, texels: DVec2::new(size.0.into(), size.1.into()), pixels, is_missing: false, material: None })
    }

    fn load(assets: Assets, path: &str) -> Result<Self> {
        let mut data = Vec::<u8>::new();
        Self::of(&serde_json::from_str(&assets.load(path, &mut data)?.description)?, &data)
    }

    /// A material's texture, times its colour.
    fn of_material(assets: Assets, path: &str) -> Result<Self> {
        let read = |path: &str| -> Result<Overrides> {
            Ok(serde_json::from_str(&assets.load(path, &mut Vec::<u8>::new())?.description)?)
        };
        let sources = std::iter::successors(Some(read(path)?), |last| read(last.source.as_ref()?).ok());
        let chain = Vec::from_iter(sources.take(MOST_SOURCES));
        let texture = chain.iter().find_map(|it| Self::load(assets, it.texture.as_ref()?).ok());
        let mut picture = texture.or_else(|| Self::prototype("proto/plain-grey")).expect("it is a prototype");
        if chain.iter().all(|it| it.texture.is_none()) {
            picture.pixels.fill([255; 4]);
        }
        let color = chain.iter().find_map(|it| it.color).unwrap_or([1.0; 4]);
        for pixel in &mut picture.pixels {
            *pixel = std::array::from_fn(|part| (f32::from(pixel[part]) * color[part]) as u8);
        }
        Ok(Self { material: Some(path.to_owned()), ..picture })
    }

    fn prototype(name: &str) -> Option<Self> {
        let (pattern, color) =
            name.strip_prefix("proto/")?.split_once('-').filter(|(pattern, _)| PATTERNS.contains(pattern))?;
        let (_, color) = COLORS.iter().find(|(own, _)| *own == color)?;
        let on_line = |at: u32, spacing: u32, half_width: u32| (at + half_width) % spacing < 2 * half_width;
        let shade = |x: u32, y: u32| match pattern {
            "grid" if on_line(x, 128, 2) || on_line(y, 128, 2) => 0.72,
            "grid" if on_line(x, 32, 1) || on_line(y, 32, 1) => 0.9,
            "checker" if (x < 128) != (y < 128) => 0.82,
            "bricks" if on_line(y, 64, 2) || on_line(x + y / 64 % 2 * 64, 128, 2) => 0.68,
            "bricks" => 0.92 + 0.02 * (((x + y / 64 % 2 * 64) / 128 % 2 * 3 + y / 64 * 2) % 5) as f32,
            "stripes" if (x + y) % 128 < 64 => 0.45,
            _ => 1.0,
        };
        let pixel = |index: u32| color.map(|part| (part * shade(index % SIDE, index / SIDE)) as u8);
        let pixels = (0..SIDE * SIDE).map(pixel).map(|[red, green, blue]| [red, green, blue, 255]).collect();
        Some(Self { size: (SIDE, SIDE), texels: DVec2::splat(64.0), pixels, is_missing: false, material: None })
    }
}

/// The textures of one level, each loaded once.
pub struct Textures {
    assets: Assets,
    /// By name in lower case: the file, and whether it is a set.
    index: BTreeMap<String, (String, bool)>,
    sets: HashMap<String, (HashMap<String, Image>, Vec<u8>)>,
    loaded: HashMap<String, Rc<Picture>>,
}

impl Textures {
    /// Lists what some WAD files and folders hold, and then mounted archives. Those that do not exist are passed over.
    pub fn new(assets: Assets, files: Files, sources: &[String]) -> Self {
        let mut textures = Self { assets, index: BTreeMap::new(), sets: HashMap::new(), loaded: HashMap::new() };
        let mounted = MOUNTED.map(|folder| format!("{}{folder}", paths::ARCHIVE));
        for source in sources.iter().chain(&mounted) {
            if let Err(error) = textures.survey(files, source, "", 0) {
                log::warn!("the textures of `{source}` are not used: {error}");
            }
        }
        textures
    }

    fn survey(&mut self, files: Files, path: &str, name: &str, depth: usize) -> Result<()> {
        match files.metadata(path)? {
            Some(info) if info.folder && depth < DEEPEST => {
                for inner in files.list(path)? {
                    self.survey(
                        files,
                        &format!("{path}/{inner}"),
                        format!("{name}/{}", inner.to_lowercase()).trim_start_matches('/'),
                        depth + 1,
                    )?;
                }
            }
            Some(_) if depth == 0 => self.add_set(path)?,
            // The maps of later games hold no textures.
            Some(_) if SET_ENDINGS.iter().any(|ending| name.ends_with(ending)) => _ = self.add_set(path),
            Some(_) => {
                let stem = ENDINGS.iter().find_map(|ending| name.strip_suffix(ending));
                stem.into_iter()
                    .for_each(|stem| _ = self.index.entry(stem.to_owned()).or_insert_with(|| (path.to_owned(), false)));
            }
            None => {}
        }
        Ok(())
    }

    fn add_set(&mut self, path: &str) -> Result<()> {
        let mut data = Vec::new();
        let images: HashMap<String, Image> = serde_json::from_str(&self.assets.load(path, &mut data)?.description)?;
        let known = self.index.len();
        images.keys().for_each(|name| _ = self.index.entry(name.clone()).or_insert_with(|| (path.to_owned(), true)));
        if self.index.len() > known {
            self.sets.insert(path.to_owned(), (images, data));
        }
        Ok(())
    }

    /// The prototypes, then all that was found.
    pub fn names(&self) -> impl Iterator<Item = String> {
        let prototypes =
            PATTERNS.iter().flat_map(|pattern| COLORS.iter().map(move |(color, _)| format!("proto/{pattern}-{color}")));
        prototypes.chain(self.index.keys().cloned())
    }

    /// The file that a texture is in.
    pub fn file_of<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        let lower = name.to_lowercase();
        // A file's name cannot have a star, so a liquid's has a hash.
        let found = self.index.get(&lower).or_else(|| self.index.get(&lower.replace('*', "#")));
        found.map(|(path, _)| path.as_str()).or(ENDINGS.iter().any(|ending| lower.ends_with(ending)).then_some(name))
    }

    /// One that is missing is a grid in a colour of its own.
    pub fn get(&mut self, name: &str) -> Rc<Picture> {
        let lower = name.to_lowercase();
        if let Some(picture) = self.loaded.get(&lower) {
            return Rc::clone(picture);
        }
        let load = |path: &str| match self.sets.get(path) {
            Some((images, data)) => Picture::of(images.get(&lower)?, data).ok(),
            None if path.to_lowercase().ends_with(MATERIAL_ENDING) => Picture::of_material(self.assets, path).ok(),
            None => Picture::load(self.assets, path).ok(),
        };
        let found = Picture::prototype(&lower).or_else(|| load(self.file_of(name)?));
        let picture = found.or_else(|| {
            let color = match Matter::of(name) {
                Matter::Liquid => "blue",
                Matter::Clip => "purple",
                Matter::Marker => "orange",
                _ => ["grey", "sand", "dark", "grey"][lower.bytes().map(usize::from).sum::<usize>() % 4],
            };
            Picture::prototype(&format!("proto/grid-{color}")).map(|picture| Picture { is_missing: true, ..picture })
        });
        Rc::clone(self.loaded.entry(lower).or_insert(Rc::new(picture.expect("the stand-ins are prototypes"))))
    }
}
