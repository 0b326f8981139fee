//! The least that a program on winit, wgpu and egui does: it opens a window, presents a label and a button, says so
//! and ends. It has Mortise's versions of those crates, and a painter of its own because egui-wgpu has none for them.

use std::error::Error;
use std::sync::Arc;

use egui::epaint::{ImageData, Primitive, Vertex};
use wgpu::util::DeviceExt;
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

const SHADER: &str = "
@group(0) @binding(0) var atlas: texture_2d<f32>;
@group(0) @binding(1) var smooth_sampler: sampler;
override WIDTH: f32;
override HEIGHT: f32;
struct Corner { @builtin(position) clip: vec4f, @location(0) uv: vec2f, @location(1) color: vec4f }
@vertex fn place(@location(0) at: vec2f, @location(1) uv: vec2f, @location(2) color: vec4f) -> Corner {
    return Corner(vec4(2.0 * at.x / WIDTH - 1.0, 1.0 - 2.0 * at.y / HEIGHT, 0.0, 1.0), uv, color);
}
@fragment fn paint(corner: Corner) -> @location(0) vec4f {
    return corner.color * textureSample(atlas, smooth_sampler, corner.uv);
}";

fn show(event_loop: &ActiveEventLoop) -> Result<(), Box<dyn Error>> {
    let screen = event_loop.primary_monitor().ok_or("there is no screen")?.size();
    let window = Arc::new(event_loop.create_window(Window::default_attributes().with_inner_size(screen))?);
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let (surface, size) = (instance.create_surface(Arc::clone(&window))?, window.inner_size());
    let options = wgpu::RequestAdapterOptions { compatible_surface: Some(&surface), ..Default::default() };
    let adapter = pollster::block_on(instance.request_adapter(&options))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor::default()))?;
    let configuration =
        surface.get_default_config(&adapter, size.width, size.height).ok_or("the window cannot be drawn on")?;
    surface.configure(&device, &configuration);

    let context = egui::Context::default();
    let screen_rect =
        Some(egui::Rect::from_min_size(egui::Pos2::ZERO, egui::vec2(size.width as f32, size.height as f32)));
    let output = context
        .run_ui(egui::RawInput { screen_rect, ..Default::default() }, |ui| _ = (ui.label("Hello"), ui.button("World")));
    let ImageData::Color(image) = &output.textures_delta.set.values().flatten().next().ok_or("there is no font")?.image;
    let description = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: image.size[0] as u32, height: image.size[1] as u32, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
        texture_binding_view_dimension: None,
    };
    let atlas =
        device.create_texture_with_data(&queue, &description, Default::default(), bytemuck::cast_slice(&image.pixels));

    let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(SHADER.into()),
    });
    let constants = [("WIDTH", size.width.into()), ("HEIGHT", size.height.into())];
    let options = || wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };
    let attributes = wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Unorm8x4];
    let layout = wgpu::VertexBufferLayout {
        array_stride: size_of::<Vertex>() as u64,
        step_mode: Default::default(),
        attributes: &attributes,
    };
    let target = wgpu::ColorTargetState {
        blend: Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
        ..configuration.format.into()
    };
    let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module: &module,
            entry_point: None,
            compilation_options: options(),
            buffers: &[Some(layout)],
        },
        fragment: Some(wgpu::FragmentState {
            module: &module,
            entry_point: None,
            compilation_options: options(),
            targets: &[Some(target)],
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
    let (view, sampler) = (atlas.create_view(&Default::default()), device.create_sampler(&Default::default()));
    let entries = [(0, wgpu::BindingResource::TextureView(&view)), (1, wgpu::BindingResource::Sampler(&sampler))];
    let entries = entries.map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource });
    let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &entries,
    });

    let (wgpu::CurrentSurfaceTexture::Success(frame) | wgpu::CurrentSurfaceTexture::Suboptimal(frame)) =
        surface.get_current_texture()
    else {
        return Err("the window gave no picture to draw on".into());
    };
    let (view, mut encoder) =
        (frame.texture.create_view(&Default::default()), device.create_command_encoder(&Default::default()));
    let canvas = wgpu::RenderPassColorAttachment {
        view: &view,
        depth_slice: None,
        resolve_target: None,
        ops: Default::default(),
    };
    let mut pass = encoder
        .begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments: &[Some(canvas)], ..Default::default() });
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &group, &[]);
    for clipped in context.tessellate(output.shapes.clone(), 1.0) {
        let Primitive::Mesh(mesh) = clipped.primitive else { continue };
        let buffer = |contents, usage| {
            device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
        };
        pass.set_vertex_buffer(0, buffer(bytemuck::cast_slice(&mesh.vertices), wgpu::BufferUsages::VERTEX).slice(..));
        pass.set_index_buffer(
            buffer(bytemuck::cast_slice(&mesh.indices), wgpu::BufferUsages::INDEX).slice(..),
            wgpu::IndexFormat::Uint32,
        );
        pass.draw_indexed(0..mesh.indices.len() as u32, 0, 0..1);
    }
    drop(pass);
    queue.submit([encoder.finish()]);
    queue.present(frame);
    println!("presented");
    std::process::exit(0)
}

struct Bare;

impl ApplicationHandler for Bare {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        show(event_loop).unwrap_or_else(|error| eprintln!("error: {error}"));
        event_loop.exit();
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, _: WindowEvent) {}
}

fn main() -> Result<(), Box<dyn Error>> {
    Ok(EventLoop::new()?.run_app(&mut Bare)?)
}
