//! Drawing the shadow maps. One that would come out as it already is stays.

use mortise_sdk::Result;
use mortise_sdk::glam::Mat4;
use wgpu::{LoadOp, Operations, StoreOp};

use super::culling::{Culler, Setting};
use super::globals::Layered;
use crate::camera::{Frustum, Vantage};
use crate::pipelines::Purpose;
use crate::recorder::Recorder;

/// All that a map depends on besides its matrix: the scene's shapes, which of them are shown apart, and game time if a
/// surface shader may bend them.
pub type Casters = (u64, u64, Option<f32>);

/// What each layer of a texture of shadow maps holds.
#[derive(Default)]
pub struct Cast(Vec<Option<(Mat4, Casters)>>);

/// What all of a view's maps are drawn with.
pub struct Casting<'a, 'b> {
    pub recorder: &'a mut Recorder<'b>,
    pub culler: &'a mut Culler,
    pub setting: Setting<'a>,
    pub frame: &'a wgpu::BindGroup,
    pub casters: Casters,
}

impl Casting<'_, '_> {
    pub fn draw(
        &mut self,
        name: &str,
        maps: &Layered,
        cast: &mut Cast,
        wanted: impl Iterator<Item = (Mat4, Vantage)>,
    ) -> Result<()> {
        cast.0.resize(maps.layers.len(), None);
        for (((matrix, vantage), map), held) in wanted.zip(&maps.layers).zip(&mut cast.0) {
            if held.replace((matrix, self.casters)) == Some((matrix, self.casters)) {
                continue;
            }
            let frustum = Frustum::new(matrix);
            let solids =
                self.setting.in_sight(&frustum).filter(|batch| !batch.material.borrow().is_blended()).collect();
            let culled = self.culler.cull(self.recorder, self.setting, &frustum, vantage, solids)?;
            let mut pass = self.recorder.render(
                name,
                None,
                Some((map, Operations { load: LoadOp::Clear(1.0), store: StoreOp::Store })),
            );
            self.setting.begin(&mut pass, self.frame, matrix);
            culled.draw(&mut pass, self.setting, Purpose::Shadow);
        }
        Ok(())
    }
}
