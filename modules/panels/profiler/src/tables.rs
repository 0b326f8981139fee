//! The profiler's tables: their figures, their order and their text.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use mortise_sdk::api::ui::{TableColumn, TableOrder};
use mortise_sdk::serde_json::Value;

use crate::frames::{Frame, Tally};
use crate::recording::Recording;
use crate::spans::STAGES;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum View {
    #[default]
    Modules,
    Stages,
    Functions,
    Counters,
}

#[derive(Clone, Copy)]
enum Unit {
    Milliseconds,
    Percent,
    /// A count that may be an average.
    Count,
    Bytes,
}

/// A column of figures.
struct Column {
    title: &'static str,
    unit: Unit,
    tooltip: &'static str,
}

const fn column(title: &'static str, unit: Unit, tooltip: &'static str) -> Column {
    Column { title, unit, tooltip }
}

const OWN: Column = column("Self ms", Unit::Milliseconds, "Time a frame, less that in the modules that it calls");
const TOTAL: Column = column("Total ms", Unit::Milliseconds, "Time a frame, with that in the modules that it calls");
const CALLS: Column = column("Calls", Unit::Count, "Calls a frame");
const ERRORS: Column = column("Errors", Unit::Count, "Calls of the whole recording that returned an error");
const MEMORY: Column = column("Memory", Unit::Bytes, "A native module's heap, or all of a sandboxed module's memory");
const STAGE_COLUMNS: [Column; 4] = [
    column("Mean ms", Unit::Milliseconds, "Time a frame"),
    column("Worst ms", Unit::Milliseconds, "Time in the frame where it took longest"),
    column("Share", Unit::Percent, "Its part of the frame's time"),
    column("Runs", Unit::Count, "Runs a frame; the physics stages run once a tick"),
];
const VALUE: Column = column("Value", Unit::Count, "The latest that the module published");

pub struct Row {
    pub name: String,
    /// Its place in the table's natural order.
    pub place: usize,
    /// Its part of the frame's time, 0 to 1.
    pub share: f64,
    figures: Vec<Option<f64>>,
}

/// A column of names, then columns of figures.
pub struct Table {
    noun: &'static str,
    columns: &'static [Column],
    pub rows: Vec<Row>,
}

impl View {
    pub const ALL: [Self; 4] = [Self::Modules, Self::Stages, Self::Functions, Self::Counters];

    pub fn title(self) -> &'static str {
        ["Modules", "Stages", "Functions", "Counters"][self as usize]
    }

    pub fn first_order(self) -> TableOrder {
        let by_time = matches!(self, Self::Modules | Self::Functions);
        TableOrder { column: by_time.into(), descending: by_time }
    }

    /// The table, averaged over some of a recording's frames.
    pub fn table(self, recording: &Recording, frames: &[&Frame]) -> Table {
        let (count, sample) = (frames.len().max(1) as f64, recording.samples.back());
        let seconds = frames.iter().map(|frame| frame.seconds).sum::<f64>().max(f64::MIN_POSITIVE);
        let timed = |(name, tally): (String, Tally)| {
            let figures = [1e3 * tally.own / count, 1e3 * tally.total / count, tally.calls as f64 / count];
            let figures = figures.into_iter().chain([tally.errors as f64]).map(Some).collect();
            Row { name, place: 0, share: tally.own / seconds, figures }
        };
        let (noun, columns, mut rows): (_, &[_], Vec<_>) = match self {
            Self::Modules => {
                let memory = sample.iter().flat_map(|sample| &sample.memory);
                let memory: BTreeMap<_, _> = memory.map(|figure| (&figure.module, figure.value)).collect();
                let mut tallies = tally(recording, frames, |module, _, zone| (!zone).then(|| module.to_owned()));
                for module in memory.keys() {
                    tallies.entry((*module).clone()).or_default();
                }
                let with_memory = |mut row: Row| {
                    row.figures.push(memory.get(&row.name).copied());
                    row
                };
                (
                    "Module",
                    &[OWN, TOTAL, CALLS, ERRORS, MEMORY],
                    tallies.into_iter().map(timed).map(with_memory).collect(),
                )
            }
            Self::Functions => {
                let name = |module: &str, name: &str, zone| {
                    let name = if zone { format!("[{name}]") } else { name.trim_start_matches("mortise:").to_owned() };
                    Some(format!("{module} {name}"))
                };
                (
                    "Function",
                    &[OWN, TOTAL, CALLS, ERRORS],
                    tally(recording, frames, name).into_iter().map(timed).collect(),
                )
            }
            Self::Stages => {
                let row = |(index, name): (usize, &&str)| {
                    let times = frames.iter().filter_map(|frame| frame.parts().nth(index));
                    let (sum, worst) = (times.clone().sum::<f64>(), times.fold(0.0, f64::max));
                    let runs = (index < STAGES.len())
                        .then(|| frames.iter().map(|frame| frame.stages[index].calls).sum::<u64>() as f64 / count);
                    let figures = vec![Some(1e3 * sum / count), Some(1e3 * worst), Some(100.0 * sum / seconds), runs];
                    Row { name: (*name).to_owned(), place: 0, share: sum / seconds, figures }
                };
                ("Stage", &STAGE_COLUMNS, STAGES.iter().chain(&["interface"]).enumerate().map(row).collect())
            }
            Self::Counters => {
                let rows = sample.iter().flat_map(|sample| &sample.counters).map(|figure| Row {
                    name: format!("{} {}", figure.module, figure.name),
                    place: 0,
                    share: 0.0,
                    figures: vec![Some(figure.value)],
                });
                ("Counter", &[VALUE], rows.collect())
            }
        };
        rows.iter_mut().enumerate().for_each(|(place, row)| row.place = place);
        Table { noun, columns, rows }
    }
}

