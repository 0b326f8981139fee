//! The blocks that module.toml gives no body.

use mortise_block_language::numbers::{self, round};
use mortise_sdk::Result;
use mortise_sdk::api::block_provider::{Event, Outcome, Provider, Value};
use mortise_sdk::api::math::Color;
use mortise_sdk::blocks::{Inputs, unknown};
use mortise_sdk::glam::DVec2;

use crate::Stage;
use crate::sprite::{Sprite, Style, choose};

/// From `#rrggbb`, or from a number with red in its third byte.
fn color(text: &str) -> [u8; 4] {
    let [_, red, green, blue] = (numbers::from_text(text).unwrap_or(0.0) as i64 as u32).to_be_bytes();
    Color::from_hex(text)
        .map_or([red, green, blue, 255], |it| [it.red, it.green, it.blue, 1.0].map(|part| (part * 255.0).round() as u8))
}

fn property(sprite: &Sprite, name: &str, is_own: bool) -> Value {
    let snapped = |steps: f64| if is_own && (steps - round(steps)).abs() < 1e-9 { round(steps) } else { steps };
    match name {
        "x position" => snapped(sprite.position.x),
        "y position" => snapped(sprite.position.y),
        "direction" => sprite.direction,
        "size" if is_own => round(sprite.size),
        "size" => sprite.size,
        "volume" => sprite.volume,
        "costume name" | "name" => return sprite.costume_name().into(),
        _ => sprite.costume as f64 + 1.0,
    }
    .into()
}

/// `noun` is `costume` or `backdrop`, as in `next costume`.
fn dress(sprite: &mut Sprite, choice: &Value, noun: &str, chance: f64) {
    let count = sprite.wardrobe.costumes.len().max(1);
    let step = match choice {
        Value::Text(text) => match text.strip_suffix(noun) {
            Some("next ") => 1,
            Some("previous ") => count - 1,
            Some("random ") if noun == "backdrop" => 1 + (chance * (count - 1) as f64) as usize,
            _ => 0,
        },
        _ => 0,
    };
    sprite.costume = choose(&sprite.wardrobe.costumes, choice).unwrap_or((sprite.costume + step) % count);
}

/// A bubble shows two decimals of a number.
fn spoken(value: &Value) -> String {
    match value {
        Value::Number(number) if number.is_finite() && number.fract() != 0.0 && number.abs() >= 0.01 => {
            format!("{number:.2}")
        }
        Value::Number(number) => numbers::to_text(*number),
        Value::Boolean(boolean) => boolean.to_string(),
        other => Inputs(std::slice::from_ref(other)).text(0).to_owned(),
    }
}

impl Stage {
    fn report(&self, block: &str, entity: u64, it: Inputs<'_>) -> Option<Value> {
        let of = |entity: u64, name: &str, is_own| {
            self.sprites.get(&entity).map_or(Value::Number(0.0), |sprite| property(sprite, name, is_own))
        };
        let own = self.sprites.get(&entity);
        Some(match block {
            "my" | "costume-part" => of(entity, it.text(0), true),
            "backdrop-part" => of(0, it.text(0), true),
            "stage-volume" => of(0, "volume", true),
            "of" => of(Some(it.entity(1)).filter(|other| *other != 0).unwrap_or(u64::MAX), it.text(0), false),
            "exact" => own
                .map_or(0.0, |own| {
                    [own.position.x, own.position.y, own.size]["xys".find(&it.text(0)[..1]).unwrap_or(0)]
                })
                .into(),
            "speeches" => own.map_or(0.0, |own| own.speeches.into()).into(),
            "answer" => self.answer.as_str().into(),
            "key-down" => self.is_key_down(it.text(0)).into(),
            "mouse-down" => self.is_down("").into(),
            "mouse" => self.mouse[usize::from(it.text(0) == "y")].into(),
            "is-sprite" => (it.entity(0) != 0 && self.sprites.contains_key(&it.entity(0))).into(),
            "touches" => own.is_some_and(|own| self.is_touching(entity, own, it.entity(0), it.text(1))).into(),
            "touching-color" => own.is_some_and(|own| self.is_over_color(entity, own, None, color(it.text(0)))).into(),
            "color-touching" => own
                .is_some_and(|own| self.is_over_color(entity, own, Some(color(it.text(0))), color(it.text(1))))
                .into(),
            _ => return None,
        })
    }

