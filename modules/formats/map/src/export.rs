//! From a scene to a [`Map`].

use std::collections::HashMap;
use std::f64::consts::FRAC_PI_2;

use mortise_panel_kit::{Placement, TransformRecord};
use mortise_scene_file::{Entity, Scene};
use mortise_sdk::glam::{DAffine3, DVec3};
use mortise_sdk::{Context, Result};
use mortise_solids::records::{Level, MapEntity, Patch, Wire};
use mortise_solids::{Brush, Face, Mapping, Operation, operations, to_map};
use serde::de::DeserializeOwned;

use crate::{Map, Part, import, print};

/// The size that a texture is taken to have, where a mapping in texels has to become one in repeats.
const USUAL_TEXELS: f64 = 64.0;

fn record<T: DeserializeOwned>(entity: &Entity, component: &str) -> Result<Option<T>> {
    entity
        .components
        .get(component)
        .map(T::deserialize)
        .transpose()
        .within(format_args!("the {component} of `{}`", entity.name))
}

/// One entity of the file.
struct Draft<'a> {
    source: &'a Entity,
    record: MapEntity,
    place: Placement,
    /// The nearest layer or group above it.
    group: Option<usize>,
    parts: Vec<Part>,
}

/// The file, and a sentence on each thing that it cannot hold as it is.
pub fn map(scene: &Scene, usual_units: f64) -> Result<(Map, Vec<String>)> {
    let level = record::<Level>(&scene.root, Level::NAME)?
        .unwrap_or(Level { units_per_metre: usual_units, ..Level::default() });
    let (units, mut changes) = (level.units_per_metre, Vec::new());
    let world = MapEntity { class: "worldspawn".to_owned(), keys: level.keys };
    let mut drafts =
        vec![Draft { source: &scene.root, record: world, place: Placement::ROOT, group: None, parts: Vec::new() }];
    // For each entity, its place and the draft that its brushes go to.
    let (mut found, mut wires) = (HashMap::<&str, (Placement, usize)>::new(), Vec::new());
    for entity in &scene.entities {
        let (above, mut owner) = entity.parent.as_deref().map_or((Placement::ROOT, 0), |parent| found[parent]);
        let place = above.then(&record::<TransformRecord>(entity, "transform")?.unwrap_or_default());
        let own = record::<MapEntity>(entity, MapEntity::NAME)?;
        let is_implied =
            |component: &str| component == "light" && own.as_ref().and_then(|own| import::light(own, units)).is_some();
        let is_held = |component: &&String| {
            ["transform", Brush::NAME, Patch::NAME, MapEntity::NAME, Wire::NAME].contains(&component.as_str())
                || is_implied(component)
        };
        changes.extend(
            entity
                .components
                .keys()
                .filter(|it| !is_held(it))
                .map(|component| format!("`{}` has a {component}, which is left out.", entity.name)),
        );
        if let Some(record) = own {
            let group =
                Some(owner).filter(|owner| drafts[*owner].record.get("_tb_id").is_some()).or(drafts[owner].group);
            owner = drafts.len();
            drafts.push(Draft { source: entity, record, place, group, parts: Vec::new() });
        }
        found.insert(&entity.id, (place, owner));
        wires.extend(record::<Wire>(entity, Wire::NAME)?.map(|wire| (owner, wire)));
        if let Some(brush) = record::<Brush>(entity, Brush::NAME)? {
            let matrix = to_file(&brush, &place, units);
            let faces = Vec::from_iter(brush.faces.iter().map(|face| face.carried(&matrix)));
            if brush.operation == Operation::Add {
                drafts[owner].parts.push(Part::Brush(faces));
            } else {
                changes.push(format!(
                    "`{}` subtracts, so the brushes that it cuts are saved as convex pieces.",
                    entity.name
                ));
                let is_world = drafts[owner].record.is_world();
                let cut = drafts
                    .iter_mut()
                    .enumerate()
                    .filter(|(index, draft)| *index == owner || is_world && draft.record.is_world());
                cut.for_each(|(_, draft)| draft.cut(&faces));
            }
        }
        if let Some(mut patch) = record::<Patch>(entity, Patch::NAME)? {
            let matrix = to_file(
                &Brush { origin: patch.origin, units_per_metre: patch.units_per_metre, ..Brush::default() },
                &place,
                units,
            );
            patch.rows.iter_mut().flatten().for_each(|(point, _)| *point = matrix.transform_point3(*point));
            drafts[owner].parts.push(Part::Patch(patch));
        }
    }
    let by_id = HashMap::<&str, usize>::from_iter(
        drafts.iter().enumerate().map(|(index, draft)| (draft.source.id.as_str(), index)),
    );
    name_groups(&mut drafts);
    drafts.iter_mut().skip(1).for_each(|draft| draft.follow_edits(units));
    for (owner, wire) in wires {
        match wire.target.as_deref().and_then(|target| by_id.get(target)) {
            Some(&target) => write_wire(&mut drafts, (owner, target), &wire),
            None => changes
                .push(format!("A wire of `{}` leads to no map entity, and is left out.", drafts[owner].source.name)),
        }
    }
    let mut header = level.header;
    unify(&mut drafts, &mut header, &mut changes);
    drafts[0].record.set("classname", "worldspawn".to_owned());
    if units != usual_units && drafts[0].record.numbers("_hf_units_per_metre") != [units] {
        drafts[0].record.set("_hf_units_per_metre", units.to_string());
    }
    // Those that came from a file go back in its order, and new ones after them.
    drafts[1..].sort_by_key(|draft| {
        draft.source.id.strip_prefix("entity-").and_then(|number| number.parse().ok()).unwrap_or(usize::MAX)
    });
    let entities =
        drafts.into_iter().map(|draft| crate::Entity { keys: draft.record.keys, parts: draft.parts }).collect();
    Ok((Map { header, latin_1: level.latin_1, entities }, changes))
}

