//! The whole window: bars, docked panels and the dialog.

use std::collections::HashMap;

use egui::{
    Align2, Color32, Frame, Id, Key, LayerId, Modal, Order, Rect, Response, Stroke, StrokeKind, Ui, UiBuilder,
    WidgetText, pos2, vec2,
};
use egui_dock::{DockArea, TabViewer};
use mortise_sdk::api::workbench::{DialogKey, Tab};

use super::{Player, text};
use crate::automation::Sighting;
use crate::dock::{Dock, shares};
use crate::recording::{Kind, Node, Region, TextStyle};
use crate::replies::{Measure, Reply};
use crate::theme::{self, GAP, LINE_HEIGHT, PADDING};

const MENU_BAR_HEIGHT: f32 = 38.0;
const TOOL_HEIGHT: f32 = 28.0;
const STATUS_BAR_HEIGHT: f32 = 28.0;
const TOAST_WIDTH: f32 = 360.0;
const DIALOG_WIDTH: f32 = 460.0;

type Regions = HashMap<Region, Vec<Node>>;

impl Player<'_> {
    pub fn window(&mut self, ui: &mut Ui, regions: &Regions, dock: &mut Dock, tint: Option<Color32>) {
        let had_popup = ui.ctx().any_popup_open();
        let whole = ui.max_rect();
        let (top, rest) = whole.split_top_bottom_at_y(whole.top() + MENU_BAR_HEIGHT);
        let (middle, bottom) = rest.split_top_bottom_at_y((whole.bottom() - STATUS_BAR_HEIGHT).max(rest.top()));
        ui.painter().rect_filled(whole, 0, theme::of(ui).backdrop);

        self.single_line = true;
        self.top_bar(ui, regions, top);
        let nodes = self.enter(regions, Region::StatusBar);
        self.row(ui, nodes, Rect::from_center_size(bottom.center(), vec2(bottom.width() - 2.0 * PADDING, LINE_HEIGHT)));
        self.single_line = false;

        let middle = middle.shrink2(vec2(GAP, 0.0));
        self.panels(ui, regions, dock, middle);
        if let Some(tint) = tint {
            ui.painter().rect_stroke(whole, 0, Stroke::new(2.0_f32, tint), StrokeKind::Inside);
        }
        let toasts = self.enter(regions, Region::Toasts);
        self.toasts(ui, toasts, middle);
        self.memory.fallbacks.load(ui.ctx());
        for (region, nodes) in regions {
            if let Region::Dialog(title) = region {
                self.region = region.clone();
                self.dialog(ui, title, nodes, had_popup);
            }
        }
    }

    fn enter<'r>(&mut self, regions: &'r Regions, region: Region) -> &'r [Node] {
        self.region = region;
        regions.get(&self.region).map_or(&[], Vec::as_slice)
    }

    fn top_bar(&mut self, ui: &mut Ui, regions: &Regions, bar: Rect) {
        let line = Rect::from_center_size(bar.center(), vec2(bar.width() - 2.0 * GAP, LINE_HEIGHT + 2.0));
        let menus = self.enter(regions, Region::MenuBar);
        let before_spacer = menus.split(|node| matches!(node.kind, Kind::Spacer)).next().unwrap_or_default();
        let menus_end = line.left() + self.natural_row_width(ui, before_spacer);
        self.row(ui, menus, line);

        let tools = self.enter(regions, Region::Toolbar);
        let width = self.natural_row_width(ui, tools);
        let left = (bar.center().x - width / 2.0).max(menus_end + PADDING).round();
        self.row(
            ui,
            tools,
            Rect::from_min_size(pos2(left, bar.center().y - TOOL_HEIGHT / 2.0), vec2(width, TOOL_HEIGHT)),
        );
    }

    fn panels(&mut self, ui: &mut Ui, regions: &Regions, dock: &mut Dock, area: Rect) {
        let visible = dock.visible();
        let Some(state) = dock.state.as_mut().filter(|_| !visible.is_empty() && area.is_positive()) else {
            ui.painter().text(
                area.center(),
                Align2::CENTER_CENTER,
                "No panels are open",
                theme::BODY,
                theme::of(ui).text_faint,
            );
            return;
        };
        // egui_dock evens out the splits of a window that is small or minimised, and would leave them so.
        let is_working =
            ui.input(|input| input.pointer.any_down() || input.pointer.any_released() || !input.keys_down.is_empty());
        let kept: Vec<f32> = if is_working { Vec::new() } else { shares(state).map(|share| *share).collect() };
        let mut viewer = Viewer { player: self, regions, tabs: Vec::new() };
        DockArea::new(state)
            .style(theme::dock(ui.style()))
            .show_close_buttons(false)
            .show_leaf_close_all_buttons(false)
            .show_leaf_collapse_buttons(false)
            .show_inside(&mut ui.new_child(UiBuilder::new().max_rect(area)), &mut viewer);
        shares(state).zip(kept).for_each(|(share, kept)| *share = kept);
        for (Tab { panel, title }, rect) in viewer.tabs {
            let selected = visible.contains(&panel);
            self.sight(ui, rect, |sighting| Sighting {
                panel: "tabs".into(),
                kind: "tab",
                id: panel,
                text: title,
                selected,
                ..sighting
            });
        }
    }

    fn panel(&mut self, ui: &mut Ui, nodes: &[Node]) {
        let mut area = ui.max_rect();
        ui.shrink_clip_rect(area);
        self.sight(ui, area, |sighting| Sighting { kind: "panel", id: sighting.panel.clone(), ..sighting });
        let character = ui.fonts_mut(|fonts| fonts.glyph_width(&theme::MONOSPACE, 'm'));
        self.replies.measure(
            self.region.id(),
            Measure::Width(((area.width() - 2.0 * PADDING) / character) as u32, area.width()),
        );

        for footer in nodes.iter().rev().filter(|node| matches!(node.kind, Kind::Footer)) {
            let strip;
            (area, strip) = area.split_top_bottom_at_y(area.bottom() - LINE_HEIGHT - 3.0 * GAP);
            self.on_one_line(|player| player.cell(ui, footer, strip.shrink2(vec2(PADDING, 1.5 * GAP))));
        }
        let body: Vec<_> = nodes.iter().filter(|node| !matches!(node.kind, Kind::Footer)).collect();
        if body.iter().any(|node| node.kind.fills()) {
            self.padded_column(ui, &body, area);
        } else {
            self.scrolled(ui, self.region.id(), area, |player, ui, area| player.padded_column(ui, &body, area));
        }
    }

    /// They take no input, so they never get in the way of what is under them.
    fn toasts(&mut self, ui: &Ui, nodes: &[Node], area: Rect) {
        let (painter, colors) = (ui.ctx().layer_painter(LayerId::new(Order::Middle, self.region.id())), theme::of(ui));
        let mut corner = area.right_bottom() - vec2(2.0 * PADDING, 5.0 * PADDING);
        for node in nodes.iter().rev() {
            let Kind::Text(TextStyle::Message(level)) = node.kind else { continue };
            let galley = text::wrapped(ui, &node.name, theme::BODY, TOAST_WIDTH - 5.0 * PADDING);
            let card = Rect::from_min_max(corner - vec2(TOAST_WIDTH, galley.size().y + 2.0 * PADDING), corner);
            painter.add(Frame::popup(ui.style()).inner_margin(0).paint(card));
            node.options
                .icon
                .iter()
                .for_each(|icon| icon.paint(&painter, card.min + vec2(20.0, 18.0), theme::level_color(ui, level)));
            painter.galley(card.min + vec2(3.8 * PADDING, PADDING), galley, colors.text);
            self.sight(ui, card, |sighting| Sighting {
                kind: "message",
                id: node.name.clone(),
                text: node.name.clone(),
                ..sighting
            });
            corner.y = card.top() - 2.0 * GAP;
        }
    }

    fn dialog(&mut self, ui: &Ui, title: &str, nodes: &[Node], had_popup: bool) {
        let id = self.region.id();
        let frame = Frame::popup(ui.style()).corner_radius(10).inner_margin(20);
        let width = DIALOG_WIDTH.min(ui.max_rect().width() - 60.0).max(100.0);
        Modal::new(id).frame(frame).backdrop_color(Color32::from_black_alpha(130)).show(ui.ctx(), |ui| {
            let top = ui.cursor().min;
            let heading = text::wrapped(ui, title, theme::strong(15.0), width);
            let heading_rect = Rect::from_min_size(top, heading.size());
            ui.painter().galley(top, heading, theme::of(ui).text_strong);
            self.sight(ui, heading_rect, |sighting| Sighting {
                kind: "heading",
                id: "title".into(),
                text: title.into(),
                ..sighting
            });
            let mut bottom = heading_rect.bottom();
            for node in nodes {
                bottom += 2.0 * GAP;
                bottom += self.block(ui, node, Rect::from_min_size(pos2(top.x, bottom), vec2(width, 240.0)), 0.0);
            }
            ui.advance_cursor_after_rect(Rect::from_min_max(top, pos2(top.x + width, bottom)));
        });
        // Enter on a button is that button's, and Escape first closes a popup.
        if !had_popup && !self.replies.any_click() {
            for (key, meaning) in [(Key::Enter, DialogKey::Accept), (Key::Escape, DialogKey::Cancel)] {
                if ui.input(|input| input.key_pressed(key)) {
                    self.replies.send(id, Reply::Dialog(meaning));
                }
            }
        }
    }
}

struct Viewer<'a, 'p> {
    player: &'a mut Player<'p>,
    regions: &'a Regions,
    tabs: Vec<(Tab, Rect)>,
}

impl TabViewer for Viewer<'_, '_> {
    type Tab = Tab;

    fn id(&mut self, tab: &mut Tab) -> Id {
        Id::unique(&tab.panel)
    }

    fn title(&mut self, tab: &mut Tab) -> WidgetText {
        text::shortened(&tab.title).into()
    }

    fn ui(&mut self, ui: &mut Ui, tab: &mut Tab) {
        let nodes = self.player.enter(self.regions, Region::Panel(tab.panel.clone()));
        self.player.panel(ui, nodes);
    }

    fn on_tab_button(&mut self, tab: &mut Tab, response: &Response) {
        self.tabs.push((tab.clone(), response.rect));
    }

    /// A floating window could not be put in the layout's tree.
    fn allowed_in_windows(&self, _tab: &mut Tab) -> bool {
        false
    }

    fn scroll_bars(&self, _tab: &Tab) -> [bool; 2] {
        [false, false]
    }
}
