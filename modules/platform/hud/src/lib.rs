//! A game's HUD, menus and speech. They are worked in ticks, through recorded input, and drawn over every view as an effect.

mod blocks;
mod element;
mod paint;
mod surface;

use std::collections::BTreeMap;

use indexmap::IndexMap;
use mortise_drawing::Attached;
use mortise_sdk::api::hud::{self, UseBatch, UseOf};
use mortise_sdk::api::{clock::Time, hook};
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::Vec2;
use mortise_sdk::{Error, EventLog, Result, serde_json};

use crate::element::{Element, HEIGHT, Kind, MOST_TEXT, lay_out};
use crate::surface::Surface;

mortise_sdk::module!(Hud);

const HOOKS: [&str; 2] = ["hud-input", "hud-draw"];
const MOST_ELEMENTS: usize = 1000;
const MOST_USES: usize = 1024;
/// What a key moves a slider by.
const SLIDER_STEP: f32 = 10.0;

struct Bubble {
    text: String,
    is_thought: bool,
    /// Metres above its entity.
    height: f32,
}

/// What belongs to one scene of one Play.
#[derive(Default)]
struct Screen {
    elements: IndexMap<String, Element>,
    bubbles: BTreeMap<u64, Bubble>,
    /// What the keys act on, and what the pointer went down on.
    focused: Option<String>,
    pressed: Option<String>,
    pointer: Option<Vec2>,
    /// Of elements that name none.
    font: String,
}

struct Hud {
    imports: Imports,
    screen: Screen,
    /// The session and the document's cursor that the screen belongs to.
    moment: (u32, u64),
    uses: EventLog<UseOf>,
    /// Of the blocks' hats.
    heard: u64,
    surface: Attached<Surface>,
}

impl Hud {
    fn new(imports: Imports) -> Result<Self> {
        let (uses, (screen, moment, heard, surface)) =
            (EventLog::new(imports.host.epoch()?, MOST_USES), Default::default());
        Ok(Self { imports, screen, moment, uses, heard, surface })
    }

    /// It is emptied for a new session or scene.
    fn screen(&mut self) -> Result<&mut Screen> {
        let Imports { clock, document, .. } = self.imports;
        let (session, batch) = (clock.now()?.session, document.changes(self.moment.1)?);
        if std::mem::replace(&mut self.moment, (session, batch.cursor)).0 != session || batch.reset {
            (self.screen, self.heard) = (Screen::default(), self.uses.cursor());
            HOOKS.iter().try_for_each(|hook| clock.wake_hook(hook))?;
        }
        Ok(&mut self.screen)
    }

    fn take_input(&mut self) -> Result<()> {
        let (input, screen) = (self.imports.input, self.screen()?);
        if screen.elements.is_empty() {
            return Ok(());
        }
        let (pointer, button) = (input.pointer()?, input.control("MouseLeft")?);
        let (at, placed) =
            (pointer.position * HEIGHT / 2.0, lay_out(&screen.elements, pointer.aspect, &mut |_| Vec2::ZERO));
        let usable = Vec::from_iter(
            placed.iter().filter(|(_, it, _)| it.takes_input()).map(|(id, _, area)| ((*id).to_owned(), *area)),
        );
        let under = usable.iter().rposition(|(_, area)| area.holds(at));
        let has_moved = screen.pointer.replace(at).is_some_and(|before| before != at) || button.pressed;
        let kept = usable.iter().position(|(id, _)| screen.focused.as_ref() == Some(id));
        let step = |action| input.state(action).map(|state| usize::from(state.pressed));
        let focus = under.filter(|_| has_moved).or(kept).unwrap_or(0)
            + step("menu-next")?
            + usable.len().saturating_sub(1) * step("menu-previous")?;
        let Some((id, area)) = usable.get(focus % usable.len().max(1)) else { return Ok(()) };

        screen.focused = Some(id.clone());
        let is_under = under.is_some_and(|under| usable[under].0 == *id);
        if button.pressed {
            screen.pressed = is_under.then(|| id.clone());
        }
        let is_pressed = screen.pressed.as_ref() == Some(id);
        let is_chosen = is_pressed && is_under && button.released || step("menu-accept")? == 1;
        screen.pressed.take_if(|_| !button.held);
        let element = &mut screen.elements[id];
        let is_used = match (element.kind, input.typed()?) {
            (Kind::Input, Some('\n')) => true,
            (Kind::Input, typed) => {
                match typed {
                    Some('\u{8}') => _ = element.text.pop(),
                    other => element.text.extend(other.filter(|_| element.text.len() < MOST_TEXT)),
                }
                false
            }
            (Kind::Slider, _) => {
                let by_keys = element.value + SLIDER_STEP * (step("menu-more")? as f32 - step("menu-less")? as f32);
                let value = if is_pressed { ((at.x - area.middle.x) / area.size.x + 0.5) * 100.0 } else { by_keys };
                std::mem::replace(&mut element.value, value.round().clamp(0.0, 100.0)) != element.value
            }
            (Kind::Toggle, _) if is_chosen => {
                element.value = f32::from(element.value == 0.0);
                true
            }
            _ => is_chosen,
        };
        let used = is_used.then(|| UseOf { id: id.clone(), value: element.reading() });
        used.into_iter().for_each(|used| self.uses.push(used));
        Ok(())
    }