/// From a brush's own space to the file's. What is only rounding is taken out, so that an unmoved brush is unchanged.
fn to_file(brush: &Brush, place: &Placement, units: f64) -> DAffine3 {
    let matrix = DAffine3::from_scale(DVec3::splat(units)) * brush.to_world(&place.matrix());
    DAffine3::from_cols_array(
        &matrix
            .to_cols_array()
            .map(|it| if (it - it.round()).abs() < 1e-11 * it.abs().max(1.0) { it.round() + 0.0 } else { it }),
    )
}

impl Draft<'_> {
    fn cut(&mut self, cutter: &[Face]) {
        for part in std::mem::take(&mut self.parts) {
            let Part::Brush(faces) = &part else {
                self.parts.push(part);
                continue;
            };
            match operations::carve(&Brush { faces: faces.clone(), ..Brush::default() }, cutter) {
                Some(pieces) => self.parts.extend(pieces.into_iter().map(|piece| Part::Brush(piece.faces))),
                None => self.parts.push(part),
            }
        }
    }

    /// Rewrites only the keys that no longer say what the scene has.
    fn follow_edits(&mut self, units: f64) {
        let (record, name) = (&mut self.record, &self.source.name);
        if record.get("classname").unwrap_or_default() != record.class {
            record.set("classname", record.class.clone());
        }
        if import::title(record) != name && !name.is_empty() {
            record.set(if record.get("_tb_type").is_some() { "_tb_name" } else { "targetname" }, name.clone());
        }
        if !self.parts.is_empty() || record.get("_tb_type").is_some() {
            return;
        }
        let ((place, turn), ahead) = (import::pose(record), self.place.rotation * DVec3::NEG_Z);
        let tidy = |number: f64| (number * 1e6).round() / 1e6;
        if !(self.place.position * units).abs_diff_eq(place, 1e-6) {
            record.set("origin", print::numbers(to_map(self.place.position * units).to_array().map(tidy)));
        }
        if !ahead.abs_diff_eq(DVec3::NEG_Z.rotate_y(turn), 1e-9) {
            let degrees = tidy(((-ahead.x).atan2(-ahead.z) + FRAC_PI_2).to_degrees()).rem_euclid(360.0);
            match record.numbers("angles")[..] {
                [pitch, _, roll] => record.set("angles", print::numbers([pitch, degrees, roll])),
                _ => record.set("angle", print::numbers([degrees])),
            }
        }
    }
}

