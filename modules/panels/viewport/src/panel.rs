//! One pass of the panel: take its input, then describe what it shows.

use mortise_sdk::api::panel;
use mortise_sdk::api::ui::Canvas;
use mortise_sdk::glam::{DVec3, Vec2};
use mortise_sdk::{Result, log};

use crate::drag::Drag;
use crate::gizmo::{self, Grab, SNAP};
use crate::navigation::Navigator;
use crate::overlay::{self, MARKER_RADIUS};
use crate::scene::{Marker, Pivot};
use crate::switches::{self, Switch};
use crate::{Imports, Viewport, compass};

impl panel::Provider for Viewport {
    fn draw(&mut self, _name: &str) -> Result<()> {
        let Imports { ui, host, .. } = self.imports;
        let canvas = ui.begin_canvas("viewport")?;
        if canvas.size.min_element() >= 1.0 {
            self.size = canvas.size;
            let is_editing = self.game.camera.is_none();
            if is_editing && self.drag.is_none() {
                self.navigator.update(&canvas);
            }
            if !self.use_switches(&canvas)?
                && is_editing
                && let Err(error) = self.use_primary_button(&canvas)
            {
                self.drag = None;
                log::warn!("{error}");
            }
            self.show(&canvas)?;
            if self.navigator.is_moving() {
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

    fn use_primary_button(&mut self, canvas: &Canvas) -> Result<()> {
        if canvas.primary.pressed {
            self.drag = if Navigator::is_steered(canvas) { None } else { self.take_handle(canvas.press_origin)? };
            self.press_is_taken = self.drag.is_some() || canvas.modifiers.alt;
        }
        if let Some(drag) = self.drag.take() {
            self.drag = self.continue_drag(drag, canvas)?;
        } else if canvas.primary.clicked && !self.press_is_taken {
            self.click(canvas)?;
        }
        Ok(())
    }

    fn take_handle(&self, pointer: Vec2) -> Result<Option<Drag>> {
        let Imports { document, selection, ui, .. } = self.imports;
        let (lens, selected) = (self.lens(), selection.selected()?);
        let Pivot::At(pivot) = self.scene.pivot(&self.imports, &selected)? else { return Ok(None) };
        let handle = gizmo::handle_at(&gizmo::layout(&lens, pivot.as_vec3()), pointer);
        let Some(grab) = handle.and_then(|handle| Grab::new(&lens, pivot, handle, pointer)) else { return Ok(None) };
        Drag::begin(document, &selected, grab, format!("viewport move {}", ui.gesture()?)).map(Some)
    }

    /// Gives the drag back unless it has ended.
    fn continue_drag(&self, mut drag: Drag, canvas: &Canvas) -> Result<Option<Drag>> {
        let Imports { document, host, .. } = self.imports;
        if canvas.secondary.pressed || canvas.keys_pressed.iter().any(|key| key == "Escape") {
            drag.cancel(document)?;
            return host.wake().map(|()| None);
        }
        // A hand that only clicks on a handle still shakes a little.
        let has_moved = |pointer: &Vec2| drag.offset != DVec3::ZERO || pointer.distance(canvas.press_origin) > 2.0;
        let ray = canvas.pointer.filter(has_moved).map(|pointer| self.lens().ray(pointer));
        if let Some(offset) = ray.and_then(|ray| drag.grab.offset(ray, canvas.modifiers.command))
            && drag.move_to(document, offset)?
        {
            host.wake()?;
        }
        Ok(canvas.primary.held.then_some(drag))
    }

    fn click(&mut self, canvas: &Canvas) -> Result<()> {
        let Imports { selection, host, .. } = self.imports;
        if let Some(side) = compass::side_at(&self.lens(), canvas.press_origin) {
            self.navigator.glide(|orbit| orbit.look_from(side));
            return Ok(());
        }
        let extend = canvas.modifiers.shift || canvas.modifiers.command;
        match self.entity_at(canvas.press_origin, canvas.pixels_per_point)? {
            Some(id) if extend => selection.toggle(&id)?,
            None if extend => {}
            picked => selection.select(picked.as_slice())?,
        }
        host.wake()
    }

    /// The id of what is seen at a position on the canvas.
    fn entity_at(&mut self, pointer: Vec2, pixels_per_point: f32) -> Result<Option<String>> {
        let Imports { renderer, world, .. } = self.imports;
        if let Some(id) = marker_at(&self.visible_markers()?, pointer) {
            return Ok(Some(id.to_owned()));
        }
        let pixel = (pointer.min(self.size - 1.0) * pixels_per_point).as_uvec2();
        match renderer.pick(self.view()?, pixel.x, pixel.y)? {
            0 => Ok(None),
            owner => world.id_of(owner),
        }
    }

    /// The markers on the canvas and their positions, farthest first.
    fn visible_markers(&self) -> Result<Vec<(Marker<'_>, Vec2)>> {
        let lens = self.lens();
        let on_canvas = |at: &Vec2| at.distance(at.clamp(Vec2::ZERO, lens.size)) < MARKER_RADIUS;
        let markers = self.scene.markers(self.imports.world)?.into_iter();
        let mut visible: Vec<_> = markers
            .filter_map(|marker| lens.project(marker.transform.position).filter(on_canvas).map(|at| (marker, at)))
            .collect();
        visible.sort_by(|a, b| lens.depth(b.0.transform.position).total_cmp(&lens.depth(a.0.transform.position)));
        Ok(visible)
    }

    fn show(&mut self, canvas: &Canvas) -> Result<()> {
        let Imports { ui, renderer, selection, .. } = self.imports;
        let (view, lens) = (self.view()?, self.lens());
        let pixels = (lens.size * canvas.pixels_per_point).round().max(Vec2::ONE).as_uvec2();
        renderer.draw_view(view, lens.camera, pixels.x, pixels.y)?;
        self.pixels = Some(pixels);
        ui.draw_texture(view, Vec2::ZERO, lens.size)?;
        self.overlays.draw(ui, &lens)?;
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

        let pivot = match &self.drag {
            Some(drag) => {
                overlay::guides(ui, &lens, drag)?;
                Pivot::At(drag.grab.pivot + drag.offset)
            }
            None => self.scene.pivot(&self.imports, &selection.selected()?)?,
        };
        if let Pivot::At(pivot) = pivot
            && let Some(center) = lens.project(pivot.as_vec3())
        {
            let parts = gizmo::layout(&lens, pivot.as_vec3());
            let dragged = self.drag.as_ref().map(|drag| drag.grab.handle);
            let active = dragged.or_else(|| gizmo::handle_at(&parts, pointer?));
            overlay::gizmo(ui, center, &parts, active, dragged.is_some())?;
        }

        compass::draw(ui, &lens, pointer)?;
        overlay::hint(ui, lens.size, &self.hint(canvas, pivot))
    }

    fn hint(&self, canvas: &Canvas, pivot: Pivot) -> String {
        if let Some(Drag { offset: DVec3 { x, y, z }, .. }) = self.drag {
            return format!("Moved {x:.2}, {y:.2}, {z:.2} m  ·  Ctrl: snap to {SNAP} m  ·  Esc: cancel");
        }
        if canvas.secondary.held {
            let speed = self.navigator.fly_speed;
            return format!("WASD: fly  ·  Q, E: down, up  ·  Shift: faster  ·  Wheel: speed, now {speed:.1} m/s");
        }
        match pivot {
            Pivot::Absent => "Click: select  ·  Middle or Alt drag: orbit, with Shift: pan  ·  Right drag + WASD: fly",
            Pivot::At(_) => {
                "Drag a handle: move  ·  F: frame  ·  Shift click: add  ·  Middle drag: orbit  ·  Right drag: fly"
            }
            Pivot::Displaced => "The game has moved this entity. Stop to put it back and move it yourself.",
        }
        .to_owned()
    }
}

/// The id of the foremost marker under the pointer.
fn marker_at<'a>(markers: &[(Marker<'a>, Vec2)], pointer: Vec2) -> Option<&'a str> {
    markers.iter().rfind(|(_, center)| center.distance(pointer) <= MARKER_RADIUS).map(|(marker, _)| marker.id)
}
