//! Small pictures made of lines, so that they are sharp at any scale.

use std::f32::consts::PI;

use egui::{Color32, Painter, Pos2, Rect, Shape, Stroke, vec2};

/// The side of an icon's box, in points.
pub const SIZE: f32 = 16.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Icon {
    Play,
    Pause,
    Stop,
    Step,
    Undo,
    Redo,
    Save,
    Open,
    Add,
    Remove,
    Search,
    Check,
    Info,
    Warning,
    Error,
    Shown,
    Hidden,
    Locked,
    Unlocked,
    File,
    Up,
    Move,
    Rotate,
    Scale,
    Hill,
    Brush,
    Ruler,
    Wave,
    Cube,
    Face,
    Corner,
    Clip,
    Cells,
    Spray,
    Folded,
    Unfolded,
}

impl Icon {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "play" => Self::Play,
            "pause" => Self::Pause,
            "stop" => Self::Stop,
            "step" => Self::Step,
            "undo" => Self::Undo,
            "redo" => Self::Redo,
            "save" => Self::Save,
            "open" => Self::Open,
            "add" => Self::Add,
            "remove" => Self::Remove,
            "search" => Self::Search,
            "check" => Self::Check,
            "info" => Self::Info,
            "warning" => Self::Warning,
            "error" => Self::Error,
            "shown" => Self::Shown,
            "hidden" => Self::Hidden,
            "locked" => Self::Locked,
            "unlocked" => Self::Unlocked,
            "file" => Self::File,
            "up" => Self::Up,
            "move" => Self::Move,
            "rotate" => Self::Rotate,
            "scale" => Self::Scale,
            "hill" => Self::Hill,
            "brush" => Self::Brush,
            "ruler" => Self::Ruler,
            "wave" => Self::Wave,
            "cube" => Self::Cube,
            "face" => Self::Face,
            "corner" => Self::Corner,
            "clip" => Self::Clip,
            "cells" => Self::Cells,
            "spray" => Self::Spray,
            _ => return None,
        })
    }

    pub fn arrow(unfolded: bool) -> Self {
        if unfolded { Self::Unfolded } else { Self::Folded }
    }

    pub fn paint(self, painter: &Painter, center: Pos2, color: Color32) {
        self.paint_scaled(painter, center, color, 1.0);
    }

    pub fn paint_scaled(self, painter: &Painter, center: Pos2, color: Color32, scale: f32) {
        let mirror = if self == Self::Redo { -1.0 } else { 1.0 };
        let at = |&(x, y): &(f32, f32)| center + vec2(x * mirror, y) * scale;
        let stroke = Stroke::new(1.4_f32, color);
        let line = |points: &[(f32, f32)]| painter.line(points.iter().map(at).collect(), stroke);
        let outline = |points: &[(f32, f32)]| painter.add(Shape::closed_line(points.iter().map(at).collect(), stroke));
        let fill = |points: &[(f32, f32)]| {
            painter.add(Shape::convex_polygon(points.iter().map(at).collect(), color, Stroke::NONE))
        };
        let bar = |min, max| painter.rect_filled(Rect::from_min_max(at(&min), at(&max)), 1, color);
        let dot = |place| painter.circle_filled(at(&place), 0.9 * scale, color);
        let ring = |place, radius: f32| painter.circle_stroke(at(&place), radius * scale, stroke);
        let cross = |arm: f32| [line(&[(-arm, -arm), (arm, arm)]), line(&[(-arm, arm), (arm, -arm)])];
        // Clockwise from the right, in turns.
        let arc = |(x, y): (f32, f32), radius: f32, from: f32, to: f32| {
            let turns = (0..=14).map(|part| ((from + (to - from) * part as f32 / 14.0) * 2.0 * PI).sin_cos());
            line(&Vec::from_iter(turns.map(|(sin, cos)| (x + radius * cos, y + radius * sin))))
        };
        match self {
            Self::Shown => {
                _ = [arc((0.0, 3.5), 7.2, 0.58, 0.92), arc((0.0, -3.5), 7.2, 0.08, 0.42), ring((0.0, 0.0), 0.8)]
            }
            Self::Hidden => {
                arc((0.0, -5.0), 7.2, 0.09, 0.41);
                _ = [-4.0, 0.0, 4.0_f32].map(|x| line(&[(x, 2.2 - x.abs() * 0.3), (x * 1.3, 4.8 - x.abs() * 0.4)]));
            }
            Self::Locked => _ = [bar((-4.5, -1.0), (4.5, 5.5)), arc((0.0, -2.2), 2.8, 0.44, 1.06)],
            Self::Unlocked => {
                _ = [outline(&[(-4.0, -0.5), (4.0, -0.5), (4.0, 5.0), (-4.0, 5.0)]), arc((0.0, -3.0), 2.8, 0.4, 0.93)]
            }
            Self::File => {
                _ = [
                    outline(&[(-4.5, -6.0), (1.5, -6.0), (4.5, -3.0), (4.5, 6.0), (-4.5, 6.0)]),
                    line(&[(-2.0, 1.0), (2.0, 1.0)]),
                ]
            }
            Self::Up => _ = [line(&[(0.0, 5.0), (0.0, -4.5)]), line(&[(-4.0, -0.8), (0.0, -4.8), (4.0, -0.8)])],
            Self::Move => {
                for (x, y) in [(1.0, 0.0), (0.0, 1.0), (-1.0, 0.0), (0.0, -1.0)] {
                    line(&[(0.0, 0.0), (5.0 * x, 5.0 * y)]);
                    fill(&[
                        (7.5 * x, 7.5 * y),
                        (4.2 * x - 2.4 * y, 4.2 * y + 2.4 * x),
                        (4.2 * x + 2.4 * y, 4.2 * y - 2.4 * x),
                    ]);
                }
            }
            Self::Rotate => _ = [arc((0.0, 0.0), 5.3, 0.06, 0.9), fill(&[(6.5, -6.0), (6.5, -1.0), (1.5, -1.0)])],
            Self::Scale => {
                _ = [
                    bar((-6.0, 0.5), (-0.5, 6.0)),
                    line(&[(0.5, -0.5), (5.2, -5.2)]),
                    line(&[(0.5, -5.5), (5.5, -5.5), (5.5, -0.5)]),
                ]
            }
            Self::Hill => _ = outline(&[(-7.0, 5.0), (-2.0, -5.0), (1.2, 1.0), (3.2, -1.5), (7.0, 5.0)]),
            Self::Brush => {
                _ = [
                    fill(&[(5.5, -7.0), (7.0, -5.5), (0.5, 2.0), (-2.0, -0.5)]),
                    fill(&[(-2.8, 0.5), (-0.5, 2.8), (-2.5, 5.8), (-6.5, 6.5), (-5.5, 2.2)]),
                ]
            }
            Self::Ruler => {
                outline(&[(-7.0, -3.5), (7.0, -3.5), (7.0, 3.5), (-7.0, 3.5)]);
                _ = [-3.5, 0.0, 3.5].map(|x| line(&[(x, -3.5), (x, 0.0)]));
            }
            Self::Wave => {
                _ = [-2.8, 2.8].map(|y| {
                    line(&Vec::from_iter((-6..=6).map(|x| (x as f32 * 1.1, y + 1.6 * (x as f32 * 0.7).sin()))))
                })
            }
            Self::Cube => {
                outline(&[(0.0, -6.5), (5.6, -3.2), (5.6, 3.2), (0.0, 6.5), (-5.6, 3.2), (-5.6, -3.2)]);
                _ = [(0.0, 6.5), (5.6, -3.2), (-5.6, -3.2)].map(|corner| line(&[(0.0, 0.0), corner]));
            }
            Self::Face => {
                outline(&[(0.0, -6.5), (5.6, -3.2), (5.6, 3.2), (0.0, 6.5), (-5.6, 3.2), (-5.6, -3.2)]);
                fill(&[(0.0, 0.0), (5.6, -3.2), (5.6, 3.2), (0.0, 6.5)]);
            }
            Self::Corner => {
                outline(&[(-5.0, 5.0), (-3.0, -2.0), (4.0, -4.5), (5.0, 5.0)]);
                bar((1.5, -7.0), (6.5, -2.0));
            }
            Self::Cells => _ = [(-6.0, -6.0), (-6.0, 0.5), (0.5, 0.5)].map(|(x, y)| bar((x, y), (x + 5.5, y + 5.5))),
            Self::Spray => {
                outline(&[(-5.5, 6.5), (-5.5, -1.0), (-2.5, -4.0), (0.5, -1.0), (0.5, 6.5)]);
                _ = [(1.0, -6.0), (4.5, -7.0), (4.0, -3.0)].map(|(x, y)| bar((x, y), (x + 2.0, y + 2.0)));
            }
            Self::Clip => {
                outline(&[(-6.0, -6.0), (3.5, -6.0), (-6.0, 3.5)]);
                fill(&[(6.5, 6.5), (-4.0, 6.5), (6.5, -4.0)]);
            }
            Self::Play => _ = fill(&[(-4.5, -6.5), (6.5, 0.0), (-4.5, 6.5)]),
            Self::Pause => _ = [bar((-5.0, -6.0), (-1.0, 6.0)), bar((1.0, -6.0), (5.0, 6.0))],
            Self::Stop => _ = bar((-5.5, -5.5), (5.5, 5.5)),
            Self::Step => _ = [fill(&[(-6.0, -6.0), (3.0, 0.0), (-6.0, 6.0)]), bar((3.0, -6.0), (6.0, 6.0))],
            Self::Undo | Self::Redo => {
                let bend = (0..=12).map(|part| (part as f32 * PI / 12.0).sin_cos());
                let bend = bend.map(|(sin, cos)| (2.0 + 4.0 * sin, 1.5 - 4.0 * cos));
                line(&[(-5.5, -2.5)].into_iter().chain(bend).chain([(-2.5, 5.5)]).collect::<Vec<_>>());
                line(&[(-2.5, -6.0), (-6.0, -2.5), (-2.5, 1.0)]);
            }
            Self::Save => {
                outline(&[(-5.5, -5.5), (3.0, -5.5), (5.5, -3.0), (5.5, 5.5), (-5.5, 5.5)]);
                line(&[(-2.5, 5.5), (-2.5, 1.5), (2.5, 1.5), (2.5, 5.5)]);
                line(&[(-2.5, -5.5), (-2.5, -2.5), (1.5, -2.5)]);
            }
            Self::Open => _ = outline(&[(-6.5, -5.5), (-2.0, -5.5), (0.0, -3.5), (6.5, -3.5), (6.5, 5.5), (-6.5, 5.5)]),
            Self::Add => _ = [line(&[(-4.5, 0.0), (4.5, 0.0)]), line(&[(0.0, -4.5), (0.0, 4.5)])],
            Self::Remove => _ = cross(3.5),
            Self::Search => _ = [ring((-1.0, -1.0), 3.6), line(&[(2.0, 2.0), (5.5, 5.5)])],
            Self::Check => _ = line(&[(-4.0, 0.0), (-1.2, 3.0), (4.2, -3.2)]),
            Self::Info => _ = [ring((0.0, 0.0), 5.6), line(&[(0.0, -0.8), (0.0, 3.2)]), dot((0.0, -2.8))],
            Self::Warning => {
                outline(&[(0.0, -5.8), (6.4, 5.4), (-6.4, 5.4)]);
                line(&[(0.0, -2.0), (0.0, 1.4)]);
                dot((0.0, 3.2));
            }
            Self::Error => _ = (ring((0.0, 0.0), 5.6), cross(2.3)),
            Self::Folded => _ = line(&[(-1.8, -3.6), (1.8, 0.0), (-1.8, 3.6)]),
            Self::Unfolded => _ = line(&[(-3.6, -1.8), (0.0, 1.8), (3.6, -1.8)]),
        }
    }
}
