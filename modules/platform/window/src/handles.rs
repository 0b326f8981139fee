//! The window's system handles as plain numbers.

use std::ffi::c_void;
use std::ptr::NonNull;

use mortise_sdk::api::window::{RawHandles, System};
use mortise_sdk::{Error, Result};
use raw_window_handle::{HasDisplayHandle, HasWindowHandle, RawDisplayHandle as Display, RawWindowHandle as Raw};
use winit::window::Window;

pub fn of(window: &Window) -> Result<RawHandles> {
    let display = window.display_handle().map_err(Error::unavailable)?.as_raw();
    let window = window.window_handle().map_err(Error::unavailable)?.as_raw();
    let address = |pointer: NonNull<c_void>| pointer.as_ptr().expose_provenance() as u64;
    let (system, display, window, screen) = match (display, window) {
        (Display::Xlib(display), Raw::Xlib(window)) => {
            #[allow(clippy::useless_conversion, reason = "a C long is narrower on some systems")]
            let window = u64::from(window.window);
            (System::Xlib, display.display.map_or(0, address), window, display.screen)
        }
        (Display::Xcb(display), Raw::Xcb(window)) => {
            (System::Xcb, display.connection.map_or(0, address), window.window.get().into(), display.screen)
        }
        (Display::Wayland(display), Raw::Wayland(window)) => {
            (System::Wayland, address(display.display), address(window.surface), 0)
        }
        (_, Raw::Win32(window)) => {
            (System::Win32, window.hinstance.map_or(0, |instance| instance.get() as u64), window.hwnd.get() as u64, 0)
        }
        (_, Raw::AppKit(window)) => (System::AppKit, 0, address(window.ns_view), 0),
        _ => return Err(Error::unsupported("this window system is not one that Mortise can draw on")),
    };
    Ok(RawHandles { system, display, window, screen })
}
