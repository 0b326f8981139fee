//! The bytes that Bloom's own writer makes: its order of keys, its arrays and JavaScript's numbers.

use mortise_json::{Layout, Object, Printer};
use serde_json::{Number, Value};

/// The keys of an object in saved order, each with the order inside its value or its value's items.
pub struct Order(&'static [(&'static str, Order)]);

macro_rules! order {
    ($($key:ident $({$($inner:tt)*})?),*) => { Order(&[$((stringify!($key), order!($($($inner)*)?))),*]) };
}

pub const WORLD: Order = order!(
    schemaVersion,
    name,
    id,
    bounds { min, max },
    environment {
        skyColor,
        ambientColor,
        ambientIntensity,
        sunDirection,
        sunColor,
        sunIntensity,
        fogStart,
        fogEnd,
        fogColor,
        shadowsEnabled
    },
    terrain { width, depth, cellSize, origin, heights, layers { id, textureRef, weights, tileScale } },
    entities { id, name, modelRef, prefabRef, transform { position, rotation, scale }, tint, tags, userData },
    lights { id, name, kind, position, color, intensity, range },
    water { id, kind, center, size, surfaceHeight, color, waveAmplitude, waveSpeed },
    rivers { id, controlPoints, widths, depth, flowSpeed, color },
    metadata
);

pub const PREFAB: Order = order!(
    schemaVersion,
    id,
    name,
    children { id, modelRef, prefabRef, transform { position, rotation, scale }, tint, tags },
    bounds { min, max }
);

/// A file with its keys in saved order. Keys that Bloom does not know follow those that it does.
pub fn arranged(mut file: Object, order: &Order) -> Object {
    arrange_members(&mut file, order);
    file
}

pub fn print(file: Object, order: &Order) -> Vec<u8> {
    let mut printer = Printer::new(Layout { is_inline: |items| !items.iter().any(Value::is_object), number });
    printer.value(&arranged(file, order).into());
    printer.finish()
}

fn arrange(value: &mut Value, order: &Order) {
    match value {
        _ if order.0.is_empty() => {}
        Value::Array(items) => items.iter_mut().for_each(|item| arrange(item, order)),
        Value::Object(members) => arrange_members(members, order),
        _ => {}
    }
}

fn arrange_members(members: &mut Object, order: &Order) {
    let mut unknown = std::mem::take(members);
    for (key, inner) in order.0 {
        if let Some((key, mut member)) = unknown.shift_remove_entry(*key) {
            arrange(&mut member, inner);
            members.insert(key, member);
        }
    }
    members.extend(unknown);
}

/// Integers keep all their digits, even those that JavaScript would round away.
fn number(out: &mut Vec<u8>, number: &Number) {
    match number.as_f64().filter(|_| number.is_f64()) {
        Some(float) => out.extend(ryu_js::Buffer::new().format(float).bytes()),
        None => out.extend(number.to_string().bytes()),
    }
}
