//! Imports M2 models as they stand at rest, with their finest skin.

mod file;
mod geosets;

use std::collections::BTreeMap;

use mortise_binary::{Bytes, damaged, item};
use mortise_sdk::api::importer::{self, Asset};
use mortise_sdk::api::math::Color;
use mortise_sdk::assets::{Material, Part, Wrap};
use mortise_sdk::serde_json::json;
use mortise_sdk::{Context, Result, Sink};
use mortise_warcraft::{Blending, Builder};
use serde::Deserialize;

use crate::file::{Batch, File, Skin};

mortise_sdk::module!(Models);

const BLENDINGS: [Blending; 8] = [
    Blending::Opaque,
    Blending::CutOut,
    Blending::Blend,
    Blending::Add,
    Blending::AddByAlpha,
    Blending::Multiply,
    Blending::MultiplyTwice,
    Blending::Premultiplied,
];
const UNLIT: u16 = 0x1;
const TWO_SIDED: u16 = 0x4;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    /// Stand-ins for the textures that the game's tables choose, by [`slot_name`].
    textures: BTreeMap<String, String>,
}

struct Models {
    imports: Imports,
    settings: Settings,
}

fn slot_name(kind: usize) -> String {
    match kind {
        1 => "body".to_owned(),
        2 => "cape".to_owned(),
        6 => "hair".to_owned(),
        11..=13 => format!("creature-{}", kind - 10),
        _ => format!("type-{kind}"),
    }
}

impl Models {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports, settings: mortise_sdk::settings(imports.host)? })
    }

    fn material(&self, file: &File<'_>, batch: &Batch, builder: &mut Builder<'_, '_>) -> Result<usize> {
        let [flags, mode] = *item(&file.materials, batch.material, "material")?;
        let blending =
            *BLENDINGS.get(usize::from(mode)).ok_or_else(|| damaged(format!("it has the blend mode {mode}")))?;
        let mut values = Material {
            name: format!("Material {}", batch.material),
            color: Color::from(file.color_of(batch)).to_linear().into(),
            unlit: flags & UNLIT != 0,
            two_sided: flags & TWO_SIDED != 0,
            ..Material::default()
        };
        if let Some(texture) = file.texture_of(batch)? {
            let slot = slot_name(texture.kind);
            let name = if texture.kind == 0 { Some(&texture.name) } else { self.settings.textures.get(&slot) };
            values.wrap = texture.repeats.map(|repeats| if repeats { Wrap::Repeat } else { Wrap::Clamp });
            values.texture = Some(match name.filter(|name| !name.is_empty()) {
                Some(name) => builder.texture(name, blending)?,
                None => builder.placeholder(&format!("{slot} (chosen by the game)"))?,
            });
        }
        Ok(builder.material(values, blending))
    }
}

impl importer::Provider for Models {
    fn import(&mut self, path: &str, bytes: &[u8], data: &mut Sink<'_>) -> Result<Asset> {
        let (file, mut builder) = (File::read(bytes)?, Builder::new(self.imports.files, path, data));
        let skin = match file.embedded_skin {
            _ if file.skins == 0 || file.vertices.is_empty() => Skin::default(),
            Some(start) => Skin::read(bytes, start, file.version).within("its skin")?,
            None => {
                let name = format!("{}00.skin", path.rsplit_once('.').map_or(path, |(stem, _)| stem));
                let own =
                    builder.read(&name).with_hint("the model has no triangles without it: put it beside the model")?;
                Skin::read(&own, if own.starts_with(b"SKIN") { 4 } else { 0 }, file.version).within(&name)?
            }
        };
        let vertices = skin.lookup.iter().map(|index| item(&file.vertices, usize::from(*index), "vertex").copied());
        let vertices = vertices.collect::<Result<Vec<_>>>()?;
        for (number, batch) in skin.batches.iter().enumerate() {
            let mut add = || {
                let section = item(&skin.sections, batch.section, "submesh")?;
                let corners = skin.corners.values(2 * section.first, section.count)?;
                let (material, name) =
                    (self.material(&file, batch, &mut builder)?, format!("Geoset {}", section.geoset));
                let variant = geosets::variant(section.geoset).map(|variant| builder.variant(variant));
                builder.add_mesh(name, &vertices, &corners, material, Part { variant, ..Part::of(0) })
            };
            add().within(format_args!("batch {number}"))?;
        }
        geosets::show_something(&mut builder.model);
        let geosets = builder.model.variants.len();
        builder.finish(json!({ "version": file.version, "skins": file.skins, "geosets": geosets }))
    }
}
