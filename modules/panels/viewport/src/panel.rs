//! One pass of the panel: take its input, then describe what it shows.

use mortise_panel_kit::navigation::Navigator;
use mortise_sdk::api::panel;
use mortise_sdk::api::ui::Canvas;
use mortise_sdk::glam::Vec2;
use mortise_sdk::{Result, log};

use crate::gizmo::{self, Gizmo, Mode};
use crate::overlay::{self, MARKER_RADIUS};
use crate::scene::{Marker, Pivot};
use crate::switches::{self, Switch};
use crate::{Imports, Viewport, compass};

/// The points at the top of the picture that the switches are in.
const SWITCH_BAND: f32 = 44.0;

impl panel::Provider for Viewport {
    fn draw(&mut self, _name: &str) -> Result<()> {
        let Imports { ui, host, .. } = self.imports;
        self.tools.follow_modules(&self.imports)?;
        self.tools.describe(&self.imports)?;
        if self.game.has_keys {
            ui.next_focus()?;
        }
        let (canvas, dropped) = (ui.begin_canvas("viewport")?, ui.take_drop("asset")?);
        if canvas.size.min_element() >= 1.0 {
            self.size = canvas.size;
            let is_editing = self.game.camera.is_none();
            if is_editing && self.drag.is_none() {
                self.navigator.update(&canvas);
            }
            let is_free = !self.use_switches(&canvas)? && is_editing;
            let outcome = match dropped {
                Some(asset) => self.place(&asset.text, asset.place * self.size),
                None if is_free && self.tools.mode().is_some() => self.use_gizmo_tool(&canvas),
                None => Ok(()),
            };
            outcome.unwrap_or_else(|error| log::warn!("{error}"));
            self.show(&canvas, is_free)?;
            if self.navigator.is_moving() || (canvas.primary.held && self.tools.mode().is_none()) {
                host.wake()?;
            }
        }
        ui.end()
    }
}

impl Viewport {
    pub fn switches(&self) -> Vec<Switch> {
        let game = Switch { overlay: None, title: "Game View".to_owned(), is_on: self.game.camera.is_some() };
        let overlays = self.overlays.list().map(|(name, title, is_on)| Switch {
            overlay: Some(name.to_owned()),
            title: title.to_owned(),
            is_on,
        });
        overlays.chain(self.game.is_offered.then_some(game)).collect()
    }

    /// Says whether the primary button is being used on a switch.
    fn use_switches(&mut self, canvas: &Canvas) -> Result<bool> {
        let switches = self.switches();
        self.game.has_pointer = canvas.pointer.is_some_and(|pointer| switches::at(&switches, pointer).is_none());
        let is_used = canvas.primary.held || canvas.primary.released;
        let Some(switch) = switches::at(&switches, canvas.press_origin).filter(|_| is_used) else { return Ok(false) };
        match &switch.overlay {
            _ if !canvas.primary.clicked => {}
            Some(name) => _ = self.overlays.toggle(&self.imports, name)?,
            None => self.game.toggle(),
        }
        Ok(true)
    }

    /// The markers on the canvas and their positions, farthest first.
    pub fn visible_markers(&self) -> Result<Vec<(Marker<'_>, Vec2)>> {
        let lens = self.lens();
        let on_canvas = |at: &Vec2| at.distance(at.clamp(Vec2::ZERO, lens.size)) < MARKER_RADIUS;
        let markers = self.scene.markers(self.imports.world)?.into_iter();
        let mut visible: Vec<_> = markers
            .filter_map(|marker| lens.project(marker.transform.position).filter(on_canvas).map(|at| (marker, at)))
            .collect();
        visible.sort_by(|a, b| lens.depth(b.0.transform.position).total_cmp(&lens.depth(a.0.transform.position)));
        Ok(visible)
    }

