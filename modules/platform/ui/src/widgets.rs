//! `mortise:ui`: each call records a node and answers with what the user did to it.
//!
//! A value that the user changed is recorded as changed, so that it shows in the same frame.

use egui::{Pos2, Rect, Stroke, pos2};
use mortise_sdk::api::log::Level;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::ui::{self, Canvas, Payload, RowRange, RowResponse, TableColumn, TableOrder, TableView};
use mortise_sdk::glam::Vec2;
use mortise_sdk::{Error, Result};

use crate::Interface;
use crate::icons::Icon;
use crate::play::{NO_MODIFIERS, unshown_canvas};
use crate::recording::{Drawing, Kind, Node, Options, Recorder, Switch, Table, TextStyle};
use crate::replies::{Measure, Replies, Reply};
use crate::theme::{color32, strong};

/// Canvas coordinates are cut to this many points, well inside what an `f32` draws accurately.
const FARTHEST: f32 = 100_000.0;
/// The rows to describe of a list that has not been shown yet.
const FIRST_ROWS: RowRange = RowRange { first: 0, count: 64 };
const MOST_COLUMNS: usize = 64;
const MOST_CORNERS: usize = 4096;
const MOST_SWITCHES: usize = 4;
/// In points.
const LEAST_PITCH: f32 = 8.0;

fn outside_a_panel() -> Error {
    Error::unavailable("no panel is being drawn").with_hint("call `mortise:ui` only from a panel's `draw`")
}

fn point(point: Vec2) -> Option<Pos2> {
    point.is_finite().then(|| pos2(point.x.clamp(-FARTHEST, FARTHEST), point.y.clamp(-FARTHEST, FARTHEST)))
}

fn points(points: Vec<Vec2>) -> Option<Vec<Pos2>> {
    points.into_iter().map(point).collect()
}

fn length(length: f32) -> Option<f32> {
    (length > 0.0).then(|| length.min(FARTHEST))
}

/// In quarter points, since the glyphs of each size are kept.
fn text_size(points: f32) -> f32 {
    (length(points).unwrap_or(0.0).clamp(4.0, 200.0) * 4.0).round() / 4.0
}

/// NaN is 0.
fn fraction(value: f32) -> f32 {
    if value > 0.0 { value.min(1.0) } else { 0.0 }
}

/// The rows of a list or a table that were in view when it was last shown.
fn rows_in_view(replies: &Replies, id: egui::Id, count: u32) -> RowRange {
    let seen = match replies.measured(id) {
        Some(Measure::Rows(rows)) => *rows,
        _ => FIRST_ROWS,
    };
    RowRange { first: seen.first.min(count.saturating_sub(seen.count)), count: seen.count.min(count) }
}

fn ordered(min: f64, max: f64) -> Result<(f64, f64)> {
    if min <= max {
        return Ok((min, max));
    }
    Err(Error::invalid(format!("{min} to {max} is not a range")).with_hint("give the lesser number first"))
}

impl Interface {
    pub(crate) fn recorder(&mut self) -> Result<&mut Recorder> {
        self.recorder.as_mut().ok_or_else(outside_a_panel)
    }

    /// Records a widget and takes its reply.
    fn widget(&mut self, name: &str, kind: Kind) -> Result<(&mut Node, Option<Reply>)> {
        let node = self.recorder.as_mut().ok_or_else(outside_a_panel)?.add(name, kind)?;
        let reply = self.replies.take(node.id);
        Ok((node, reply))
    }

    pub(crate) fn clickable(&mut self, name: &str, kind: Kind) -> Result<bool> {
        Ok(matches!(self.widget(name, kind)?.1, Some(Reply::Clicked)))
    }

    fn item(&mut self, id: &str, kind: Kind) -> Result<RowResponse> {
        Ok(match self.widget(id, kind)?.1 {
            Some(Reply::Row(response)) => response,
            _ => RowResponse { clicked: false, double_clicked: false, toggled: false, modifiers: NO_MODIFIERS },
        })
    }

