//! The program's one window, on winit: its events as a log, its handles for a renderer, and the
//! clipboard. It draws nothing and gives no meaning to any key.
//!
//! Settings: `width` and `height` are the first size in points, cut down to fit the screen.

mod capture;
mod handles;
mod input;
mod open;
mod platform;

use std::time::Duration;

use mortise_sdk::api::window::{self, EventBatch, RawHandles, WindowState};
use mortise_sdk::glam::Vec2;
use mortise_sdk::{Error, Result};
use serde::Deserialize;
use winit::dpi::{LogicalPosition, LogicalSize};
use winit::window::{CursorIcon, Icon};

use crate::open::OpenWindow;

mortise_sdk::module!(Windows);

/// The longest that one `pump` waits, in seconds.
const LONGEST_WAIT: f64 = 3600.0;

#[derive(Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    width: u32,
    height: u32,
    #[serde(skip)]
    fullscreen: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { width: 1600, height: 900, fullscreen: false }
    }
}

struct Windows {
    settings: Settings,
    epoch: u32,
    /// On X11 copied text lives only as long as this does.
    clipboard: Option<arboard::Clipboard>,
    /// A failure is kept too: winit allows one attempt in a process.
    window: Option<Result<OpenWindow>>,
}

impl Windows {
    fn new(imports: Imports) -> Result<Self> {
        let settings = mortise_sdk::settings(imports.host)?;
        Ok(Self { settings, epoch: imports.host.epoch()?, clipboard: None, window: None })
    }

    fn open(&mut self) -> Result<&mut OpenWindow> {
        let opened = self.window.get_or_insert_with(|| OpenWindow::new(self.settings, self.epoch));
        opened.as_mut().map_err(|error| error.clone())
    }

    fn if_open(&self, change: impl FnOnce(&OpenWindow)) -> Result<()> {
        if let Some(Ok(window)) = &self.window {
            change(window);
        }
        Ok(())
    }

    fn open_clipboard(&mut self) -> Result<&mut arboard::Clipboard> {
        let clipboard = self.clipboard.take().map_or_else(arboard::Clipboard::new, Ok).map_err(clipboard_error)?;
        Ok(self.clipboard.insert(clipboard))
    }
}

fn clipboard_error(error: arboard::Error) -> Error {
    Error::unavailable(error).within("the clipboard")
}

impl window::Provider for Windows {
    fn pump(&mut self, wait: f64) -> Result<WindowState> {
        let wait = Duration::try_from_secs_f64(wait.clamp(0.0, LONGEST_WAIT)).unwrap_or_default();
        self.open()?.pump(wait)
    }

    fn state(&mut self) -> Result<WindowState> {
        Ok(self.open()?.state())
    }

    fn handles(&mut self) -> Result<RawHandles> {
        handles::of(self.open()?.window())
    }

    fn set_title(&mut self, title: &str) -> Result<()> {
        // The system takes a C string, and a scene's name may hold anything.
        self.open()?.window().set_title(&title.replace(char::is_control, " "));
        Ok(())
    }

    fn set_size(&mut self, width: u32, height: u32) -> Result<()> {
        self.settings = Settings { width, height, ..self.settings };
        self.if_open(|window| window.resize(self.settings))
    }

    fn set_fullscreen(&mut self, fullscreen: bool) -> Result<()> {
        self.settings.fullscreen = fullscreen;
        self.if_open(|window| window.window().set_fullscreen(open::fullscreen(self.settings)))
    }

    fn set_icon(&mut self, width: u32, height: u32, pixels: Vec<u8>) -> Result<()> {
        let icon = Icon::from_rgba(pixels, width, height).map_err(Error::invalid)?;
        self.open()?.window().set_window_icon(Some(icon));
        Ok(())
    }

    fn events(&mut self, since: u64) -> Result<EventBatch> {
        Ok(self.open()?.input().since(since))
    }

    fn set_pointer_shape(&mut self, shape: &str) -> Result<()> {
        let open = self.open()?;
        let window = open.window();
        if shape != "none" {
            window.set_cursor(shape.parse::<CursorIcon>().map_err(|_| {
                Error::invalid(format!("`{shape}` is not a pointer shape"))
                    .with_hint("use a CSS cursor name, such as `default` or `text`")
            })?);
        }
        window.set_cursor_visible(shape != "none" && open.captured_travel().is_none());
        Ok(())
    }

    fn set_pointer_captured(&mut self, captured: bool) -> Result<()> {
        self.open()?.set_captured(captured)
    }

    fn captured_travel(&mut self) -> Result<Option<(f64, f64)>> {
        Ok(self.open()?.captured_travel())
    }

    fn set_text_input(&mut self, caret: Option<Vec2>) -> Result<()> {
        let window = self.open()?.window();
        window.set_ime_allowed(caret.is_some());
        if let Some(caret) = caret {
            window.set_ime_cursor_area(LogicalPosition::new(caret.x, caret.y), LogicalSize::new(1, 1));
        }
        Ok(())
    }

    fn composition(&mut self) -> Result<String> {
        Ok(self.open()?.input().composition.clone())
    }

    fn take_dropped_files(&mut self) -> Result<Vec<String>> {
        Ok(std::mem::take(&mut self.open()?.input().dropped_files))
    }

    fn clipboard(&mut self) -> Result<Option<String>> {
        match self.open_clipboard()?.get_text() {
            Err(arboard::Error::ContentNotAvailable) => Ok(None),
            text => text.map(Some).map_err(clipboard_error),
        }
    }

    fn set_clipboard(&mut self, text: &str) -> Result<()> {
        self.open_clipboard()?.set_text(text).map_err(clipboard_error)
    }
}
