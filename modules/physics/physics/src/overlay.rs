//! Colliders, joints and contacts as lines, exactly as a backend is given them.

use std::collections::HashMap;
use std::f32::consts::{PI, TAU};

use mortise_sdk::api::overlay;
use mortise_sdk::glam::{Affine3A, Quat, Vec3};
use mortise_sdk::physics::backend::Body;
use mortise_sdk::render::Line;
use mortise_sdk::{Result, Sink, items};

use crate::Physics;
use crate::records::JointKind;
use crate::shapes::Geometry;
use crate::surfaces::Triangles;

type Color = [u8; 4];

const FIXED: Color = [70, 200, 120, 200];
const KINEMATIC: Color = [90, 170, 255, 230];
const AWAKE: Color = [255, 110, 90, 230];
const ASLEEP: Color = [170, 150, 210, 200];
const TRIGGER: Color = [255, 210, 60, 230];
const JOINT: Color = [255, 90, 220, 255];
const CONTACT: Color = [255, 245, 120, 255];
/// Segments in a whole circle.
const SEGMENTS: u8 = 20;
/// The most lines that one surface gets, and the most rows or columns of a heightfield.
const MOST_EDGES: usize = 6000;
const MOST_ROWS: u32 = 48;

/// Draws in one space and colour.
struct Pen<'a> {
    lines: &'a mut Vec<Line>,
    space: Affine3A,
    color: Color,
}

impl Pen<'_> {
    fn line(&mut self, from: Vec3, to: Vec3) {
        self.lines.push(Line { ends: [from, to].map(|end| self.space.transform_point3(end)), color: self.color });
    }

    /// From `center + start`, towards `center + quarter`, through `angle` radians.
    fn arc(&mut self, center: Vec3, start: Vec3, quarter: Vec3, angle: f32) {
        let count = (f32::from(SEGMENTS) * angle.abs() / TAU).ceil().max(1.0);
        let at = |step: u8| (angle * f32::from(step) / count).sin_cos();
        let at = |step| center + start * at(step).1 + quarter * at(step).0;
        (0..count as u8).for_each(|step| self.line(at(step), at(step + 1)));
    }

    fn cross(&mut self, center: Vec3, reach: f32) {
        Vec3::AXES.into_iter().for_each(|axis| self.line(center - axis * reach, center + axis * reach));
    }

    fn shape(&mut self, geometry: &Geometry) {
        match *geometry {
            Geometry::Box(size) => {
                for axis in 0..3 {
                    let [along, across, up] = [0, 1, 2].map(|turn| Vec3::AXES[(axis + turn) % 3] * size / 2.0);
                    for corner in [across + up, across - up, up - across, -across - up] {
                        self.line(corner - along, corner + along);
                    }
                }
            }
            Geometry::Sphere { radius } => {
                let axes = Vec3::AXES.map(|axis| axis * radius);
                (0..3).for_each(|axis| self.arc(Vec3::ZERO, axes[axis], axes[(axis + 1) % 3], TAU));
            }
            Geometry::Capsule { radius, length } => {
                self.tube(radius, length);
                for (up, side) in [Vec3::Y, Vec3::NEG_Y].into_iter().flat_map(|up| [(up, Vec3::X), (up, Vec3::Z)]) {
                    self.arc(up * length / 2.0, side * radius, up * radius, PI);
                }
            }
            Geometry::Cylinder { radius, height } => self.tube(radius, height),
            Geometry::Hull(ref triangles) | Geometry::Mesh(ref triangles) => self.creases(triangles),
            Geometry::Heightfield { ref ground, scale } => {
                let stride = ground.columns.max(ground.rows).div_ceil(MOST_ROWS);
                let at = |x: u32, z: u32| {
                    let (x, z) = (x.min(ground.columns - 1), z.min(ground.rows - 1));
                    Vec3::new(x as f32, ground.heights[(z * ground.columns + x) as usize], z as f32) * scale
                };
                let steps = |count: u32| (0..count + stride - 1).step_by(stride as usize);
                for (x, z) in steps(ground.rows).flat_map(|z| steps(ground.columns).map(move |x| (x, z))) {
                    self.line(at(x, z), at(x + stride, z));
                    self.line(at(x, z), at(x, z + stride));
                }
            }
        }
    }

    fn tube(&mut self, radius: f32, height: f32) {
        let top = Vec3::Y * height / 2.0;
        [top, -top].into_iter().for_each(|end| self.arc(end, Vec3::X * radius, Vec3::Z * radius, TAU));
        for side in [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z] {
            self.line(side * radius - top, side * radius + top);
        }
    }

    /// Every edge but those that only split a flat face.
    fn creases(&mut self, triangles: &Triangles) {
        let stride = (triangles.indices.len() * 3).div_ceil(MOST_EDGES);
        let (mut edges, mut seen) = (Vec::new(), HashMap::new());
        for (corners, [a, b, c]) in triangles.indices.iter().zip(triangles.corners()).step_by(stride) {
            let normal = (b - a).cross(c - a).normalize_or_zero();
            for (from, to) in [(0, 1), (1, 2), (2, 0)].map(|(from, to)| (corners[from], corners[to])) {
                match seen.insert((from.min(to), from.max(to)), (edges.len(), normal)) {
                    Some((index, other)) if other.dot(normal) > 0.9999 => edges[index] = None,
                    Some(_) => {}
                    None => edges.push(Some([from, to].map(|index| triangles.points[index as usize]))),
                }
            }
        }
        edges.into_iter().flatten().for_each(|[from, to]| self.line(from, to));
    }
}

