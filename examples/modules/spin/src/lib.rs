//! A component type, a system, a command and a panel. `module.toml` declares them; this file is
//! their code, and builds unchanged as a native library and as a sandboxed component.

use bytemuck::{Pod, Zeroable};
use mortise_sdk::api::{clock::Time, command, panel, system};
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{Quat, Vec3};
use mortise_sdk::{Result, items, items_mut, serde_json};
use serde::{Deserialize, Serialize};

mortise_sdk::module!(Spinner);

struct Spinner {
    imports: Imports,
}

/// The `spin` record and column.
#[repr(C)]
#[derive(Clone, Copy, Deserialize, Pod, Zeroable)]
struct Spin {
    axis: Vec3,
    /// Radians a second.
    speed: f32,
}

/// The arguments of `spin.scale`.
#[derive(Serialize, Deserialize)]
struct Scale {
    factor: f64,
}

impl Spinner {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports })
    }
}

impl system::Provider for Spinner {
    fn run(&mut self, _name: &str, time: Time, reads: &[&[u8]], writes: &mut [&mut [u8]]) -> Result<()> {
        for (spin, transform) in items::<Spin>(reads[0])?.iter().zip(items_mut::<Transform>(writes[0])?) {
            // The tangent by its series: a system's own `tan` may differ in the last bit from
            // machine to machine, and so would the state hash.
            let half_angle = 0.5 * spin.speed * time.delta;
            let tangent = half_angle * (1.0 + half_angle * half_angle / 3.0);
            let turn = Quat::from_vec4((spin.axis.normalize_or_zero() * tangent).extend(1.0));
            transform.set_rotation((turn * transform.rotation()).normalize());
        }
        Ok(())
    }
}

impl command::Provider for Spinner {
    fn run(&mut self, _name: &str, arguments: &str) -> Result<String> {
        let Scale { factor } = serde_json::from_str(arguments)?;
        let document = self.imports.document;
        let spins = document.all::<Spin>("spin")?;
        document.edit("Change spin speeds", |edit| {
            spins.iter().try_for_each(|(id, spin)| edit.set(id, "spin", "speed", &(f64::from(spin.speed) * factor)))
        })?;
        Ok(serde_json::json!({ "changed": spins.len() }).to_string())
    }

    fn unavailable(&mut self, _name: &str) -> Result<Option<String>> {
        Ok(None)
    }
}

impl panel::Provider for Spinner {
    fn draw(&mut self, _name: &str) -> Result<()> {
        let Imports { ui, document, commands, .. } = &self.imports;
        ui.label(&format!("Spinning entities: {}", document.count("spin")?))?;
        ui.begin_row()?;
        for (text, factor) in [("Slower", 0.5), ("Faster", 2.0), ("Reverse", -1.0)] {
            if ui.button(text)? {
                commands.post_with("spin.scale", &Scale { factor })?;
            }
        }
        ui.end()
    }
}