/// Sums the labels to which `name` gives the same name, from a label's module, name and being a zone.
/// Errors are the whole recording's, so that a rare one does not pass out of sight.
fn tally(
    recording: &Recording,
    frames: &[&Frame],
    name: impl Fn(&str, &str, bool) -> Option<String>,
) -> BTreeMap<String, Tally> {
    let mut by_label = BTreeMap::<u32, Tally>::new();
    for (label, tally) in frames.iter().flat_map(|frame| &frame.tallies) {
        *by_label.entry(*label).or_default() += *tally;
    }
    for (label, errors) in &recording.frames.errors {
        by_label.entry(*label).or_default().errors = *errors;
    }
    let mut by_name = BTreeMap::<_, Tally>::new();
    for (label, tally) in by_label {
        let label = recording.labels.get(label);
        if let Some(name) = name(&label.module, &label.name, label.zone) {
            *by_name.entry(name).or_default() += tally;
        }
    }
    by_name
}

impl Table {
    pub fn header(&self) -> Vec<TableColumn> {
        let figures = self.columns.iter().map(|column| TableColumn {
            title: column.title.to_owned(),
            tooltip: column.tooltip.to_owned(),
            width: match column.unit {
                _ if self.columns.len() == 1 => 120.0,
                Unit::Count | Unit::Percent => 56.0,
                Unit::Milliseconds | Unit::Bytes => 72.0,
            },
            numeric: true,
        });
        let names = TableColumn { title: self.noun.to_owned(), tooltip: String::new(), width: 0.0, numeric: false };
        [names].into_iter().chain(figures).collect()
    }

    pub fn sort(&mut self, order: TableOrder) {
        let figure = |row: &Row| *row.figures.get(order.column.checked_sub(1)? as usize)?;
        self.rows.sort_by(|a, b| {
            let ordering = match (figure(a), figure(b)) {
                _ if order.column == 0 => a.place.cmp(&b.place),
                (Some(a), Some(b)) => a.total_cmp(&b),
                (a, b) => a.is_some().cmp(&b.is_some()),
            };
            if order.descending { Ordering::reverse(ordering) } else { ordering }
        });
    }

    pub fn cells(&self, row: &Row) -> Vec<String> {
        let text =
            |(column, figure): (&Column, &Option<f64>)| figure.map_or_else(String::new, |it| column.unit.show(it));
        // Nearly every row would start with the built-in modules' publisher, and there is little room.
        let name = row.name.strip_prefix("mortise/").unwrap_or(&row.name);
        [name.to_owned()].into_iter().chain(self.columns.iter().zip(&row.figures).map(text)).collect()
    }

    /// An object for each row, by name, with its figures under their columns' titles.
    pub fn json(&self) -> Value {
        let keys = self.columns.iter().map(|column| column.title.to_lowercase().replace(' ', "_"));
        let figures = |row: &Row| keys.clone().zip(row.figures.iter().copied()).collect::<Value>();
        self.rows.iter().map(|row| (row.name.clone(), figures(row))).collect()
    }
}

impl Unit {
    fn show(self, value: f64) -> String {
        match self {
            Self::Milliseconds => format!("{value:.3}"),
            Self::Percent => format!("{value:.1}%"),
            Self::Count if value.abs() >= 1e12 || (value != 0.0 && value.abs() < 0.005) => format!("{value:.1e}"),
            Self::Count if value.fract() == 0.0 || value.abs() >= 100.0 => format!("{value:.0}"),
            Self::Count if value.abs() >= 1.0 => format!("{value:.1}"),
            Self::Count => format!("{value:.2}"),
            Self::Bytes if value >= 1e9 => format!("{:.1} GB", value / 1e9),
            Self::Bytes if value >= 1e6 => format!("{:.1} MB", value / 1e6),
            Self::Bytes => format!("{:.1} kB", value / 1e3),
        }
    }
}
