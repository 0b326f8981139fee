//! Playing a model's clips, and `mortise:animation`.

use std::rc::Rc;

use mortise_drawing::{Model, Piece, Pose, Resource, Stage};
use mortise_sdk::api::animation::Provider;
use mortise_sdk::api::renderer::Renderer;
use mortise_sdk::render::rows_of;
use mortise_sdk::{Error, Result};

use crate::{Scene, records};

/// A clip that is asked for while this many are fading takes the place of the oldest.
const MOST_TRACKS: usize = 4;

/// The clips that one entity is playing.
pub struct Animator {
    model: Rc<Model>,
    /// For each of the model's parts that bends, a mesh of its own.
    poses: Vec<Option<Rc<Resource>>>,
    /// Never empty. Each fades in over those before it.
    tracks: Vec<Track>,
    speed: f32,
    is_shown: bool,
}

#[derive(Clone, Copy)]
struct Track {
    clip: usize,
    seconds: f32,
    looping: bool,
    /// 0 to 1.
    weight: f32,
    fade_seconds: f32,
}

impl Animator {
    /// Gives the model's pieces meshes that can bend. It takes over the meshes of the entity's animator `before`,
    /// and with `goes_on` fades from its clips.
    pub fn new(
        renderer: Renderer,
        model: Rc<Model>,
        pieces: &mut [Piece],
        record: &records::Animation,
        before: Option<Self>,
        goes_on: bool,
    ) -> Result<Self> {
        let clip = model.skeleton.find_clip(&record.clip)?;
        let first = Track { clip, seconds: record.start, looping: record.looping, weight: 1.0, fade_seconds: 0.0 };
        let mut animator = match before.filter(|before| Rc::ptr_eq(&before.model, &model)) {
            Some(before) if goes_on => before,
            Some(before) => Self { tracks: vec![first], ..before },
            None => {
                let pose = |mesh: &Resource| {
                    renderer.create_pose(mesh.handle()).map(|pose| Rc::new(Resource::new(renderer, pose)))
                };
                let poses = model.parts.iter().map(|part| part.bends().then(|| pose(&part.piece.mesh)).transpose());
                Self { poses: poses.collect::<Result<_>>()?, model, tracks: vec![first], speed: 1.0, is_shown: false }
            }
        };
        (animator.speed, animator.is_shown) = (record.speed, false);
        animator.play(clip, record.fade, record.looping);
        for (piece, pose) in pieces.iter_mut().zip(&animator.poses) {
            piece.mesh = Rc::clone(pose.as_ref().unwrap_or(&piece.mesh));
        }
        Ok(animator)
    }

    fn play(&mut self, clip: usize, fade_seconds: f32, looping: bool) {
        if let Some(latest) = self.tracks.last_mut().filter(|latest| latest.clip == clip) {
            latest.looping = looping;
            return;
        }
        self.tracks.drain(..usize::from(self.tracks.len() >= MOST_TRACKS));
        self.tracks.push(Track {
            clip,
            seconds: 0.0,
            looping,
            weight: if fade_seconds > 0.0 { 0.0 } else { 1.0 },
            fade_seconds,
        });
        self.is_shown = false;
    }

    /// Lets game time pass, and shows the entity `id` as it then is.
    pub fn advance(&mut self, renderer: Renderer, stage: &mut Stage, id: &str, seconds: f32) -> Result<()> {
        if std::mem::replace(&mut self.is_shown, true) && seconds == 0.0 {
            return Ok(());
        }
        let skeleton = &self.model.skeleton;
        for track in &mut self.tracks {
            let (reached, length) = (track.seconds + seconds * self.speed, skeleton.seconds(track.clip));
            track.seconds =
                if track.looping && length > 0.0 { reached.rem_euclid(length) } else { reached.clamp(0.0, length) };
            track.weight = (track.weight + seconds / track.fade_seconds).min(1.0);
        }
        self.tracks.drain(..self.tracks.iter().rposition(|track| track.weight >= 1.0).unwrap_or(0));
        let mut pose = skeleton.sample(self.tracks[0].clip, self.tracks[0].seconds);
        self.tracks[1..].iter().for_each(|track| pose.blend(&skeleton.sample(track.clip, track.seconds), track.weight));
        self.show(renderer, stage, id, &pose)
    }

    fn show(&self, renderer: Renderer, stage: &mut Stage, id: &str, pose: &Pose) -> Result<()> {
        let (skeleton, matrices) = (&self.model.skeleton, self.model.skeleton.matrices(pose));
        for (index, (part, mesh)) in self.model.parts.iter().zip(&self.poses).enumerate() {
            // A skinned piece stays where it is at rest, so that rays meet it there.
            if let (Some(node), None) = (part.node, part.skin) {
                stage.adjust(id, index, |piece| piece.local = matrices[node]);
            }
            let (Some(mesh), to_mesh) = (mesh, part.piece.local.inverse()) else { continue };
            let joints =
                part.skin.into_iter().flat_map(|skin| skeleton.joints(skin, &matrices)).map(|joint| to_mesh * joint);
            let joints = Vec::from_iter(joints.map(rows_of));
            let wanted = part.node.map_or(&[][..], |node| pose.weights(node));
            let weights =
                part.weights.iter().enumerate().map(|(target, rest)| wanted.get(target).map_or(0.0, |it| it - rest));
            if joints.as_flattened().as_flattened().iter().all(|number| number.is_finite()) {
                renderer.set_pose(mesh.handle(), &joints, &Vec::from_iter(weights))?;
            }
        }
        Ok(())
    }
}

impl Scene {
    fn animator(&mut self, entity: u64, number: f32) -> Result<Option<&mut Animator>> {
        if !number.is_finite() {
            return Err(Error::invalid(format!("{number} is not a finite number")));
        }
        let id = self.imports.world.original_id(entity)?;
        Ok(self.show.get().zip(id).and_then(|(show, id)| show.animators.get_mut(&id)))
    }
}

impl Provider for Scene {
    fn play(&mut self, entity: u64, clip: &str, fade_seconds: f32, looping: bool) -> Result<()> {
        let Some(animator) = self.animator(entity, fade_seconds)? else { return Ok(()) };
        animator.model.skeleton.find_clip(clip).map(|clip| animator.play(clip, fade_seconds.max(0.0), looping))
    }

    fn set_speed(&mut self, entity: u64, speed: f32) -> Result<()> {
        self.animator(entity, speed).map(|animator| animator.into_iter().for_each(|animator| animator.speed = speed))
    }
}
