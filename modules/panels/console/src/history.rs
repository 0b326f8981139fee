//! The messages that the console holds, and the lines that they make on screen.

use mortise_sdk::api::log::Level;
use mortise_sdk::api::monitor::Message;

/// When there are more messages than this, the older half is dropped.
const CAPACITY: usize = 20_000;
/// Characters kept for a message's module, between its time and its text.
const MODULE_WIDTH: usize = 12;
/// Characters before a message's text: `00:00 `, the module and a space.
const INDENT: usize = 6 + MODULE_WIDTH + 1;

/// What decides which lines there are.
#[derive(Clone, PartialEq, Eq)]
pub struct Filter {
    /// Whether each [`Level`] is shown.
    pub levels: [bool; 4],
    pub search: String,
    /// How many characters fit on a line.
    pub columns: usize,
}

/// One line on screen.
#[derive(Debug, PartialEq, Eq)]
pub struct Line {
    pub level: Level,
    pub text: String,
    /// It belongs to the part of a message that says how to fix the problem.
    pub is_fix: bool,
}

struct Entry {
    /// The latest of the repeats.
    message: Message,
    repeats: usize,
}

pub struct History {
    entries: Vec<Entry>,
    counts: [usize; 4],
    filter: Filter,
    lines: Vec<Line>,
    /// Where the last entry's lines start.
    last_start: usize,
}

impl Default for History {
    fn default() -> Self {
        let filter = Filter { levels: [false, true, true, true], search: String::new(), columns: 0 };
        Self { entries: Vec::new(), counts: [0; 4], filter, lines: Vec::new(), last_start: 0 }
    }
}

impl History {
    /// Adds a message, or counts it against the last if it says the same.
    pub fn push(&mut self, message: Message) {
        self.counts[message.level as usize] += 1;
        let is_repeat = |Entry { message: last, .. }: &mut Entry| {
            (last.level, &last.module, &last.text) == (message.level, &message.module, &message.text)
        };
        let earlier = self.entries.pop_if(is_repeat).map_or(0, |entry| entry.repeats);
        if earlier > 0 {
            self.lines.truncate(self.last_start);
        }
        self.entries.push(Entry { message, repeats: earlier + 1 });
        self.lay_out_from(self.entries.len() - 1);
        if self.entries.len() > CAPACITY {
            for Entry { message, repeats } in self.entries.drain(..CAPACITY / 2) {
                self.counts[message.level as usize] -= repeats;
            }
            self.lay_out_from(0);
        }
    }

    pub fn clear(&mut self) {
        *self = Self { filter: self.filter.clone(), ..Self::default() };
    }

    /// How many messages of a level it holds, shown or not.
    pub fn count(&self, level: Level) -> usize {
        self.counts[level as usize]
    }

    pub fn filter(&self) -> &Filter {
        &self.filter
    }

    pub fn set_filter(&mut self, filter: Filter) {
        if filter != self.filter {
            self.filter = filter;
            self.lay_out_from(0);
        }
    }

    pub fn lines(&self) -> &[Line] {
        &self.lines
    }

    /// Adds the lines of the entries from `first` on. From 0, they replace all lines.
    fn lay_out_from(&mut self, first: usize) {
        if first == 0 {
            self.lines.clear();
        }
        let search = self.filter.search.trim().to_lowercase();
        for entry @ Entry { message, .. } in &self.entries[first..] {
            self.last_start = self.lines.len();
            let matches = |text: &String| search.is_empty() || text.to_lowercase().contains(&search);
            if self.filter.levels[message.level as usize] && (matches(&message.text) || matches(&message.module)) {
                entry.lay_out(self.filter.columns, &mut self.lines);
            }
        }
    }
}

