//! The log, and a line that runs any module's commands. What is typed and what it answers go to the
//! log like any other message.

mod history;

use mortise_sdk::api::log::Level;
use mortise_sdk::api::panel;
use mortise_sdk::command_line;
use mortise_sdk::contributions::{self, Command};
use mortise_sdk::{Result, log};

use crate::history::{Filter, History};

mortise_sdk::module!(Console);

/// Each level's button: its text and its icon.
const LEVELS: [(Level, &str, &str); 4] = [
    (Level::Error, "Errors", "error"),
    (Level::Warning, "Warnings", "warning"),
    (Level::Info, "Info", "info"),
    (Level::Debug, "Debug", ""),
];

struct Console {
    imports: Imports,
    history: History,
    cursor: u64,
    /// The tickets of commands that have not answered yet.
    waiting: Vec<u64>,
    /// An answer is about to be logged, and should be seen even if the list was scrolled back.
    show_end: bool,
}

impl Console {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports, history: History::default(), cursor: 0, waiting: Vec::new(), show_end: false })
    }

    fn run(&mut self, line: &str) -> Result<()> {
        let declared = contributions::read::<Command>(self.imports.modules)?;
        let mut commands: Vec<Command> = declared.into_iter().map(|command| command.value).collect();
        if let ["help", words @ ..] = &line.split_whitespace().collect::<Vec<_>>()[..] {
            commands.retain(|command| words.iter().all(|word| command.name.contains(word)));
            commands.sort_by(|a, b| a.name.cmp(&b.name));
            for command in &commands {
                log::info!("{}: {}", command_line::usage(command), command.description);
            }
            if commands.is_empty() {
                log::info!("no command has such a name");
            }
            return Ok(());
        }
        let (name, arguments) = command_line::parse(line, &commands)?;
        self.waiting.push(self.imports.commands.post_with(name, &arguments)?);
        Ok(())
    }

    fn collect_answers(&mut self) {
        let before = self.waiting.len();
        self.waiting.retain(|ticket| {
            match self.imports.commands.outcome(*ticket) {
                Ok(None) => return true,
                Ok(Some(answer)) if answer == "null" => log::info!("= done"),
                Ok(Some(answer)) => log::info!("= {answer}"),
                // The frame driver has logged why it failed.
                Err(_) => {}
            }
            false
        });
        self.show_end |= self.waiting.len() < before;
    }

    fn draw_toolbar(&mut self, filter: &mut Filter) -> Result<()> {
        let ui = self.imports.ui;
        ui.begin_row()?;
        for (level, text, icon) in LEVELS {
            ui.next_icon(icon)?;
            let shown = &mut filter.levels[level as usize];
            *shown ^= ui.toggle(&format!("{text} {}", self.history.count(level)), *shown)?;
        }
        ui.next_placeholder("Search the log")?;
        if let Some(search) = ui.search("search", &filter.search)? {
            filter.search = search;
        }
        if ui.button("Clear")? {
            self.history.clear();
        }
        ui.end()
    }

    fn draw_prompt(&mut self, filter: &mut Filter) -> Result<()> {
        let ui = self.imports.ui;
        ui.begin_footer()?;
        ui.next_placeholder("Run a command: name key=value. Type help to list them.")?;
        if let Some(line) = ui.prompt("command")?.filter(|line| !line.trim().is_empty()) {
            log::info!("> {line}");
            if let Err(error) = self.run(&line) {
                log::error!("{error}");
            }
            filter.search.clear();
            filter.levels[Level::Info as usize] = true;
            filter.levels[Level::Error as usize] = true;
            self.show_end = true;
        }
        ui.end()
    }

    fn draw_lines(&mut self) -> Result<()> {
        let (ui, lines) = (self.imports.ui, self.history.lines());
        if std::mem::take(&mut self.show_end) && !lines.is_empty() {
            ui.next_reveal(lines.len() as u32 - 1)?;
        }
        let range = ui.begin_list("log", lines.len() as u32, true)?;
        for line in lines.iter().skip(range.first as usize).take(range.count as usize) {
            ui.next_monospace()?;
            if line.is_fix { ui.label(&line.text) } else { ui.message(line.level, &line.text) }?;
        }
        ui.end()
    }
}

impl panel::Provider for Console {
    fn draw(&mut self, _name: &str) -> Result<()> {
        let Imports { ui, monitor, host, .. } = self.imports;
        self.collect_answers();
        let batch = monitor.messages(self.cursor)?;
        self.cursor = batch.cursor;
        // After a reset these are all new too: the cursor was older than any of them.
        batch.messages.into_iter().for_each(|message| self.history.push(message));

        let mut filter = Filter { columns: ui.columns()? as usize, ..self.history.filter().clone() };
        self.draw_toolbar(&mut filter)?;
        self.draw_prompt(&mut filter)?;
        self.history.set_filter(filter);
        if self.show_end || !self.waiting.is_empty() {
            host.wake()?;
        }
        self.draw_lines()
    }
}
