//! The History panel: every step that can be undone or redone. A click goes to just after that step.

use mortise_sdk::Result;
use mortise_sdk::api::panel;

mortise_sdk::module!(History);

struct History {
    imports: Imports,
    /// How many steps were done when it was last drawn.
    done: u32,
}

impl History {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports, done: 0 })
    }
}

impl panel::Provider for History {
    fn draw(&mut self, _name: &str) -> Result<()> {
        let Imports { ui, document, .. } = self.imports;
        let (done, undone) = document.step_counts()?;
        if std::mem::replace(&mut self.done, done) != done {
            ui.next_reveal(done)?;
        }
        // Row 0 is the scene before any step.
        let rows = ui.begin_list("steps", 1 + done + undone, false)?;
        let labels = document.step_labels(rows.first.saturating_sub(1), rows.count)?;
        let mut goal = done;
        for (row, label) in (rows.first..rows.first + rows.count)
            .zip((rows.first == 0).then(|| "Start".to_owned()).into_iter().chain(labels))
        {
            ui.next_detail(if row > done { "undone" } else { "" })?;
            if ui.tree_row(&row.to_string(), &label, 0, None, row == done)?.clicked {
                goal = row;
            }
        }
        ui.end()?;
        (goal..done).try_for_each(|_| document.undo().map(drop))?;
        (done..goal).try_for_each(|_| document.redo().map(drop))
    }
}
