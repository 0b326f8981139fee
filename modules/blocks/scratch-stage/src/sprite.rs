//! A sprite's state, in Scratch's own units: steps from the stage's middle, and degrees clockwise from up.

use std::cell::OnceCell;
use std::rc::Rc;

use mortise_block_language::numbers::{self, round};
use mortise_sdk::api::block_provider::Value;
use mortise_sdk::api::document::Document;
use mortise_sdk::glam::{DAffine2, DVec2};
use mortise_sdk::{Result, log};
use serde::Deserialize;

use crate::costume::{Asset, Picture};

pub const COMPONENT: &str = "scratch-sprite";
pub const STEPS_A_METRE: f64 = 64.0;
/// Half the stage.
pub const HALF: DVec2 = DVec2::new(240.0, 180.0);
/// This many steps of a sprite stay on the stage.
const FENCE: f64 = 15.0;

#[derive(Clone, Copy, PartialEq, Deserialize)]
pub enum Style {
    #[serde(rename = "all around")]
    AllAround,
    #[serde(rename = "left-right")]
    LeftRight,
    #[serde(rename = "don't rotate")]
    Fixed,
}

/// What a sprite shares with its clones.
pub struct Wardrobe {
    document: Document,
    pub costumes: Vec<Asset>,
    pub sounds: Vec<Asset>,
    /// Each is decoded when it is first needed.
    pictures: Vec<OnceCell<Picture>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Record {
    direction: f64,
    size: f64,
    visible: bool,
    rotation_style: Style,
    volume: f64,
    costume: usize,
    costumes: Vec<Asset>,
    sounds: Vec<Asset>,
}

#[derive(Clone)]
pub struct Sprite {
    pub wardrobe: Rc<Wardrobe>,
    /// The entity of the sprite that it is, or is a clone of.
    pub original: u64,
    pub position: DVec2,
    pub direction: f64,
    /// In percent, as are the four that follow it.
    pub size: f64,
    pub volume: f64,
    pub ghost: f64,
    pub brightness: f64,
    /// In tenths of a semitone.
    pub pitch: f64,
    pub is_visible: bool,
    pub style: Style,
    pub costume: usize,
    /// Higher is in front.
    pub layer: u32,
    /// Whether it is thinking, and what.
    pub speech: Option<(bool, String)>,
    /// Counts what it has said.
    pub speeches: u32,
}

impl Wardrobe {
    pub fn tile(&self, asset: &Asset) -> Result<Option<Vec<u8>>> {
        let mut bytes = Vec::<u8>::new();
        asset.tile.as_ref().map(|tile| self.document.tile(tile, &mut bytes).map(|()| bytes)).transpose()
    }
}

/// An index among some assets, as a value chooses it: a text by name, and else by its number from 1.
pub fn choose(assets: &[Asset], choice: &Value) -> Option<usize> {
    let number = match choice {
        Value::Text(text) => match assets.iter().position(|asset| asset.name == *text) {
            Some(index) => return Some(index),
            None => numbers::from_text(text)?,
        },
        Value::Number(number) => *number,
        other => f64::from(*other == Value::Boolean(true)),
    };
    (!assets.is_empty())
        .then(|| if number.is_finite() { round(number - 1.0).rem_euclid(assets.len() as f64) as usize } else { 0 })
}

impl Sprite {
    pub fn new(document: Document, entity: u64, position: DVec2, record: Record) -> Self {
        let Record { direction, size, visible: is_visible, rotation_style: style, volume, costume, costumes, sounds } =
            record;
        let (costume, pictures) =
            (costume.min(costumes.len().saturating_sub(1)), costumes.iter().map(|_| OnceCell::new()).collect());
        let (wardrobe, (ghost, brightness, pitch, layer, speech, speeches)) =
            (Wardrobe { document, costumes, sounds, pictures }.into(), Default::default());
        Self {
            wardrobe,
            original: entity,
            position,
            direction,
            size,
            volume,
            ghost,
            brightness,
            pitch,
            is_visible,
            style,
            costume,
            layer,
            speech,
            speeches,
        }
    }