    /// Gives whether that changed what is seen.
    fn change(&mut self, block: &str, entity: u64, it: Inputs<'_>) -> Result<bool> {
        let entity = if block == "set-backdrop" { 0 } else { entity };
        let (is_fenced, Some(sprite)) = (self.is_fenced, self.sprites.get_mut(&entity)) else { return Ok(false) };
        let (was_visible, choice) = (sprite.is_visible, it.0.first().unwrap_or(&Value::Boolean(false)));
        match block {
            "costume" => dress(sprite, choice, "costume", 0.0),
            "set-backdrop" => dress(sprite, choice, "backdrop", it.number(1)),
            "set-effect-now" => {
                let (own, range) = match it.text(0) {
                    "ghost" => (&mut sprite.ghost, 0.0..100.0),
                    "brightness" => (&mut sprite.brightness, -100.0..100.0),
                    "pitch" => (&mut sprite.pitch, -360.0..360.0),
                    "volume" => (&mut sprite.volume, 0.0..100.0),
                    _ => return Ok(was_visible),
                };
                *own = (if it.boolean(2) { *own } else { 0.0 } + it.number(1)).clamp(range.start, range.end);
            }
            "clear-effects" if it.text(0) == "sound" => sprite.pitch = 0.0,
            "clear-effects" => (sprite.ghost, sprite.brightness) = (0.0, 0.0),
            // The stage stays as it is.
            _ if entity == 0 => return Ok(false),
            "go-to-xy" => sprite.move_to(DVec2::new(it.number(0), it.number(1)), is_fenced),
            "move" => sprite.move_to(
                sprite.position + DVec2::from_angle((90.0 - sprite.direction).to_radians()) * it.number(0),
                is_fenced,
            ),
            "point" => sprite.point(it.number(0)),
            "bounce" => sprite.bounce(),
            "resize" => sprite.resize(it.number(0), is_fenced),
            "set-rotation-style" => {
                sprite.style = match it.text(0) {
                    "left-right" => Style::LeftRight,
                    "don't rotate" => Style::Fixed,
                    _ => Style::AllAround,
                }
            }
            "show" | "hide" => sprite.is_visible = block == "show",
            "bubble" => {
                (sprite.speech, sprite.speeches) =
                    (Some((it.boolean(1), spoken(choice))), sprite.speeches.wrapping_add(1))
            }
            _ => return Err(unknown(block)),
        }
        let is_seen = was_visible || sprite.is_visible;
        self.changed.insert(entity);
        if block.contains("effect") { self.tune(entity).map(|()| is_seen) } else { Ok(is_seen) }
    }
}

impl Provider for Stage {
    fn run(&mut self, block: &str, entity: u64, inputs: Vec<Value>, progress: Option<f64>) -> Result<Outcome> {
        let (block, it) = (block.strip_prefix("scratch.").unwrap_or(block), Inputs(&inputs));
        if let Some(value) = self.report(block, entity, it) {
            return Ok(Outcome::of(value));
        }
        let choice = inputs.first().unwrap_or(&Value::Boolean(false));
        match block {
            "ask" => return self.ask(it.text(0), progress),
            "play" => _ = self.play(entity, choice)?,
            "play-until-done" => {
                let sound = progress.map_or_else(|| self.play(entity, choice), |index| Ok(Some(index as usize)))?;
                if let Some(index) = sound.filter(|index| self.is_playing(entity, *index).unwrap_or(false)) {
                    return Ok(Outcome::Pending(index as f64));
                }
            }
            "stop-sounds" => self.stop_sounds()?,
            "stop-everything" => {
                for (entity, sprite) in &mut self.sprites {
                    (sprite.speech, sprite.ghost, sprite.brightness, sprite.pitch) = Default::default();
                    self.changed.insert(*entity);
                }
                self.stop_sounds().and_then(|()| self.stop_asking())?;
            }
            "copy" => {
                let copy = self.sprites.get(&it.entity(0)).filter(|_| it.entity(1) != 0).map(|source| Sprite {
                    speech: None,
                    speeches: 0,
                    ..source.clone()
                });
                let is_seen = copy.as_ref().is_some_and(|copy| copy.is_visible);
                self.sprites.extend(copy.map(|copy| (it.entity(1), copy)));
                self.changed.insert(it.entity(1));
                return Ok(Outcome::of(is_seen));
            }
            _ => return self.change(block, entity, it).map(Outcome::of),
        }
        Ok(Outcome::DONE)
    }

    fn listen(&mut self, _hat: &str, _entity: u64) -> Result<()> {
        Ok(())
    }

    fn events(&mut self) -> Result<Vec<Event>> {
        Ok(std::mem::take(&mut self.events))
    }
}
