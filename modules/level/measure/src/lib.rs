//! The Measure tool. It imports nothing and runs sandboxed: all that it needs comes with its input.

use mortise_sdk::api::tool::{self, ToolInput, ToolLabel, ToolReply};
use mortise_sdk::glam::{Vec3, Vec3Swizzles};
use mortise_sdk::render::Line;
use mortise_sdk::serde_json::{self, Value};
use mortise_sdk::{Result, Sink};

mortise_sdk::module!(Measure);

const TAPE: [u8; 4] = [255, 214, 80, 255];
const GUIDE: [u8; 4] = [255, 255, 255, 130];
/// The radius of an end's mark, in points of the screen.
const MARK: f32 = 4.0;

struct Measure {
    /// None, a start, or both ends.
    ends: Vec<Vec3>,
}

impl Measure {
    fn new(_imports: Imports) -> Result<Self> {
        Ok(Self { ends: Vec::new() })
    }
}

impl tool::Provider for Measure {
    fn update(&mut self, _name: &str, settings: &str, input: ToolInput, lines: &mut Sink<'_>) -> Result<ToolReply> {
        let to_corner = (serde_json::from_str::<Value>(settings)?["corners"] == true) != input.modifiers.command;
        let aim = input
            .pointer
            .and_then(|ray| Some((ray, ray.hit.map(|hit| if to_corner { hit.corner } else { hit.position })?)));
        if input.keys.iter().any(|key| key == "Escape") || (input.button.pressed && self.ends.len() == 2) {
            self.ends.clear();
        }
        // A drag measures too: its release sets the second end.
        let is_dragged = input.button.released && !input.button.clicked && self.ends.len() == 1;
        self.ends.extend(aim.map(|(_, point)| point).filter(|_| input.button.pressed || is_dragged));
        if let Some((ray, point)) = aim {
            lines.extend(&Vec::from_iter(Line::circle(
                point,
                ray.direction,
                MARK * ray.spread * point.distance(ray.origin),
                TAPE,
            )))?;
        }

        let mut labels = Vec::new();
        if let Some((&from, to)) = self.ends.first().zip(self.ends.get(1).copied().or(aim.map(|(_, point)| point))) {
            let (low, high) = if from.y <= to.y { (from, to) } else { (to, from) };
            let (corner, rise, run) = (high.with_y(low.y), high.y - low.y, low.xz().distance(high.xz()));
            lines.extend(&[Line { ends: [from, to], color: TAPE }])?;
            labels.push(ToolLabel { position: from.midpoint(to), text: format!("{:.2} m", from.distance(to)) });
            if rise.min(run) >= 0.005 {
                lines.extend(&Vec::from_iter(Line::through([low, corner, high], GUIDE)))?;
                let text = format!("{run:.2} m along, {rise:.2} m up, {:.0}°", rise.atan2(run).to_degrees());
                labels.push(ToolLabel { position: corner, text });
            }
        }
        Ok(ToolReply { hint: "Click two points    Ctrl: corners or not    Esc: clear".to_owned(), labels })
    }

    fn unavailable(&mut self, _name: &str) -> Result<Option<String>> {
        Ok(None)
    }
}