    pub fn costume_name(&self) -> &str {
        self.wardrobe.costumes.get(self.costume).map_or("", |costume| &costume.name)
    }

    /// None if it has no costume, or nothing to see in that.
    pub fn picture(&self) -> Option<&Picture> {
        let (wardrobe, asset) = (&self.wardrobe, self.wardrobe.costumes.get(self.costume)?);
        let picture = wardrobe.pictures[self.costume].get_or_init(|| {
            let decoded =
                wardrobe.tile(asset).and_then(|bytes| bytes.map(|bytes| Picture::decode(asset, &bytes)).transpose());
            decoded
                .inspect_err(|error| log::warn!("the costume `{}` is not shown: {error}", asset.name))
                .ok()
                .flatten()
                .unwrap_or_default()
        });
        Some(picture).filter(|picture| !picture.pixels.is_empty())
    }

    /// From its picture's pixels to steps from its position.
    pub fn matrix(&self, picture: &Picture) -> DAffine2 {
        let turn = if self.style == Style::AllAround { (90.0 - self.direction).to_radians() } else { 0.0 };
        let mirror = if self.style == Style::LeftRight && self.direction < 0.0 { -1.0 } else { 1.0 };
        let scale = DVec2::new(mirror, -1.0) * self.size / 100.0 / picture.density;
        DAffine2::from_scale_angle_translation(scale, turn, DVec2::ZERO) * DAffine2::from_translation(-picture.center)
    }

    /// The least and the greatest corner of what is seen of it, on the stage.
    pub fn bounds(&self) -> [DVec2; 2] {
        let Some(picture) = self.picture() else { return [self.position; 2] };
        let (matrix, [least, greatest]) = (self.matrix(picture), picture.opaque);
        let (middle, half) = (
            self.position + matrix.transform_point2((least + greatest) / 2.0),
            matrix.matrix2.abs() * (greatest - least) / 2.0,
        );
        [middle - half, middle + half]
    }

    /// Gives its colour at each place on the stage.
    pub fn sampler(&self) -> impl Fn(DVec2) -> [u8; 4] {
        let found = self.picture().map(|picture| (picture, self.matrix(picture).inverse()));
        move |place| {
            found.map_or([0; 4], |(picture, inverse)| picture.at(inverse.transform_point2(place - self.position)))
        }
    }

    /// With `is_fenced`, a part of it stays on the stage.
    pub fn move_to(&mut self, mut place: DVec2, is_fenced: bool) {
        if is_fenced {
            let [least, greatest] = self.bounds().map(|corner| corner - self.position);
            let room = HALF - FENCE.min(((greatest - least).min_element() / 2.0).floor());
            place = place.max((-room - greatest).ceil()).min((room - least).floor());
        }
        self.position = place;
    }

    pub fn point(&mut self, direction: f64) {
        if direction.is_finite() {
            self.direction = direction - ((direction + 179.0) / 360.0).floor() * 360.0;
        }
    }

    /// With `is_fenced`, it stays between five steps and one and a half stages.
    pub fn resize(&mut self, size: f64, is_fenced: bool) {
        let steps =
            is_fenced.then(|| self.picture()).flatten().map(|picture| picture.size.as_dvec2() / picture.density);
        self.size = steps.map_or(size, |steps| {
            size.max(100.0 * (5.0 / steps).max_element().min(1.0)).min(100.0 * (3.0 * HALF / steps).min_element())
        });
    }

    pub fn bounce(&mut self) {
        let [least, greatest] = self.bounds();
        let gaps = [least.x + HALF.x, HALF.y - greatest.y, HALF.x - greatest.x, least.y + HALF.y];
        let Some(edge) = gaps.iter().position(|gap| *gap <= 0.0) else { return };
        let mut way = DVec2::from_angle((90.0 - self.direction).to_radians());
        way[edge % 2] = way[edge % 2].abs().max(0.2) * [1.0, -1.0, -1.0, 1.0][edge];
        self.point(90.0 - way.to_angle().to_degrees());
        let [least, greatest] = self.bounds();
        self.position += (-HALF - least).max(DVec2::ZERO) + (HALF - greatest).min(DVec2::ZERO);
    }
}
