//! The window's surface, kept in step with the window's size.

use std::ffi::c_void;
use std::num::{NonZeroIsize, NonZeroU32};
use std::ptr::{self, NonNull};

use mortise_sdk::api::window::{RawHandles, System, Window};
use mortise_sdk::{Error, Result};
use raw_window_handle as raw;

use crate::gpu::Gpu;

pub struct Screen {
    instance: wgpu::Instance,
    window: Window,
    /// None until it is first made, and after it was lost.
    surface: Option<wgpu::Surface<'static>>,
    /// The size that the surface is set up for, if that is still good.
    size: Option<(u32, u32)>,
}

/// What the window has to draw on.
pub enum Acquired {
    Frame(wgpu::SurfaceTexture),
    /// It is minimised or covered, and will say when that ends.
    Hidden,
    /// Not now, but soon.
    NotReady,
}

impl Screen {
    pub fn new(instance: wgpu::Instance, window: Window) -> Self {
        Self { instance, window, surface: None, size: None }
    }

    #[allow(unsafe_code, reason = "the window belongs to another library, so only its raw handles are at hand")]
    pub fn surface(&mut self) -> Result<&wgpu::Surface<'static>> {
        let surface = match self.surface.take() {
            Some(surface) => surface,
            None => {
                let (display, raw_window_handle) = raw_handles(self.window.handles()?)
                    .ok_or_else(|| Error::failed("the window's handles are empty"))?;
                let target =
                    wgpu::SurfaceTargetUnsafe::RawHandle { raw_display_handle: Some(display), raw_window_handle };
                self.size = None;
                // SAFETY: `mortise:window` promises handles that are valid in this process, of a
                // window that outlives every other module.
                unsafe { self.instance.create_surface_unsafe(target) }.map_err(|cause| {
                    Error::unavailable(format!("the window cannot be drawn on: {cause}"))
                        .with_hint("install or update the graphics driver")
                })?
            }
        };
        Ok(self.surface.insert(surface))
    }

    pub fn acquire(&mut self, gpu: &Gpu) -> Result<Acquired> {
        use wgpu::CurrentSurfaceTexture as Current;

        let state = self.window.state()?;
        if state.width == 0 || state.height == 0 {
            return Ok(Acquired::Hidden);
        }
        let most = gpu.device.limits().max_texture_dimension_2d;
        let size = (state.width.min(most), state.height.min(most));
        // A surface that is outdated or lost gets one more try, set up afresh.
        for _ in 0..2 {
            if self.size != Some(size) {
                configure(self.surface()?, gpu, size)?;
                self.size = Some(size);
            }
            match self.surface()?.get_current_texture() {
                Current::Success(frame) => return Ok(Acquired::Frame(frame)),
                Current::Suboptimal(frame) => {
                    self.size = None;
                    return Ok(Acquired::Frame(frame));
                }
                Current::Occluded => return Ok(Acquired::Hidden),
                Current::Timeout => break,
                Current::Outdated => self.size = None,
                Current::Lost => (self.surface, self.size) = (None, None),
                Current::Validation => {
                    self.size = None;
                    gpu.check()?;
                }
            }
        }
        Ok(Acquired::NotReady)
    }
}

fn configure(surface: &wgpu::Surface<'_>, gpu: &Gpu, (width, height): (u32, u32)) -> Result<()> {
    use wgpu::TextureFormat::{Bgra8Unorm, Rgba8Unorm};

    let mut config = surface.get_default_config(&gpu.adapter, width, height).ok_or_else(|| {
        Error::unavailable(format!("the graphics device `{}` cannot draw on the window", gpu.adapter.get_info().name))
            .with_hint("install or update the graphics driver")
    })?;
    // Interfaces are designed to be blended as sRGB values, which takes a format that does not convert.
    let formats = surface.get_capabilities(&gpu.adapter).formats;
    config.format =
        formats.into_iter().find(|format| matches!(format, Bgra8Unorm | Rgba8Unorm)).unwrap_or(config.format);
    config.present_mode = wgpu::PresentMode::AutoVsync;
    surface.configure(&gpu.device, &config);
    gpu.check()
}

fn raw_handles(handles: RawHandles) -> Option<(raw::RawDisplayHandle, raw::RawWindowHandle)> {
    let pointer = |address: u64| NonNull::new(ptr::with_exposed_provenance_mut::<c_void>(address as usize));
    let RawHandles { system, display, window, screen } = handles;
    Some(match system {
        System::Xlib => (
            raw::XlibDisplayHandle::new(pointer(display), screen).into(),
            raw::XlibWindowHandle::new(window as _).into(),
        ),
        System::Xcb => (
            raw::XcbDisplayHandle::new(pointer(display), screen).into(),
            raw::XcbWindowHandle::new(NonZeroU32::new(window as u32)?).into(),
        ),
        System::Wayland => (
            raw::WaylandDisplayHandle::new(pointer(display)?).into(),
            raw::WaylandWindowHandle::new(pointer(window)?).into(),
        ),
        System::Win32 => {
            let mut handle = raw::Win32WindowHandle::new(NonZeroIsize::new(window as isize)?);
            handle.hinstance = NonZeroIsize::new(display as isize);
            (raw::WindowsDisplayHandle::new().into(), handle.into())
        }
        System::AppKit => {
            (raw::AppKitDisplayHandle::new().into(), raw::AppKitWindowHandle::new(pointer(window)?).into())
        }
    })
}
