//! `mortise:renderer` and `mortise:effects` with no device. Every call succeeds and does nothing: pictures are black,
//! buffers hold zeros, and no ray hits anything.

use std::collections::HashMap;

use mortise_sdk::api::effects::{self, ShaderFile};
use mortise_sdk::api::math::{Bounds, Color};
use mortise_sdk::api::renderer::{
    self, AlphaMode, Camera, Environment, MapKind, MaterialLayer, OverlayDraw, Sky, SurfaceHit, ToneCurve, Wrap,
};
use mortise_sdk::glam::Vec3;
use mortise_sdk::serde_json::{self, json};
use mortise_sdk::{Error, Result, Sink};
use serde::Deserialize;

mortise_sdk::module!(Nothing);

/// The most bytes of a picture or a buffer.
const MOST_BYTES: u64 = 1 << 30;

struct Nothing {
    imports: Imports,
    epoch: u32,
    last_handle: u64,
    /// The pixels of each view that was asked for.
    views: HashMap<u64, u64>,
    /// By module and name.
    effects: HashMap<(String, String), Effect>,
}

#[derive(Deserialize)]
struct Effect {
    #[serde(default)]
    buffers: HashMap<String, u64>,
}

impl Nothing {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self {
            epoch: imports.host.epoch()?,
            imports,
            last_handle: 0,
            views: HashMap::new(),
            effects: HashMap::new(),
        })
    }

    fn handle(&mut self) -> u64 {
        self.last_handle += 1;
        self.last_handle
    }

    fn effect_key(&self, effect: &str) -> Result<(String, String)> {
        Ok((self.imports.host.caller()?, effect.to_owned()))
    }
}

fn within_limit(bytes: u64) -> Result<usize> {
    (bytes <= MOST_BYTES)
        .then_some(bytes as usize)
        .ok_or_else(|| Error::limit(format!("{bytes} bytes are too many to read back")))
}

/// Functions that pass over their arguments, and answer with what follows `=>`.
macro_rules! answer {
    ($kind:ty => $answer:expr; $($name:ident($($argument:ty),*);)*) => {
        $(fn $name(&mut self, $(_: $argument),*) -> Result<$kind> {
            Ok($answer(self))
        })*
    };
}

impl renderer::Provider for Nothing {
    answer! {
        u64 => Self::handle;
        create_mesh(&[u8], &[u8]);
        create_pose(u64);
        create_texture(u32, u32, &[u8], bool);
        create_data_texture(u32, u32, &[u8]);
        create_light_texture(u32, u32, &[u8]);
        create_material(Color, f32, f32);
        create_surface(&str, &str);
        create_batch(u64, u64);
        create_view();
    }
    answer! {
        () => |_| ();
        add_mesh_level(u64, &[u8], f32);
        set_mesh_owners(u64, &[u8]);
        set_mesh_rig(u64, &[u8], &[u8]);
        set_pose(u64, &[u8], &[u8]);
        write_texture(u64, u32, u32, u32, u32, &[u8]);
        set_material_texture(u64, u64);
        set_material_map(u64, MapKind, u64, f32);
        set_material_sampling(u64, Wrap, Wrap, bool);
        set_material_sheet(u64, u32, u32);
        set_material_unlit(u64, bool);
        set_material_alpha(u64, AlphaMode, f32);
        set_material_emission(u64, Color, f32);
        set_material_two_sided(u64, bool);
        set_material_tiling(u64, f32);
        set_material_layers(u64, u64, Vec<MaterialLayer>);
        set_material_surface(u64, u64, &[u8]);
        write_instances(u64, u32, &[u8]);
        keep_apart(u64, u64);
        truncate_batch(u64, u32);
        place_owners(&[u8], &[u8]);
        hide_owners(&[u8], bool);
        remove_owners(&[u8]);
        clear_owners();
        set_environment(Environment);
        set_sky(Sky);
        set_height_fog(f32, f32, f32);
        set_exposure(f32, ToneCurve);
        set_bloom(f32);
        set_ambient_occlusion(f32, f32);
        set_lights(&[u8]);
        set_outline(u64, &[u8]);
        owners_within(u64, (u32, u32, u32, u32), &mut Sink<'_>);
        show_view(u64);
        draw_overlay(&[u8], &[u8], Vec<OverlayDraw>, f32);
        finish();
    }
    answer! { Option<Bounds> => |_| None; bounds_of(&[u8]); }
    answer! { Option<SurfaceHit> => |_| None; cast_ray(Vec3, Vec3, &[u8]); }
    answer! { u64 => |_| 0; pick(u64, u32, u32); }
    answer! { String => |_| json!({ "device": "none" }).to_string(); statistics(); }

    fn epoch(&mut self) -> Result<u32> {
        Ok(self.epoch)
    }

    fn lose_device(&mut self) -> Result<()> {
        // Above the epochs that the kernel gives.
        self.epoch = self.epoch.wrapping_add(1 << 14);
        self.views.clear();
        self.effects.clear();
        Ok(())
    }

    fn destroy(&mut self, handle: u64) -> Result<()> {
        self.views.remove(&handle);
        Ok(())
    }

    fn draw_view(&mut self, view: u64, _camera: Camera, width: u32, height: u32) -> Result<()> {
        self.views.insert(view, u64::from(width) * u64::from(height));
        Ok(())
    }

    fn read_view(&mut self, view: u64, pixels: &mut Sink<'_>) -> Result<()> {
        let count = self.views.get(&view).ok_or_else(|| Error::invalid("the view has never been drawn"))?;
        pixels.grow::<[u8; 4]>(within_limit(count.saturating_mul(4))? / 4).map(|pixels| pixels.fill([0, 0, 0, 255]))
    }
}

impl effects::Provider for Nothing {
    answer! {
        () => |_| ();
        write_buffer(&str, &str, u64, &[u8]);
        set_texture(&str, &str, u64);
        set_counts(&str, &str, u32, u32, u32);
    }

    fn install(&mut self, effect: &str, description: &str, _shaders: Vec<ShaderFile>) -> Result<()> {
        self.effects.insert(self.effect_key(effect)?, serde_json::from_str(description)?);
        Ok(())
    }

    fn keep(&mut self, effect: &str) -> Result<bool> {
        Ok(self.effects.contains_key(&self.effect_key(effect)?))
    }

    fn read_buffer(&mut self, effect: &str, name: &str, bytes: &mut Sink<'_>) -> Result<()> {
        let size = self.effects.get(&self.effect_key(effect)?).and_then(|effect| effect.buffers.get(name));
        let size = size.ok_or_else(|| Error::not_found(format!("the effect `{effect}` has no buffer `{name}`")))?;
        bytes.grow::<u8>(within_limit(*size)?).map(|bytes| bytes.fill(0))
    }
}
