//! The puzzle shapes, as polygons that run clockwise from the top left.

use std::f32::consts::{FRAC_PI_2, PI};

use mortise_block_language::Shape;
use mortise_sdk::glam::{Vec2, vec2};

/// The width of the left side of a block that holds others.
pub const ARM: f32 = 14.0;
/// How far a hat's dome rises above it.
pub const DOME: f32 = 14.0;
pub const DOME_WIDTH: f32 = 84.0;
const CORNER: f32 = 4.0;
/// A notch, and the tab that fits it, from a block's left.
const NOTCH: [Vec2; 4] = [vec2(11.0, 0.0), vec2(17.0, 6.0), vec2(31.0, 6.0), vec2(37.0, 0.0)];

#[derive(Default)]
struct Pen(Vec<Vec2>);

impl Pen {
    /// A rounded turn at a corner that is reached along `from` and left along `to`.
    fn turn(&mut self, at: Vec2, from: Vec2, to: Vec2) {
        self.0.extend([at - from * CORNER, at + (to - from) * CORNER * 0.3, at + to * CORNER]);
    }

    fn notch(&mut self, left: Vec2) {
        self.0.extend(NOTCH.map(|point| left + point));
    }

    fn tab(&mut self, left: Vec2) {
        self.0.extend(NOTCH.iter().rev().map(|point| left + *point));
    }
}

/// Of a block in a stack. Each gap is the top and the bottom of a body.
pub fn stacked(shape: Shape, size: Vec2, gaps: &[[f32; 2]]) -> Vec<Vec2> {
    let (mut pen, [right, down, left, up]) = (Pen::default(), [Vec2::X, Vec2::Y, -Vec2::X, -Vec2::Y]);
    if shape == Shape::Hat {
        let along = (0..=12).map(|step| step as f32 / 12.0);
        pen.0.extend(along.map(|share| vec2(share * DOME_WIDTH, -DOME * 4.0 * share * (1.0 - share))));
    } else {
        pen.turn(Vec2::ZERO, up, right);
        pen.notch(Vec2::ZERO);
    }
    pen.turn(vec2(size.x, 0.0), right, down);
    for &[top, bottom] in gaps {
        pen.turn(vec2(size.x, top), down, left);
        pen.tab(vec2(ARM, top));
        pen.turn(vec2(ARM, top), left, down);
        pen.turn(vec2(ARM, bottom), down, right);
        pen.notch(vec2(ARM, bottom));
        pen.turn(vec2(size.x, bottom), right, down);
    }
    pen.turn(size, down, left);
    if shape != Shape::Cap {
        pen.tab(vec2(0.0, size.y));
    }
    pen.turn(vec2(0.0, size.y), left, up);
    pen.0
}

pub fn rounded(size: Vec2, radius: f32) -> Vec<Vec2> {
    let radius = radius.min(size.min_element() / 2.0 - 0.1);
    let centres = [Vec2::splat(radius), vec2(size.x - radius, radius), size - radius, vec2(radius, size.y - radius)];
    let arc = |(corner, centre): (usize, Vec2)| {
        (0..=4)
            .map(move |step| centre + Vec2::from_angle(PI + (corner as f32 + step as f32 / 4.0) * FRAC_PI_2) * radius)
    };
    centres.into_iter().enumerate().flat_map(arc).collect()
}

pub fn pointed(size: Vec2) -> Vec<Vec2> {
    let (tip, middle) = ((size.y / 2.0).min(14.0), size.y / 2.0);
    vec![
        vec2(0.0, middle),
        vec2(tip, 0.0),
        vec2(size.x - tip, 0.0),
        vec2(size.x, middle),
        vec2(size.x - tip, size.y),
        vec2(tip, size.y),
    ]
}

pub fn contains(outline: &[Vec2], point: Vec2) -> bool {
    let edges = outline.iter().zip(outline.iter().cycle().skip(1));
    let crossed = edges.filter(|(a, b)| {
        (a.y > point.y) != (b.y > point.y) && point.x < a.x + (point.y - a.y) / (b.y - a.y) * (b.x - a.x)
    });
    crossed.count() % 2 == 1
}
