//! Keys, the mouse, and what touches what.

use mortise_sdk::Result;
use mortise_sdk::api::block_provider::{Event, Value};
use mortise_sdk::glam::DVec2;

use crate::Stage;
use crate::sprite::{HALF, Sprite};

/// A key that is held starts its scripts again after this many ticks, and then at every second.
const REPEAT_AFTER: u32 = 30;
const NAMED_KEYS: [(&str, &str); 6] = [
    ("space", "Space"),
    ("enter", "Enter"),
    ("up arrow", "ArrowUp"),
    ("down arrow", "ArrowDown"),
    ("left arrow", "ArrowLeft"),
    ("right arrow", "ArrowRight"),
];

pub struct Key {
    /// As Scratch has it.
    name: String,
    control: String,
    /// For how many ticks.
    held: u32,
    /// In this tick or the last, so that a tap between two of Scratch's frames is seen.
    is_down: bool,
}

pub fn keys() -> Vec<Key> {
    let letters = ('a'..='z').map(|letter| (letter.to_string(), format!("Key{}", letter.to_ascii_uppercase())));
    let named =
        NAMED_KEYS.into_iter().chain([("", "MouseLeft")]).map(|(name, control)| (name.to_owned(), control.to_owned()));
    let all = letters.chain((0..10).map(|digit| (digit.to_string(), format!("Digit{digit}")))).chain(named);
    all.map(|(name, control)| Key { name, control, held: 0, is_down: false }).collect()
}

/// The middles of the stage's steps in which two boxes meet.
fn shared_places(one: [DVec2; 2], other: [DVec2; 2]) -> impl Iterator<Item = DVec2> {
    let (least, greatest) =
        (one[0].max(other[0]).max(-HALF).floor().as_ivec2(), one[1].min(other[1]).min(HALF).ceil().as_ivec2());
    (least.y..greatest.y).flat_map(move |y| (least.x..greatest.x).map(move |x| DVec2::new(x.into(), y.into()) + 0.5))
}

/// Scratch compares the highest bits alone.
fn is_like(one: [u8; 4], other: [u8; 4], masks: [u8; 3]) -> bool {
    (0..3).all(|part| (one[part] ^ other[part]) & masks[part] == 0)
}

impl Stage {
    pub fn read_player(&mut self) -> Result<()> {
        let (input, mut is_clicked) = (self.imports.input, false);
        self.mouse = (input.pointer()?.position.as_dvec2() * HALF.y).round().clamp(-HALF, HALF);
        for key in &mut self.keys {
            let is_held = input.control(&key.control)?.held;
            (key.is_down, key.held) = (is_held || key.held > 0, if is_held { key.held + 1 } else { 0 });
            if key.name.is_empty() {
                is_clicked = key.held == 1;
            } else if (key.held == 1 || key.held > REPEAT_AFTER && key.held % 2 == 0) && self.asker.is_none() {
                self.events.push(Event {
                    hat: "scratch.when-key".to_owned(),
                    entity: 0,
                    value: key.name.clone().into(),
                });
            }
        }
        if is_clicked {
            let under = self.sprites.iter().filter(|(entity, it)| {
                **entity != 0 && it.is_visible && it.ghost < 100.0 && it.sampler()(self.mouse)[3] > 0
            });
            let entity = under.max_by_key(|(_, sprite)| sprite.layer).map_or(0, |(entity, _)| *entity);
            let hat = if entity == 0 { "scratch.when-stage-clicked" } else { "scratch.when-clicked" };
            self.events.push(Event { hat: hat.to_owned(), entity, value: Value::Entity(entity) });
        }
        // No script may be listening.
        self.events.drain(..self.events.len().saturating_sub(64));
        Ok(())
    }

    /// The mouse's button has the empty name.
    pub fn is_down(&self, name: &str) -> bool {
        self.keys.iter().any(|key| key.is_down && (key.name == name || name == "any" && !key.name.is_empty()))
    }

    pub fn is_key_down(&self, text: &str) -> bool {
        let (text, is_named) = (text.to_lowercase(), NAMED_KEYS.iter().any(|(name, _)| *name == text) || text == "any");
        match text.chars().next() {
            _ if is_named => self.is_down(&text),
            Some(' ') => self.is_down("space"),
            first => first.is_some_and(|first| self.is_down(&first.to_string())),
        }
    }

    pub fn is_touching(&self, entity: u64, sprite: &Sprite, other: u64, name: &str) -> bool {
        let (bounds, own) = (sprite.bounds(), sprite.sampler());
        let meets = |other: &Sprite| {
            let theirs = other.sampler();
            shared_places(bounds, other.bounds()).any(|place| own(place)[3] > 0 && theirs(place)[3] > 0)
        };
        match name {
            "_edge_" => bounds[0].cmplt(-HALF).any() || bounds[1].cmpgt(HALF).any(),
            "_mouse_" => own(self.mouse)[3] > 0,
            _ => {
                sprite.is_visible
                    && other != 0
                    && self
                        .sprites
                        .iter()
                        .any(|(its, it)| it.original == other && *its != entity && it.is_visible && meets(it))
            }
        }
    }

    /// Whether a sprite, or those parts of it that have `own_color`, lies over a colour.
    pub fn is_over_color(&self, entity: u64, sprite: &Sprite, own_color: Option<[u8; 4]>, color: [u8; 4]) -> bool {
        let (bounds, own) = (sprite.bounds(), sprite.sampler());
        let is_near = |it: &Sprite| shared_places(bounds, it.bounds()).next().is_some();
        let mut others =
            Vec::from_iter(self.sprites.iter().filter(|(its, it)| **its != entity && it.is_visible && is_near(it)));
        others.sort_by_key(|(its, it)| (**its != 0, it.layer));
        let others = Vec::from_iter(others.into_iter().map(|(_, it)| (it.sampler(), 1.0 - it.ghost / 100.0)));
        let seen = |place| {
            others.iter().fold([255; 4], |below: [u8; 4], (sampler, opacity)| {
                let (above, mix) = (sampler(place), |one: u8, other: u8, share: f64| {
                    (f64::from(one) * (1.0 - share) + f64::from(other) * share).round() as u8
                });
                std::array::from_fn(|part| mix(below[part], above[part], f64::from(above[3]) / 255.0 * opacity))
            })
        };
        let is_own = |pixel: [u8; 4]| pixel[3] > 0 && own_color.is_none_or(|wanted| is_like(pixel, wanted, [0xfc; 3]));
        shared_places(bounds, bounds).any(|place| is_own(own(place)) && is_like(seen(place), color, [0xf8, 0xf8, 0xf0]))
    }
}