    fn panel_width(&mut self) -> Result<(u32, f32)> {
        let id = self.recorder()?.region.id();
        Ok(if let Some(&Measure::Width(columns, points)) = self.replies.measured(id) {
            (columns, points)
        } else {
            (0, 0.0)
        })
    }

    fn plain(&mut self, name: &str, kind: Kind) -> Result<()> {
        self.recorder()?.add(name, kind).map(drop)
    }

    fn begin(&mut self, name: &str, kind: Kind) -> Result<egui::Id> {
        Ok(self.recorder()?.begin(name, kind)?.id)
    }

    fn option(&mut self, set: impl FnOnce(&mut Options)) -> Result<()> {
        set(&mut self.recorder()?.options);
        Ok(())
    }

    fn numeric(&mut self, id: &str, kind: fn(f64) -> Kind, value: f64) -> Result<Option<f64>> {
        let (node, Some(Reply::Number(new))) = self.widget(id, kind(value))? else { return Ok(None) };
        node.kind = kind(new);
        Ok(Some(new))
    }

    fn textual(&mut self, id: &str, kind: fn(String) -> Kind, value: &str) -> Result<Option<String>> {
        let (node, Some(Reply::Text(new))) = self.widget(id, kind(value.to_owned()))? else { return Ok(None) };
        node.kind = kind(new.clone());
        Ok(Some(new))
    }

    /// A shape with a coordinate that is not finite is none, and is passed over.
    fn draw(&mut self, text: &str, drawing: impl FnOnce() -> Option<Drawing>) -> Result<()> {
        if !matches!(self.recorder()?.container(), Some(Kind::Canvas)) {
            return Err(Error::invalid("a shape was drawn outside a canvas").with_hint("call `begin-canvas` first"));
        }
        drawing().map_or(Ok(()), |drawing| self.plain(text, Kind::Drawing(drawing)))
    }
}

impl ui::Provider for Interface {
    fn label(&mut self, text: &str) -> Result<()> {
        self.plain(text, Kind::Text(TextStyle::Label))
    }

    fn heading(&mut self, text: &str) -> Result<()> {
        self.plain(text, Kind::Text(TextStyle::Heading))
    }

    fn note(&mut self, text: &str) -> Result<()> {
        self.plain(text, Kind::Text(TextStyle::Note))
    }

    fn message(&mut self, level: Level, text: &str) -> Result<()> {
        self.plain(text, Kind::Text(TextStyle::Message(level)))
    }

    fn badge(&mut self, text: &str, color: Color) -> Result<()> {
        self.plain(text, Kind::Badge(color32(color)))
    }

    fn separator(&mut self) -> Result<()> {
        self.plain("", Kind::Separator)
    }

    fn spacer(&mut self) -> Result<()> {
        self.plain("", Kind::Spacer)
    }

    fn button(&mut self, text: &str) -> Result<bool> {
        self.clickable(text, Kind::Button)
    }

    fn toggle(&mut self, text: &str, on: bool) -> Result<bool> {
        self.clickable(text, Kind::Toggle(on))
    }

    fn checkbox(&mut self, id: &str, value: bool) -> Result<Option<bool>> {
        let (node, Some(Reply::Clicked)) = self.widget(id, Kind::Checkbox(value))? else { return Ok(None) };
        node.kind = Kind::Checkbox(!value);
        Ok(Some(!value))
    }

    fn number(&mut self, id: &str, value: f64) -> Result<Option<f64>> {
        self.numeric(id, Kind::Number, value)
    }

    fn slider(&mut self, id: &str, value: f64, min: f64, max: f64) -> Result<Option<f64>> {
        self.next_range(min, max)?;
        self.numeric(id, Kind::Slider, value)
    }

    fn text(&mut self, id: &str, value: &str) -> Result<Option<String>> {
        self.textual(id, Kind::TextField, value)
    }

    fn search(&mut self, id: &str, value: &str) -> Result<Option<String>> {
        self.textual(id, Kind::Search, value)
    }

