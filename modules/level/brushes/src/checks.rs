//! What is wrong with a level, each with the edit that mends it.

use std::collections::BTreeSet;

use mortise_panel_kit::{Motion, Movable, Placement};
use mortise_sdk::glam::DVec3;
use mortise_sdk::{Edit, Error, Result};
use mortise_solids::records::{MapEntity, Wire};
use mortise_solids::textures::{self, Matter, Textures};
use mortise_solids::{Brush, Member, Operation, Union, operations};

use crate::Brushes;
use crate::model::{Item, Model, Scope};
use crate::snapshot::Form;

/// Metres between two faces that were surely meant to touch.
const TINY_GAP: std::ops::Range<f64> = 2e-6..0.01;

pub struct Finding {
    pub id: String,
    pub reason: Error,
    fix: Fix,
}

enum Fix {
    Delete,
    /// A face, and the metres to move it outwards by.
    Close(usize, f64),
    /// The texture that the default replaces, on every brush.
    Retexture(String),
    Shift(DVec3),
}

impl Brushes {
    /// With the level that they are about.
    pub fn findings(&self) -> Result<(Vec<Finding>, Model)> {
        let (document, mut model, mut textures, mut found) =
            (self.imports.document, Model::default(), self.textures_of_level()?, Vec::new());
        model.follow(document, &Scope { all_solid: false, is_wanted: &|_, _| true }, &self.threads, Vec::new())?;
        let mut note = |id: &str, message: String, remedy: &str, fix| {
            found.push(Finding {
                id: id.to_owned(),
                reason: Error::invalid(message)
                    .with_hint(format!("Brush > Fix Problems, or its own Fix button, {remedy}")),
                fix,
            });
        };
        for (id, error) in &model.faults {
            note(id, format!("the brush is left out: {}", error.message), "deletes it", Fix::Delete);
        }
        let mut named = BTreeSet::new();
        for (id, item) in model.chunks.values().flatten().map(|id| (id, &model.items[id])) {
            let (Form::Brush(brush), Some((member, facets))) = (&item.form, model.surface(id)) else { continue };
            let union = &model.unions[&(item.chunk.0.clone(), item.matter)];
            let cuts = |(_, other): (_, &Member)| {
                let both = [member, other]
                    .into_iter()
                    .flat_map(|it| &it.solid.sides)
                    .map(|side| [0, 2, 1].map(|corner| side.corners[corner]));
                other.rank < member.rank
                    && other.operation == Operation::Add
                    && mortise_solids::Solid::new(both).is_ok()
            };
            if brush.operation == Operation::Subtract
                && facets.is_empty()
                && !union.near(&member.solid.bounds).any(cuts)
            {
                note(
                    id,
                    "the brush subtracts, but no brush before it in the outliner is in its way".to_owned(),
                    "deletes it",
                    Fix::Delete,
                );
            } else if let Some((face, gap)) = tiny_gap(union, member, facets) {
                note(
                    id,
                    format!("there is a gap of {:.3} mm between this brush and another", gap * 1e3),
                    "closes it",
                    Fix::Close(face, gap),
                );
            }
            for name in brush
                .faces
                .iter()
                .map(|face| face.texture.to_lowercase())
                .filter(|name| is_missing(&mut textures, item, name))
            {
                if named.insert(name.clone()) {
                    note(
                        id,
                        format!("the texture `{name}` is in none of the level's WAD files and folders"),
                        "replaces it",
                        Fix::Retexture(name),
                    );
                }
            }
        }
        for (id, wire) in document.all::<Wire>(Wire::NAME)? {
            if wire.target.map(|target| document.entity(&target)).transpose()?.flatten().is_none() {
                note(&id, "the wire leads nowhere".to_owned(), "deletes it", Fix::Delete);
            }
        }
        let starts = document
            .all::<MapEntity>(MapEntity::NAME)?
            .into_iter()
            .filter(|(_, entity)| entity.class.starts_with("info_player_"));
        for id in starts.map(|(id, _)| id).chain(document.records("character")?.into_iter().map(|entry| entry.id)) {
            let (place, walls) =
                (Placement::of(document, &id)?.position, model.unions.get(&(String::new(), Matter::Solid)));
            let is_free = |offset: &DVec3| {
                walls.is_none_or(|walls| [0.05, 0.5, 0.9].iter().all(|up| !walls.holds(place + offset + DVec3::Y * up)))
            };
            let mut ways = (1..400).flat_map(|step| {
                [DVec3::Y, DVec3::X, DVec3::NEG_X, DVec3::Z, DVec3::NEG_Z].map(|way| way * f64::from(step) / 4.0)
            });
            if !is_free(&DVec3::ZERO) {
                let way = ways.find(|way| is_free(way) && is_free(&(way + way.normalize() / 2.0))).unwrap_or_default();
                note(
                    &id,
                    "the player starts inside a wall".to_owned(),
                    "moves it to the nearest free place",
                    Fix::Shift(way + way.with_y(0.0).normalize_or_zero() / 2.0),
                );
            }
        }
        Ok((found, model))
    }

