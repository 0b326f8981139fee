//! `mortise:workbench`: frames, passes and regions.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use egui::{CursorIcon, Event, FullOutput, Id, Key, OutputCommand, Pos2, RawInput, Rect, Theme, ViewportId, vec2};
use mortise_sdk::api::log::Level;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::ui::Provider as _;
use mortise_sdk::api::window::WindowState;
use mortise_sdk::api::workbench::{self, DialogKey, DockNode};
use mortise_sdk::glam::Vec2;
use mortise_sdk::{Error, ErrorKind, Result, log};

use crate::chord::Chord;
use crate::input::{Attention, Step};
use crate::play::Player;
use crate::recording::{Kind, Node, Recorder, Region};
use crate::replies::{Measure, Reply};
use crate::{Interface, theme};

/// The most that a canvas is told has passed between two frames, in seconds.
const LONGEST_DELTA: f32 = 0.1;
/// Every graphics device that Mortise runs on takes a texture this wide.
const LARGEST_TEXTURE: usize = 4096;

pub struct Frame {
    /// Seconds since the last frame; 0 after the first pass.
    pub delta: f32,
    window: WindowState,
    /// Emptied by the first pass.
    step: Step,
    had_input: bool,
    passes: u32,
    regions: HashMap<Region, Vec<Node>>,
    chords: HashSet<Chord>,
    output: FullOutput,
    repaint_after: Duration,
}

fn outside_a_frame() -> Error {
    Error::invalid("no frame has begun").with_hint("call `begin-frame` first")
}

impl Interface {
    fn frame(&mut self) -> Result<&mut Frame> {
        self.frame.as_mut().ok_or_else(outside_a_frame)
    }

    /// Fonts exist only from egui's first pass on, and panels are described before that.
    pub(crate) fn load_fonts(&mut self) {
        if self.egui.cumulative_pass_nr() == 0 {
            let input = RawInput { max_texture_side: Some(LARGEST_TEXTURE), ..RawInput::default() };
            self.overlay.absorb(&mut self.egui.run_ui(input, |_| {}).textures_delta);
        }
    }

    fn describe(&mut self, region: Region) -> Result<()> {
        self.frame()?;
        if let Some(open) = &self.recorder {
            let name = open.region.name();
            return Err(Error::invalid(format!("`{name}` is still being described")).with_hint("call `finish` first"));
        }
        self.recorder = Some(Recorder::new(region));
        Ok(())
    }

    /// Describes an error in place of a region's widgets. True when asked to try again.
    fn describe_failure(&mut self, region: Region, error: &Error) -> Result<bool> {
        let shortened = |text: &str| text.chars().take(2000).collect::<String>();
        self.recorder = Some(Recorder::new(region));
        self.next_icon("error")?;
        self.message(Level::Error, &shortened(&error.message))?;
        if !error.hint.is_empty() {
            self.note(&format!("Fix: {}", shortened(&error.hint)))?;
        }
        Ok(error.kind == ErrorKind::Fault && self.button("Try Again")?)
    }

    fn attention(&self) -> Attention {
        let has_dialog = self.egui.memory(|memory| memory.top_modal_layer().is_some());
        if has_dialog || self.egui.any_popup_open() || self.egui.input(|input| input.pointer.any_down()) {
            Attention::Taken
        } else if self.egui.text_edit_focused() || self.memory.canvas_has_keys {
            Attention::TextField
        } else {
            Attention::Free
        }
    }

    /// egui expects the platform to turn the clipboard's chords into events.
    fn clipboard_event(&self, events: &[Event]) -> Option<Event> {
        let [Event::Key { key, pressed: true, modifiers, .. }] = events else { return None };
        match key {
            _ if !modifiers.command || !self.egui.text_edit_focused() => None,
            Key::C => Some(Event::Copy),
            Key::X => Some(Event::Cut),
            Key::V => {
                self.imports.window.clipboard().inspect_err(|error| log::warn!("{error}")).ok()?.map(Event::Paste)
            }
            _ => None,
        }
    }

    fn starts_gesture(&self, events: &[Event]) -> bool {
        match events {
            [Event::PointerButton { pressed: true, .. }] => !self.egui.input(|input| input.pointer.any_down()),
            [Event::Key { key: Key::Enter | Key::Tab, pressed: true, .. }] => true,
            _ => false,
        }
    }

