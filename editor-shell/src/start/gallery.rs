//! The start screen's canvas: the name, a card for each template, and the recent projects.

use std::path::PathBuf;

use mortise_sdk::Result;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::ui::{Canvas, Ui};
use mortise_sdk::glam::{Vec2, vec2};

use super::Card;

const fn hex(rgb: u32) -> Color {
    Color::rgb((rgb >> 16) as f32 / 255.0, (rgb >> 8 & 0xff) as f32 / 255.0, (rgb & 0xff) as f32 / 255.0)
}

const BACKDROP: Color = hex(0x1b1d22);
const RAISED: Color = hex(0x2a2e36);
const HOVERED: Color = hex(0x353a45);
const ACCENT: Color = hex(0x5b93f5);
const TENON: Color = hex(0xf0a850);
const STRONG: Color = hex(0xf5f7fa);
const FAINT: Color = hex(0x9aa2b1);

const WIDEST: f32 = 1040.0;
const GAP: f32 = 20.0;
const LINE: f32 = 18.0;
const ROW: f32 = 46.0;
/// A generous width for a letter of the canvas's text, which cannot be measured from here.
const LETTER: f32 = 6.2;
/// The width of a template's picture over its height.
pub const ASPECT: f32 = 16.0 / 9.0;

pub enum Pick {
    Template(usize),
    Recent(usize),
}

pub struct Gallery {
    ui: Ui,
    canvas: Canvas,
    picked: Option<Pick>,
}

impl Gallery {
    pub fn describe(ui: Ui, cards: &[Card], chosen: usize, recent: &[(String, PathBuf)]) -> Result<Option<Pick>> {
        let mut gallery = Self { ui, canvas: ui.begin_canvas("gallery")?, picked: None };
        let size = gallery.canvas.size;
        if size.min_element() > 10.0 * GAP {
            // In a low window the pictures shrink, so that a row of recent projects stays in view.
            let width = (size.x - 2.0 * GAP).min(WIDEST).min(((size.y - 360.0) * ASPECT * 3.0).max(480.0));
            let corner = vec2((size.x - width) / 2.0, (size.y * 0.06).min(72.0)).round();
            gallery.fill(Vec2::ZERO, size, BACKDROP)?;
            gallery.wordmark(corner)?;
            let below = gallery.templates(corner + vec2(0.0, 84.0), width, cards, chosen)?;
            gallery.recent(vec2(corner.x, below + 28.0), width, recent)?;
        }
        ui.end()?;
        Ok(gallery.picked)
    }

    /// A block with a mortise, the tenon that fits it, and the name.
    fn wordmark(&self, corner: Vec2) -> Result<()> {
        for (x, y, width, height, color) in [
            (0.0, 0.0, 26.0, 13.0, ACCENT),
            (0.0, 13.0, 11.0, 18.0, ACCENT),
            (0.0, 31.0, 26.0, 13.0, ACCENT),
            (14.0, 16.0, 16.0, 12.0, TENON),
            (29.0, 0.0, 15.0, 44.0, TENON),
        ] {
            self.fill(corner + vec2(x, y), vec2(width, height), color)?;
        }
        // The canvas has one size of text, so the name is drawn in strokes, on letters 20 points high.
        let arc = |center: Vec2, radius: Vec2, from: f32, to: f32| -> Vec<Vec2> {
            let point = |step| Vec2::from_angle((from + (to - from) * step as f32 / 32.0).to_radians());
            (0..=32).map(|step| center + point(step) * radius).collect()
        };
        let line = |points: &[[f32; 2]]| points.iter().copied().map(Vec2::from).collect::<Vec<_>>();
        let strokes = [
            line(&[[0.0, 21.0], [0.0, -1.0]]),
            line(&[[0.5, -0.5], [10.0, 15.0], [19.5, -0.5]]),
            line(&[[20.0, -1.0], [20.0, 21.0]]),
            arc(vec2(40.0, 10.0), vec2(10.0, 10.0), 0.0, 366.0),
            line(&[[60.0, 21.0], [60.0, -1.0]]),
            [line(&[[60.0, 0.0]]), arc(vec2(68.0, 5.5), vec2(5.5, 5.5), -90.0, 90.0), line(&[[60.0, 11.0]])].concat(),
            line(&[[67.0, 11.0], [74.0, 20.5]]),
            line(&[[81.0, 0.0], [98.0, 0.0]]),
            line(&[[89.5, 0.0], [89.5, 21.0]]),
            line(&[[107.0, -1.0], [107.0, 21.0]]),
            [
                arc(vec2(123.0, 5.0), vec2(6.0, 5.0), -25.0, -260.0),
                arc(vec2(123.0, 15.0), vec2(6.5, 5.0), -80.0, 155.0),
            ]
            .concat(),
            line(&[[152.0, 0.0], [139.0, 0.0], [139.0, 20.0], [152.0, 20.0]]),
            line(&[[139.0, 10.0], [150.0, 10.0]]),
        ];
        for stroke in strokes {
            self.ui.draw_line(
                &Vec::from_iter(stroke.iter().map(|point| corner + vec2(62.0, 2.0) + *point)),
                2.4,
                STRONG,
            )?;
        }
        let version = env!("CARGO_PKG_VERSION");
        self.text(corner + vec2(61.0, 30.0), &format!("A game engine made of modules  ·  {version}"), FAINT)
    }

