//! The panel: a toolbar, then one of the tables beside the graph.

use mortise_sdk::Result;
use mortise_sdk::api::panel;
use mortise_sdk::api::ui::{TableOrder, Ui};

use crate::recording::Recording;
use crate::tables::View;
use crate::{Profiler, graph};

/// As the command's default.
const TRACE_PATH: &str = ".mortise/profile.trace.json";
/// The table's part of the panel's width.
const TABLE_SHARE: f32 = 0.68;

#[derive(Default)]
pub struct PanelState {
    view: View,
    /// For each view, once it has been shown.
    orders: [Option<TableOrder>; View::ALL.len()],
    search: String,
    /// The number of the one frame that the tables show, in place of an average.
    pub pinned: Option<u64>,
}

impl Profiler {
    fn draw_toolbar(&mut self, ui: Ui) -> Result<()> {
        let is_recording = self.is_recording();
        ui.begin_row()?;
        ui.next_icon(if is_recording { "stop" } else { "play" })?;
        ui.next_width(84.0)?;
        match ui.toggle(if is_recording { "Stop" } else { "Record" }, is_recording)? {
            true if is_recording => self.recording()?.stop()?,
            true => self.start()?,
            false => {}
        }
        ui.separator()?;
        for view in View::ALL {
            if ui.toggle(view.title(), self.panel.view == view)? {
                self.panel.view = view;
                self.imports.host.wake()?;
            }
        }
        ui.next_placeholder("Filter")?;
        if let Some(search) = ui.search("filter", &self.panel.search)? {
            self.panel.search = search;
        }
        if let Some(number) = self.panel.pinned {
            ui.next_icon("remove")?;
            ui.next_tooltip("The tables show this frame alone. Click to see averages again.")?;
            self.panel.pinned = (!ui.toggle(&format!("Frame {number}"), true)?).then_some(number);
        }
        ui.next_icon("save")?;
        ui.next_enabled(self.recording.is_some())?;
        ui.next_tooltip(&format!("Writes {TRACE_PATH}, a Chrome trace that Perfetto opens"))?;
        if ui.button("Export")?
            && let Err(error) = self.export(TRACE_PATH)
        {
            mortise_sdk::log::error!("{error}");
        }
        ui.end()
    }
}

impl PanelState {
    fn draw_table(&mut self, ui: Ui, recording: &Recording) -> Result<()> {
        let pinned = recording.frames.kept.iter().find(|frame| Some(frame.number) == self.pinned);
        self.pinned = pinned.map(|frame| frame.number);
        let frames = pinned.map_or_else(|| recording.frames.latest(), |frame| vec![frame]);
        let mut table = self.view.table(recording, &frames);
        let search = self.search.to_lowercase();
        table.rows.retain(|row| search.split_whitespace().all(|word| row.name.to_lowercase().contains(word)));

        let order = self.orders[self.view as usize].get_or_insert(self.view.first_order());
        let shown = ui.begin_table(self.view.title(), &table.header(), table.rows.len() as u32, *order)?;
        *order = shown.order;
        table.sort(shown.order);
        for row in table.rows.iter().skip(shown.rows.first as usize).take(shown.rows.count as usize) {
            if self.view == View::Stages {
                ui.next_accent(graph::COLORS[row.place])?;
            }
            ui.next_meter(row.share as f32)?;
            ui.table_row(&table.cells(row))?;
        }
        ui.end()
    }
}

impl panel::Provider for Profiler {
    fn draw(&mut self, _name: &str) -> Result<()> {
        let ui = *self.imports.ui;
        self.draw_toolbar(ui)?;
        let Some(recording) = &mut self.recording else {
            return ui
                .note("Press Record, then Play, to see where time and memory go. Until then nothing is measured.");
        };
        recording.collect()?;
        let pinned = self.panel.pinned;
        ui.begin_split(TABLE_SHARE)?;
        self.panel.draw_table(ui, recording)?;
        graph::draw(ui, &recording.frames, &mut self.panel.pinned)?;
        if self.panel.pinned != pinned {
            self.imports.host.wake()?;
        }
        ui.end()
    }
}