    /// Gives how many were mended.
    pub fn fix(&self, id: Option<&str>, message: Option<&str>) -> Result<usize> {
        let (mut findings, model) = self.findings()?;
        findings.retain(|finding| {
            id.is_none_or(|id| id == finding.id) && message.is_none_or(|it| it == finding.reason.message)
        });
        self.imports.document.edit("Fix Problems", |edit| stage(edit, &findings, &model)).map(|()| findings.len())
    }
}

fn is_missing(textures: &mut Textures, item: &Item, name: &str) -> bool {
    item.matter <= Matter::Liquid && Matter::of(name) <= Matter::Liquid && textures.get(name).is_missing
}

/// A face in sight that stops just short of an earlier brush.
fn tiny_gap(union: &Union<String>, member: &Member, facets: &[mortise_solids::Facet]) -> Option<(usize, f64)> {
    facets.iter().filter(|_| member.operation == Operation::Add).find_map(|facet| {
        let middle = facet.corners.iter().sum::<DVec3>() / facet.corners.len() as f64;
        let reach = member.solid.bounds.grown(TINY_GAP.end);
        let earlier = union.near(&reach).map(|(_, other)| other).filter(|other| other.rank < member.rank);
        let facing = earlier
            .flat_map(|other| other.solid.sides.iter().map(move |side| (other, side)))
            .filter(|(_, side)| side.plane.normal.dot(facet.normal) < -1.0 + 1e-12);
        let mut gaps =
            facing.map(|(other, side)| (other, side.plane.distance(middle))).filter(|(_, gap)| TINY_GAP.contains(gap));
        let (_, gap) = gaps.find(|(other, gap)| {
            other.operation == Operation::Add && other.solid.distance(middle + facet.normal * gap * 1.5) < 0.0
        })?;
        Some((facet.face, gap))
    })
}

fn stage(edit: Edit, findings: &[Finding], model: &Model) -> Result<()> {
    let missing = Vec::from_iter(
        findings.iter().filter_map(|it| if let Fix::Retexture(name) = &it.fix { Some(name) } else { None }),
    );
    for (id, item) in model.chunks.values().flatten().map(|id| (id, &model.items[id])) {
        let Form::Brush(before) = &item.form else { continue };
        let mut brush = before.clone();
        for finding in findings.iter().filter(|finding| finding.id == *id) {
            if let (&Fix::Close(face, gap), Some((member, _))) = (&finding.fix, model.surface(id)) {
                let normal =
                    member.solid.sides.iter().find(|side| side.face == face).map_or(DVec3::Y, |side| side.plane.normal);
                brush = operations::resize(&brush, face, gap / (item.matrix.matrix3.transpose() * normal).length())?;
            }
        }
        brush
            .faces
            .iter_mut()
            .filter(|face| missing.contains(&&face.texture.to_lowercase()))
            .for_each(|face| textures::DEFAULT.clone_into(&mut face.texture));
        if brush != *before {
            edit.put(id, Brush::NAME, &brush)?;
        }
    }
    findings.iter().try_for_each(|finding| match (&finding.fix, edit.entity(&finding.id)?) {
        // An entity that has more to it than the faulty record stays.
        (Fix::Delete, Some(_)) if edit.children(&finding.id)?.is_empty() => edit.remove_entity(&finding.id),
        (Fix::Delete, Some(_)) => edit.remove_record(
            &finding.id,
            if model.faults.contains_key(&finding.id) || model.items.contains_key(&finding.id) {
                Brush::NAME
            } else {
                Wire::NAME
            },
        ),
        (Fix::Shift(by), Some(entity)) => Movable::of(*edit, &entity)?.stage(edit, Motion::Shift(*by)),
        _ => Ok(()),
    })
}
