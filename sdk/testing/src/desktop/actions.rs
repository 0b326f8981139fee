//! What a user does with the pointer and the keyboard. Places are pixels from the screen's top left.

use mortise_sdk::{Error, Result};

use super::{Editor, Widget};

/// A button of the pointer.
#[derive(Clone, Copy, Debug)]
pub enum Button {
    /// The left one.
    Primary = 1,
    /// The wheel.
    Middle = 2,
    /// The right one.
    Secondary = 3,
}

impl Editor {
    /// Clicks the middle of a widget, once it is in view.
    pub fn click(&mut self, path: &str) -> Result<()> {
        let place = self.widget(path)?.center();
        self.click_at(place)
    }

    /// Clicks a place.
    pub fn click_at(&mut self, place: [f32; 2]) -> Result<()> {
        self.act_at(place, &["click", "--delay", "0", "1"])
    }

    /// Clicks a place that makes the editor open a new window, and waits for that one.
    pub fn click_to_reopen(&mut self, [x, y]: [f32; 2]) -> Result<()> {
        self.move_to([x, y])?;
        self.desktop.screen.xdotool(&["click", "--delay", "0", "1"])?;
        // The new window counts its marks from the start.
        self.wait_for("a new window", |editor| editor.snapshot().map(|snapshot| snapshot.marks == 0))?;
        self.marks = 0;
        self.settle()
    }

    /// Moves the pointer by a distance, as a mouse does.
    pub fn move_by(&mut self, [right, down]: [i32; 2]) -> Result<()> {
        self.act(&["mousemove_relative", "--", &right.to_string(), &down.to_string()])
    }

    /// Double-clicks a widget.
    pub fn double_click(&mut self, path: &str) -> Result<()> {
        let place = self.widget(path)?.center();
        self.act_at(place, &["click", "--repeat", "2", "--delay", "1", "1"])
    }

    /// Clicks a widget with the secondary button.
    pub fn right_click(&mut self, path: &str) -> Result<()> {
        let place = self.widget(path)?.center();
        self.act_at(place, &["click", "--delay", "0", "3"])
    }

    /// Moves the pointer.
    pub fn move_to(&mut self, place: [f32; 2]) -> Result<()> {
        self.act_at(place, &[])
    }

    /// Holds a button down where the pointer is.
    pub fn press(&mut self, button: Button) -> Result<()> {
        self.act(&["mousedown", &(button as u8).to_string()])
    }

    /// Lets a button go.
    pub fn release(&mut self, button: Button) -> Result<()> {
        self.act(&["mouseup", &(button as u8).to_string()])
    }

    /// Drags with the primary button, by way of the point half-way.
    pub fn drag(&mut self, from: [f32; 2], to: [f32; 2]) -> Result<()> {
        self.act_at(from, &["mousedown", "1"])?;
        self.move_to([from[0].midpoint(to[0]), from[1].midpoint(to[1])])?;
        self.move_to(to)?;
        self.release(Button::Primary)
    }

    /// Turns the wheel where the pointer is. Positive is away from the user, which scrolls up.
    pub fn scroll(&mut self, notches: i32) -> Result<()> {
        let button = if notches > 0 { "4" } else { "5" };
        self.act(&["click", "--repeat", &notches.unsigned_abs().to_string(), "--delay", "0", button])
    }

    /// Scrolls the panel that `path` starts with until the widget is in view.
    pub fn reveal(&mut self, path: &str) -> Result<Widget> {
        let panel = path.split(" > ").next().unwrap_or(path);
        let area = self.widgets()?.into_iter().find(|widget| widget.kind == "panel" && widget.is_in(panel));
        let area = area.ok_or_else(|| Error::not_found(format!("`{path}` does not start with a panel in view")))?;
        for notches in [-3, 3] {
            let mut before = Vec::new();
            loop {
                let widgets: Vec<_> = self.widgets()?.into_iter().filter(|widget| widget.is_in(panel)).collect();
                if let Some(found) = widgets.iter().find(|widget| widget.is(path)) {
                    return Ok(found.clone());
                }
                let now: Vec<_> = widgets.into_iter().map(|widget| (widget.id, widget.rect)).collect();
                if now == before {
                    break;
                }
                before = now;
                self.move_to(area.at(0.1, 0.7))?;
                self.scroll(notches)?;
            }
        }
        Err(self.failure(&format!("`{path}` is nowhere in its panel")))
    }

    /// Presses a key or chord, named as xdotool does: `Return`, `ctrl+shift+z`.
    pub fn key(&mut self, chord: &str) -> Result<()> {
        self.act(&["key", chord])
    }

    /// Holds a key down.
    pub fn key_down(&mut self, key: &str) -> Result<()> {
        self.act(&["keydown", key])
    }

    /// Lets a key go.
    pub fn key_up(&mut self, key: &str) -> Result<()> {
        self.act(&["keyup", key])
    }

    /// Types text that a US keyboard has keys for. A line feed presses Enter.
    pub fn type_text(&mut self, text: &str) -> Result<()> {
        self.act(&["type", "--delay", "1", "--", &text.replace('\n', "\r")])
    }

    /// Replaces the text of a number or text field, and presses Enter.
    pub fn fill(&mut self, path: &str, text: &str) -> Result<()> {
        self.click(path)?;
        self.desktop.screen.xdotool(&["key", "ctrl+a", "BackSpace", "type", "--delay", "1", "--", text])?;
        self.key("Return")
    }

    /// Resizes the window.
    pub fn resize(&mut self, width: u32, height: u32) -> Result<()> {
        self.act(&["getwindowfocus", "-f", "windowsize", &width.to_string(), &height.to_string()])
    }

    /// Picks an item of the menu bar.
    pub fn menu(&mut self, menu: &str, item: &str) -> Result<()> {
        self.click(&format!("menu-bar > {menu}"))?;
        self.click(&format!("menu-bar > {menu} > {item}"))
    }

    fn act_at(&mut self, [x, y]: [f32; 2], arguments: &[&str]) -> Result<()> {
        let (x, y) = (x.round().to_string(), y.round().to_string());
        self.act(&[&["mousemove", "--", &x, &y], arguments].concat())
    }

    fn act(&mut self, arguments: &[&str]) -> Result<()> {
        self.desktop.screen.xdotool(arguments)?;
        self.settle()
    }
}