    fn draw(&mut self) -> Result<()> {
        let (imports, screen) = (self.imports, self.screen()?);
        screen.bubbles.retain(|entity, _| imports.world.get::<Transform>(Transform::NAME, *entity).is_some());
        let is_empty = screen.elements.is_empty() && screen.bubbles.is_empty();
        let Some((renderer, effects)) = imports.renderer.get().zip(imports.effects.get()).filter(|_| !is_empty) else {
            return Ok(());
        };
        let (width, height) =
            Some(imports.input.picture_size()?).filter(|(width, height)| width.min(height) > &0).unwrap_or((1280, 720));
        let surface = self.surface.attach(renderer, || Ok(Surface::new(renderer, imports.assets, imports.files)))?;
        surface.begin(Vec2::new(width as f32, height as f32));
        paint::screen(surface, &self.screen, &imports)?;
        surface.finish(effects)
    }
}

impl hook::Provider for Hud {
    fn run(&mut self, name: &str, _time: Time) -> Result<()> {
        if name == HOOKS[0] { self.take_input() } else { self.draw() }
    }
}

impl hud::Provider for Hud {
    fn set(&mut self, id: &str, properties: &str) -> Result<()> {
        let elements = &mut self.screen()?.elements;
        if elements.len() >= MOST_ELEMENTS && !elements.contains_key(id) {
            return Err(Error::limit(format!("the HUD may have {MOST_ELEMENTS} elements"))
                .with_hint("remove some, or use a name again"));
        }
        let element = elements.get(id).unwrap_or(&Element::default()).with(serde_json::from_str(properties)?)?;
        elements.insert(id.to_owned(), element);
        Ok(())
    }

    fn remove(&mut self, id: &str) -> Result<()> {
        let (elements, mut pending) = (&mut self.screen()?.elements, vec![id.to_owned()]);
        while let Some(id) = pending.pop() {
            if elements.shift_remove(&id).is_some() {
                pending.extend(elements.iter().filter(|(_, it)| it.parent == id).map(|(child, _)| child.clone()));
            }
        }
        Ok(())
    }

    fn speak(&mut self, entity: u64, text: &str, is_thought: bool, height: f32) -> Result<()> {
        let bubbles = &mut self.screen()?.bubbles;
        bubbles.remove(&entity);
        if !text.is_empty() && bubbles.len() < MOST_ELEMENTS {
            bubbles.insert(entity, Bubble { text: text.chars().take(330).collect(), is_thought, height });
        }
        Ok(())
    }

    fn uses(&mut self, since: u64) -> Result<UseBatch> {
        let batch = self.uses.since(since);
        Ok(UseBatch { cursor: batch.cursor, uses: batch.events.into_iter().flatten().cloned().collect() })
    }
}