    fn show(&mut self, canvas: &Canvas, is_free: bool) -> Result<()> {
        let Imports { ui, renderer, selection, .. } = self.imports;
        let (view, lens) = (self.view()?, self.lens());
        let pixels = (lens.size * canvas.pixels_per_point).round().max(Vec2::ONE).as_uvec2();
        renderer.draw_view(view, lens.camera, pixels.x, pixels.y)?;
        self.pixels = Some(pixels);
        let pointer = canvas.pointer.map(|pointer| pointer * canvas.pixels_per_point);
        self.imports
            .input
            .get()
            .filter(|_| self.game.is_offered)
            .map_or(Ok(()), |input| input.set_picture(pixels.x, pixels.y, pointer))?;
        ui.draw_texture(view, Vec2::ZERO, lens.size)?;
        let (mut lines, mut reply) = (Vec::new(), None);
        if self.tools.mode().is_none() && self.game.camera.is_none() {
            let input = self.tool_input(canvas, is_free)?;
            reply = Some(self.tools.update(&self.imports, &input, &mut lines));
        }
        let shows_figure = reply.as_ref().is_some_and(|reply| !reply.labels.is_empty());
        self.tools.takes_digits = canvas.pointer.is_some() && (shows_figure || self.drag.is_some());
        self.overlays.draw(ui, &lens, &lines)?;
        // They would cover the game's own labels and menus.
        if self.game.camera.is_some() && canvas.pointer.is_some_and(|at| at.y > SWITCH_BAND) {
            return Ok(());
        }
        switches::draw(ui, &self.switches(), canvas.pointer)?;
        if self.game.camera.is_some() {
            return overlay::hint(
                ui,
                lens.size,
                "The game has the keys while the pointer is here  ·  Click: take the mouse  ·  Esc: free it  ·  F8: editor's view",
            );
        }

        let pointer = canvas.pointer.filter(|_| self.drag.is_none() && !Navigator::is_steered(canvas));
        let markers = self.visible_markers()?;
        let hovered = pointer.and_then(|pointer| marker_at(&markers, pointer));
        for (marker, center) in &markers {
            overlay::marker(ui, &lens, marker, *center, hovered == Some(marker.id))?;
        }

        let pivot = self.scene.pivot(&self.imports, &selection.selected()?)?;
        let dragged = self.drag.as_ref().map(|drag| Gizmo { pivot: drag.pivot(), ..drag.grab.gizmo });
        if let Some(gizmo) = dragged.or_else(|| self.gizmo(pivot)) {
            self.drag.as_ref().map_or(Ok(()), |drag| overlay::guides(ui, &lens, drag))?;
            let (parts, held) = (gizmo.layout(&lens), self.drag.as_ref().map(|drag| drag.grab.handle));
            overlay::gizmo(ui, &parts, held.or_else(|| gizmo::handle_at(&parts, pointer?)), held.is_some())?;
        }
        if let Some(corners) = self.band(canvas).filter(|_| is_free && reply.is_none()) {
            overlay::band(ui, corners)?;
        }
        for label in reply.iter().flat_map(|reply| &reply.labels) {
            lens.project(label.position).map_or(Ok(()), |at| overlay::label(ui, at, &label.text))?;
        }
        compass::draw(ui, &lens, pointer)?;
        let hint =
            reply.filter(|_| !canvas.secondary.held).map_or_else(|| self.hint(canvas, pivot), |reply| reply.hint);
        overlay::hint(ui, lens.size, &hint)
    }

    fn hint(&self, canvas: &Canvas, pivot: Pivot) -> String {
        let is_moving = self.tools.mode() == Some(Mode::Move);
        if let Some(drag) = &self.drag {
            let keys = [
                drag.report.as_str(),
                "Ctrl: snap or not",
                if is_moving { "V: to a vertex" } else { "" },
                "Type a number",
                "Esc: cancel",
            ];
            return Vec::from_iter(keys.into_iter().filter(|part| !part.is_empty())).join("  ·  ");
        }
        if canvas.secondary.held {
            let speed = self.navigator.fly_speed;
            return format!("WASD: fly  ·  Q, E: down, up  ·  Shift: faster  ·  Wheel: speed, now {speed:.1} m/s");
        }
        match pivot {
            Pivot::Absent => {
                "Click or drag a box: select  ·  Middle or Alt drag: orbit, with Shift: pan  ·  Right drag + WASD: fly"
            }
            Pivot::At(_) if is_moving => {
                "Drag a handle: move  ·  Drag the middle: onto a surface  ·  Arrows: nudge  ·  Shift click: add"
            }
            Pivot::At(_) if self.tools.mode() == Some(Mode::Rotate) => "Drag a ring: turn  ·  Shift click: add",
            Pivot::At(_) => "Drag a handle: stretch  ·  Drag the middle: scale evenly  ·  Shift click: add",
            Pivot::Displaced => "The game has moved this entity. Stop to put it back and move it yourself.",
            Pivot::Locked => "This entity is locked. The outliner unlocks it.",
        }
        .to_owned()
    }
}

/// The id of the foremost marker under the pointer.
pub fn marker_at<'a>(markers: &[(Marker<'a>, Vec2)], pointer: Vec2) -> Option<&'a str> {
    markers.iter().rfind(|(_, center)| center.distance(pointer) <= MARKER_RADIUS).map(|(marker, _)| marker.id)
}
