//! The River tool: a handle at each point of the selected river, and one on each bank there.

use mortise_panel_kit::Placement;
use mortise_sdk::api::tool::{self, PointerRay, ToolInput, ToolReply};
use mortise_sdk::glam::{DVec3, Vec3};
use mortise_sdk::render::Line;
use mortise_sdk::{Edit, Error, Result, Sink};
use serde::Deserialize;

mortise_sdk::module!(RiverTool);

const COMPONENT: &str = "river";
const HINT: &str =
    "Drag: move a point or a bank  ·  Shift drag: up and down  ·  Click: add a point  ·  Ctrl click: remove one";
/// In points on the screen.
const REACH: f32 = 10.0;

struct RiverTool {
    imports: Imports,
    held: Option<Handle>,
    /// Where the eye last was, and the radians of one point.
    eye: Option<(Vec3, f32)>,
}

/// A point's index, and 0 for the point itself or which side its bank is on.
type Handle = (usize, i8);

#[derive(Deserialize)]
struct River {
    points: Vec<DVec3>,
    widths: Vec<f64>,
    depth: f64,
}

fn tidy(metres: f64) -> f64 {
    (metres * 100.0).round() / 100.0 + 0.0
}

impl River {
    fn width(&self, index: usize) -> f64 {
        self.widths.get(index).or(self.widths.last()).copied().unwrap_or(1.0)
    }

    /// On the water's surface, from the entity.
    fn place(&self, (index, side): Handle) -> DVec3 {
        let heading = self.points[(index + 1).min(self.points.len() - 1)] - self.points[index.saturating_sub(1)];
        let across = DVec3::Y.cross(heading).normalize_or(DVec3::X);
        self.points[index] - DVec3::Y * self.depth + across * f64::from(side) * self.width(index) / 2.0
    }

    fn drag(&mut self, handle @ (index, side): Handle, origin: DVec3, direction: DVec3, is_upright: bool) {
        let (middle, place) = (self.place((index, 0)), self.place(handle));
        let normal = if is_upright && side == 0 { direction.with_y(0.0) } else { DVec3::Y };
        let reach = (place - origin).dot(normal) / direction.dot(normal);
        let to = origin + direction * reach;
        match side {
            _ if !(0.0..1e5).contains(&reach) => {}
            0 if is_upright => self.points[index].y = tidy(to.y + self.depth),
            0 => (self.points[index].x, self.points[index].z) = (tidy(to.x), tidy(to.z)),
            _ => self.widths[index] = tidy(2.0 * to.distance(middle)).max(0.1),
        }
    }

    /// Adds a point where it makes the river the least longer.
    fn insert(&mut self, point: DVec3) -> usize {
        let detour =
            |index: &usize| match (index.checked_sub(1).map(|before| self.points[before]), self.points.get(*index)) {
                (Some(before), Some(after)) => {
                    point.distance(before) + point.distance(*after) - before.distance(*after)
                }
                (before, after) => before.or(after.copied()).map_or(0.0, |end| end.distance(point)),
            };
        let index = (0..=self.points.len()).min_by(|one, other| detour(one).total_cmp(&detour(other))).unwrap_or(0);
        self.widths.insert(index, self.width(index));
        self.points.insert(index, point.map(tidy));
        index
    }

    fn stage(&self, edit: Edit, id: &str) -> Result<()> {
        edit.set(id, COMPONENT, "points", &self.points).and_then(|()| edit.set(id, COMPONENT, "widths", &self.widths))
    }
}

impl RiverTool {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports, held: None, eye: None })
    }

    fn river(&self) -> Result<(String, River)> {
        for id in self.imports.selection.selected()?.into_iter().rev() {
            if let Some(mut river) = self.imports.document.get::<River>(&id, COMPONENT)? {
                river.widths = (0..river.points.len()).map(|index| river.width(index)).collect();
                return Ok((id, river));
            }
        }
        Err(Error::unavailable("select a river first; the Add menu has one"))
    }
}

impl tool::Provider for RiverTool {
    fn update(&mut self, _name: &str, _settings: &str, input: ToolInput, lines: &mut Sink<'_>) -> Result<ToolReply> {
        let ((id, mut river), document) = (self.river()?, self.imports.document);
        let (place, merge) = (Placement::of(document, &id)?, format!("river {}", input.gesture));
        let handles = |river: &River| {
            Vec::from_iter((0..river.points.len()).flat_map(|index| [0, -1, 1].map(|side| (index, side))))
        };
        let world = |river: &River, handle| place.point(river.place(handle)).as_vec3();
        self.held.take_if(|(index, _)| !input.button.held || *index >= river.points.len());
        if input.keys.iter().any(|key| key == "Escape") && self.held.take().is_some() {
            document.retract(&merge)?;
        }
        let mut hovered = None;
        if let Some(PointerRay { origin, direction, spread, hit }) = input.pointer {
            self.eye = Some((origin, spread));
            hovered = handles(&river)
                .into_iter()
                .find(|handle| (world(&river, *handle) - origin).angle_between(direction) < REACH * spread);
            let changed = match (input.button.pressed, hovered, self.held) {
                (true, Some((index, _)), _) if input.modifiers.command => (river.points.len() > 2).then(|| {
                    river.points.remove(index);
                    river.widths.remove(index);
                }),
                (true, Some(handle), _) => self.held.replace(handle).and(None),
                (true, None, _) => hit.map(|hit| {
                    self.held = Some((
                        river.insert(place.localize_point(hit.position.as_dvec3()) + DVec3::Y * (river.depth + 0.1)),
                        0,
                    ));
                }),
                (false, _, held) => held.map(|handle| {
                    let [from, to] = [origin, origin + direction].map(|point| place.localize_point(point.as_dvec3()));
                    river.drag(handle, from, to - from, input.modifiers.shift);
                }),
            };
            changed.map_or(Ok(()), |()| document.edit_merging("Shape River", &merge, |edit| river.stage(edit, &id)))?;
        }

        let mut shapes = Vec::from_iter(Line::through(
            (0..river.points.len()).map(|index| world(&river, (index, 0))),
            [255, 255, 255, 130],
        ));
        for handle in handles(&river) {
            let (center, is_lit) = (world(&river, handle), self.held.or(hovered) == Some(handle));
            let color = if is_lit {
                [255; 4]
            } else if handle.1 == 0 {
                [255, 158, 46, 255]
            } else {
                [120, 220, 255, 255]
            };
            let (facing, point) = self.eye.map_or((Vec3::Y, 0.05), |(eye, spread)| {
                ((eye - center).normalize_or(Vec3::Y), eye.distance(center) * spread)
            });
            let radii = if handle.1 == 0 { &[2.0, 4.0, 6.0][..] } else { &[2.0, 4.0] };
            shapes.extend(radii.iter().flat_map(|radius| Line::circle(center, facing, radius * point, color)));
            shapes.push(Line { ends: [world(&river, (handle.0, 0)), center], color });
        }
        lines.extend(&shapes)?;
        Ok(ToolReply { hint: HINT.to_owned(), labels: Vec::new() })
    }

    fn unavailable(&mut self, _name: &str) -> Result<Option<String>> {
        Ok(self.river().err().map(|error| error.message))
    }
}
