//! All that a bake or a navmesh needs of the document, so that a job can do without it.

use std::collections::HashMap;

use mortise_panel_kit::Placement;
use mortise_sdk::api::document::Document;
use mortise_sdk::glam::DAffine3;
use mortise_sdk::{Error, Result, SCENE_ROOT};
use mortise_solids::Brush;
use mortise_solids::records::{Decal, Level, MapEntity, Paint, Patch};
use serde::{Deserialize, Serialize};

use crate::navmesh::Walker;

#[derive(Serialize, Deserialize)]
pub enum Form {
    Brush(Brush),
    Patch(Patch),
    Decal(Decal),
    Paint(Paint),
}

impl Form {
    fn of(document: Document, id: &str) -> Result<Option<Self>> {
        if let Some(brush) = document.get(id, Brush::NAME)? {
            return Ok(Some(Self::Brush(brush)));
        }
        let coat = document.get(id, Decal::NAME)?.map(Self::Decal).or(document.get(id, Paint::NAME)?.map(Self::Paint));
        Ok(document.get(id, Patch::NAME)?.map(Self::Patch).or(coat))
    }
}

/// An entity that has one of those.
#[derive(Serialize, Deserialize)]
pub struct Found {
    pub form: Form,
    pub place: DAffine3,
    /// The id and the class of the nearest map entity at or above it that is no part of the world.
    pub body: Option<(String, String)>,
    /// It is in a layer that is left out of games and bakes.
    pub is_omitted: bool,
}

impl Found {
    pub fn read(document: Document, id: &str) -> Result<Option<Self>> {
        let Some(form) = Form::of(document, id)? else { return Ok(None) };
        let (mut body, mut is_omitted, mut next) = (None, false, Some(id.to_owned()));
        while let Some(id) = next {
            next = document.entity(&id)?.and_then(|entity| entity.parent);
            if let Some(entity) = document.get::<MapEntity>(&id, MapEntity::NAME)? {
                is_omitted |= entity.get("_tb_layer_omit_from_export") == Some("1");
                body = body.or((!entity.is_world()).then_some((id, entity.class)));
            }
        }
        Ok(Some(Self { form, place: Placement::of(document, id)?.matrix(), body, is_omitted }))
    }
}

#[derive(Serialize, Deserialize)]
pub struct Snapshot {
    /// In the outliner's order, by id.
    pub found: Vec<(String, Result<Found, Error>)>,
    /// Each body's name and class.
    pub bodies: HashMap<String, (String, String)>,
    pub textures: Vec<String>,
    pub walker: Walker,
}

impl Snapshot {
    pub fn take(document: Document) -> Result<Self> {
        let read = |id: String| Found::read(document, &id).transpose().map(|found| (id, found));
        let found = Vec::from_iter(document.entities()?.into_iter().filter_map(|entity| read(entity.id)));
        let mut bodies = HashMap::new();
        for (id, class) in found.iter().filter_map(|(_, found)| found.as_ref().ok()?.body.clone()) {
            let name = document.entity(&id)?.map(|entity| entity.name).unwrap_or_default();
            bodies.insert(id, (name, class));
        }
        let textures = document.get::<Level>(SCENE_ROOT, Level::NAME)?.unwrap_or_default().textures;
        Ok(Self { found, bodies, textures, walker: document.get(SCENE_ROOT, "navigation")?.unwrap_or_default() })
    }
}
