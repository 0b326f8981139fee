//! A canvas: its shapes, the widgets laid over it, and its input.

use egui::{
    Area, Color32, Event, Frame, InputState, Key, Mesh, MouseWheelUnit, Order, Painter, PointerButton, Pos2, Rect,
    Sense, Shape, Stroke, TextureId, Ui, UiBuilder, pos2,
};
use mortise_sdk::api::ui::{ButtonState, Canvas};
use mortise_sdk::glam::Vec2;

use super::{NO_MODIFIERS, Player, held_modifiers, text};
use crate::automation::Sighting;
use crate::recording::{Drawing, Kind, Node};
use crate::replies::{Measure, Reply};
use crate::theme;

const BUTTONS: [PointerButton; 3] = [PointerButton::Primary, PointerButton::Secondary, PointerButton::Middle];
const RESTING: ButtonState = ButtonState { pressed: false, held: false, released: false, clicked: false };
const POINTS_PER_NOTCH: f32 = 50.0;

/// The buttons that went down over a canvas.
pub struct Grip {
    canvas: egui::Id,
    held: [bool; 3],
    /// From the canvas's top left.
    origin: Vec2,
}

pub fn unshown_canvas(pixels_per_point: f32) -> Canvas {
    Canvas {
        size: Vec2::ZERO,
        pixels_per_point,
        pointer: None,
        press_origin: Vec2::ZERO,
        motion: Vec2::ZERO,
        scroll: Vec2::ZERO,
        primary: RESTING,
        secondary: RESTING,
        middle: RESTING,
        modifiers: NO_MODIFIERS,
        keys_held: Vec::new(),
        keys_pressed: Vec::new(),
        delta: 0.0,
    }
}

fn vector(from: egui::Vec2) -> Vec2 {
    Vec2::new(from.x, from.y)
}

impl Player<'_> {
    pub(super) fn canvas(&mut self, ui: &mut Ui, node: &Node, area: Rect) {
        // On whole pixels, so that a view is shown one to one.
        let scale = ui.pixels_per_point();
        let area = Rect::from_min_max((area.min * scale).round() / scale, (area.max * scale).round() / scale);
        let mut ui = ui.new_child(UiBuilder::new().max_rect(area));
        ui.shrink_clip_rect(area);
        let response = ui.interact(area, node.id, Sense::CLICK | Sense::DRAG);
        let hovered = ui.is_enabled() && response.hovered() && !ui.ctx().any_popup_open();
        self.canvas_input(&ui, node.id, area, hovered);
        let response = self.shown(&ui, node, response, &node.name, false);

        let mut widgets = Vec::new();
        for child in &node.children {
            match &child.kind {
                Kind::Drawing(drawing) => {
                    if let Some(rect) = draw(ui.painter(), area.min, drawing, child) {
                        self.sight(&ui, rect, |it| Sighting { kind: "text", text: child.name.clone(), ..it });
                    }
                    self.memory.fallbacks.note(&child.name);
                }
                Kind::Floating(rect) => self.floating(&ui, child, rect.translate(area.min.to_vec2())),
                _ => widgets.push(child),
            }
        }
        self.take_drop(&ui, node, &response);
        self.padded_column(&mut ui, &widgets, area);
    }

    fn floating(&mut self, ui: &Ui, node: &Node, rect: Rect) {
        let room = ui.ctx().content_rect().shrink(theme::GAP);
        let rect = Rect::from_min_size(rect.min.min(room.max - rect.size()).max(room.min), rect.size());
        // A press in a list or a colour picker that the card has opened is not outside it.
        let had_popup = ui.ctx().any_popup_open();
        Area::new(node.id).order(Order::Foreground).fixed_pos(rect.min).fade_in(false).show(ui.ctx(), |ui| {
            ui.painter().add(Frame::popup(ui.style()).inner_margin(0).paint(rect));
            ui.allocate_rect(rect, Sense::CLICK);
            self.padded_column(ui, &Vec::from_iter(&node.children), rect);
        });
        let is_dismissed = |input: &InputState| {
            let is_outside =
                input.pointer.any_pressed() && input.pointer.latest_pos().is_some_and(|at| !rect.contains(at));
            is_outside || input.key_pressed(Key::Escape)
        };
        if !had_popup && !ui.ctx().any_popup_open() && ui.input(is_dismissed) {
            self.replies.send(node.id, Reply::Clicked);
        }
    }

    fn canvas_input(&mut self, ui: &Ui, id: egui::Id, area: Rect, hovered: bool) {
        let is_typing = ui.ctx().text_edit_focused();
        let mut state = Canvas {
            size: vector(area.size()),
            modifiers: held_modifiers(ui),
            ..unshown_canvas(ui.pixels_per_point())
        };
        let grip = self.memory.canvas_grip.take_if(|grip| grip.canvas == id);
        let had_grip = grip.is_some();
        let mut grip = grip.unwrap_or(Grip { canvas: id, held: [false; 3], origin: Vec2::ZERO });

        let with_events = ui.input(|input| {
            let pointer = &input.pointer;
            let place = pointer.latest_pos().map(|at| vector(at - area.min));
            let has_pointer = hovered || grip.held.contains(&true);
            let buttons: [_; 3] = std::array::from_fn(|index| {
                let (button, was_held) = (BUTTONS[index], grip.held[index]);
                let pressed = has_pointer && pointer.button_pressed(button);
                let held = (was_held || pressed) && pointer.button_down(button);
                let released = was_held && pointer.button_released(button);
                ButtonState { pressed, held, released, clicked: released && pointer.button_clicked(button) }
            });
            grip.held = buttons.map(|button| button.held);
            if let Some(place) = place.filter(|_| buttons.iter().any(|button| button.pressed)) {
                grip.origin = place;
            }
            [state.primary, state.secondary, state.middle] = grip.held.map(|held| ButtonState { held, ..RESTING });
            state.press_origin = grip.origin;
            if !has_pointer {
                return None;
            }
            state.pointer = place;
            if !is_typing {
                state.keys_held = input.keys_down.iter().map(|key| key.name().to_owned()).collect();
                state.keys_held.sort();
            }
            let [primary, secondary, middle] = buttons;
            let keys_pressed = if is_typing { Vec::new() } else { keys_pressed(input) };
            let (motion, scroll) = (vector(pointer.delta()), scroll(input));
            Some(Canvas { primary, secondary, middle, keys_pressed, motion, scroll, ..state.clone() })
        });

        if had_grip || grip.held.contains(&true) {
            self.memory.canvas_grip = Some(grip);
        }
        if let Some(canvas) = with_events.filter(|canvas| *canvas != state) {
            self.replies.send(id, Reply::Canvas(canvas));
        }
        self.memory.canvas_holds_keys |= !state.keys_held.is_empty();
        self.replies.measure(id, Measure::Canvas(state));
    }
}

