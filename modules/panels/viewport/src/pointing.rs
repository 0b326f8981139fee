//! What the primary button and the keys do: picking, boxes, gizmos, nudges and drops.

use mortise_panel_kit::navigation::Navigator;
use mortise_panel_kit::{Marks, Motion, paths};
use mortise_sdk::api::renderer::SurfaceHit;
use mortise_sdk::api::tool::{PointerRay, ToolInput};
use mortise_sdk::api::ui::Canvas;
use mortise_sdk::glam::{DQuat, DVec3, Vec2, Vec3};
use mortise_sdk::serde_json::json;
use mortise_sdk::{Result, SCENE_ROOT};

use crate::drag::{Drag, Moving, tidy};
use crate::gizmo::{self, Gizmo, Grab, Handle, Mode};
use crate::panel::marker_at;
use crate::scene::Pivot;
use crate::{Imports, Viewport, compass};

/// The points that the pointer has to go before a press is a box.
const BOX_FROM: f32 = 6.0;

impl Viewport {
    pub fn hit(&self, pointer: Vec2, ignored: &[u64]) -> Result<Option<SurfaceHit>> {
        let ray = self.lens().ray(pointer);
        self.imports.renderer.cast_ray(ray.origin, ray.direction, ignored)
    }

    pub fn tool_input(&self, canvas: &Canvas, is_free: bool) -> Result<ToolInput> {
        let (lens, is_free) = (self.lens(), is_free && !Navigator::is_steered(canvas));
        let aim = |pointer| {
            let (ray, hit) = (lens.ray(pointer), self.hit(pointer, &[])?);
            Ok(PointerRay { origin: ray.origin, direction: ray.direction, spread: 1.0 / lens.focal_length(), hit })
        };
        let (pointer, mut button): (Result<_>, _) =
            (canvas.pointer.filter(|_| is_free).map(aim).transpose(), canvas.primary);
        (button.pressed, button.clicked) = (button.pressed && is_free, button.clicked && is_free);
        let (keys, gesture) = (canvas.keys_pressed.clone(), self.imports.ui.gesture()?);
        Ok(ToolInput { pointer: pointer?, button, modifiers: canvas.modifiers, keys, gesture, delta: canvas.delta })
    }

    pub fn gizmo(&self, pivot: Pivot) -> Option<Gizmo> {
        let (Pivot::At(place), mode) = (pivot, self.tools.mode()?) else { return None };
        let is_local = mode == Mode::Scale || self.tools.values()["axes"] == "local";
        Some(Gizmo { mode, pivot: place.position, frame: if is_local { place.rotation } else { DQuat::IDENTITY } })
    }

    pub fn use_gizmo_tool(&mut self, canvas: &Canvas) -> Result<()> {
        let document = self.imports.document;
        if canvas.primary.pressed {
            self.drag = if Navigator::is_steered(canvas) { None } else { self.take_handle(canvas.press_origin)? };
            self.press_is_taken = self.drag.is_some() || canvas.modifiers.alt;
        }
        if let Some(mut drag) = self.drag.take() {
            let hit = canvas.pointer.map_or(Ok(None), |pointer| self.hit(pointer, &self.scene.outlined))?;
            // A click on the middle handle is a click on what is behind it.
            if canvas.primary.clicked && !drag.has_begun() && drag.grab.handle == Handle::Middle {
                return self.click(canvas);
            }
            self.drag = drag.follow(document, canvas, self.tools.snapping(), hit)?.then_some(drag);
            return Ok(());
        }
        self.press_is_taken |= canvas.keys_pressed.iter().any(|key| key == "Escape");
        match self.band(canvas) {
            Some(corners) if canvas.primary.released => self.select_within(corners, canvas),
            None if canvas.primary.released && !self.press_is_taken => self.click(canvas),
            _ => self.nudge(canvas),
        }
    }

