//! From the scene's light to the finished picture: occlusion, bloom, the tone curve and edge smoothing.

use wgpu::BindingResource::{Sampler, TextureView as View};
use wgpu::{TextureFormat, TextureView};

use super::globals::Globals;
use super::uniform::Uniform;
use crate::pipelines::{Key, Pipelines};
use crate::recorder::{Recorder, cleared, over};
use crate::store::texture::{ENCODED, LIGHT};
use crate::view::Targets;

/// How often the bloom is halved in size.
const BLOOM_HALVINGS: u32 = 6;

pub struct Post<'a> {
    pub pipelines: &'a Pipelines,
    pub globals: &'a Globals,
    pub targets: &'a Targets,
}

impl Post<'_> {
    pub fn measure_depth(&self, recorder: &mut Recorder<'_>, metres: &TextureView) {
        let bound = [self.globals.uniform.as_entire_binding(), View(&self.targets.depth), View(metres)];
        recorder.dispatch("depth", &self.pipelines.kernels.depth, &bound, over(metres));
    }

    pub fn develop(&self, recorder: &mut Recorder<'_>, uniform: &Uniform, smooths_edges: bool) {
        let (gpu, targets, layouts, blank) =
            (recorder.gpu, self.targets, &self.pipelines.layouts, &self.globals.blank.encoded);
        let occlusion = if uniform.occlusion > 0.0 { self.occlusion(recorder) } else { blank.clone() };
        let bloom = if uniform.bloom > 0.0 { self.bloom(recorder) } else { blank.clone() };
        let result = if smooths_edges { targets.spare(gpu, "encoded", 0, ENCODED) } else { targets.picture.clone() };
        let view = self.globals.uniform.as_entire_binding();
        let bound =
            [view, View(&targets.light), View(&occlusion), View(&bloom), Sampler(&layouts.clamped), View(&result)];
        recorder.dispatch("tone mapping", &self.pipelines.kernels.tone, &bound, over(&result));
        if smooths_edges {
            let mut pass = recorder.render("edge smoothing", Some(cleared(&targets.picture)), None);
            pass.set_pipeline(&self.pipelines.get(gpu, Key::SmoothEdges));
            pass.set_bind_group(0, &layouts.bind_flat(gpu, &result, &layouts.clamped), &[]);
            pass.draw(0..3, 0..1);
        }
    }

    fn occlusion(&self, recorder: &mut Recorder<'_>) -> TextureView {
        let (gpu, [estimate, blur]) = (recorder.gpu, &self.pipelines.kernels.occlusion);
        let [noisy, smooth] =
            ["noisy occlusion", "occlusion"].map(|name| self.targets.spare(gpu, name, 1, TextureFormat::Rgba8Unorm));
        let (view, metres) = (self.globals.uniform.as_entire_binding(), self.targets.metres(gpu));
        recorder.dispatch("occlusion", estimate, &[view.clone(), View(&metres), View(&noisy)], over(&noisy));
        recorder.dispatch("occlusion", blur, &[view, View(&metres), View(&smooth), View(&noisy)], over(&smooth));
        smooth
    }

    fn bloom(&self, recorder: &mut Recorder<'_>) -> TextureView {
        let (gpu, [brights, shrink, grow]) = (recorder.gpu, &self.pipelines.kernels.bloom);
        let (sampler, mut last) = (Sampler(&self.pipelines.layouts.clamped), self.targets.light.clone());
        let shrunk = |halvings| self.targets.spare(gpu, "shrunk bloom", halvings, LIGHT);
        for halvings in 1..=BLOOM_HALVINGS {
            let (kernel, next) = (if halvings == 1 { brights } else { shrink }, shrunk(halvings));
            recorder.dispatch("bloom", kernel, &[View(&last), sampler.clone(), View(&next)], over(&next));
            last = next;
        }
        for halvings in (1..BLOOM_HALVINGS).rev() {
            let next = self.targets.spare(gpu, "bloom", halvings, LIGHT);
            recorder.dispatch(
                "bloom",
                grow,
                &[View(&last), sampler.clone(), View(&next), View(&shrunk(halvings))],
                over(&next),
            );
            last = next;
        }
        last
    }
}
