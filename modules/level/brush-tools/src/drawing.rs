//! The tool that draws brushes: a base by dragging or by clicks, and then a height.

use mortise_sdk::Result;
use mortise_sdk::api::tool::ToolInput;
use mortise_sdk::glam::DVec3;
use mortise_solids::shapes::{self, Points, Shape};
use mortise_solids::{Aabb, Operation};
use serde::Deserialize;

use crate::BrushTools;
use crate::placed::{corridor, stage_new};
use crate::pointer::{BLUE, RED, Ray, Sketch, WHITE, snap};

#[derive(Deserialize)]
pub struct Settings {
    shape: Kind,
    operation: Operation,
    grid: f64,
    sides: u32,
    width: f64,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    Polygon,
    Corridor,
    #[serde(untagged)]
    Filling(Shape),
}

#[derive(Default)]
pub struct Drawing {
    /// All level with the first. For a shape that fills a box, they are two opposite corners.
    base: Vec<DVec3>,
    /// Some once the base is done.
    height: Option<f64>,
    /// A height, or a width, a height and a depth between commas.
    typed: String,
}

impl Drawing {
    fn solids(&self, settings: &Settings) -> Result<Vec<(Points, Operation)>> {
        let typed = Vec::from_iter(self.typed.split(',').map_while(|number| number.parse::<f64>().ok()));
        let height = typed.get(usize::from(typed.len() > 1)).copied().or(self.height).unwrap_or(0.0);
        let solids = match settings.shape {
            Kind::Corridor => return corridor(&self.base, settings.width, height.abs()),
            Kind::Polygon => vec![shapes::prism(&self.base, height)?],
            Kind::Filling(shape) => {
                let (first, mut size) = (self.base[0], self.base[self.base.len() - 1] - self.base[0]);
                if let [width, _, depth] = typed[..] {
                    size = DVec3::new(width, 0.0, depth) * size.signum();
                }
                shape.fill(Aabb::around([first, first + size.with_y(height)]), settings.sides)
            }
        };
        Ok(solids.into_iter().map(|points| (points, settings.operation)).collect())
    }

    /// Takes the keys, and says whether Enter was one.
    fn type_in(&mut self, keys: &[String]) -> bool {
        for key in keys.iter().filter(|_| !self.base.is_empty()) {
            match key.as_str() {
                "Period" => self.typed.push('.'),
                "Comma" => self.typed.push(','),
                "Minus" => self.typed.push('-'),
                "Backspace" => _ = self.typed.pop(),
                digit if digit.parse::<u8>().is_ok() => self.typed.push_str(digit),
                _ => {}
            }
        }
        keys.iter().any(|key| key == "Enter")
    }
}

impl BrushTools {
    /// Gives its hint.
    pub fn draw_brush(&mut self, settings: &Settings, input: &ToolInput, sketch: &mut Sketch) -> Result<&'static str> {
        if input.keys.iter().any(|key| key == "Escape") {
            self.drawing = Drawing::default();
        }
        let (drawing, by_clicks) = (&mut self.drawing, !matches!(settings.shape, Kind::Filling(_)));
        let (is_entered, ray) = (drawing.type_in(&input.keys), input.pointer.as_ref().map(Ray::of));
        let mut is_done = is_entered && (drawing.height.is_some() || !drawing.typed.is_empty());
        if let (Some(&last), Some(height)) = (drawing.base.last(), &mut drawing.height) {
            *height = ray
                .and_then(|ray| ray.slide(last, DVec3::Y))
                .map_or(*height, |raised| snap(DVec3::Y * raised, settings.grid).y);
            is_done |= input.button.pressed;
        } else {
            let on_surface = input.pointer.and_then(|pointer| pointer.hit).filter(|_| drawing.base.is_empty());
            let level = || ray?.meet(drawing.base.first().copied().unwrap_or_default(), DVec3::Y);
            let place = on_surface.map(|hit| hit.position.as_dvec3()).or_else(level).map(|place| {
                // On a floor it keeps the floor's height, which need not be on the grid.
                let floor = on_surface.filter(|hit| hit.normal.y > 0.99).map(|hit| snap(hit.corner.as_dvec3(), 1e-4).y);
                snap(place, settings.grid)
                    .with_y(drawing.base.first().map(|first| first.y).or(floor).unwrap_or(snap(place, settings.grid).y))
            });
            input.pointer.iter().zip(place).for_each(|(pointer, place)| sketch.handle(place, pointer, WHITE));
            place.into_iter().for_each(|place| sketch.grid(place, settings.grid));
            match place {
                Some(place) if input.button.pressed && drawing.base.first() == Some(&place) => {
                    drawing.height = Some(0.0)
                }
                Some(place) if input.button.pressed && drawing.base.last() != Some(&place) => drawing.base.push(place),
                Some(place) if !by_clicks && !drawing.base.is_empty() => drawing.base = vec![drawing.base[0], place],
                _ => {}
            }
            if if by_clicks { is_entered } else { !input.button.held } && !drawing.base.is_empty() {
                drawing.height = Some(0.0);
            }
        }
        let (Some(&first), Some(&last)) = (drawing.base.first(), drawing.base.last()) else {
            return Ok(if by_clicks { "Click each corner of its base" } else { "Drag its base on a surface" });
        };

        let color = if settings.operation == Operation::Add { BLUE } else { RED };
        let outline = if by_clicks {
            drawing.base.clone()
        } else {
            vec![first, first.with_x(last.x), last, last.with_x(first.x)]
        };
        sketch.outline(&outline, WHITE);
        let solids = drawing.solids(settings);
        let built = solids
            .iter()
            .flatten()
            .filter_map(|(points, _)| shapes::brush(points, "").and_then(|brush| brush.solid()).ok());
        built.for_each(|solid| solid.edges().for_each(|edge| sketch.line(edge, color)));
        let (size, height) = (Aabb::around(outline).size(), drawing.height.unwrap_or(0.0));
        let measure = || {
            Vec::from_iter([size.x, height, size.z].map(|side| ((side * 1e3).round() / 1e3).to_string())).join(" x ")
        };
        sketch.label(
            last + DVec3::Y * height,
            format!("{} m", if drawing.typed.is_empty() { measure() } else { drawing.typed.clone() }),
        );
        if !is_done {
            return Ok(match drawing.height {
                Some(_) => {
                    "Move: its height  ·  Click: add it  ·  Type a height, or width,height,depth  ·  Escape: cancel"
                }
                None if by_clicks => {
                    "Click: another corner  ·  Enter, or click the first: go on to its height  ·  Escape: cancel"
                }
                None => "Let go to set its height  ·  Escape: cancel",
            });
        }
        self.drawing = Drawing::default();
        let name = match settings.shape {
            Kind::Polygon => "Polygon".to_owned(),
            Kind::Corridor => "Corridor".to_owned(),
            Kind::Filling(shape) => format!("{shape:?}"),
        };
        let id = self
            .imports
            .document
            .edit(&format!("Add {name}"), |edit| stage_new(edit, &name, &solids?, &self.texture))?;
        self.imports.selection.select(&[id]).map(|()| "")
    }
}
