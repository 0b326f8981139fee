//! The device, with its errors turned into values.

use std::cell::{Cell, OnceCell, RefCell};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, mpsc};

use mortise_sdk::{Error, Result, log};

use crate::meter::Meter;

/// The most threads that one dispatch of 256 a group can have.
const MOST_THREADS: usize = 65_535 * 256;
/// More helper threads than this only wait for memory.
const MOST_HELPERS: u32 = 8;
const DRIVER_HINT: &str = if cfg!(any(windows, target_vendor = "apple")) {
    "install or update the graphics driver"
} else {
    "install a Vulkan driver; on Debian and Ubuntu the package `mesa-vulkan-drivers` has one that needs no GPU"
};

pub struct Gpu {
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub meter: RefCell<Meter>,
    pub pipelines_compiled: Cell<usize>,
    /// Commands that go with the next submission.
    pub waiting: RefCell<Vec<wgpu::CommandBuffer>>,
    /// The first error since the last [`Self::check`]. Later ones are mostly its echoes.
    error: Arc<Mutex<Option<Error>>>,
    loss: Arc<OnceLock<String>>,
    cores: u32,
    threads: OnceCell<Option<rayon::ThreadPool>>,
}

impl Gpu {
    pub fn open(instance: &wgpu::Instance, surface: Option<&wgpu::Surface<'_>>, cores: u32) -> Result<Self> {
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
        let timing = adapter.features() & wgpu::Features::TIMESTAMP_QUERY;
        let descriptor = wgpu::DeviceDescriptor {
            required_features: wgpu::Features::INDIRECT_FIRST_INSTANCE | timing,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).map_err(|cause| {
            Error::unavailable(format!("the graphics device `{name}` cannot be opened: {cause}")).with_hint(DRIVER_HINT)
        })?;
        log::debug!("drawing with {name}");

        let (meter, pipelines_compiled, waiting, error, loss, threads) = Default::default();
        let gpu = Self { adapter, device, queue, meter, pipelines_compiled, waiting, error, loss, cores, threads };
        let (error, loss) = (Arc::clone(&gpu.error), Arc::clone(&gpu.loss));
        gpu.device.on_uncaptured_error(Arc::new(move |cause| {
            error.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_with(|| describe(&cause));
        }));
        gpu.device.set_device_lost_callback(move |_, cause| {
            loss.get_or_init(|| cause);
        });
        Ok(gpu)
    }

    /// Threads to share work with, which start when first asked for. None with one core.
    pub fn threads(&self) -> Option<&rayon::ThreadPool> {
        let start = || rayon::ThreadPoolBuilder::new().num_threads(self.cores.min(MOST_HELPERS) as usize).build().ok();
        self.threads.get_or_init(|| (self.cores > 1).then(start)?).as_ref()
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

    /// The most bytes that a shader can be given in one buffer.
    pub fn buffer_limit(&self) -> usize {
        let limits = self.device.limits();
        usize::try_from(limits.max_buffer_size.min(limits.max_storage_buffer_binding_size)).unwrap_or(usize::MAX) & !3
    }

    /// Refuses more items of `size` bytes than one buffer holds, or one dispatch handles.
    pub fn check_count(&self, what: &str, count: usize, size: usize) -> Result<()> {
        let most = (self.buffer_limit() / size).min(MOST_THREADS);
        if count > most {
            return Err(Error::limit(format!("{count} {what} are too many for the device"))
                .with_hint(format!("keep to {most}")));
        }
        Ok(())
    }

    /// The bytes that are allocated on the device, where its driver tells.
    pub fn bytes(&self) -> Option<u64> {
        self.device.generate_allocator_report().map(|report| report.total_allocated_bytes)
    }

    pub fn wait(&self) -> Result<()> {
        self.flush()?;
        let waited = self.device.poll(wgpu::PollType::wait_indefinitely());
        waited.map(drop).map_err(|cause| Error::failed(format!("the graphics device did not finish: {cause}")))
    }

    pub fn shader(&self, label: &str, text: &str) -> wgpu::ShaderModule {
        let source = wgpu::ShaderSource::Wgsl(text.into());
        self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(label), source })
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

    /// Waits for all drawing, then hands over a texture's rows from the top.
    pub fn read(&self, texture: &wgpu::Texture, mut take_row: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let row_size = texture.width() * texture.format().block_copy_size(None).unwrap_or(4);
        let stride = row_size.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(stride), rows_per_image: None };
        let bytes = self.fetch(stride as usize * texture.height() as usize, |encoder, buffer| {
            encoder.copy_texture_to_buffer(
                texture.as_image_copy(),
                wgpu::TexelCopyBufferInfo { buffer, layout },
                texture.size(),
            );
        })?;
        bytes.chunks(stride as usize).try_for_each(|row| take_row(&row[..row_size as usize]))
    }

    /// Has `copy` fill a buffer of `size` bytes, and waits for that.
    pub fn fetch(
        &self,
        size: usize,
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) -> Result<wgpu::BufferView> {
        let failed = |cause: &dyn std::fmt::Display| Error::failed(format!("the device cannot be read back: {cause}"));
        let (buffer, mut recorder) = (self.buffer("read-back", size, wgpu::BufferUsages::MAP_READ), self.record());
        copy(&mut recorder.encoder, &buffer);
        recorder.submit()?;
        let (sender, mapped) = mpsc::channel();
        buffer.map_async(wgpu::MapMode::Read, .., move |outcome| _ = sender.send(outcome));
        self.wait()?;
        mapped.try_recv().map_err(|cause| failed(&cause))?.map_err(|cause| failed(&cause))?;
        buffer.get_mapped_range(..).map_err(|cause| failed(&cause))
    }
}

/// A buffer for shaders that is replaced by a larger one when it is too small.
pub struct Growing {
    pub buffer: wgpu::Buffer,
}

impl Growing {
    pub fn new(gpu: &Gpu) -> Self {
        Self::of_size(gpu, 256)
    }

    fn of_size(gpu: &Gpu, size: usize) -> Self {
        use wgpu::BufferUsages as Usages;
        Self { buffer: gpu.buffer("growing", size, Usages::STORAGE | Usages::COPY_SRC) }
    }

    /// Makes room for `size` bytes. If that takes a new buffer, of zeros, it gives the old one.
    pub fn reserve(&mut self, gpu: &Gpu, size: usize) -> Option<wgpu::Buffer> {
        let roomy = || Self::of_size(gpu, (size + size / 2).next_multiple_of(4).min(gpu.buffer_limit()));
        (size as u64 > self.buffer.size()).then(|| std::mem::replace(self, roomy()).buffer)
    }

    /// The same, keeping what it holds.
    pub fn extend(&mut self, gpu: &Gpu, size: usize) -> Result<()> {
        let Some(old) = self.reserve(gpu, size) else { return Ok(()) };
        let mut recorder = gpu.record();
        recorder.encoder.copy_buffer_to_buffer(&old, 0, &self.buffer, 0, old.size());
        recorder.submit()
    }
}

fn describe(cause: &wgpu::Error) -> Error {
    match cause {
        wgpu::Error::OutOfMemory { .. } => Error::limit("the graphics device is out of memory")
            .with_hint("use smaller textures or a smaller window, or lower the renderer's `quality` setting"),
        _ => Error::failed(format!("the graphics device refused a command: {}", cause.to_string().trim())),
    }
}