    fn prompt(&mut self, id: &str) -> Result<Option<String>> {
        self.textual(id, |_| Kind::Prompt, "")
    }

    fn color_picker(&mut self, id: &str, value: Color, with_alpha: bool) -> Result<Option<Color>> {
        let (node, Some(Reply::Color(value))) = self.widget(id, Kind::Color { value, with_alpha })? else {
            return Ok(None);
        };
        node.kind = Kind::Color { value, with_alpha };
        Ok(Some(value))
    }

    fn choice(&mut self, id: &str, value: u32, items: Vec<String>) -> Result<Option<u32>> {
        match self.widget(id, Kind::Choice { value, items })? {
            (Node { kind: Kind::Choice { value, items }, .. }, Some(Reply::Index(new)))
                if new != *value && (new as usize) < items.len() =>
            {
                *value = new;
                Ok(Some(new))
            }
            _ => Ok(None),
        }
    }

    fn menu(&mut self, text: &str, items: Vec<String>) -> Result<Option<u32>> {
        let count = items.len();
        let (_, Some(Reply::Index(index))) = self.widget(text, Kind::MenuButton(items))? else { return Ok(None) };
        Ok(((index as usize) < count).then_some(index))
    }

    fn tree_row(
        &mut self,
        id: &str,
        text: &str,
        depth: u32,
        expanded: Option<bool>,
        selected: bool,
    ) -> Result<RowResponse> {
        self.item(id, Kind::TreeRow { text: text.to_owned(), depth, expanded, selected })
    }

    fn next_tooltip(&mut self, text: &str) -> Result<()> {
        self.option(|next| next.tooltip = text.to_owned())
    }

    fn next_enabled(&mut self, enabled: bool) -> Result<()> {
        self.option(|next| next.disabled = !enabled)
    }

    fn next_range(&mut self, min: f64, max: f64) -> Result<()> {
        let range = ordered(min, max)?;
        self.option(|next| next.range = Some(range))
    }

    fn next_step(&mut self, step: f64) -> Result<()> {
        self.option(|next| next.step = step.is_normal().then_some(step.abs()))
    }

    fn next_unit(&mut self, unit: &str) -> Result<()> {
        self.option(|next| next.unit = unit.to_owned())
    }

    fn next_accent(&mut self, color: Color) -> Result<()> {
        self.option(|next| next.accent = Some(color32(color)))
    }

    fn next_reveal(&mut self, row: u32) -> Result<()> {
        self.option(|next| next.reveal = Some(row))
    }

    fn next_icon(&mut self, name: &str) -> Result<()> {
        self.option(|next| next.icon = Icon::named(name))
    }

    fn next_placeholder(&mut self, text: &str) -> Result<()> {
        self.option(|next| next.placeholder = text.to_owned())
    }

    fn next_focus(&mut self) -> Result<()> {
        self.option(|next| next.focus = true)
    }

    fn next_primary(&mut self) -> Result<()> {
        self.option(|next| next.primary = true)
    }

    fn next_width(&mut self, points: f32) -> Result<()> {
        self.option(|next| next.width = length(points))
    }

    fn next_monospace(&mut self) -> Result<()> {
        self.option(|next| next.monospace = true)
    }

    fn begin_row(&mut self) -> Result<()> {
        self.begin("", Kind::Row).map(drop)
    }

    fn begin_footer(&mut self) -> Result<()> {
        self.begin("", Kind::Footer).map(drop)
    }

    fn begin_field(&mut self, label: &str) -> Result<()> {
        self.begin(label, Kind::Field).map(drop)
    }

    fn begin_section(&mut self, title: &str, removable: bool) -> Result<bool> {
        let id = self.begin(title, Kind::Section { removable })?;
        Ok(self.replies.take_click(id))
    }

    fn begin_scroll(&mut self, id: &str) -> Result<()> {
        self.begin(id, Kind::Scroll).map(drop)
    }

