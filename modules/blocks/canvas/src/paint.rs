//! Draws figures on the panel's canvas.

use mortise_sdk::Result;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::ui::Ui;
use mortise_sdk::glam::{Vec2, vec2};

use crate::figure::{Figure, GHOST, Paint, Piece, Role};
use crate::layout::TEXT_SIZE;
use crate::outline::{self, DOME};

pub const FAINT: Color = Color::rgb(0.66, 0.68, 0.74);
const SHADOW: Color = Color::rgb(0.36, 0.38, 0.44);
/// Smaller words could not be read.
const LEAST_TEXT: f32 = 4.5;

/// How a plane of figures lies on the canvas.
#[derive(Clone, Copy)]
pub struct View {
    /// Where its origin is.
    pub shift: Vec2,
    pub zoom: f32,
}

impl View {
    pub fn to_canvas(self, point: Vec2) -> Vec2 {
        point * self.zoom + self.shift
    }

    pub fn to_plane(self, point: Vec2) -> Vec2 {
        (point - self.shift) / self.zoom
    }

    /// The same with its origin at this point of the plane.
    pub fn at(self, origin: Vec2) -> Self {
        Self { shift: self.to_canvas(origin), ..self }
    }

    /// A point of the canvas stays where it is.
    pub fn zoom_by(&mut self, factor: f32, about: Vec2) {
        let (fixed, zoom) = (self.to_plane(about), (self.zoom * factor).clamp(0.25, 2.5));
        *self = Self { shift: about - fixed * zoom, zoom };
    }
}

#[derive(Clone, Copy)]
pub struct Painter {
    pub ui: Ui,
    /// Of the canvas.
    pub size: Vec2,
}

impl Painter {
    fn sees(self, view: View, size: Vec2) -> bool {
        view.to_canvas(Vec2::splat(-DOME)).cmplt(self.size).all() && view.to_canvas(size + DOME).cmpgt(Vec2::ZERO).all()
    }

    fn shape(self, view: View, outline: &[Vec2], fill: Color, (width, edge): (f32, Color)) -> Result<()> {
        self.ui.draw_shape(&Vec::from_iter(outline.iter().map(|point| view.to_canvas(*point))), fill, width, edge)
    }

    pub fn card(self, at: Vec2, size: Vec2, radius: f32, fill: Color) -> Result<()> {
        self.shape(View { shift: at, zoom: 1.0 }, &outline::rounded(size, radius), fill, (1.0, fill))
    }

    /// From the middle of its left side.
    pub fn text(self, at: Vec2, text: &str, size: f32, color: Color) -> Result<()> {
        self.ui.next_text_size(size)?;
        self.ui.draw_text(at, vec2(0.0, 0.5), text, color)
    }

    pub fn figure(self, view: View, figure: &Figure) -> Result<()> {
        if !self.sees(view, figure.size) {
            return Ok(());
        }
        // Each size of type is rasterised apart.
        let type_size = (TEXT_SIZE * view.zoom * 2.0).floor() / 2.0;
        for piece in figure.pieces.iter().filter(|piece| self.sees(view.at(piece.at), piece.size)) {
            let view = view.at(piece.at);
            match (&piece.paint, piece.block, &piece.role) {
                (Paint::Shape { outline, .. }, GHOST, Role::Block) => {
                    self.shape(view, outline, SHADOW, (1.0, SHADOW))?
                }
                (_, GHOST, _) => {}
                (Paint::Shape { outline, fill, edge }, ..) => self.shape(view, outline, *fill, (1.0, *edge))?,
                (Paint::Text(text, color), ..) if type_size >= LEAST_TEXT => {
                    self.text(view.to_canvas(vec2(0.0, piece.size.y / 2.0)), text, type_size, *color)?;
                }
                (Paint::Text(..), ..) => {}
            }
        }
        Ok(())
    }

    /// A line around a piece, in the view of its figure.
    pub fn halo(self, view: View, piece: &Piece, width: f32, color: Color) -> Result<()> {
        match &piece.paint {
            Paint::Shape { outline, .. } if self.sees(view.at(piece.at), piece.size) => {
                self.ring(view.at(piece.at), outline, width, color)
            }
            _ => Ok(()),
        }
    }

    pub fn ring(self, view: View, outline: &[Vec2], width: f32, color: Color) -> Result<()> {
        self.shape(view, outline, color.with_alpha(0.0), (width, color))
    }

    /// Lines of white words on a card, from its top left.
    pub fn notice(self, at: Vec2, text: &str, width: f32, fill: Color) -> Result<()> {
        const LINE: f32 = 17.0;
        let mut lines = Vec::<String>::new();
        for paragraph in text.lines() {
            lines.push(String::new());
            for word in paragraph.split_inclusive(' ') {
                match lines.last_mut() {
                    Some(line) if self.ui.text_width(&format!("{line}{word}"), 12.0)? <= width - 16.0 => *line += word,
                    _ => lines.push(word.to_owned()),
                }
            }
        }
        let widest =
            lines.iter().try_fold(0.0, |most: f32, line| self.ui.text_width(line, 12.0).map(|it| it.max(most)))?;
        let size = vec2(widest + 16.0, lines.len() as f32 * LINE + 10.0);
        let at = at.with_x(at.x.min(self.size.x - size.x - 8.0));
        self.card(at, size, 6.0, fill)?;
        let place = |row| at + vec2(8.0, 5.0 + (row as f32 + 0.5) * LINE);
        lines.iter().enumerate().try_for_each(|(row, line)| self.text(place(row), line, 12.0, Color::WHITE))
    }
}