    /// Gives the bottom of what it drew.
    fn templates(&mut self, corner: Vec2, width: f32, cards: &[Card], chosen: usize) -> Result<f32> {
        self.text(corner, "New project", STRONG)?;
        let width = ((width + GAP) / cards.len() as f32 - GAP).floor();
        let picture = vec2(width, (width / ASPECT).round());
        let words: Vec<_> = cards.iter().map(|card| wrapped(&card.template.description, width - 28.0)).collect();
        let size = picture + vec2(0.0, 46.0 + LINE * words.iter().map(Vec::len).max().unwrap_or(0) as f32);
        for (index, (card, lines)) in cards.iter().zip(words).enumerate() {
            let corner = corner + vec2(index as f32 * (width + GAP), 28.0);
            if index == chosen {
                self.fill(corner - 2.0, size + 4.0, ACCENT)?;
            }
            self.plate(corner, size, Pick::Template(index))?;
            if let Some(view) = card.view {
                self.ui.draw_texture(view, corner, corner + picture)?;
            }
            let title = corner + vec2(14.0, picture.y + 12.0);
            self.text(title, &card.template.title, STRONG)?;
            for (number, line) in (0_u8..).zip(lines) {
                self.text(title + vec2(0.0, 22.0 + LINE * f32::from(number)), &line, FAINT)?;
            }
        }
        Ok(corner.y + 28.0 + size.y)
    }

    fn recent(&mut self, corner: Vec2, width: f32, recent: &[(String, PathBuf)]) -> Result<()> {
        self.text(corner, "Recent projects", STRONG)?;
        if recent.is_empty() {
            return self.text(corner + vec2(0.0, 28.0), "The projects that you open will be listed here.", FAINT);
        }
        let size = vec2(((width + GAP) / 3.0 - GAP).floor(), ROW + 6.0);
        for (index, (name, folder)) in recent.iter().enumerate() {
            let corner = corner + vec2((index % 3) as f32 * (size.x + GAP), 28.0 + (index / 3) as f32 * (size.y + 8.0));
            if corner.y + size.y > self.canvas.size.y {
                break;
            }
            self.plate(corner, size, Pick::Recent(index))?;
            self.text(corner + vec2(14.0, 9.0), &tail(name, size.x - 28.0), STRONG)?;
            self.text(corner + vec2(14.0, 9.0 + LINE), &tail(&folder.to_string_lossy(), size.x - 28.0), FAINT)?;
        }
        Ok(())
    }

    /// Something to click.
    fn plate(&mut self, corner: Vec2, size: Vec2, pick: Pick) -> Result<()> {
        let is_hovered = self.canvas.pointer.is_some_and(|at| at.cmpge(corner).all() && at.cmplt(corner + size).all());
        if is_hovered && self.canvas.primary.clicked {
            self.picked = Some(pick);
        }
        self.fill(corner, size, if is_hovered { HOVERED } else { RAISED })
    }

    fn fill(&self, corner: Vec2, size: Vec2, color: Color) -> Result<()> {
        self.ui.draw_polygon(&[Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y].map(|unit| corner + unit * size), color)
    }

    fn text(&self, corner: Vec2, text: &str, color: Color) -> Result<()> {
        self.ui.draw_text(corner, Vec2::ZERO, text, color)
    }
}

fn wrapped(text: &str, width: f32) -> Vec<String> {
    let mut lines = Vec::<String>::new();
    for word in text.split_whitespace() {
        match lines.last_mut().filter(|line| (line.chars().count() + 1 + word.chars().count()) as f32 * LETTER <= width)
        {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(word.to_owned()),
        }
    }
    lines
}

/// As much of the end of `text` as fits.
fn tail(text: &str, width: f32) -> String {
    match text.chars().count().saturating_sub((width / LETTER) as usize) {
        0 => text.to_owned(),
        excess => ['…'].into_iter().chain(text.chars().skip(excess + 1)).collect(),
    }
}