    fn begin_list(&mut self, id: &str, count: u32, follow: bool) -> Result<RowRange> {
        let node =
            self.recorder.as_mut().ok_or_else(outside_a_panel)?.begin(id, Kind::List { count, first: 0, follow })?;
        let rows = rows_in_view(&self.replies, node.id, count);
        node.kind = Kind::List { count, first: rows.first, follow };
        Ok(rows)
    }

    fn begin_table(&mut self, id: &str, columns: Vec<TableColumn>, count: u32, order: TableOrder) -> Result<TableView> {
        if !(1..=MOST_COLUMNS).contains(&columns.len()) {
            return Err(Error::invalid(format!("the table `{id}` has {} columns", columns.len()))
                .with_hint(format!("give it 1 to {MOST_COLUMNS}")));
        }
        let table = Kind::Table(Table { columns, order, count, first: 0 });
        let node = self.recorder.as_mut().ok_or_else(outside_a_panel)?.begin(id, table)?;
        let mut view = TableView { rows: rows_in_view(&self.replies, node.id, count), order };
        if let Kind::Table(table) = &mut node.kind {
            if let Some(Reply::Index(column)) = self.replies.take(node.id)
                && let Some(clicked) = table.columns.get(column as usize)
            {
                let descending = if column == order.column { !order.descending } else { clicked.numeric };
                view.order = TableOrder { column, descending };
            }
            (table.first, table.order) = (view.rows.first, view.order);
        }
        Ok(view)
    }

    fn table_row(&mut self, cells: Vec<String>) -> Result<()> {
        if !matches!(self.recorder()?.container(), Some(Kind::Table(_))) {
            return Err(Error::invalid("a row was described outside a table").with_hint("call `begin-table` first"));
        }
        self.plain(&cells.first().cloned().unwrap_or_default(), Kind::TableRow(cells))
    }

    fn next_meter(&mut self, part: f32) -> Result<()> {
        self.option(|next| next.meter = fraction(part))
    }

    fn begin_split(&mut self, share: f32) -> Result<()> {
        self.begin("", Kind::Split(fraction(share))).map(drop)
    }

    fn push_id(&mut self, id: &str) -> Result<()> {
        self.recorder()?.push_id(id)
    }

    fn end(&mut self) -> Result<()> {
        self.recorder()?.end()
    }

    fn begin_canvas(&mut self, id: &str) -> Result<Canvas> {
        let mut takes_keys = false;
        self.option(|next| takes_keys = next.focus)?;
        self.memory.canvas_has_keys |= takes_keys;
        let id = self.begin(id, Kind::Canvas)?;
        let canvas = match (self.replies.take(id), self.replies.measured(id)) {
            (Some(Reply::Canvas(canvas)), _) => canvas,
            (_, Some(Measure::Canvas(canvas))) => canvas.clone(),
            _ => unshown_canvas(self.egui.pixels_per_point()),
        };
        Ok(Canvas { delta: self.frame.as_ref().map_or(0.0, |frame| frame.delta), ..canvas })
    }

    fn draw_texture(&mut self, texture: u64, min: Vec2, max: Vec2) -> Result<()> {
        self.draw("", || Some(Drawing::Texture(texture, Rect::from_min_max(point(min)?, point(max)?))))
    }

    fn draw_line(&mut self, line: Vec<Vec2>, width: f32, color: Color) -> Result<()> {
        self.draw("", || Some(Drawing::Line(points(line)?, length(width)?, color32(color))))
    }

    fn draw_polygon(&mut self, corners: Vec<Vec2>, color: Color) -> Result<()> {
        self.draw("", || Some(Drawing::Polygon(points(corners)?, color32(color))))
    }

    fn draw_circle(&mut self, center: Vec2, radius: f32, color: Color) -> Result<()> {
        self.draw("", || Some(Drawing::Circle(point(center)?, length(radius)?, color32(color))))
    }

    fn draw_text(&mut self, position: Vec2, anchor: Vec2, text: &str, color: Color) -> Result<()> {
        self.draw(text, || Some(Drawing::Text(point(position)?, point(anchor)?.to_vec2(), color32(color))))
    }

