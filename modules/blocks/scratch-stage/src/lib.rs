//! Scratch's stage and sprites, and the blocks that act on them. The stage is the sprite of the scene's root, whose entity is 0.

mod blocks;
mod costume;
mod sensing;
mod show;
mod sprite;
mod voice;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use mortise_drawing::{Attached, with_record};
use mortise_sdk::api::block_provider::Event;
use mortise_sdk::api::{clock::Time, hook};
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{DVec2, DVec3};
use mortise_sdk::{Follower, Result};
use serde::Deserialize;

use crate::sensing::Key;
use crate::show::Show;
use crate::sprite::{COMPONENT, STEPS_A_METRE, Sprite};

mortise_sdk::module!(Stage);

struct Stage {
    imports: Imports,
    follower: Follower,
    /// By entity.
    sprites: BTreeMap<u64, Sprite>,
    /// Those that the world and the HUD have yet to hear of.
    changed: BTreeSet<u64>,
    cursor: u64,
    /// Sprites are kept on the stage only where they are drawn, as in Scratch.
    is_fenced: bool,
    keys: Vec<Key>,
    mouse: DVec2,
    events: Vec<Event>,
    /// The number of the question that is being asked, how many there have been, and the HUD's cursor.
    asker: Option<u32>,
    questions: u32,
    hud_cursor: u64,
    answer: String,
    /// The tiles that the audio module has been given.
    defined: HashSet<String>,
    /// Each with its sprite and its sound.
    voices: Vec<(u64, u64, usize)>,
    show: Attached<Show>,
}

#[derive(Default, Deserialize)]
struct Place {
    position: DVec3,
}

impl Stage {
    fn new(imports: Imports) -> Result<Self> {
        let (follower, sprites, changed, cursor, is_fenced, mouse, events) = Default::default();
        let (asker, questions, hud_cursor, answer, defined, voices, show) = Default::default();
        let keys = sensing::keys();
        Ok(Self {
            imports,
            follower,
            sprites,
            changed,
            cursor,
            is_fenced,
            keys,
            mouse,
            events,
            asker,
            questions,
            hud_cursor,
            answer,
            defined,
            voices,
            show,
        })
    }

    fn sync(&mut self, time: &Time) -> Result<()> {
        let Imports { document, world, renderer, .. } = self.imports;
        let dirty = self.follower.poll(document, time, &[COMPONENT])?;
        if !dirty.reset && dirty.ids.is_empty() {
            return Ok(());
        }
        self.show.get().into_iter().for_each(Show::clear);
        if dirty.reset {
            (self.sprites, self.changed, self.events, self.asker, self.answer, self.defined, self.voices) =
                Default::default();
        }
        self.is_fenced = renderer.get().is_some();
        for id in &dirty.ids {
            let (entity, place) =
                (world.entity_of(id)?, document.get::<Place>(id, Transform::NAME).ok().flatten().unwrap_or_default());
            if entity != 0 || id == mortise_sdk::SCENE_ROOT {
                self.sprites.remove(&entity);
                let sprite = |record| {
                    Ok((entity, Sprite::new(document, entity, place.position.truncate() * STEPS_A_METRE, record)))
                };
                self.sprites.extend(with_record(document, id, COMPONENT, sprite));
            }
        }
        // Until the VM says otherwise, the first in the outliner is in front.
        for (layer, entry) in (0..).zip(document.records(COMPONENT)?.iter().rev()) {
            self.sprites.entry(world.entity_of(&entry.id)?).and_modify(|sprite| sprite.layer = layer);
        }
        Ok(())
    }

    fn follow_world(&mut self) -> Result<()> {
        let (world, mut entities, mut layers, mut gone) =
            (self.imports.world, Vec::<u64>::new(), Vec::<u32>::new(), Vec::<u64>::new());
        world.changes("script-order", self.cursor, &mut entities, &mut layers, &mut gone)?;
        self.cursor = world.removals(Transform::NAME, self.cursor, &mut gone)?.cursor;
        entities
            .into_iter()
            .zip(layers)
            .for_each(|(entity, layer)| _ = self.sprites.entry(entity).and_modify(|sprite| sprite.layer = layer));
        for entity in gone {
            if self.sprites.remove(&entity).is_some_and(|sprite| sprite.original == entity) {
                self.show.get().into_iter().for_each(Show::clear);
            }
        }
        Ok(())
    }

    /// Tells the world where sprites have gone, and the HUD what they say.
    fn publish(&mut self) -> Result<()> {
        let (mut entities, mut places) = (Vec::new(), Vec::new());
        for entity in std::mem::take(&mut self.changed).into_iter().filter(|entity| *entity != 0) {
            let Some(sprite) = self.sprites.get(&entity) else { continue };
            let position =
                (sprite.position / STEPS_A_METRE).clamp(DVec2::splat(-1e6), DVec2::splat(1e6)).as_vec2().extend(0.0);
            entities.push(entity);
            places.push(Transform { position, ..Transform::IDENTITY });
            if sprite.speeches > 0 && self.is_fenced {
                let (is_thought, text) = sprite.speech.clone().filter(|_| sprite.is_visible).unwrap_or_default();
                self.imports.hud.speak(
                    entity,
                    &text,
                    is_thought,
                    ((sprite.bounds()[1].y - sprite.position.y) / STEPS_A_METRE) as f32,
                )?;
            }
        }
        self.imports.world.write(Transform::NAME, &entities, &places)
    }
}

impl hook::Provider for Stage {
    fn run(&mut self, name: &str, time: Time) -> Result<()> {
        match (name, self.imports.renderer.get()) {
            ("scratch-sync", _) => self.sync(&time).and_then(|()| self.follow_world()),
            ("scratch-input", _) if !self.sprites.is_empty() => self.read_player(),
            ("scratch-publish", _) => self.follow_world().and_then(|()| self.publish()),
            ("scratch-draw", Some(renderer)) if !self.sprites.is_empty() => self
                .show
                .attach(renderer, || Show::new(renderer))?
                .draw(self.sprites.iter().map(|(entity, it)| (*entity, it)), time.playing),
            _ => Ok(()),
        }
    }
}