    fn update_window(&mut self, output: &egui::PlatformOutput) -> Result<()> {
        for command in &output.commands {
            if let OutputCommand::CopyText(text) = command
                && let Err(error) = self.imports.window.set_clipboard(text)
            {
                log::warn!("{error}");
            }
        }
        let caret = output.ime.as_ref().map(|ime| Vec2::new(ime.cursor_rect.left(), ime.cursor_rect.bottom()));
        if std::mem::replace(&mut self.caret, caret) != caret {
            self.imports.window.set_text_input(caret.map(|caret| caret * self.input.scale))?;
        }
        if self.memory.pointer_shape.replace(output.cursor_icon) != Some(output.cursor_icon) {
            self.imports.window.set_pointer_shape(pointer_shape(output.cursor_icon))?;
        }
        Ok(())
    }
}

impl workbench::Provider for Interface {
    fn set_layout(&mut self, nodes: Vec<DockNode>) -> Result<()> {
        self.dock.set(nodes)
    }

    fn layout(&mut self) -> Result<Option<Vec<DockNode>>> {
        Ok(self.dock.nodes())
    }

    fn set_tint(&mut self, tint: Option<Color>) -> Result<()> {
        self.tint = tint.map(theme::color32);
        Ok(())
    }

    fn set_appearance(&mut self, light: bool, scale: f32) -> Result<()> {
        if !(0.5..=3.0).contains(&scale) {
            return Err(Error::invalid(format!("the interface cannot be scaled by {scale}")).with_hint("give 0.5 to 3"));
        }
        self.egui.set_theme(if light { Theme::Light } else { Theme::Dark });
        self.input.scale = scale;
        Ok(())
    }

    fn describe_toasts(&mut self) -> Result<()> {
        self.describe(Region::Toasts)
    }

    fn pressed_chord(&mut self) -> Result<Option<String>> {
        Ok(self.frame()?.step.pressed.take().and_then(Chord::text))
    }

    fn begin_frame(&mut self) -> Result<()> {
        let mut window = self.imports.window.state()?;
        window.pixels_per_point *= self.input.scale;
        self.input.read(self.imports.window)?;
        let mut step = self.input.step(self.attention());
        self.memory.canvas_has_keys = false;
        step.events.extend(self.clipboard_event(&step.events));
        let composition = if self.caret.is_some() { self.imports.window.composition()? } else { String::new() };
        self.memory.fallbacks.note(&composition);
        self.composition = composition;
        // Text that a press elsewhere committed is no part of the drag that the press began.
        if std::mem::take(&mut self.memory.committed) || self.starts_gesture(&step.events) {
            self.input.end_gesture();
        }
        if step.chord.is_some() {
            self.egui.memory_mut(egui::Memory::stop_text_input);
        }
        self.frame = Some(Frame {
            delta: step.delta.min(LONGEST_DELTA),
            window,
            had_input: !step.events.is_empty(),
            step,
            passes: 0,
            regions: HashMap::new(),
            chords: HashSet::new(),
            output: FullOutput::default(),
            repaint_after: Duration::MAX,
        });
        Ok(())
    }

    fn begin_pass(&mut self) -> Result<Vec<String>> {
        self.recorder = None;
        let frame = self.frame()?;
        frame.regions.clear();
        frame.chords.clear();
        Ok(self.dock.visible())
    }

    fn end_pass(&mut self) -> Result<bool> {
        self.recorder = None;
        let frame = self.frame.as_mut().ok_or_else(outside_a_frame)?;
        let WindowState { width, height, pixels_per_point, .. } = frame.window;
        let size = vec2(width.max(1) as f32, height.max(1) as f32) / pixels_per_point;
        let mut input = RawInput {
            screen_rect: Some(Rect::from_min_size(Pos2::ZERO, size)),
            max_texture_side: Some(LARGEST_TEXTURE),
            time: Some(frame.step.time.max(self.egui.time())),
            events: std::mem::take(&mut frame.step.events),
            focused: self.input.focused,
            ..RawInput::default()
        };
        input.viewports.entry(ViewportId::ROOT).or_default().native_pixels_per_point = Some(pixels_per_point);

        let described = self.dock.visible();
        self.replies.begin_play();
        let mut player = Player::new(&mut self.replies, &mut self.memory, self.automation.as_mut());
        let mut output = self.egui.run_ui(input, |ui| {
            player.window(ui, &frame.regions, &mut self.dock, self.tint);
            show_composition(ui, self.caret, &self.composition);
        });
        player.finish();
        if let Some(chord) = frame.step.chord.take() {
            self.replies.send(Id::unique(chord), Reply::Clicked);
        }
        self.input.bound = std::mem::take(&mut frame.chords);
        self.overlay.absorb(&mut output.textures_delta);

        let has_news = self.replies.has_news() || described != self.dock.visible();
        let wanted = output.viewport_output.get(&ViewportId::ROOT).map_or(Duration::MAX, |root| root.repaint_delay);
        frame.repaint_after = if has_news { Duration::ZERO } else { frame.repaint_after.min(wanted) };
        frame.output.append(output);
        frame.delta = 0.0;
        frame.passes += 1;
        Ok(has_news && frame.passes == 1)
    }