    fn draw_shape(&mut self, corners: Vec<Vec2>, fill: Color, edge_width: f32, edge: Color) -> Result<()> {
        if corners.len() > MOST_CORNERS {
            return Err(Error::limit(format!("a shape may have {MOST_CORNERS} corners")).with_hint("draw it in parts"));
        }
        let edge = Stroke::new(length(edge_width).unwrap_or(0.0), color32(edge));
        self.draw("", || Some(Drawing::Shape(points(corners)?, color32(fill), edge)))
    }

    fn next_text_size(&mut self, points: f32) -> Result<()> {
        self.option(|next| next.text_size = Some(text_size(points)))
    }

    fn text_width(&mut self, text: &str, points: f32) -> Result<f32> {
        self.recorder()?;
        self.load_fonts();
        let (text, font) = (String::from_iter(text.chars().take(MOST_CORNERS)), strong(text_size(points)));
        Ok(self.egui.fonts_mut(|fonts| fonts.layout_no_wrap(text, font, egui::Color32::WHITE).size().x))
    }

    fn begin_floating(&mut self, id: &str, position: Vec2, width: f32, height: f32) -> Result<bool> {
        if !matches!(self.recorder()?.container(), Some(Kind::Canvas)) {
            return Err(Error::invalid("a floating card is outside a canvas").with_hint("call `begin-canvas` first"));
        }
        let size = egui::vec2(length(width).unwrap_or(1.0), length(height).unwrap_or(1.0));
        let id = self.begin(id, Kind::Floating(Rect::from_min_size(point(position).unwrap_or_default(), size)))?;
        Ok(self.replies.take_click(id))
    }

    fn columns(&mut self) -> Result<u32> {
        self.panel_width().map(|(columns, _)| columns)
    }

    fn width(&mut self) -> Result<f32> {
        self.panel_width().map(|(_, points)| points)
    }

    fn tile(&mut self, id: &str, text: &str, texture: u64, selected: bool) -> Result<RowResponse> {
        self.item(id, Kind::Tile { text: text.to_owned(), texture, selected })
    }

    fn next_detail(&mut self, text: &str) -> Result<()> {
        self.option(|next| next.detail = text.to_owned())
    }

    fn next_pitch(&mut self, points: f32) -> Result<()> {
        self.option(|next| next.pitch = length(points).map(|points| points.max(LEAST_PITCH)))
    }

    fn next_payload(&mut self, kind: &str, text: &str) -> Result<()> {
        self.option(|next| {
            next.payload = Some(Payload { kind: kind.to_owned(), text: text.to_owned(), place: Vec2::ZERO })
        })
    }

    fn take_drop(&mut self, kind: &str) -> Result<Option<Payload>> {
        let node = self.recorder()?.latest(kind.len())?;
        node.options.accepts.push(kind.to_owned());
        let id = node.id.with(("drop", kind));
        Ok(if let Some(Reply::Dropped(payload)) = self.replies.take(id) { Some(payload) } else { None })
    }

    fn context_menu(&mut self, items: Vec<String>) -> Result<Option<u32>> {
        let node = self.recorder()?.latest(items.iter().map(|item| item.len() + size_of::<String>()).sum())?;
        let (id, count) = (node.id.with("menu"), items.len());
        node.options.menu = items;
        let Some(Reply::Index(index)) = self.replies.take(id) else { return Ok(None) };
        Ok(((index as usize) < count).then_some(index))
    }

    fn row_switch(&mut self, title: &str, icon: &str, is_on: bool) -> Result<bool> {
        let node = self.recorder()?.latest(title.len())?;
        node.options.switches.truncate(MOST_SWITCHES - 1);
        node.options.switches.push(Switch { title: title.to_owned(), icon: Icon::named(icon), is_on });
        let id = node.id.with(title);
        Ok(self.replies.take_click(id))
    }

    fn gesture(&mut self) -> Result<u64> {
        Ok(self.input.gesture())
    }
}