    /// The corners of the box that is being dragged out.
    pub fn band(&self, canvas: &Canvas) -> Option<[Vec2; 2]> {
        let is_pulled = (canvas.primary.held || canvas.primary.released) && !self.press_is_taken;
        let to = canvas.pointer.filter(|pointer| is_pulled && pointer.distance(canvas.press_origin) > BOX_FROM)?;
        Some([to.min(canvas.press_origin).max(Vec2::ZERO), to.max(canvas.press_origin)])
    }

    fn take_handle(&self, pointer: Vec2) -> Result<Option<Drag>> {
        let Imports { document, selection, ui, renderer, .. } = self.imports;
        let (lens, selected) = (self.lens(), selection.selected()?);
        let Some(gizmo) = self.gizmo(self.scene.pivot(&self.imports, &selected)?) else { return Ok(None) };
        let Some(handle) = gizmo::handle_at(&gizmo.layout(&lens), pointer) else { return Ok(None) };
        let drawn = (handle == Handle::Middle && !self.scene.outlined.is_empty())
            .then(|| renderer.bounds_of(&self.scene.outlined));
        let clearance = drawn.transpose()?.flatten().map_or(0.0, |bounds| gizmo.pivot.y - f64::from(bounds.min.y));
        let verb = ["Move", "Rotate", "Scale"][gizmo.mode as usize];
        let moving = Moving::of(document, &selected, verb, format!("viewport drag {}", ui.gesture()?))?;
        Ok(Some(Drag::new(Grab::new(lens, gizmo, handle, pointer), moving, clearance)))
    }

    /// The arrow keys move the selection along the world's axes that are nearest to the screen's.
    fn nudge(&self, canvas: &Canvas) -> Result<()> {
        let (right, selection) = (self.lens().camera.rotation * Vec3::X, self.imports.selection);
        let right = if right.x.abs() >= right.z.abs() {
            DVec3::X * f64::from(right.x.signum())
        } else {
            DVec3::Z * f64::from(right.z.signum())
        };
        let way = |key: &String| match key.as_str() {
            "Right" => right,
            "Left" => -right,
            "Up" => DVec3::Y.cross(right),
            "Down" => right.cross(DVec3::Y),
            "PageUp" => DVec3::Y,
            "PageDown" => DVec3::NEG_Y,
            _ => DVec3::ZERO,
        };
        let way: DVec3 = canvas.keys_pressed.iter().map(way).sum();
        if way == DVec3::ZERO || self.tools.mode() != Some(Mode::Move) {
            return Ok(());
        }
        let step = self.tools.snapping().step * if canvas.modifiers.shift { 0.1 } else { 1.0 };
        let moving = Moving::of(
            self.imports.document,
            &selection.selected()?,
            "Nudge",
            format!("viewport nudge {}", selection.revision()?),
        )?;
        moving.apply(self.imports.document, Motion::Shift(way * step))
    }

    fn click(&mut self, canvas: &Canvas) -> Result<()> {
        let Imports { selection, host, .. } = self.imports;
        if let Some(side) = compass::side_at(&self.lens(), canvas.press_origin) {
            self.navigator.glide(|orbit| orbit.look_from(side));
            return Ok(());
        }
        let extend = canvas.modifiers.shift || canvas.modifiers.command;
        match self.entity_at(canvas.press_origin)? {
            Some(id) if extend => selection.toggle(&id)?,
            None if extend => {}
            picked => selection.select(picked.as_slice())?,
        }
        host.wake()
    }

