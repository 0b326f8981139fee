//! Models made of boxes.

use crate::{Files, bytes, cuboid};

/// A box, which is one submesh and one batch.
#[derive(Clone, Copy, Default)]
pub struct Block<'a> {
    /// The submesh's id.
    pub geoset: u16,
    /// North, west and up.
    pub min: [f32; 3],
    /// The opposite corner.
    pub max: [f32; 3],
    /// Empty for the body's, which the game chooses.
    pub texture: &'a str,
    /// The material's.
    pub blend: u16,
    /// The material's.
    pub flags: u16,
    /// How much of its opacity the weight track takes away, 0 to 1.
    pub fade: f32,
}

/// A file that grows at its end.
struct Writer(Vec<u8>);

impl Writer {
    /// Gives the count and the offset.
    fn append(&mut self, count: usize, data: &[u8]) -> [u32; 2] {
        self.0.extend(data);
        [count as u32, (self.0.len() - data.len()) as u32]
    }

    fn array(&mut self, at: usize, count: usize, data: &[u8]) {
        let reference = bytes(&self.append(count, data));
        self.0[at..at + 8].copy_from_slice(&reference);
    }

    /// Its vertices are in reverse, so that a reader cannot pass over the look-up table.
    fn skin(&mut self, at: usize, version: u32, blocks: &[Block<'_>]) {
        let (count, mut corners, mut sections, mut batches) = (24 * blocks.len(), Vec::new(), Vec::new(), Vec::new());
        for (index, block) in (0_u16..).zip(blocks) {
            let own = cuboid(block.min, block.max, 24 * usize::from(index)).1;
            corners.extend(own.iter().map(|corner| count as u16 - 1 - corner));
            sections.extend(
                [block.geoset, 0, 0, 24, 36 * index, 36].into_iter().chain([0; 18]).take(if version < 260 {
                    16
                } else {
                    24
                }),
            );
            batches.extend([0, 0, index, index, u16::MAX, index, 0, 1, index, 0, index, 0]);
        }
        self.array(at, count, &bytes(&Vec::from_iter((0..count as u16).rev())));
        self.array(at + 8, corners.len(), &bytes(&corners));
        self.array(at + 24, blocks.len(), &bytes(&sections));
        self.array(at + 32, blocks.len(), &bytes(&batches));
    }
}

/// A model, and from version 264 its skin. `stem` is its name without an ending.
pub fn files(stem: &str, version: u32, blocks: &[Block<'_>]) -> Files {
    let (is_new, count) = (version >= 264, blocks.len());
    // The header's arrays follow one another, and old versions have two more and an array of skins.
    let fields = "name flags loops sequences sequence-lookup old bones key-bones vertices skins colors textures weights old \
                  transforms replaceable materials bone-lookup texture-lookup units weight-lookup";
    let size = |field: &str| match field {
        "old" if is_new => 0,
        "flags" => 4,
        "skins" if is_new => 4,
        _ => 8,
    };
    let at = |wanted: &str| 8 + fields.split_whitespace().take_while(|field| *field != wanted).map(size).sum::<usize>();
    let mut model = Writer([&b"MD20"[..], &bytes(&[version]), &[0; 320]].concat());

    let corners = blocks.iter().flat_map(|block| cuboid(block.min, block.max, 0).0);
    let vertices =
        corners.map(|(at, normal, [u, v])| [at.x, at.y, at.z, 0.0, 0.0, normal.x, normal.y, normal.z, u, v, 0.0, 0.0]);
    model.array(at("vertices"), 24 * count, &bytes(&Vec::from_iter(vertices)));
    let (mut textures, mut weights) = (Vec::new(), Vec::new());
    for block in blocks.iter().rev() {
        let name = model.append(block.texture.len() + 1, &[block.texture.as_bytes(), &[0]].concat());
        textures.extend([u32::from(block.texture.is_empty()), 3, name[0], name[1]]);
        let key = model.append(1, &bytes(&[((1.0 - block.fade) * 32767.0) as i16]));
        let values = if is_new { model.append(1, &bytes(&key)) } else { key };
        weights.extend(std::iter::repeat_n(0, if is_new { 3 } else { 5 }).chain(values));
    }
    let reversed = bytes(&Vec::from_iter((0..count as u16).rev()));
    model.array(at("textures"), count, &bytes(&textures));
    model.array(at("weights"), count, &bytes(&weights));
    model.array(at("materials"), count, &bytes(&Vec::from_iter(blocks.iter().map(|block| [block.flags, block.blend]))));
    model.array(at("texture-lookup"), count, &reversed);
    model.array(at("weight-lookup"), count, &reversed);

    if is_new {
        let mut skin = Writer([&b"SKIN"[..], &[0; 44]].concat());
        model.0[at("skins")] = 1;
        skin.skin(4, version, blocks);
        return vec![(format!("{stem}.m2"), model.0), (format!("{stem}00.skin"), skin.0)];
    }
    model.array(at("skins"), 1, &[0; 44]);
    model.skin(model.0.len() - 44, version, blocks);
    vec![(format!("{stem}.m2"), model.0)]
}
