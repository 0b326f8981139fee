//! Holding the pointer still and hidden, so that the mouse can turn a camera.

use mortise_sdk::{Error, Result};
use winit::dpi::PhysicalPosition;
use winit::event::{DeviceEvent, WindowEvent};
use winit::window::{CursorGrabMode, Window};

#[derive(Default)]
pub struct Capture {
    is_on: bool,
    /// The system only keeps the pointer inside the window, as on X11, so it has to be put back.
    has_strayed: bool,
    /// Where the pointer was last seen while it was free.
    rest: PhysicalPosition<f64>,
    travel: (f64, f64),
}

impl Capture {
    pub fn travel(&self) -> Option<(f64, f64)> {
        self.is_on.then_some(self.travel)
    }

    pub fn set(&mut self, window: &Window, captured: bool) -> Result<()> {
        if captured == self.is_on {
            return Ok(());
        }
        let grab = |mode| window.set_cursor_grab(mode);
        let grabbed = if captured {
            grab(CursorGrabMode::Locked).or_else(|_| grab(CursorGrabMode::Confined))
        } else {
            grab(CursorGrabMode::None)
        };
        self.is_on = captured && grabbed.is_ok();
        window.set_cursor_visible(!self.is_on);
        grabbed.map_err(|error| Error::unavailable(error).within("the pointer cannot be held"))
    }

    /// Says whether an event is one that nothing else should see.
    pub fn takes(&mut self, window: &Window, event: &WindowEvent) -> bool {
        match *event {
            WindowEvent::CursorMoved { position, .. } if self.is_on => self.has_strayed |= position != self.rest,
            WindowEvent::CursorMoved { position, .. } => self.rest = position,
            // The system has taken the pointer back already.
            WindowEvent::Focused(false) => drop(self.set(window, false)),
            _ => {}
        }
        self.is_on && matches!(event, WindowEvent::CursorMoved { .. } | WindowEvent::CursorLeft { .. })
    }

    pub fn follow(&mut self, event: &DeviceEvent) {
        if let (true, DeviceEvent::MouseMotion { delta: (right, down) }) = (self.is_on, event) {
            self.travel = (self.travel.0 + right, self.travel.1 + down);
        }
    }

    /// Puts the pointer back after a batch of events, where the system allows that.
    pub fn settle(&mut self, window: &Window) {
        if std::mem::take(&mut self.has_strayed) {
            let _ = window.set_cursor_position(self.rest);
        }
    }
}
