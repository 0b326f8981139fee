//! The device, with its errors turned into values.

use std::sync::{Arc, Mutex, OnceLock, PoisonError, mpsc};

use mortise_sdk::{Error, Result, log};

const DRIVER_HINT: &str = if cfg!(any(windows, target_vendor = "apple")) {
    "install or update the graphics driver"
} else {
    "install a Vulkan driver; on Debian and Ubuntu the package `mesa-vulkan-drivers` has one that needs no GPU"
};

pub struct Gpu {
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// The first error since the last [`Self::check`]. Later ones are mostly its echoes.
    error: Arc<Mutex<Option<Error>>>,
    loss: Arc<OnceLock<String>>,
}

impl Gpu {
    pub fn open(instance: &wgpu::Instance, surface: Option<&wgpu::Surface<'_>>) -> Result<Self> {
        let adapter = pollster::block_on(instance.request_adapter(&wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance),
            compatible_surface: surface,
            ..Default::default()
        }))
        .map_err(|cause| {
            log::debug!("{cause}");
            Error::unavailable("no graphics device was found").with_hint(DRIVER_HINT)
        })?;
        let name = adapter.get_info().name;
        let descriptor = wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).map_err(|cause| {
            Error::unavailable(format!("the graphics device `{name}` cannot be opened: {cause}")).with_hint(DRIVER_HINT)
        })?;
        log::debug!("drawing with {name}");

        let gpu = Self { adapter, device, queue, error: Arc::default(), loss: Arc::default() };
        let (error, loss) = (Arc::clone(&gpu.error), Arc::clone(&gpu.loss));
        gpu.device.on_uncaptured_error(Arc::new(move |cause| {
            error.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_with(|| describe(&cause));
        }));
        gpu.device.set_device_lost_callback(move |_, cause| {
            loss.get_or_init(|| cause);
        });
        Ok(gpu)
    }

    /// Fails if the device refused anything since the last check.
    pub fn check(&self) -> Result<()> {
        self.error.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(Ok(()), Err)
    }

    /// Why the device is gone, if it is.
    pub fn loss(&self) -> Option<&str> {
        self.loss.get().map(String::as_str)
    }

    pub fn lose(&self) {
        self.device.destroy();
        // The loss is announced from a poll, which may well fail on a device that is gone.
        _ = self.device.poll(wgpu::PollType::wait_indefinitely());
    }

    pub fn is_software(&self) -> bool {
        self.adapter.get_info().device_type == wgpu::DeviceType::Cpu
    }

    /// Refuses a picture with no pixels, or with more than the device can hold.
    pub fn check_size(&self, what: &str, width: u32, height: u32) -> Result<()> {
        let most = self.device.limits().max_texture_dimension_2d;
        let message = || format!("a {what} cannot be {width} x {height} pixels");
        let hint = || format!("keep each side from 1 to {most}");
        if width == 0 || height == 0 {
            Err(Error::invalid(message()).with_hint(hint()))
        } else if width > most || height > most {
            Err(Error::limit(message()).with_hint(hint()))
        } else {
            Ok(())
        }
    }

    /// The most bytes that one buffer can hold.
    pub fn buffer_limit(&self) -> usize {
        usize::try_from(self.device.limits().max_buffer_size).unwrap_or(usize::MAX)
    }

    /// A zeroed buffer that can be written to.
    pub fn buffer(&self, label: &str, size: usize, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size: size as u64,
            usage: usage | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        })
    }

    /// A buffer that holds `bytes`, whose length is a multiple of 4.
    pub fn filled_buffer(&self, label: &str, bytes: &[u8], usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let buffer = self.buffer(label, bytes.len(), usage);
        self.queue.write_buffer(&buffer, 0, bytes);
        buffer
    }

    /// A bind group whose bindings are numbered from 0.
    pub fn bind(&self, layout: &wgpu::BindGroupLayout, resources: &[wgpu::BindingResource<'_>]) -> wgpu::BindGroup {
        let entry = |(binding, resource)| wgpu::BindGroupEntry { binding, resource };
        let entries: Vec<_> = (0..).zip(resources.iter().cloned()).map(entry).collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
    }

    pub fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&wgpu::CommandEncoderDescriptor::default())
    }

    pub fn submit(&self, encoder: wgpu::CommandEncoder) -> Result<()> {
        self.queue.submit([encoder.finish()]);
        self.check()
    }

    /// Waits for all drawing, then hands over a texture's rows from the top.
    pub fn read(&self, texture: &wgpu::Texture, mut take_row: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let failed = |cause: &dyn std::fmt::Display| Error::failed(format!("the picture cannot be read back: {cause}"));
        let row_size = texture.width() * texture.format().block_copy_size(None).unwrap_or(4);
        let stride = row_size.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let size = stride as usize * texture.height() as usize;
        let buffer = self.buffer("read-back", size, wgpu::BufferUsages::MAP_READ);
        let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(stride), rows_per_image: None };
        let mut encoder = self.encoder();
        let destination = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
        encoder.copy_texture_to_buffer(texture.as_image_copy(), destination, texture.size());
        self.submit(encoder)?;

        let (sender, mapped) = mpsc::channel();
        buffer.map_async(wgpu::MapMode::Read, .., move |outcome| _ = sender.send(outcome));
        self.device.poll(wgpu::PollType::wait_indefinitely()).map_err(|cause| failed(&cause))?;
        mapped.try_recv().map_err(|cause| failed(&cause))?.map_err(|cause| failed(&cause))?;
        let bytes = buffer.get_mapped_range(..).map_err(|cause| failed(&cause))?;
        bytes.chunks(stride as usize).try_for_each(|row| take_row(&row[..row_size as usize]))
    }
}

fn describe(cause: &wgpu::Error) -> Error {
    match cause {
        wgpu::Error::OutOfMemory { .. } => Error::limit("the graphics device is out of memory")
            .with_hint("use smaller textures or a smaller window, or lower the renderer's `shadow-size` setting"),
        _ => Error::failed(format!("the graphics device refused a command: {}", cause.to_string().trim())),
    }
}

/// Begins a pass that draws on at most one colour target and one depth target.
pub fn begin_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    color: Option<wgpu::RenderPassColorAttachment<'_>>,
    depth: Option<(&wgpu::TextureView, wgpu::Operations<f32>)>,
) -> wgpu::RenderPass<'a> {
    let colors = [color];
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: if colors[0].is_some() { &colors } else { &[] },
        depth_stencil_attachment: depth.map(|(view, operations)| wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops: Some(operations),
            stencil_ops: None,
        }),
        ..Default::default()
    })
}

/// A colour target that starts as zeros.
pub fn cleared(view: &wgpu::TextureView) -> wgpu::RenderPassColorAttachment<'_> {
    wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: wgpu::Operations::default() }
}
