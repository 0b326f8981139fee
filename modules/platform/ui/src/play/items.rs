//! What tree rows and tiles have in common: dragging, dropping, a context menu and switches.

use egui::{
    Color32, DragAndDrop, Id, LayerId, Order, Popup, Rect, Response, Sense, StrokeKind, TextureId, Ui, Vec2, pos2, vec2,
};
use mortise_sdk::api::ui::{Payload, RowResponse};

use super::{Player, held_modifiers, text};
use crate::automation::Sighting;
use crate::icons;
use crate::recording::{Node, Switch};
use crate::replies::Reply;
use crate::theme::{self, GAP, LINE_HEIGHT, RADIUS};

pub const TILE: Vec2 = vec2(84.0, 96.0);
const PICTURE: f32 = 68.0;

pub fn sense(node: &Node) -> Sense {
    if node.options.payload.is_some() { Sense::CLICK | Sense::DRAG } else { Sense::CLICK }
}

impl Player<'_> {
    /// Lets a widget be dragged under the name `shown`, take drops and open its menu, as far as it asked to.
    pub(super) fn item(&mut self, ui: &Ui, node: &Node, response: &Response, shown: &str) {
        if let Some(payload) = &node.options.payload {
            response.dnd_set_drag_payload(payload.clone());
            if let Some(pointer) =
                response.interact_pointer_pos().filter(|_| response.dragged() && DragAndDrop::has_any_payload(ui.ctx()))
            {
                let (painter, colors) =
                    (ui.ctx().layer_painter(LayerId::new(Order::Tooltip, Id::unique("dragged"))), theme::of(ui));
                let (galley, corner) = (text::cut(ui, shown, theme::BODY, 240.0), pointer + vec2(18.0, 12.0));
                painter.rect_filled(Rect::from_min_size(corner, galley.size()).expand(GAP), RADIUS, colors.selected);
                painter.galley(corner, galley, colors.text_strong);
            }
        }
        self.take_drop(ui, node, response);
        if !node.options.menu.is_empty()
            && (response.secondary_clicked() || Popup::is_id_open(ui.ctx(), Popup::default_response_id(response)))
        {
            let picked = self.pick_in(Popup::context_menu(response), node, &node.options.menu, None, 140.0);
            picked.into_iter().for_each(|index| self.replies.send(node.id.with("menu"), Reply::Index(index)));
        }
    }

    pub(super) fn take_drop(&mut self, ui: &Ui, node: &Node, response: &Response) {
        let Some(payload) =
            response.dnd_hover_payload::<Payload>().filter(|payload| node.options.accepts.contains(&payload.kind))
        else {
            return;
        };
        let rect = response.rect;
        let place = (ui.ctx().pointer_latest_pos().unwrap_or(rect.center()) - rect.min) / rect.size();
        let stroke = (1.5_f32, theme::of(ui).accent_bright);
        match place.y {
            ..0.25 if payload.kind == "entity" => drop(ui.painter().hline(rect.x_range(), rect.top(), stroke)),
            _ => drop(ui.painter().rect_stroke(rect, RADIUS, stroke, StrokeKind::Inside)),
        }
        if response.dnd_release_payload::<Payload>().is_some() {
            self.replies.send(
                node.id.with(("drop", &payload.kind)),
                Reply::Dropped(Payload { place: [place.x, place.y].into(), ..(*payload).clone() }),
            );
        }
    }

    /// Shows a row's switches and its detail from its right, and returns where they begin.
    pub(super) fn switches(&mut self, ui: &Ui, node: &Node, row: Rect) -> f32 {
        let (is_pointed_at, mut left) = (ui.rect_contains_pointer(row), row.right());
        for (place, Switch { title, icon, is_on }) in (1_u8..).zip(node.options.switches.iter().rev()) {
            if !(*is_on || is_pointed_at) {
                continue;
            }
            left = row.right() - f32::from(place) * (icons::SIZE + GAP) - GAP;
            let rect = Rect::from_x_y_ranges(left..=left + icons::SIZE + GAP, row.y_range());
            let response = ui.interact(rect, node.id.with(title), Sense::CLICK).on_hover_text(text::shortened(title));
            let color = if response.hovered() || *is_on { theme::of(ui).text } else { theme::of(ui).text_faint };
            icon.iter().for_each(|icon| icon.paint(ui.painter(), rect.center(), color));
            if response.clicked() {
                self.replies.send(node.id.with(title), Reply::Clicked);
            }
            let scopes = node.scopes.iter().chain([&node.name]).cloned().collect();
            self.sight(ui, rect, |it| Sighting {
                scopes,
                kind: "row-switch",
                id: title.clone(),
                text: title.clone(),
                selected: *is_on,
                ..it
            });
        }
        if !node.options.detail.is_empty() {
            let galley = text::cut(ui, &node.options.detail, theme::SMALL, row.width() * 0.45);
            left -= galley.size().x + 2.0 * GAP;
            ui.painter().galley(pos2(left, row.center().y - galley.size().y / 2.0), galley, theme::of(ui).text_label);
        }
        left
    }

    pub(super) fn tile(&mut self, ui: &Ui, node: &Node, name: &str, texture: u64, selected: bool, line: Rect) -> f32 {
        let (rect, colors) = (Rect::from_min_size(line.min, TILE), theme::of(ui));
        let response = ui.interact(rect, node.id, sense(node));
        if selected || response.hovered() {
            ui.painter().rect_filled(rect, RADIUS, if selected { colors.selected } else { colors.raised });
        }
        let picture = Rect::from_center_size(rect.center_top() + vec2(0.0, GAP + PICTURE / 2.0), Vec2::splat(PICTURE));
        ui.painter().rect_filled(picture, RADIUS, colors.well);
        if texture != 0 {
            ui.painter().image(
                TextureId::User(texture),
                picture,
                Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)),
                Color32::WHITE,
            );
        } else if let Some(icon) = node.options.icon {
            icon.paint_scaled(ui.painter(), picture.center(), node.options.accent.unwrap_or(colors.text_label), 2.2);
        }
        text::paint_centered(
            ui,
            name,
            theme::SMALL,
            colors.text,
            rect.with_min_y(rect.bottom() - LINE_HEIGHT).shrink2(vec2(2.0, 0.0)),
        );
        let response = self.shown(ui, node, response, name, selected);
        self.item(ui, node, &response, name);
        if response.clicked() {
            let (double_clicked, modifiers) = (response.double_clicked(), held_modifiers(ui));
            self.replies
                .send(node.id, Reply::Row(RowResponse { clicked: true, double_clicked, toggled: false, modifiers }));
        }
        TILE.y
    }
}
