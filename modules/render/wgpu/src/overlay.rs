//! What goes on the window in one frame: a view that fills it, and flat triangles over that.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use mortise_sdk::api::renderer::OverlayDraw;
use mortise_sdk::render::OverlayVertex;
use mortise_sdk::{Error, Result};

use crate::check;
use crate::gpu::Gpu;
use crate::pipelines::{Key, Pipelines};
use crate::recorder::cleared;
use crate::store::texture::Texture;
use crate::store::{Resource, Scene};
use crate::view::View;

/// Held until the frame is presented, since a caller may destroy its handle before then.
enum Picture {
    Texture(Rc<Texture>),
    View(Rc<RefCell<View>>),
}

impl Picture {
    /// None for a view that was never drawn.
    fn binding(&self) -> Option<wgpu::BindGroup> {
        match self {
            Self::Texture(texture) => Some(texture.flat.clone()),
            Self::View(view) => view.borrow().drawn().ok().map(|targets| targets.flat.clone()),
        }
    }
}

struct Run {
    picture: Picture,
    indices: Range<u32>,
    clip: (u32, u32, u32, u32),
}

#[derive(Default)]
pub struct Overlay {
    /// Something was asked for, if only to clear the window.
    wanted: bool,
    background: Option<Picture>,
    /// With positions in pixels.
    vertices: Vec<OverlayVertex>,
    indices: Vec<u32>,
    runs: Vec<Run>,
}

impl Overlay {
    pub fn is_wanted(&self) -> bool {
        self.wanted
    }

    pub fn show(&mut self, view: Rc<RefCell<View>>) {
        (self.wanted, self.background) = (true, Some(Picture::View(view)));
    }

    /// Adds triangles on top of those that the frame already has.
    pub fn add(
        &mut self,
        scene: &Scene,
        vertices: &[OverlayVertex],
        indices: &[u32],
        draws: &[OverlayDraw],
        pixels_per_point: f32,
    ) -> Result<()> {
        if !(pixels_per_point > 0.0 && pixels_per_point.is_finite()) {
            return Err(
                Error::invalid(format!("`pixels-per-point` is {pixels_per_point}")).with_hint("make it more than 0")
            );
        }
        check::triangles(indices, vertices.len())?;
        for vertex in vertices {
            check::finite("a vertex of the overlay", [vertex.position, vertex.uv].as_flattened())?;
        }
        let (first_vertex, first_index) = (self.vertices.len() as u32, self.indices.len() as u32);
        let run = |draw: &OverlayDraw| {
            let end = draw.first_index.saturating_add(draw.index_count);
            if end as usize > indices.len() {
                return Err(Error::invalid(format!("a draw ends at index {end}, but there are {}", indices.len())));
            }
            let picture = match scene.resources.get(draw.texture) {
                Ok(Resource::Texture(texture)) => Picture::Texture(Rc::clone(texture)),
                Ok(Resource::View(view)) => Picture::View(Rc::clone(view)),
                Ok(other) => return Err(other.is_not("texture or a view", draw.texture)),
                // One panel's stale picture must not blank the whole interface.
                Err(_) => return Ok(None),
            };
            Ok(Some(Run { picture, indices: first_index + draw.first_index..first_index + end, clip: draw.clip }))
        };
        self.runs.extend(draws.iter().map(run).collect::<Result<Vec<_>>>()?.into_iter().flatten());
        self.indices.extend(indices.iter().map(|index| first_vertex + index));
        let in_pixels = |vertex: &OverlayVertex| OverlayVertex {
            position: vertex.position.map(|at| at * pixels_per_point),
            ..*vertex
        };
        self.vertices.extend(vertices.iter().map(in_pixels));
        self.wanted = true;
        Ok(())
    }

    pub fn draw(mut self, gpu: &Gpu, pipelines: &Pipelines, target: &wgpu::Texture) -> Result<()> {
        let (width, height) = (target.width(), target.height());
        let view = target.create_view(&wgpu::TextureViewDescriptor::default());
        let mut attachment = cleared(&view);
        attachment.ops.load = wgpu::LoadOp::Clear(wgpu::Color::BLACK);
        let mut recorder = gpu.record();
        let mut pass = recorder.render("window", Some(attachment), None);
        if let Some(binding) = self.background.as_ref().and_then(Picture::binding) {
            pass.set_pipeline(&pipelines.get(gpu, Key::Fill(target.format())));
            pass.set_bind_group(0, &binding, &[]);
            pass.draw(0..3, 0..1);
        }
        if !self.indices.is_empty() {
            for OverlayVertex { position: [x, y], .. } in &mut self.vertices {
                (*x, *y) = (2.0 * *x / width as f32 - 1.0, 1.0 - 2.0 * *y / height as f32);
            }
            let vertices =
                gpu.filled_buffer("overlay", bytemuck::cast_slice(&self.vertices), wgpu::BufferUsages::VERTEX);
            let indices = gpu.filled_buffer("overlay", bytemuck::cast_slice(&self.indices), wgpu::BufferUsages::INDEX);
            pass.set_pipeline(&pipelines.get(gpu, Key::Overlay(target.format())));
            pass.set_vertex_buffer(0, vertices.slice(..));
            pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
            for Run { picture, indices, clip: (left, top, right, bottom) } in self.runs {
                let (right, bottom) = (right.min(width), bottom.min(height));
                if let Some(binding) = picture.binding().filter(|_| left < right && top < bottom) {
                    pass.set_scissor_rect(left, top, right - left, bottom - top);
                    pass.set_bind_group(0, &binding, &[]);
                    pass.draw_indexed(indices, 0, 0..1);
                }
            }
        }
        drop(pass);
        recorder.submit()
    }
}