impl Entry {
    fn lay_out(&self, columns: usize, lines: &mut Vec<Line>) {
        let Message { level, module, text, time } = &self.message;
        let module = module.rsplit('/').next().unwrap_or(module);
        let seconds = *time as u64;
        let mut margin = format!("{:02}:{:02} {module:MODULE_WIDTH$.MODULE_WIDTH$}", seconds / 60, seconds % 60);
        let repeats = if self.repeats > 1 { format!("({}×) ", self.repeats) } else { String::new() };
        let mut is_fix = false;
        for paragraph in format!("{repeats}{}", text.trim_end()).split('\n') {
            is_fix |= paragraph.trim_start().starts_with("fix:");
            for piece in wrap(paragraph.trim_end(), columns.saturating_sub(INDENT + 1).max(20)) {
                let text = format!("{:width$} {piece}", std::mem::take(&mut margin), width = INDENT - 1);
                lines.push(Line { level: *level, text, is_fix });
            }
        }
    }
}

/// Pieces of at most `width` characters, broken at spaces or after commas where there are any.
fn wrap(mut text: &str, width: usize) -> Vec<&str> {
    let mut pieces = Vec::new();
    while let Some((limit, next)) = text.char_indices().nth(width) {
        let space = text[..limit + next.len_utf8()].rfind(' ');
        let comma = text[..limit].rfind(',').map(|comma| comma + 1);
        let (piece, rest) = text.split_at(space.max(comma).filter(|gap| *gap > limit / 2).unwrap_or(limit));
        pieces.push(piece);
        text = rest.trim_start();
    }
    pieces.push(text);
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    fn history(messages: &[(Level, &str)]) -> History {
        let mut history = History::default();
        history.set_filter(Filter { columns: 80, ..history.filter().clone() });
        for &(level, text) in messages {
            history.push(Message { level, module: "acme/doors".to_owned(), text: text.to_owned(), time: 75.0 });
        }
        history
    }

    fn texts(history: &History) -> Vec<&str> {
        history.lines().iter().map(|line| &line.text[INDENT..]).collect()
    }

    #[test]
    fn repeats_fold_and_a_fix_gets_its_own_line() {
        let stuck = (Level::Error, "stuck\r\n  fix: oil it");
        let history = history(&[(Level::Info, "opened"), stuck, stuck, stuck]);
        assert_eq!(history.lines()[0].text, "01:15 doors        opened");
        assert_eq!(texts(&history), ["opened", "(3×) stuck", "  fix: oil it"]);
        assert_eq!(Vec::from_iter(history.lines().iter().map(|line| line.is_fix)), [false, false, true]);
        assert_eq!(history.count(Level::Error), 3);
    }

    #[test]
    fn levels_and_the_search_narrow_the_lines_but_not_the_counts() {
        let hidden = (Level::Debug, "hinge");
        let mut history = history(&[(Level::Warning, "Creaky Hinge"), (Level::Info, "shut"), hidden, hidden]);
        assert_eq!(texts(&history), ["Creaky Hinge", "shut"]);
        history.set_filter(Filter { levels: [true; 4], search: "HINGE".to_owned(), columns: 80 });
        assert_eq!(texts(&history), ["Creaky Hinge", "(2×) hinge"]);
        assert_eq!(history.count(Level::Info), 1);
        history.clear();
        assert_eq!((history.lines().len(), history.count(Level::Info)), (0, 0));
    }

    #[test]
    fn long_lines_break_at_spaces_and_commas_or_else_between_characters() {
        assert_eq!(wrap("one two three", 7), ["one two", "three"]);
        assert_eq!(wrap("[10,20,30]", 8), ["[10,20,", "30]"]);
        assert_eq!(wrap("ééééé", 2), ["éé", "éé", "é"]);
    }

    #[test]
    fn the_oldest_messages_make_room() {
        let numbers: Vec<String> = (0..=CAPACITY).map(|number| number.to_string()).collect();
        let history = history(&Vec::from_iter(numbers.iter().map(|text| (Level::Info, text.as_str()))));
        assert_eq!(history.count(Level::Info), CAPACITY / 2 + 1);
        assert_eq!(texts(&history), numbers[CAPACITY / 2..]);
    }
}
