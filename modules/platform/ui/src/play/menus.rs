//! Menus of the menu bar, menu buttons and drop-down lists.

use std::rc::Rc;

use egui::{Align2, Popup, Rect, Response, ScrollArea, Sense, Ui, vec2};

use super::{Player, buttons, text};
use crate::icons::Icon;
use crate::recording::{Kind, Node, Options};
use crate::replies::{Measure, Reply};
use crate::theme::{self, INSET, PADDING, RADIUS};

const ITEM_HEIGHT: f32 = 24.0;
/// The room for a tick or an icon before an item's title.
const ITEM_MARGIN: f32 = 26.0;
const WIDEST: f32 = 520.0;

pub fn title_width(ui: &Ui, node: &Node) -> f32 {
    text::width(ui, &node.name, theme::BODY) + 2.0 * (INSET + 1.0)
}

impl Player<'_> {
    pub(super) fn menu(&mut self, ui: &Ui, node: &Node, rect: Rect) {
        let response = ui.interact(rect, node.id, Sense::CLICK);
        let popup = Popup::default_response_id(&response);
        // With one menu open, pointing at another's title opens that one instead.
        let another_is_open =
            self.memory.open_menu.is_some_and(|open| open != popup && Popup::is_id_open(ui.ctx(), open));
        if another_is_open && response.hovered() {
            Popup::open_id(ui.ctx(), popup);
        }
        self.popup(Popup::menu(&response).gap(2.0), &node.children, 200.0);
        let open = Popup::is_id_open(ui.ctx(), popup);
        if open {
            self.memory.open_menu = Some(popup);
        }
        if open || response.hovered() {
            ui.painter().rect_filled(rect, RADIUS, if open { theme::of(ui).button } else { theme::of(ui).raised });
        }
        text::paint_centered(ui, &node.name, theme::BODY, theme::of(ui).text, rect);
        self.replies.measure(node.id, Measure::Open(open));
        self.shown(ui, node, response, &node.name, open);
    }

    pub(super) fn menu_button(&mut self, ui: &Ui, node: &Node, items: &[String], rect: Rect) {
        let response = self.button_face(ui, node, false, rect);
        self.pick(&response, node, items, None);
    }

    pub(super) fn choice(&mut self, ui: &Ui, node: &Node, value: u32, items: &[String], rect: Rect) {
        let response = ui.interact(rect, node.id, Sense::click());
        ui.painter().rect_filled(
            rect,
            RADIUS,
            if response.hovered() { theme::of(ui).button_hovered } else { theme::of(ui).button },
        );
        buttons::focus_ring(ui, &response, rect);
        let chosen = items.get(value as usize).map_or("", String::as_str);
        let (words, arrow) = rect.split_left_right_at_x(rect.right() - rect.height());
        text::paint_line(ui, chosen, theme::BODY, theme::of(ui).text, words.with_min_x(words.left() + INSET));
        Icon::Unfolded.paint(ui.painter(), arrow.center(), theme::of(ui).text_label);
        let response = self.shown(ui, node, response, chosen, false);
        self.pick(&response, node, items, Some(value));
    }

    /// Offers `titles` under a button, and replies with the index of the one picked.
    fn pick(&mut self, button: &Response, node: &Node, titles: &[String], chosen: Option<u32>) {
        if !button.clicked() && !Popup::is_id_open(&button.ctx, Popup::default_response_id(button)) {
            return;
        }
        let picked =
            self.pick_in(Popup::menu(button).gap(2.0), node, titles, chosen, (button.rect.width() - 14.0).max(120.0));
        picked.into_iter().for_each(|index| self.replies.send(node.id, Reply::Index(index)));
    }

    pub(super) fn pick_in(
        &mut self,
        popup: Popup<'_>,
        node: &Node,
        titles: &[String],
        chosen: Option<u32>,
        width: f32,
    ) -> Option<u32> {
        let scopes = Rc::new(node.scopes.iter().chain([&node.name]).cloned().collect::<Vec<_>>());
        let item = |(index, title): (u32, &String)| Node {
            id: node.id.with(index),
            name: title.clone(),
            scopes: scopes.clone(),
            kind: Kind::MenuItem { keys: String::new(), checked: chosen == Some(index) },
            options: Options::default(),
            children: Vec::new(),
        };
        let items: Vec<_> = (0..).zip(titles).map(item).collect();
        self.popup(popup, &items, width);
        items.iter().position(|item| self.replies.take_click(item.id)).map(|index| index as u32)
    }

    fn popup(&mut self, popup: Popup<'_>, items: &[Node], least_width: f32) {
        let tallest = popup.ctx().content_rect().height() * 0.8;
        popup.show(|ui| {
            let width = items.iter().map(|item| item_width(ui, item)).fold(least_width, f32::max).min(WIDEST);
            ui.set_width(width);
            ScrollArea::vertical().max_height(tallest).show(ui, |ui| {
                let mut line = Rect::from_min_size(ui.max_rect().min, vec2(width, ITEM_HEIGHT));
                for item in items {
                    let height = match item.kind {
                        Kind::MenuItem { .. } => self.cell(ui, item, line),
                        _ => self.block(ui, item, line, 0.0),
                    };
                    line = line.translate(vec2(0.0, height));
                }
                ui.expand_to_include_rect(Rect::from_two_pos(ui.max_rect().min, line.right_top()));
            });
        });
    }

    pub(super) fn menu_item(&mut self, ui: &Ui, node: &Node, keys: &str, checked: bool, rect: Rect) {
        let response = ui.interact(rect, node.id, Sense::click());
        let is_lit = ui.is_enabled() && (response.hovered() || response.has_focus());
        let (color, faint) = if is_lit {
            (theme::of(ui).text_strong, theme::of(ui).text_strong)
        } else {
            (theme::of(ui).text, theme::of(ui).text_faint)
        };
        if is_lit {
            ui.painter().rect_filled(rect, RADIUS, theme::of(ui).accent);
        }
        if let Some(icon) = checked.then_some(Icon::Check).or(node.options.icon) {
            icon.paint(ui.painter(), rect.left_center() + vec2(ITEM_MARGIN / 2.0, 0.0), color);
        }
        text::paint_line(ui, &node.name, theme::BODY, color, rect.with_min_x(rect.left() + ITEM_MARGIN + 2.0));
        let right = rect.right_center() - vec2(PADDING, 0.0);
        ui.painter().text(right, Align2::RIGHT_CENTER, text::shortened(keys), theme::SMALL, faint);
        if self.shown(ui, node, response, &node.name, checked).clicked() {
            self.replies.send(node.id, Reply::Clicked);
            Popup::close_all(ui.ctx());
        }
    }
}

fn item_width(ui: &Ui, item: &Node) -> f32 {
    let Kind::MenuItem { keys, .. } = &item.kind else { return 0.0 };
    2.0 * ITEM_MARGIN + text::width(ui, &item.name, theme::BODY) + text::width(ui, keys, theme::SMALL) + PADDING
}
