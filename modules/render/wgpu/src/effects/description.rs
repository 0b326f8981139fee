//! An effect as its module describes it.

use std::collections::BTreeMap;

use mortise_sdk::{Error, Result};
use serde::Deserialize;
use wgpu::TextureFormat;

const MOST_PASSES: usize = 64;
const MOST_RESOURCES: usize = 64;
/// The name under which a pass reads the view's picture so far.
pub const PICTURE: &str = "picture";

/// In the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    FrameStart,
    BeforeShadows,
    Opaque,
    AfterOpaque,
    Transparent,
    BeforeToneMapping,
    AfterToneMapping,
}

impl Stage {
    pub fn is_in_scene(self) -> bool {
        matches!(self, Self::Opaque | Self::Transparent)
    }

    pub fn has_picture(self) -> bool {
        self >= Self::BeforeToneMapping
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Description {
    /// The bytes of each.
    #[serde(default)]
    pub buffers: BTreeMap<String, u64>,
    #[serde(default)]
    pub textures: BTreeMap<String, Texture>,
    pub passes: Vec<Pass>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Texture {
    pub size: Size,
    #[serde(default)]
    pub format: Format,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged, expecting = "a size is [width, height], a share of the view's size, or \"given\"")]
pub enum Size {
    Pixels(u32, u32),
    OfView(f32),
    Given(Given),
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Given {
    Given,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Rgba8Unorm,
    #[default]
    Rgba16Float,
}

impl From<Format> for TextureFormat {
    fn from(format: Format) -> Self {
        match format {
            Format::Rgba8Unorm => Self::Rgba8Unorm,
            Format::Rgba16Float => Self::Rgba16Float,
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Blend {
    #[default]
    Replace,
    /// Of premultiplied colour.
    Alpha,
    Add,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pass {
    pub name: String,
    pub stage: Stage,
    pub shaders: Vec<String>,
    pub compute: Option<String>,
    pub vertex: Option<String>,
    pub fragment: Option<String>,
    pub target: Option<String>,
    #[serde(default)]
    pub blend: Blend,
    pub counts: Option<Vec<u32>>,
    /// A buffer, and the offset in it.
    pub indirect: Option<(String, u64)>,
    #[serde(default)]
    pub after: Vec<String>,
    #[serde(default)]
    pub before: Vec<String>,
}

impl Description {
    pub fn check(&self) -> Result<()> {
        if self.passes.len() > MOST_PASSES || self.buffers.len() + self.textures.len() > MOST_RESOURCES {
            return Err(Error::limit(format!(
                "it may have {MOST_PASSES} passes, and {MOST_RESOURCES} buffers and textures"
            )));
        }
        let mut names =
            Vec::from_iter(self.buffers.keys().chain(self.textures.keys()).map(String::as_str).chain([PICTURE]));
        names.sort_unstable();
        let repeated = names.array_windows().find(|[one, next]| one == next).map(|[name, _]| *name);
        let is_repeated = |pass: &&Pass| self.passes.iter().filter(|other| other.name == pass.name).count() > 1;
        if let Some(name) = repeated.or(self.passes.iter().find(is_repeated).map(|pass| pass.name.as_str())) {
            return Err(Error::invalid(format!("the name `{name}` is taken")).with_hint("give each a name of its own"));
        }
        if let Some((name, bytes)) = self.buffers.iter().find(|(_, bytes)| **bytes == 0 || !bytes.is_multiple_of(4)) {
            return Err(
                Error::invalid(format!("the buffer `{name}` has {bytes} bytes")).with_hint("give a multiple of 4")
            );
        }
        let is_odd = |texture: &Texture| matches!(texture.size, Size::OfView(share) if !(share > 0.0 && share <= 1.0));
        match self.textures.iter().find(|(_, texture)| is_odd(texture)) {
            Some((name, _)) => {
                Err(Error::invalid(format!("the texture `{name}` must be above 0 and up to 1 of the view's size")))
            }
            None => Ok(()),
        }
    }

    pub fn check_pass(&self, pass: &Pass) -> Result<()> {
        let (computes, in_scene) = (pass.compute.is_some(), pass.stage.is_in_scene());
        let target = pass.target.as_ref().map(|name| self.textures.get(name).map(|texture| texture.size));
        let arguments = pass.indirect.as_ref().map(|(name, offset)| (self.buffers.get(name), *offset));
        let fit = |size: u64, offset: u64| {
            offset.is_multiple_of(4) && offset.saturating_add(if computes { 12 } else { 16 }) <= size
        };
        let mut neighbours = pass.after.iter().chain(&pass.before);
        let faults = [
            (computes == pass.fragment.is_some(), "it needs either `compute` or `fragment`"),
            (computes && (pass.vertex.is_some() || target.is_some()), "a compute pass has no `vertex` and no `target`"),
            (in_scene && (computes || target.is_some()), "in this stage a pass can only draw into the scene"),
            (
                !computes && !in_scene && !pass.stage.has_picture() && target.is_none(),
                "in this stage it needs a `target`",
            ),
            (
                matches!(target, Some(None | Some(Size::Given(_)))),
                "its `target` is not one of the effect's own textures",
            ),
            (matches!(arguments, Some((None, _))), "its `indirect` buffer is not declared"),
            (
                matches!(arguments, Some((Some(size), offset)) if !fit(*size, offset)),
                "its `indirect` offset is out of range",
            ),
            (
                pass.counts.as_ref().is_some_and(|counts| !(1..=3).contains(&counts.len())),
                "its `counts` are 1 to 3 numbers",
            ),
            (
                computes && pass.stage == Stage::FrameStart && pass.counts.is_none() && arguments.is_none(),
                "with no view to cover, it needs `counts` or `indirect`",
            ),
        ];
        if let Some((_, fault)) = faults.iter().find(|(holds, _)| *holds) {
            return Err(Error::invalid(fault));
        }
        match neighbours.find(|name| !name.contains('.') && self.passes.iter().all(|other| other.name != **name)) {
            Some(name) => Err(Error::invalid(format!("the effect has no pass `{name}`"))
                .with_hint("name another effect's as `effect.pass`")),
            None => Ok(()),
        }
    }
}
