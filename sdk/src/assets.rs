//! The descriptions of the built-in asset kinds, and the layouts that the renderer takes.
//!
//! An asset is a JSON description and one buffer of data, which the description points into.
//!
//! Descriptions gain fields. Where a type has a default, end its literal with `..Default::default()`; for a [`Part`], with
//! `..Part::of(mesh)`.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

pub use crate::members::{Member, Members, Placed, Variant};
pub use crate::motion::{Channel, Clip, Curve, Displacement, Influence, Node, Property, Skin};
pub use crate::overrides::Overrides;
use crate::{Error, Later, Result, Sink, items};

/// A run of bytes in an asset's data. It starts at a multiple of 4.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    /// From the start of the data.
    pub offset: usize,
    /// In bytes.
    pub length: usize,
}

impl Span {
    /// Adds values to an asset's data and returns where they are.
    pub fn append<T: Pod>(data: &mut Sink<'_>, values: &[T]) -> Result<Self> {
        let end = data.bytes().len();
        let offset = end.next_multiple_of(4);
        data.grow::<u8>(offset - end)?;
        data.extend(values)?;
        Ok(Self { offset, length: size_of_val(values) })
    }

    /// The values in an asset's data.
    pub fn read<T: Pod>(self, data: &[u8]) -> Result<&[T]> {
        let bytes = data.get(self.offset..).and_then(|rest| rest.get(..self.length));
        items(bytes.ok_or_else(|| Error::invalid("the asset's description points outside its data"))?)
    }
}

/// An asset of the kind `image`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Image {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// sRGB with straight alpha, 4 bytes each, top row first.
    pub pixels: Span,
}

impl Image {
    /// The asset's `kind`.
    pub const KIND: &str = "image";
}

/// An asset of the kind [`Panorama::KIND`]: light from all directions, for a sky.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Panorama {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// Linear light, three `f32` values each, top row first.
    pub pixels: Span,
}

impl Panorama {
    /// Its kind.
    pub const KIND: &str = "panorama";
}

/// An asset of the kind `model`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Model {
    /// What is drawn, and where.
    pub parts: Vec<Part>,
    /// The geometry that parts refer to.
    pub meshes: Vec<Mesh>,
    /// The materials that meshes refer to.
    pub materials: Vec<Material>,
    /// The images that materials refer to.
    pub images: Vec<Image>,
    /// What clips move. A model that never moves needs none.
    pub nodes: Vec<Node>,
    /// The skins that parts refer to.
    pub skins: Vec<Skin>,
    /// Its animations.
    pub clips: Vec<Clip>,
    /// The other models that are placed in it.
    pub members: Vec<Member>,
    /// What can be shown or hidden.
    pub variants: Vec<Variant>,
    /// What people know its images by, if anything.
    pub image_names: Vec<String>,
    /// For each file that it names and had to do without, the reason.
    pub missing: Vec<String>,
    #[doc(hidden)]
    #[serde(skip)]
    pub __later: Later,
}

/// An asset of the kind [`Sound::KIND`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sound {
    /// Frames a second.
    pub rate: u32,
    /// Each is a left and a right `f32`.
    pub frames: Span,
}

impl Sound {
    /// Its kind.
    pub const KIND: &str = "sound";
}

impl Model {
    /// The asset's `kind`.
    pub const KIND: &str = "model";
}

/// One use of a mesh in a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    /// An index into the model's meshes.
    pub mesh: usize,
    /// From the mesh to the model at rest, column by column.
    pub matrix: [f32; 16],
    /// The node that carries it, and that has its morph targets' weights.
    pub node: Option<usize>,
    /// The skin that bends it.
    pub skin: Option<usize>,
    /// The variant that it belongs to.
    pub variant: Option<usize>,
    #[doc(hidden)]
    #[serde(skip)]
    pub __later: Later,
}

impl Part {
    /// A mesh as it is.
    pub fn of(mesh: usize) -> Self {
        Self {
            mesh,
            matrix: glam::Mat4::IDENTITY.to_cols_array(),
            node: None,
            skin: None,
            variant: None,
            __later: Later,
        }
    }
}

