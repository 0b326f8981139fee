//! The sprites in the renderer.

use std::collections::HashMap;

use mortise_drawing::{Finish, Geometry, Resource, Texture};
use mortise_sdk::Result;
use mortise_sdk::api::renderer::Renderer;
use mortise_sdk::assets::{Alpha, Material, Wrap};
use mortise_sdk::glam::{Affine3A, DAffine2, DVec2, UVec2, Vec2, Vec3, Vec4};
use mortise_sdk::render::Instance;

use crate::costume::Picture;
use crate::sprite::{HALF, STEPS_A_METRE, Sprite};

pub struct Show {
    renderer: Renderer,
    square: Resource,
    /// By the address of a picture, or 0 for plain colour: its batch, and what that holds.
    batches: HashMap<usize, (Resource, Vec<Instance>)>,
}

/// From the unit square to metres.
fn in_metres(steps: DAffine2) -> Affine3A {
    let [x, y, origin] =
        steps.to_cols_array_2d().map(|column| (DVec2::from(column) / STEPS_A_METRE).as_vec2().extend(0.0).into());
    Affine3A::from_cols(x, y, Vec3::Z.into(), origin)
}

impl Show {
    pub fn new(renderer: Renderer) -> Result<Self> {
        let mut square = Geometry::default();
        [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE].into_iter().for_each(|uv| square.vertex(uv.extend(0.0), Vec3::Z, uv));
        square.join_grid(2, 2);
        Ok(Self { renderer, square: square.upload(renderer)?, batches: HashMap::new() })
    }

    /// Call it before pictures are dropped.
    pub fn clear(&mut self) {
        self.batches.clear();
    }

    fn batch(&self, picture: Option<&Picture>) -> Result<Resource> {
        let (renderer, pixelated) = (self.renderer, picture.is_some_and(|picture| picture.is_bitmap));
        let values = Material {
            alpha: Alpha::Blend,
            two_sided: true,
            unlit: true,
            pixelated,
            wrap: [Wrap::Clamp; 2],
            ..Material::default()
        };
        let mut finish = Finish { values, ..Finish::default() };
        if let Some(&Picture { size: size @ UVec2 { x, y }, ref pixels, .. }) = picture {
            finish.textures[0] = Some(
                Texture { resource: Resource::new(renderer, renderer.create_texture(x, y, pixels, true)?), size }
                    .into(),
            );
        }
        Ok(Resource::new(renderer, renderer.create_batch(self.square.handle(), finish.upload(renderer)?.handle())?))
    }

    /// With `is_framed`, all outside the stage is covered.
    pub fn draw<'a>(&mut self, sprites: impl Iterator<Item = (u64, &'a Sprite)>, is_framed: bool) -> Result<()> {
        let plain = |least: DVec2, size: DVec2, color: Vec4, layer| Instance {
            layer,
            ..Instance::new(in_metres(DAffine2::from_scale_angle_translation(size, 0.0, least)), color, 0)
        };
        let bar = |side: DVec2| {
            plain(side * (HALF + 2000.0) - 2000.0, DVec2::splat(4000.0), Vec4::new(0.01, 0.011, 0.016, 1.0), i32::MAX)
        };
        let bars = [DVec2::X, DVec2::Y, DVec2::NEG_X, DVec2::NEG_Y].map(bar).into_iter().filter(|_| is_framed);
        let mut wanted =
            HashMap::from([(0, (None, Vec::from_iter(bars.chain([plain(-HALF, 2.0 * HALF, Vec4::ONE, -2)]))))]);
        for (entity, sprite) in sprites.filter(|(_, sprite)| sprite.is_visible) {
            let Some(picture) = sprite.picture() else { continue };
            let matrix = in_metres(sprite.matrix(picture) * DAffine2::from_scale(picture.size.as_dvec2()));
            let tint = Vec3::splat((1.0 + sprite.brightness as f32 / 100.0).powf(2.2))
                .extend(1.0 - sprite.ghost as f32 / 100.0);
            let instance = Instance {
                layer: if entity == 0 { -1 } else { sprite.layer as i32 },
                ..Instance::new(matrix, tint, entity)
            };
            let (_, instances) =
                wanted.entry(std::ptr::from_ref(picture).addr()).or_insert((Some(picture), Vec::new()));
            instances.extend(Some(instance).filter(Instance::is_finite));
        }
        self.batches.keys().for_each(|key| _ = wanted.entry(*key).or_default());
        for (key, (picture, instances)) in wanted {
            let (batch, sent) =
                self.batches.remove(&key).map_or_else(|| self.batch(picture).map(|batch| (batch, Vec::new())), Ok)?;
            if instances != sent {
                self.renderer.truncate_batch(batch.handle(), instances.len().min(sent.len()) as u32)?;
                self.renderer.write_instances(batch.handle(), 0, &instances)?;
            }
            self.batches.insert(key, (batch, instances));
        }
        Ok(())
    }
}