    fn select_within(&mut self, [min, max]: [Vec2; 2], canvas: &Canvas) -> Result<()> {
        let Imports { renderer, world, selection, document, host, .. } = self.imports;
        let ([from, to], mut owners) =
            ([min, max].map(|corner| (corner * canvas.pixels_per_point).as_uvec2()), Vec::<u64>::new());
        renderer.owners_within(self.view()?, (from.x, from.y, to.x, to.y), &mut owners)?;
        let markers = self.visible_markers()?.into_iter().filter(|(_, at)| at.clamp(min, max) == *at);
        let mut found: Vec<_> = markers.map(|(marker, _)| marker.id.to_owned()).collect();
        for owner in owners {
            found.extend(world.id_of(owner)?);
        }
        let mut ids =
            if canvas.modifiers.shift || canvas.modifiers.command { selection.selected()? } else { Vec::new() };
        for id in found {
            // Some part of the ground is in nearly every box.
            let is_ground = document.components(&id)?.iter().any(|it| it == "terrain" || it == "foliage");
            ids.extend(if is_ground || Marks::is_locked(document, &id)? { None } else { self.wholes(id)?.pop() });
        }
        selection.select(&ids).and_then(|()| host.wake())
    }

    /// An entity, then each prefab's copy that it is inside.
    fn wholes(&self, id: String) -> Result<Vec<String>> {
        let (document, mut wholes) = (self.imports.document, vec![id.clone()]);
        let mut above = document.entity(&id)?.and_then(|entity| entity.parent);
        while let Some(id) = above.filter(|id| id != SCENE_ROOT) {
            above = document.entity(&id)?.and_then(|entity| entity.parent);
            wholes.extend(document.stored_record(&id, "prefab")?.map(|_| id));
        }
        Ok(wholes)
    }

    /// What a click at a position on the canvas selects. It takes a prefab's copy whole, and the next click goes inside.
    fn entity_at(&self, pointer: Vec2) -> Result<Option<String>> {
        let Imports { world, document, selection, .. } = self.imports;
        let mut seen = marker_at(&self.visible_markers()?, pointer).map(str::to_owned);
        let mut locked = Vec::new();
        while seen.is_none() || seen.as_ref().map_or(Ok(false), |id| Marks::is_locked(document, id))? {
            let Some(SurfaceHit { owner, .. }) = self.hit(pointer, &locked)? else { return Ok(None) };
            locked.insert(locked.partition_point(|other| *other < owner), owner);
            seen = if owner == 0 { None } else { world.id_of(owner)? };
        }
        let (mut wholes, selected) = (self.wholes(seen.unwrap_or_default())?, selection.selected()?);
        wholes.truncate(wholes.iter().position(|whole| selected.contains(whole)).map_or(wholes.len(), |at| at.max(1)));
        Ok(wholes.pop())
    }

    /// Puts a dragged asset where the pointer is: a scene as a prefab, an image on the shape there, or a model.
    pub fn place(&self, path: &str, pointer: Vec2) -> Result<()> {
        let (hit, ray, commands) = (self.hit(pointer, &[])?, self.lens().ray(pointer), self.imports.commands);
        let ahead = ray.origin + ray.direction * self.navigator.orbit.distance;
        let point = hit.map(|hit| hit.position).or_else(|| ray.hit(Vec3::ZERO, Vec3::Y)).unwrap_or(ahead);
        let position = point.as_dvec3().map(|metres| tidy((metres * 100.0).round() / 100.0));
        let (name, arguments) = match paths::name(path).to_lowercase() {
            name if name.ends_with(".scene.json") => ("prefab.place", json!({ "source": path, "position": position })),
            name if [".png", ".jpg", ".jpeg"].iter().any(|ending| name.ends_with(ending)) => {
                match hit.map(|hit| self.imports.world.id_of(hit.owner)).transpose()?.flatten() {
                    Some(id) if self.imports.document.stored_record(&id, "terrain")?.is_some() => {
                        ("terrain.add-layer", json!({ "texture": path }))
                    }
                    Some(id) if self.imports.document.stored_record(&id, "shape")?.is_some() => {
                        ("entity.set", json!({ "id": id, "component": "shape", "fields": { "texture": path } }))
                    }
                    _ => {
                        return Err(mortise_sdk::Error::invalid("an image goes on a shape or on terrain")
                            .with_hint("drop it on one"));
                    }
                }
            }
            _ => ("entity.add-model", json!({ "source": path, "position": position })),
        };
        commands.post_with(name, &arguments).map(drop)
    }
}
