//! Tables, and the split that puts something beside one.

use egui::{Color32, Rangef, Rect, Sense, Shape, Stroke, Ui, pos2, vec2};
use mortise_sdk::api::ui::{RowRange, TableColumn};

use super::containers::{scroll_area, viewport};
use super::{Player, text};
use crate::automation::Sighting;
use crate::recording::{Kind, Node, Table};
use crate::replies::{Measure, Reply};
use crate::theme::{self, GAP, INSET, LINE_HEIGHT, PADDING, RADIUS};

const PITCH: f32 = 20.0;
/// The other columns shrink rather than leave less than this to one that shares.
const LEAST_SHARE: f32 = 120.0;
/// The room for a row's dot, or for the arrow beside a title.
const MARK: f32 = 12.0;

impl Player<'_> {
    pub(super) fn split(&mut self, ui: &mut Ui, node: &Node, share: f32, area: Rect) {
        let (left, right) = area.split_left_right_at_x((area.left() + share * area.width()).round());
        let children: Vec<_> = node.children.iter().collect();
        let (first, rest) = children.split_at(children.len().min(1));
        self.column(ui, first, left);
        self.column(ui, rest, right);
    }

    pub(super) fn table(&mut self, ui: &mut Ui, node: &Node, table: &Table, area: Rect) {
        let inner = area.shrink2(vec2(PADDING, 0.0));
        let (header, body) = inner.split_top_bottom_at_y(area.top() + LINE_HEIGHT);
        let spans = spans(&table.columns, inner.x_range());
        ui.painter().rect_filled(header, RADIUS, theme::of(ui).raised);
        for (index, span) in spans.iter().enumerate() {
            self.title(ui, node, table, index, Rect::from_x_y_ranges(*span, header.y_range()));
        }
        scroll_area().show_viewport(&mut viewport(ui, node.id, body), |ui, seen| {
            let top = ui.max_rect().top();
            ui.expand_to_include_y(top + table.count as f32 * PITCH);
            for (index, row) in (u64::from(table.first)..).zip(&node.children) {
                let rect =
                    Rect::from_min_size(pos2(body.left(), top + index as f32 * PITCH), vec2(body.width(), PITCH));
                if index % 2 == 1 {
                    ui.painter().rect_filled(rect, RADIUS, theme::of(ui).text_strong.gamma_multiply(0.02));
                }
                self.table_row(ui, row, &table.columns, &spans, rect);
            }
            let rows = RowRange { first: (seen.top() / PITCH) as u32, count: (body.height() / PITCH) as u32 + 2 };
            self.replies.measure(node.id, Measure::Rows(rows));
        });
    }

    fn title(&mut self, ui: &Ui, node: &Node, table: &Table, index: usize, rect: Rect) {
        let (column, is_sorted) = (&table.columns[index], table.order.column as usize == index);
        let response = ui.interact(rect, node.id.with(index), Sense::CLICK);
        if response.clicked() {
            self.replies.send(node.id, Reply::Index(index as u32));
        }
        if response.hovered() {
            ui.painter().rect_filled(rect, RADIUS, theme::of(ui).button);
        }
        if !column.tooltip.is_empty() {
            response.on_hover_text(text::shortened(&column.tooltip));
        }
        let color = if is_sorted { theme::of(ui).text_strong } else { theme::of(ui).text_label };
        let (words, _) = paint_cell(ui, &column.title, theme::strong(11.5), color, column.numeric, rect);
        if is_sorted {
            let x = if column.numeric { words.left() - MARK / 2.0 - 1.0 } else { words.right() + MARK / 2.0 + 1.0 };
            let (center, tip) = (pos2(x, rect.center().y), if table.order.descending { 2.0 } else { -2.0 });
            let corners = [vec2(-3.5, -tip), vec2(3.5, -tip), vec2(0.0, tip)].map(|corner| center + corner);
            ui.painter().add(Shape::convex_polygon(corners.into(), theme::of(ui).accent_bright, Stroke::NONE));
        }
        self.sight(ui, rect, |sighting| Sighting {
            scopes: node.scopes.iter().chain([&node.name]).cloned().collect(),
            kind: "column",
            id: column.title.clone(),
            text: column.title.clone(),
            selected: is_sorted,
            ..sighting
        });
    }

    fn table_row(&mut self, ui: &Ui, node: &Node, columns: &[TableColumn], spans: &[Rangef], rect: Rect) {
        let (Kind::TableRow(cells), Some(first)) = (&node.kind, spans.first()) else { return };
        let response = ui.interact(rect, node.id, Sense::hover());
        if response.hovered() {
            ui.painter().rect_filled(rect, RADIUS, theme::of(ui).raised);
        }
        if node.options.meter * first.span() >= 1.0 {
            let bar = rect.with_max_x(first.min + node.options.meter * first.span()).shrink2(vec2(0.0, 2.0));
            ui.painter().rect_filled(bar, 2, node.options.accent.unwrap_or(theme::of(ui).accent).gamma_multiply(0.35));
        }
        let mut cut_short = None;
        for (index, ((cell, column), span)) in cells.iter().zip(columns).zip(spans).enumerate() {
            let mut place = Rect::from_x_y_ranges(*span, rect.y_range());
            if let (0, Some(accent)) = (index, node.options.accent) {
                ui.painter().circle_filled(place.left_center() + vec2(INSET + 3.5, 0.0), 3.5, accent);
                place.min.x += MARK + 2.0;
            }
            let is_nothing = column.numeric && !cell.contains(|letter| matches!(letter, '1'..='9'));
            let font = if column.numeric { theme::MONOSPACE } else { theme::BODY };
            let color = if is_nothing { theme::of(ui).text_faint } else { theme::of(ui).text };
            if paint_cell(ui, cell, font, color, column.numeric, place).1 && ui.rect_contains_pointer(place) {
                cut_short = Some(cell);
            }
        }
        let response = self.shown(ui, node, response, &cells.join(" | "), false);
        if let Some(cell) = cut_short.filter(|_| node.options.tooltip.is_empty()) {
            response.on_hover_text(text::shortened(cell));
        }
    }
}

/// Gives the text's box, and whether it was cut short.
fn paint_cell(ui: &Ui, words: &str, font: egui::FontId, color: Color32, at_right: bool, cell: Rect) -> (Rect, bool) {
    let galley = text::cut(ui, words, font, cell.width() - INSET - GAP);
    let left = if at_right { cell.right() - INSET - galley.size().x } else { cell.left() + INSET };
    let rect = Rect::from_min_size(pos2(left, cell.center().y - galley.size().y / 2.0), galley.size());
    let elided = galley.elided;
    ui.painter().galley(rect.min, galley, color);
    (rect, elided)
}

/// Where each column is, across `whole`.
fn spans(columns: &[TableColumn], whole: Rangef) -> Vec<Rangef> {
    let own_width =
        |column: &TableColumn| column.width.is_normal().then_some(column.width).filter(|width| *width > 0.0);
    let fixed: f32 = columns.iter().filter_map(own_width).sum();
    let sharing = columns.iter().filter(|column| own_width(column).is_none()).count() as f32;
    let room = whole.span().max(0.0);
    let scale = (room / (fixed + sharing * LEAST_SHARE)).min(1.0);
    let mut right = whole.min;
    let span = |column| {
        let left = right;
        right += own_width(column).map_or_else(|| (room - scale * fixed) / sharing, |width| scale * width);
        Rangef::new(left.round(), right.round())
    };
    columns.iter().map(span).collect()
}