/// Counter-clockwise triangles with one material.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mesh {
    /// For people.
    #[serde(default)]
    pub name: String,
    /// [`Vertex`] values.
    pub vertices: Span,
    /// `u32` values, three for each triangle.
    pub indices: Span,
    /// An index into the model's materials; none for the default material.
    pub material: Option<usize>,
    /// An [`Influence`] for each vertex, if a skin may bend it.
    #[serde(default)]
    pub influences: Span,
    /// For each morph target in turn, a [`Displacement`] for each vertex.
    #[serde(default)]
    pub targets: Span,
    /// For each morph target, the weight that `vertices` already has of it.
    #[serde(default)]
    pub weights: Vec<f32>,
    #[doc(hidden)]
    #[serde(skip)]
    pub __later: Later,
}

/// How a material's textures go on past their edges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Wrap {
    /// From the other edge.
    #[default]
    Repeat,
    /// Backwards.
    Mirror,
    /// With the edge's colour.
    Clamp,
}

/// How a material's alpha is used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Alpha {
    /// It is ignored.
    #[default]
    Opaque,
    /// Below the cutoff, nothing is drawn.
    Mask,
    /// What is behind shows through.
    Blend,
    /// Its colour is added to what is behind, as a flame's is.
    Add,
    /// Its colour darkens what is behind, as a stain does.
    Multiply,
}

/// One coat of a [`Material`]. Its texture is laid flat from above, in the mesh's X and Z.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layer {
    /// An index into the model's images.
    pub texture: Option<usize>,
    /// The metres that one repeat covers.
    pub size: f32,
    /// The variant that it belongs to. While that is hidden, the layer before takes its share.
    pub variant: Option<usize>,
}

/// A metallic-roughness surface.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Material {
    /// For people.
    pub name: String,
    /// Linear red, green, blue and alpha.
    pub color: [f32; 4],
    /// An index into the model's images, multiplied by `color`.
    pub texture: Option<usize>,
    /// 0 is a mirror, 1 is matt.
    pub roughness: f32,
    /// 0 to 1.
    pub metallic: f32,
    /// Linear light that it gives off.
    pub emission: [f32; 3],
    /// How alpha is used.
    pub alpha: Alpha,
    /// For [`Alpha::Mask`].
    pub cutoff: f32,
    /// Whether back faces are drawn.
    pub two_sided: bool,
    /// Whether it shows its colour whatever the light.
    pub unlit: bool,
    /// An image of normals, with +Y up.
    pub normal_texture: Option<usize>,
    /// Scales their tilt.
    pub normal_strength: f32,
    /// An image whose green multiplies `roughness`, and whose blue `metallic`.
    pub metallic_roughness_texture: Option<usize>,
    /// An image whose red is the share of ambient light that arrives.
    pub occlusion_texture: Option<usize>,
    /// How far that is followed, 0 to 1.
    pub occlusion_strength: f32,
    /// An image that multiplies `emission`.
    pub emission_texture: Option<usize>,
    /// Across and down.
    pub wrap: [Wrap; 2],
    /// Whether its textures' pixels show as squares.
    pub pixelated: bool,
    /// Up to four, which cover the surface.
    pub layers: Vec<Layer>,
    /// An image whose channels are the layers' shares.
    pub layer_weights: Option<usize>,
    #[doc(hidden)]
    #[serde(skip)]
    pub __later: Later,
}

impl Default for Material {
    fn default() -> Self {
        Self {
            name: String::new(),
            color: [1.0; 4],
            texture: None,
            roughness: 0.8,
            metallic: 0.0,
            emission: [0.0; 3],
            alpha: Alpha::Opaque,
            cutoff: 0.5,
            two_sided: false,
            unlit: false,
            normal_texture: None,
            normal_strength: 1.0,
            metallic_roughness_texture: None,
            occlusion_texture: None,
            occlusion_strength: 1.0,
            emission_texture: None,
            wrap: [Wrap::Repeat; 2],
            pixelated: false,
            layers: Vec::new(),
            layer_weights: None,
            __later: Later,
        }
    }
}

impl Material {
    /// Its images: the colour, normal, metallic-roughness, occlusion and emission ones.
    pub fn textures(&self) -> [Option<usize>; 5] {
        [
            self.texture,
            self.normal_texture,
            self.metallic_roughness_texture,
            self.occlusion_texture,
            self.emission_texture,
        ]
    }
}

/// A vertex, in a model's data and for `renderer.create-mesh`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Vertex {
    /// In metres.
    pub position: [f32; 3],
    /// Of unit length.
    pub normal: [f32; 3],
    /// (0, 0) is a texture's top left.
    pub uv: [f32; 2],
    /// Linear, multiplied into the material's colour.
    pub color: [f32; 4],
}