impl Physics {
    fn colliders(&self, is_wanted: impl Fn(u64) -> bool, lines: &mut Vec<Line>) {
        let scene = &self.scene;
        for (node, live) in scene.nodes.iter().zip(&scene.live) {
            let Some(solid) = &node.solid else { continue };
            let color = match solid.row.kind {
                Body::FIXED => FIXED,
                Body::KINEMATIC => KINEMATIC,
                _ if live.awake_at == 0 => ASLEEP,
                _ => AWAKE,
            };
            let body = Affine3A::from_rotation_translation(live.place.rotation(), live.place.position);
            for piece in solid.pieces.iter().filter(|piece| is_wanted(piece.entity)) {
                let part =
                    Affine3A::from_rotation_translation(Quat::from_array(piece.part.rotation), piece.part.position);
                Pen { lines, space: body * part, color }.shape(&piece.shape.geometry);
            }
        }
        for (&number, trigger) in
            scene.triggers.iter().filter(|(number, _)| is_wanted(scene.live[**number as usize].entity))
        {
            let place = scene.place_of(number);
            let space = Affine3A::from_rotation_translation(
                place.rotation(),
                place.position + place.rotation() * trigger.offset,
            );
            Pen { lines, space, color: TRIGGER }.shape(&trigger.shape.geometry);
        }
    }

    fn joints(&mut self, is_wanted: impl Fn(u64) -> bool, lines: &mut Vec<Line>) {
        let scene = &mut self.scene;
        let wanted = scene
            .joints
            .iter()
            .filter(|(number, joint)| !joint.is_broken && is_wanted(scene.live[**number as usize].entity));
        for number in wanted.map(|(number, _)| *number).collect::<Vec<_>>() {
            if !self.is_playing {
                // While editing, a joint is wherever its entity has been dragged to.
                scene.joints.entry(number).and_modify(|joint| joint.rest = None);
            }
            let Ok(ends) = scene.joint_ends(number) else { continue };
            let ([(far, turn), (near, _)], record) = (scene.joint_places(&ends), &scene.joints[&number].record);
            let mut pen = Pen { lines, space: Affine3A::IDENTITY, color: [JOINT[0], JOINT[1], JOINT[2], 110] };
            pen.line(near, scene.live[ends.second as usize].place.position);
            ends.first.into_iter().for_each(|first| pen.line(far, scene.live[first as usize].place.position));
            pen.color = JOINT;
            pen.line(near, far);
            [near, far].into_iter().for_each(|end| pen.cross(end, 0.07));
            pen.space = Affine3A::from_rotation_translation(turn, far);
            match record.kind {
                JointKind::Hinge => {
                    let (min, max) = (record.min_angle.unwrap_or(-PI), record.max_angle.unwrap_or(PI));
                    pen.line(Vec3::X * -0.4, Vec3::X * 0.4);
                    let start = Quat::from_rotation_x(min);
                    pen.arc(Vec3::ZERO, start * Vec3::Y * 0.25, start * Vec3::Z * 0.25, max - min);
                }
                JointKind::Slider => {
                    pen.line(Vec3::X * record.min_travel.unwrap_or(-1.0), Vec3::X * record.max_travel.unwrap_or(1.0))
                }
                JointKind::Ball => {
                    let (wide, long) = record.max_angle.unwrap_or(PI / 2.0).sin_cos();
                    pen.arc(Vec3::X * long * 0.25, Vec3::Y * wide * 0.25, Vec3::Z * wide * 0.25, TAU);
                }
                JointKind::Fixed | JointKind::Distance | JointKind::Spring => {}
            }
        }
    }

    fn contacts(&mut self, lines: &mut Vec<Line>) {
        // Bodies report only if they were built to, so they are all sent again, once.
        if self.is_playing && !std::mem::replace(&mut self.shows_contacts, true) {
            self.backend = None;
        }
        let mut pen = Pen { lines, space: Affine3A::IDENTITY, color: CONTACT };
        for touch in &self.touches {
            pen.cross(touch.point, 0.04);
            pen.line(touch.point, touch.point + touch.normal * 0.3);
        }
    }
}

impl overlay::Provider for Physics {
    fn lines(&mut self, name: &str, entities: &[u8], out: &mut Sink<'_>) -> Result<()> {
        self.follow_while_editing()?;
        let (entities, mut lines) = (items::<u64>(entities)?, Vec::new());
        let is_wanted = |entity| entities.is_empty() || entities.binary_search(&entity).is_ok();
        match name {
            "colliders" => self.colliders(is_wanted, &mut lines),
            "joints" => self.joints(is_wanted, &mut lines),
            _ => self.contacts(&mut lines),
        }
        out.extend(&lines)
    }
}
