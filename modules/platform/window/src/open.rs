//! The open window and its event loop.

use std::time::Duration;

use mortise_sdk::api::window::WindowState;
use mortise_sdk::{Error, Result};
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::{DeviceEvent, DeviceId, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::monitor::MonitorHandle;
use winit::platform::pump_events::{EventLoopExtPumpEvents, PumpStatus};
use winit::window::{Fullscreen, Theme, Window, WindowId};

use crate::capture::Capture;
use crate::input::InputLog;
use crate::{Settings, platform};

const SMALLEST: LogicalSize<u32> = LogicalSize::new(320, 200);
/// The longest side in points when the screen's size is unknown.
const LONGEST_SIDE: u32 = 4096;

pub struct OpenWindow {
    // Dropped before the event loop that it belongs to.
    window: Window,
    event_loop: EventLoop<()>,
    input: InputLog,
    capture: Capture,
    close_requested: bool,
    active: bool,
    /// No window manager will hand it the keyboard, and it has not yet taken it.
    must_take_focus: bool,
}

impl OpenWindow {
    pub fn new(settings: Settings, epoch: u32) -> Result<Self> {
        let mut event_loop = platform::event_loop()?;
        let mut opener = Opener { settings, opened: None };
        let window = loop {
            let status = event_loop.pump_app_events(Some(Duration::ZERO), &mut opener);
            check(status)?;
            if let Some(opened) = opener.opened.take() {
                break opened?;
            }
        };
        let input = InputLog::new(epoch, window.has_focus());
        Ok(Self {
            window,
            event_loop,
            input,
            capture: Capture::default(),
            close_requested: false,
            active: true,
            must_take_focus: true,
        })
    }

    pub fn window(&self) -> &Window {
        &self.window
    }

    pub fn resize(&self, settings: Settings) {
        // `state` tells what came of it.
        let _ = self.window.request_inner_size(fitted(settings, self.window.current_monitor()));
    }

    pub fn input(&mut self) -> &mut InputLog {
        &mut self.input
    }

    pub fn set_captured(&mut self, captured: bool) -> Result<()> {
        self.capture.set(&self.window, captured)
    }

    pub fn captured_travel(&self) -> Option<(f64, f64)> {
        self.capture.travel()
    }

    pub fn pump(&mut self, wait: Duration) -> Result<WindowState> {
        if std::mem::take(&mut self.must_take_focus) {
            platform::focus_if_unmanaged(&self.window);
        }
        let mut pump = Pump {
            window: &self.window,
            input: &mut self.input,
            capture: &mut self.capture,
            close_requested: false,
            active: false,
        };
        check(self.event_loop.pump_app_events(Some(wait), &mut pump))?;
        (self.close_requested, self.active) = (pump.close_requested, pump.active);
        self.capture.settle(&self.window);
        Ok(self.state())
    }

    pub fn state(&self) -> WindowState {
        let minimised = self.window.is_minimized() == Some(true);
        let (width, height) = if minimised { (0, 0) } else { self.window.inner_size().into() };
        let pixels_per_point = self.window.scale_factor() as f32;
        WindowState { width, height, pixels_per_point, close_requested: self.close_requested, active: self.active }
    }
}

pub fn fullscreen(settings: Settings) -> Option<Fullscreen> {
    settings.fullscreen.then_some(Fullscreen::Borderless(None))
}

/// The size to ask for. Fullscreen is up to a window manager, so the screen's size stands in for it.
fn fitted(settings: Settings, monitor: Option<MonitorHandle>) -> LogicalSize<u32> {
    let screen = monitor
        .map(|monitor| monitor.size().to_logical::<u32>(monitor.scale_factor()))
        .filter(|screen| screen.width > 0 && screen.height > 0);
    let most = screen.unwrap_or(LogicalSize::new(LONGEST_SIDE, LONGEST_SIDE));
    screen.filter(|_| settings.fullscreen).unwrap_or(LogicalSize::new(
        settings.width.max(SMALLEST.width).min(most.width),
        settings.height.max(SMALLEST.height).min(most.height),
    ))
}

fn check(status: PumpStatus) -> Result<()> {
    match status {
        PumpStatus::Continue => Ok(()),
        PumpStatus::Exit(_) => Err(Error::unavailable("the connection to the display was lost")),
    }
}

/// Creates the window, which winit allows only from inside its loop.
struct Opener {
    settings: Settings,
    opened: Option<Result<Window>>,
}

impl ApplicationHandler for Opener {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let monitor = event_loop.primary_monitor().or_else(|| event_loop.available_monitors().next());
        let attributes = Window::default_attributes()
            .with_title("Mortise")
            .with_theme(Some(Theme::Dark))
            .with_inner_size(fitted(self.settings, monitor))
            .with_fullscreen(fullscreen(self.settings))
            .with_min_inner_size(SMALLEST);
        let window = event_loop.create_window(attributes);
        self.opened = Some(window.map_err(|error| platform::no_window(&error)));
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, _: WindowEvent) {}
}

/// Receives the events of one `pump`.
struct Pump<'a> {
    window: &'a Window,
    input: &'a mut InputLog,
    capture: &'a mut Capture,
    close_requested: bool,
    active: bool,
}

impl ApplicationHandler for Pump<'_> {
    fn resumed(&mut self, _: &ActiveEventLoop) {}

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        self.capture.follow(&event);
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        if self.capture.takes(self.window, &event) {
            return;
        }
        self.close_requested |= event == WindowEvent::CloseRequested;
        self.active |= self.input.record(&event, self.window.scale_factor())
            || matches!(
                event,
                WindowEvent::CloseRequested
                    | WindowEvent::RedrawRequested
                    | WindowEvent::Resized(_)
                    | WindowEvent::ScaleFactorChanged { .. }
                    | WindowEvent::Occluded(false)
            );
    }
}
