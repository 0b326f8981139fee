//! The models and buildings that stand on a tile.

use mortise_binary::{Bytes, item};
use mortise_sdk::Result;
use mortise_sdk::assets::{Member, Variant};
use mortise_sdk::glam::{EulerRot, Mat4, Quat, Vec3};
use mortise_warcraft::{Builder, Chunks};

use crate::REACH;

/// The choice of a building's set of furniture.
pub fn furniture(entry: &[u8]) -> Result<Vec<String>> {
    Ok(vec![format!("furniture-{}", entry.short(58)?)])
}

pub fn add_all(chunks: &Chunks<'_>, origin: Vec3, builder: &mut Builder<'_, '_>) -> Result<()> {
    for (title, [entries, offsets, names], size) in
        [("Models", ["MDDF", "MMID", "MMDX"], 36), ("Buildings", ["MODF", "MWID", "MWMO"], 64)]
    {
        let (offsets, is_building) = (chunks.array::<u32>(offsets), size == 64);
        for entry in chunks.get(entries).chunks_exact(size) {
            let source = builder.locate(&chunks.get(names).text(*item(&offsets, entry.word(0)?, "name")? as usize)?);
            let [across, height, down, a, b, c] = entry.value::<[f32; 6]>(8)?;
            let rotation = Quat::from_euler(EulerRot::YXZ, (b + 180.0).to_radians(), a.to_radians(), c.to_radians());
            let scale = Vec3::splat(if is_building { 1.0 } else { entry.short(32)? as f32 / 1024.0 });
            let position = Vec3::new(REACH - across, height, REACH - down) - origin;
            let (name, group) = (title.to_lowercase(), "Placed".to_owned());
            let variant = builder.variant(Variant {
                name,
                title: title.to_owned(),
                group,
                exclusive: false,
                shown: true,
                ..Variant::default()
            });
            builder.model.members.push(Member {
                source,
                matrix: Mat4::from_scale_rotation_translation(scale, rotation, position).to_cols_array(),
                variant: Some(variant),
                choices: if is_building { furniture(entry)? } else { Vec::new() },
                // Tiles repeat what overlaps them. The place counts too, since edited maps reuse ids.
                identity: Some(
                    (entry.word(4)? as u64) << 32 | u64::from(across.to_bits() ^ down.to_bits().rotate_left(16)),
                ),
                ..Member::default()
            });
        }
    }
    Ok(())
}