/// Gives copies of layers and groups numbers of their own, and has each entity name the one that it is in.
fn name_groups(drafts: &mut [Draft<'_>]) {
    let (mut taken, mut last) =
        (Vec::new(), drafts.iter().flat_map(|draft| draft.record.numbers("_tb_id")).fold(0.0, f64::max));
    for index in 0..drafts.len() {
        let wanted = drafts[index].group.map(|group| &drafts[group].record).map(|group| {
            (
                if group.get("_tb_type") == Some("_tb_layer") { "_tb_layer" } else { "_tb_group" },
                group.get("_tb_id").unwrap_or_default().to_owned(),
            )
        });
        let (record, was_read) = (&mut drafts[index].record, drafts[index].source.parent.is_none());
        if let Some(number) = record.get("_tb_id").map(str::to_owned) {
            if taken.contains(&number) {
                last += 1.0;
                record.set("_tb_id", last.to_string());
            }
            taken.push(number);
        }
        let stated = record.get("_tb_group").or(record.get("_tb_layer"));
        if stated != wanted.as_ref().map(|(_, number)| number.as_str())
            && !(was_read && stated.is_some_and(|it| it.parse().is_ok_and(|it: f64| it > last)))
        {
            record.keys.retain(|(key, _)| key != "_tb_group" && key != "_tb_layer");
            record.keys.extend(wanted.map(|(key, number)| (key.to_owned(), number)));
        }
    }
}

fn write_wire(drafts: &mut [Draft<'_>], (owner, target): (usize, usize), wire: &Wire) {
    let holders = |name: &str| drafts.iter().filter(|draft| draft.record.get("targetname") == Some(name)).count();
    let name = match drafts[target].record.get("targetname") {
        Some(name) if holders(name) == 1 && !name.contains(',') => name.to_owned(),
        _ => (1..)
            .map(|number| format!("{}_{number}", drafts[target].source.name.replace(',', "")))
            .find(|name| holders(name) == 0)
            .unwrap_or_default(),
    };
    drafts[target].record.set("targetname", name.clone());
    let plain = Wire { target: None, written: None, ..wire.clone() };
    let unchanged = wire
        .written
        .clone()
        .map(|(_, text)| text)
        .filter(|text| import::wire(&wire.output, text) == Some((plain, name.clone())));
    let fields =
        [name, wire.input.clone(), wire.parameter.clone(), wire.delay.to_string(), u8::from(wire.once).to_string()];
    let text = unchanged.unwrap_or_else(|| fields.join(if fields.concat().contains(',') { "\x1b" } else { "," }));
    let keys = &mut drafts[owner].record.keys;
    keys.insert(wire.written.as_ref().map_or(keys.len(), |(at, _)| keys.len().min(*at)), (wire.output.clone(), text));
}

/// Other programs take one kind of mapping in a file, so all faces get the richest kind that any has.
fn unify(drafts: &mut [Draft<'_>], header: &mut [String], changes: &mut Vec<String>) {
    let brushes = drafts
        .iter_mut()
        .flat_map(|draft| &mut draft.parts)
        .filter_map(|part| if let Part::Brush(faces) = part { Some(faces) } else { None });
    let mut faces = Vec::from_iter(brushes.flatten());
    if faces.iter().any(|face| face.matrix.is_some()) {
        faces.retain(|face| face.matrix.is_none());
        changes.extend((!faces.is_empty()).then(|| {
            format!("{} faces are mapped as if their textures were {USUAL_TEXELS} texels across.", faces.len())
        }));
        for face in faces {
            face.set_mapping(Mapping { rows: face.mapping().rows.map(|row| row / USUAL_TEXELS), in_repeats: true });
        }
    } else if faces.iter().any(|face| face.axes.is_some()) {
        let was_mixed = faces.iter().any(|face| face.axes.is_none());
        faces.into_iter().filter(|face| face.axes.is_none()).for_each(|face| face.axes = Some(face.directions()));
        if was_mixed {
            drafts[0].record.set("mapversion", "220".to_owned());
            for line in header.iter_mut().filter(|line| line.starts_with("// Format:") && !line.contains("Valve")) {
                let game = ["Quake2", "Quake3"].into_iter().find(|game| line.contains(game));
                *line = game.map_or("// Format: Valve".to_owned(), |game| format!("// Format: {game} (Valve)"));
            }
        }
    }
}
