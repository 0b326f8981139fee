//! What differs between window systems.

use std::fmt::Display;

use mortise_sdk::Error;

pub use self::system::{event_loop, focus_if_unmanaged};

/// Words a failure of winit, whose messages start with a place in its own source.
pub fn no_window(error: &impl Display) -> Error {
    let text = error.to_string();
    let cause = text.strip_prefix("os error at ").and_then(|rest| rest.split_once(": ")).map(|(_, cause)| cause);
    Error::unavailable(format!("cannot open a window: {}", cause.unwrap_or(&text)))
        .with_hint("start Mortise from a desktop session, or use `mortise run --headless`")
}

#[cfg(all(unix, not(target_os = "macos")))]
mod system {
    use mortise_sdk::api::window::System;
    use mortise_sdk::{Error, Result, log};
    use winit::event_loop::EventLoop;
    use winit::platform::x11::EventLoopBuilderExtX11;
    use winit::window::Window;
    use x11rb::connection::Connection;
    use x11rb::protocol::xproto::{ConnectionExt, EventMask, InputFocus};

    const PACKAGES: &str = "on Debian or Ubuntu: sudo apt install libxkbcommon-x11-0 libx11-xcb1 libxcursor1 libxi6";

    pub fn event_loop() -> Result<EventLoop<()>> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let wayland = variable("WAYLAND_DISPLAY").or_else(|| variable("WAYLAND_SOCKET"));
        let Some(display) = wayland.clone().or_else(|| variable("DISPLAY")) else {
            return Err(super::no_window(&"there is no display (neither DISPLAY nor WAYLAND_DISPLAY is set)"));
        };
        // winit panics without these two.
        if xkbcommon_dl::xkbcommon_option().is_none() {
            return Err(missing_library("libxkbcommon"));
        }
        if wayland.is_none() && xkbcommon_dl::x11::xkbcommon_x11_option().is_none() {
            return Err(missing_library("libxkbcommon-x11"));
        }
        EventLoop::builder().with_any_thread(true).build().map_err(|error| {
            let failure = super::no_window(&error);
            if failure.message.contains("shared librar") {
                return failure.with_hint(format!("install the library; {PACKAGES}"));
            }
            Error { message: format!("{} (the display is `{}`)", failure.message, display.display()), ..failure }
        })
    }

    fn missing_library(name: &str) -> Error {
        super::no_window(&format!("the system library {name} is missing")).with_hint(format!("install it; {PACKAGES}"))
    }

    /// On a bare X server nobody hands out the keyboard, so the window takes it.
    pub fn focus_if_unmanaged(window: &Window) {
        let Some(handles) = crate::handles::of(window).ok().filter(|handles| handles.system == System::Xlib) else {
            return;
        };
        let focus = || -> Result<(), Box<dyn std::error::Error>> {
            let (connection, screen) = x11rb::connect(None)?;
            let root = connection.get_window_attributes(connection.setup().roots[screen].root)?.reply()?;
            if !root.all_event_masks.contains(EventMask::SUBSTRUCTURE_REDIRECT) {
                let window = u32::try_from(handles.window)?;
                connection.set_input_focus(InputFocus::POINTER_ROOT, window, x11rb::CURRENT_TIME)?.check()?;
            }
            Ok(())
        };
        if let Err(error) = focus() {
            log::debug!("the window could not take the keyboard: {error}");
        }
    }
}

#[cfg(not(all(unix, not(target_os = "macos"))))]
mod system {
    use mortise_sdk::Result;
    use winit::event_loop::EventLoop;
    use winit::window::Window;

    pub fn event_loop() -> Result<EventLoop<()>> {
        EventLoop::new().map_err(|error| super::no_window(&error))
    }

    /// These systems always manage their windows.
    pub fn focus_if_unmanaged(_window: &Window) {}
}
