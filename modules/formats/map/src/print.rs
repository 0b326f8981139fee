//! From a [`Map`] to text.

use mortise_solids::records::Patch;
use mortise_solids::{Face, to_map};

use crate::{Map, Part};

pub fn map(map: &Map) -> Vec<u8> {
    let mut lines = map.header.clone();
    for (number, entity) in map.entities.iter().enumerate() {
        lines.push(format!("// entity {number}\n{{"));
        lines.extend(entity.keys.iter().map(|(key, value)| format!("{} {}", quoted(key), quoted(value))));
        for (number, part) in entity.parts.iter().enumerate() {
            lines.push(format!("// brush {number}\n{{"));
            match part {
                Part::Brush(faces) if faces.iter().any(|face| face.matrix.is_some()) => {
                    lines.extend(
                        ["brushDef\n{".to_owned()].into_iter().chain(faces.iter().map(face)).chain(["}".to_owned()]),
                    );
                }
                Part::Brush(faces) => lines.extend(faces.iter().map(face)),
                Part::Patch(it) => lines.push(patch(it)),
            }
            lines.push("}".to_owned());
        }
        lines.push("}".to_owned());
    }
    let text = lines.join("\n") + "\n";
    let narrow = map.latin_1.then(|| text.chars().map(|it| u8::try_from(it).ok()).collect::<Option<Vec<_>>>());
    narrow.flatten().unwrap_or_else(|| text.into_bytes())
}

/// Each as the shortest text that reads back the same.
pub fn numbers(values: impl IntoIterator<Item = f64>) -> String {
    Vec::from_iter(values.into_iter().map(|value| (value + 0.0).to_string())).join(" ")
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\\\""))
}

fn name(texture: &str) -> String {
    let needs_quotes = texture.is_empty()
        || texture.contains(char::is_whitespace)
        || texture.starts_with(['"', ';'])
        || texture.starts_with("//");
    if needs_quotes { quoted(texture) } else { texture.to_owned() }
}

fn face(it: &Face) -> String {
    let (points, texture) =
        (it.points.map(|point| format!("( {} )", numbers(to_map(point).to_array()))).join(" "), name(&it.texture));
    let rest = numbers([it.rotation, it.scale.x, it.scale.y]);
    let line = match (it.matrix, it.axes) {
        (Some([u, v]), _) => {
            format!("{points} ( ( {} ) ( {} ) ) {texture}", numbers(u.to_array()), numbers(v.to_array()))
        }
        (None, Some(axes)) => {
            let [u, v] = [0, 1].map(|axis| numbers(to_map(axes[axis]).extend(it.offset[axis]).to_array()));
            format!("{points} {texture} [ {u} ] [ {v} ] {rest}")
        }
        (None, None) => format!("{points} {texture} {} {rest}", numbers(it.offset.to_array())),
    };
    if it.flags.is_empty() { line } else { format!("{line} {}", it.flags) }
}

fn patch(it: &Patch) -> String {
    let row = |row: &Vec<_>| {
        let point = |(place, uv): &(_, mortise_sdk::glam::DVec2)| {
            format!("( {} )", numbers(to_map(*place).to_array().into_iter().chain(uv.to_array())))
        };
        format!("( {} )\n", Vec::from_iter(row.iter().map(point)).join(" "))
    };
    let (counts, rows) =
        ((it.rows.len(), it.rows.first().map_or(0, Vec::len)), String::from_iter(it.rows.iter().map(row)));
    format!("patchDef2\n{{\n{}\n( {} {} {} )\n(\n{rows})\n}}", name(&it.texture), counts.0, counts.1, it.flags)
}
