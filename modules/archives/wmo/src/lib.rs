//! Imports WMO buildings: a root file, the group files beside it, and the furniture that it places.

use mortise_binary::{Bytes, damaged, item};
use mortise_sdk::api::importer::{self, Asset};
use mortise_sdk::api::math::Color;
use mortise_sdk::assets::{Material, Member, Part, Variant, Vertex, Wrap};
use mortise_sdk::glam::{Mat4, Quat, Vec3, Vec4};
use mortise_sdk::serde_json::json;
use mortise_sdk::{Context, Error, ErrorKind, Result, Sink};
use mortise_warcraft::{Blending, Builder, Chunks, upright};

mortise_sdk::module!(Buildings);

const VERSION: usize = 17;
/// Their files are numbered with three digits.
const MOST_GROUPS: usize = 1000;
const MOST_FURNITURE: usize = 100_000;
const GROUP_HEADER: usize = 68;
const BLENDINGS: [Blending; 6] = [
    Blending::Opaque,
    Blending::CutOut,
    Blending::Blend,
    Blending::AddByAlpha,
    Blending::Multiply,
    Blending::MultiplyTwice,
];

// Of a material.
const UNLIT: u32 = 0x1;
const TWO_SIDED: u32 = 0x4;
const CLAMPED: [u32; 2] = [0x40, 0x80];
/// Of a group.
const OUTDOORS: usize = 0x8;

struct Buildings {
    imports: Imports,
}

impl Buildings {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports })
    }
}

fn material(root: &Chunks<'_>, index: usize, builder: &mut Builder<'_, '_>) -> Result<usize> {
    let [flags, _, mode, texture, ..] =
        item(root.get("MOMT").as_chunks::<64>().0, index, "material")?.value::<[u32; 4]>(0)?;
    let blending = BLENDINGS.get(mode as usize).copied().unwrap_or(Blending::Blend);
    let name = Some(root.get("MOTX").text(texture as usize)?).filter(|name| !name.is_empty());
    let values = Material {
        name: format!("Material {index}"),
        texture: name.map(|name| builder.texture(&name, blending)).transpose()?,
        unlit: flags & UNLIT != 0,
        two_sided: flags & TWO_SIDED != 0,
        wrap: CLAMPED.map(|flag| if flags & flag == 0 { Wrap::Repeat } else { Wrap::Clamp }),
        ..Material::default()
    };
    Ok(builder.material(values, blending))
}

/// Triangles that are in no batch are only for collision.
fn add_group(root: &Chunks<'_>, number: usize, bytes: &[u8], builder: &mut Builder<'_, '_>) -> Result<()> {
    let whole = Chunks::of_file(bytes, "WMO", VERSION)?.require("MOGP")?;
    let group = Chunks::read(whole.rest(GROUP_HEADER)?)?;
    let (normals, uvs) = (group.array::<[f32; 3]>("MONR"), group.array::<[f32; 2]>("MOTV"));
    // Indoors the colours are baked light, in which half is full. Outdoors they would only add to the sun.
    let colors = if whole.word(8)? & OUTDOORS == 0 { group.array::<[u8; 4]>("MOCV") } else { Vec::new() };
    let light = |&[blue, green, red, _]: &[u8; 4]| {
        Color::from([red, green, blue, u8::MAX].map(|part| (f32::from(part) / 127.0).min(1.0))).to_linear()
    };
    let vertex = |(index, position)| Vertex {
        position: upright(position).into(),
        normal: normals.get(index).map_or(Vec3::Y, |normal: &[f32; 3]| upright(*normal)).into(),
        uv: uvs.get(index).copied().unwrap_or_default(),
        color: colors.get(index).map_or(Vec4::ONE, light).into(),
    };
    let vertices = Vec::from_iter(group.array("MOVT").into_iter().enumerate().map(vertex));
    let name = root.get("MOGN").text(whole.word(0)?).ok().filter(|name| !name.is_empty());
    let name = name.unwrap_or_else(|| format!("Group {number}"));
    for batch in group.array::<[u8; 24]>("MOBA") {
        let corners =
            group.get("MOVI").values(batch.word(12)?.saturating_mul(2), batch.short(16)?).within("a batch")?;
        let material = material(root, batch[23].into(), builder)?;
        builder.add_mesh(name.clone(), &vertices, &corners, material, Part::of(0))?;
    }
    Ok(())
}

/// Set 0 is always there. A placement chooses one of the others.
fn add_furniture(root: &Chunks<'_>, builder: &mut Builder<'_, '_>) -> Result<()> {
    let entries = root.array::<[u8; 40]>("MODD");
    for (number, set) in root.array::<[u8; 32]>("MODS").iter().enumerate() {
        let (name, title) = (format!("furniture-{number}"), set[..20].text(0)?);
        let variant =
            Variant { name, title, group: "Furniture".to_owned(), exclusive: true, shown: false, ..Variant::default() };
        let variant = (number > 0).then(|| builder.variant(variant));
        for entry in entries.iter().skip(set.word(20)?).take(set.word(24)?) {
            let source = builder.locate(&root.get("MODN").text(entry.word(0)? & 0xFF_FFFF)?);
            let [x, y, z, w] = entry.value::<[f32; 4]>(16)?;
            let rotation = Quat::from_vec4(upright([x, y, z]).extend(w).normalize_or(Vec4::W));
            let (scale, position) = (Vec3::splat(entry.value(32)?), upright(entry.value(4)?));
            let matrix = Mat4::from_scale_rotation_translation(scale, rotation, position).to_cols_array();
            builder.model.members.push(Member { source, matrix, variant, ..Member::default() });
        }
        if builder.model.members.len() > MOST_FURNITURE || number > MOST_GROUPS {
            return Err(damaged(format!("it claims over {MOST_FURNITURE} pieces, or over {MOST_GROUPS} sets")));
        }
    }
    Ok(())
}

impl importer::Provider for Buildings {
    fn import(&mut self, path: &str, bytes: &[u8], data: &mut Sink<'_>) -> Result<Asset> {
        let (root, mut builder) =
            (Chunks::of_file(bytes, "WMO", VERSION)?, Builder::new(self.imports.files, path, data));
        if root.require("MOGP").is_ok() {
            return Err(Error::invalid("it is one group of a building").with_hint("open the file without the number"));
        }
        let (groups, (stem, ending)) = (root.require("MOHD")?.word(4)?, path.rsplit_once('.').unwrap_or((path, "wmo")));
        if groups > MOST_GROUPS {
            return Err(damaged(format!("it claims {groups} groups")));
        }
        for number in 0..groups {
            let name = format!("{stem}_{number:03}.{ending}");
            self.imports.host.report_progress(number as f32 / groups as f32, &name)?;
            match builder.read(&name).and_then(|bytes| add_group(&root, number, &bytes, &mut builder).within(&name)) {
                Err(error) if error.kind == ErrorKind::Limit => return Err(error),
                Err(error) => builder.do_without(&error),
                Ok(()) => {}
            }
        }
        add_furniture(&root, &mut builder).within("its furniture")?;
        builder.finish(json!({ "groups": groups, "furniture_sets": root.get("MODS").len() / 32 }))
    }
}