fn keys_pressed(input: &InputState) -> Vec<String> {
    let name = |event: &Event| match event {
        Event::Key { key, pressed: true, repeat: false, .. } => Some(key.name().to_owned()),
        _ => None,
    };
    input.events.iter().filter_map(name).collect()
}

/// The wheel as it turned, before egui smooths it or reads it as a zoom.
fn scroll(input: &InputState) -> Vec2 {
    let turn = |event: &Event| match *event {
        Event::MouseWheel { unit: MouseWheelUnit::Point, delta, .. } => vector(delta),
        Event::MouseWheel { delta, .. } => vector(delta) * POINTS_PER_NOTCH,
        _ => Vec2::ZERO,
    };
    input.events.iter().map(turn).sum()
}

/// Gives the place of any words that it drew.
fn draw(painter: &Painter, origin: Pos2, drawing: &Drawing, node: &Node) -> Option<Rect> {
    let offset = origin.to_vec2();
    let moved = |points: &[Pos2]| points.iter().map(|point| *point + offset).collect::<Vec<_>>();
    match drawing {
        Drawing::Texture(handle, rect) => {
            let whole = Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0));
            painter.image(TextureId::User(*handle), rect.translate(offset), whole, Color32::WHITE);
        }
        Drawing::Line(points, width, color) => {
            painter.line(moved(points), Stroke::new(*width, *color));
        }
        Drawing::Polygon(points, color) => {
            painter.add(Shape::convex_polygon(moved(points), *color, Stroke::NONE));
        }
        Drawing::Shape(points, fill, edge) => {
            let (points, mut mesh) = (moved(points), Mesh::default());
            earcut::Earcut::new().earcut(points.iter().map(|point| [point.x, point.y]), &[], &mut mesh.indices);
            points.iter().for_each(|point| mesh.colored_vertex(*point, *fill));
            painter.extend([mesh.into(), Shape::closed_line(points, *edge)]);
        }
        Drawing::Circle(center, radius, color) => {
            painter.circle_filled(*center + offset, *radius, *color);
        }
        Drawing::Text(position, anchor, color) => {
            let galley = painter.layout_no_wrap(
                text::shortened(&node.name).to_owned(),
                node.options.text_size.map_or(theme::SMALL, theme::strong),
                *color,
            );
            let rect = Rect::from_min_size(*position + offset - galley.size() * *anchor, galley.size());
            painter.galley(rect.min, galley, *color);
            return Some(rect);
        }
    }
    None
}
