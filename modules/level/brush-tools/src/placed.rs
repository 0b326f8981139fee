//! Brushes as the document has them, and putting changed ones back.

use mortise_panel_kit::{Placement, TransformRecord, with_descendants};
use mortise_sdk::api::document::{Document, EntityInfo};
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{DAffine3, DVec3};
use mortise_sdk::serde_json::json;
use mortise_sdk::{Edit, Error, Result, SCENE_ROOT};
use mortise_solids::shapes::{self, Points};
use mortise_solids::{Brush, Operation, Solid};

#[derive(Clone)]
pub struct Placed {
    pub entity: EntityInfo,
    pub brush: Brush,
    transform: TransformRecord,
    /// From the brush's own space to the world.
    pub matrix: DAffine3,
}

impl Placed {
    /// None if the entity is no brush.
    pub fn read(document: Document, id: &str) -> Result<Option<Self>> {
        let Some((entity, brush)) = document.entity(id)?.zip(document.get::<Brush>(id, Brush::NAME)?) else {
            return Ok(None);
        };
        let (matrix, transform) = (
            brush.to_world(&Placement::of(document, id)?.matrix()),
            document.get(id, Transform::NAME)?.unwrap_or_default(),
        );
        Ok(Some(Self { entity, brush, transform, matrix }))
    }

    /// Those at or below some entities. There is at least one.
    pub fn below(document: Document, ids: &[String]) -> Result<Vec<Self>> {
        let found = with_descendants(document, ids)?
            .iter()
            .filter_map(|id| Self::read(document, id).transpose())
            .collect::<Result<Vec<_>>>()?;
        Some(found)
            .filter(|found| !found.is_empty())
            .ok_or_else(|| Error::unavailable("no brush is selected").with_hint("click one first"))
    }

    /// In the world.
    pub fn solid(&self) -> Result<Solid> {
        self.brush.solid_after(&self.matrix)
    }

    /// The brush's units that a face moves by for each metre in the world.
    pub fn units_along(&self, face: usize) -> f64 {
        let normal = self
            .brush
            .faces
            .get(face)
            .and_then(|face| mortise_solids::Plane::through(face.points))
            .map_or(DVec3::Y, |plane| plane.normal);
        (self.matrix.matrix3.inverse().transpose() * normal).length()
    }

    /// `points` and `by` are in the world.
    pub fn with_corners_moved(&self, points: &[DVec3], by: DVec3) -> Result<Brush> {
        let inverse = self.matrix.inverse();
        mortise_solids::operations::move_corners(
            &self.brush,
            &Vec::from_iter(points.iter().map(|point| inverse.transform_point3(*point))),
            inverse.transform_vector3(by),
        )
    }

    /// Stages other faces for the entity `id`, with its place moved to their middle.
    fn put(&self, edit: Edit, id: &str, piece: &Brush) -> Result<()> {
        let (origin, TransformRecord { rotation, scale, .. }) = (piece.middle(), self.transform);
        let position =
            Placement::ROOT.then(&self.transform).point((origin - self.brush.origin) / self.brush.units_per_metre);
        edit.put(id, Transform::NAME, &json!({ "position": position, "rotation": rotation, "scale": scale }))?;
        edit.put(id, Brush::NAME, &Brush { origin, ..piece.clone() })
    }

    /// Stages a brush in this one's space as its sibling, ahead of it so that what cuts this one cuts that too.
    pub fn stage_beside(&self, edit: Edit, piece: &Brush) -> Result<String> {
        let (own, parent) = (&self.entity.id, self.entity.parent.as_deref().unwrap_or(SCENE_ROOT));
        let id = edit.create_entity(&self.entity.name, parent)?;
        edit.move_entity(&id, parent, Some(own))?;
        for component in edit.components(own)? {
            edit.stored_record(own, &component)?.map_or(Ok(()), |record| edit.set_record(&id, &component, &record))?;
        }
        self.put(edit, &id, piece).map(|()| id)
    }

    /// Stages replacing it with any number of brushes, and gives their ids. The last keeps its entity.
    pub fn stage_pieces(&self, edit: Edit, pieces: &[Brush]) -> Result<Vec<String>> {
        let Some((last, others)) = pieces.split_last() else {
            return edit.remove_entity(&self.entity.id).map(|()| Vec::new());
        };
        let mut ids = others.iter().map(|piece| self.stage_beside(edit, piece)).collect::<Result<Vec<_>>>()?;
        // Its children would move with it, so then it stays where it is.
        if edit.children(&self.entity.id)?.is_empty() {
            self.put(edit, &self.entity.id, last)
        } else {
            edit.put(&self.entity.id, Brush::NAME, last)
        }?;
        ids.push(self.entity.id.clone());
        Ok(ids)
    }
}

/// Stages new brushes around points of the world, grouped if there are several, and gives the topmost id.
pub fn stage_new(edit: Edit, name: &str, solids: &[(Points, Operation)], texture: &str) -> Result<String> {
    let brush = |(points, operation): &(Points, Operation)| {
        shapes::brush(points, texture).map(|brush| Brush { operation: *operation, ..brush })
    };
    let (brushes, top) = (solids.iter().map(brush).collect::<Result<Vec<_>>>()?, edit.create_entity(name, SCENE_ROOT)?);
    let middle =
        (mortise_solids::Aabb::around(brushes.iter().map(|brush| brush.origin)).center() * 32.0).round() / 32.0;
    edit.put(&top, Transform::NAME, &json!({ "position": middle }))?;
    for brush in &brushes {
        let id = if brushes.len() == 1 { top.clone() } else { edit.create_entity("Brush", &top)? };
        if id != top {
            edit.put(&id, Transform::NAME, &json!({ "position": brush.origin - middle }))?;
        }
        edit.put(&id, Brush::NAME, brush)?;
    }
    Ok(top)
}

/// The walls of a corridor, and then the space that is cut out of them.
pub fn corridor(path: &[DVec3], width: f64, height: f64) -> Result<Vec<(Points, Operation)>> {
    const WALL: f64 = 0.25;
    let outer = shapes::along(path, width + 2.0 * WALL, (-WALL, height + WALL), 0.0)?
        .into_iter()
        .map(|points| (points, Operation::Add));
    Ok(outer
        .chain(shapes::along(path, width, (0.0, height), WALL)?.into_iter().map(|points| (points, Operation::Subtract)))
        .collect())
}