    fn end_frame(&mut self) -> Result<Option<f64>> {
        let Frame { window, output, repaint_after, had_input, .. } = self.frame.take().ok_or_else(outside_a_frame)?;
        self.update_window(&output.platform_output)?;
        if window.width > 0 && window.height > 0 {
            let meshes = self.egui.tessellate(output.shapes, window.pixels_per_point);
            self.overlay.draw(self.imports.renderer, &meshes, window)?;
        }
        let has_input = had_input || !self.input.is_empty();
        if let Some(automation) = &mut self.automation {
            // A tab that is being dragged asks for frames for as long as it is held.
            let settled = !has_input && (!repaint_after.is_zero() || self.egui.input(|input| input.pointer.any_down()));
            automation.write(self.input.marks.unwrap_or(0), settled, window.pixels_per_point)?;
        }
        if has_input || self.memory.canvas_holds_keys {
            return Ok(Some(0.0));
        }
        Ok((repaint_after != Duration::MAX).then_some(repaint_after.as_secs_f64()))
    }

    fn describe_panel(&mut self, panel: &str) -> Result<()> {
        self.describe(Region::Panel(panel.to_owned()))
    }

    fn describe_menu_bar(&mut self) -> Result<()> {
        self.describe(Region::MenuBar)
    }

    fn describe_toolbar(&mut self) -> Result<()> {
        self.describe(Region::Toolbar)
    }

    fn describe_status_bar(&mut self) -> Result<()> {
        self.describe(Region::StatusBar)
    }

    fn describe_dialog(&mut self, title: &str) -> Result<Option<DialogKey>> {
        let region = Region::Dialog(title.to_owned());
        let id = region.id();
        self.describe(region)?;
        let Some(Reply::Dialog(key)) = self.replies.take(id) else { return Ok(None) };
        Ok(Some(key))
    }

    fn finish(&mut self, failure: Option<Error>) -> Result<bool> {
        let recorder = self.recorder.take().ok_or_else(|| Error::invalid("no region is being described"))?;
        let region = recorder.region.clone();
        match failure.map_or_else(|| recorder.finish(), Err) {
            Ok(nodes) => {
                self.frame()?.regions.insert(region, nodes);
                Ok(false)
            }
            Err(error) => {
                let again = self.describe_failure(region, &error)?;
                self.finish(None)?;
                Ok(again)
            }
        }
    }

    fn begin_menu(&mut self, title: &str) -> Result<bool> {
        let id = self.recorder()?.begin(title, Kind::Menu)?.id;
        Ok(self.replies.measured(id) == Some(&Measure::Open(true)))
    }

    fn menu_item(&mut self, title: &str, keys: &str, checked: bool) -> Result<bool> {
        self.clickable(title, Kind::MenuItem { keys: keys.to_owned(), checked })
    }

    fn chord(&mut self, chord: &str) -> Result<bool> {
        let chord = Chord::parse(chord)?;
        self.frame()?.chords.insert(chord);
        Ok(self.replies.take_click(Id::unique(chord)))
    }
}

/// Draws what an input method is composing, over the text at the caret.
fn show_composition(ui: &egui::Ui, caret: Option<Vec2>, text: &str) {
    let Some(caret) = caret.filter(|_| !text.is_empty()) else { return };
    let (painter, colors) = (ui.ctx().layer_painter(egui::LayerId::debug()), theme::of(ui));
    let galley = painter.layout_no_wrap(text.to_owned(), theme::BODY, colors.text_strong);
    let rect = Rect::from_min_size(Pos2::new(caret.x, caret.y - galley.size().y), galley.size());
    painter.rect_filled(rect.expand(1.0), 2, colors.selected);
    painter.galley(rect.min, galley, colors.text_strong);
}

fn pointer_shape(icon: CursorIcon) -> &'static str {
    match icon {
        CursorIcon::None => "none",
        CursorIcon::Text => "text",
        CursorIcon::PointingHand => "pointer",
        CursorIcon::Grabbing => "grabbing",
        CursorIcon::Move | CursorIcon::AllScroll => "move",
        CursorIcon::NotAllowed | CursorIcon::NoDrop => "not-allowed",
        CursorIcon::ResizeHorizontal | CursorIcon::ResizeEast | CursorIcon::ResizeWest | CursorIcon::ResizeColumn => {
            "ew-resize"
        }
        CursorIcon::ResizeVertical | CursorIcon::ResizeNorth | CursorIcon::ResizeSouth | CursorIcon::ResizeRow => {
            "ns-resize"
        }
        _ => "default",
    }
}
