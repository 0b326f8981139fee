//! A model's nodes, skins and clips, and the poses that they give.

use mortise_sdk::assets::{self, Curve, Node, Property};
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{Affine3A, FloatExt, Mat4, Quat, Vec3, Vec4};
use mortise_sdk::{Context, Error, Result};

use crate::glide::between;
use crate::loading::item;

/// What can move in a model. Every index in it has been checked.
#[derive(Default)]
pub struct Skeleton {
    nodes: Vec<Node>,
    /// Parents before their children.
    order: Vec<usize>,
    /// By node.
    rest_weights: Vec<Vec<f32>>,
    /// Each joint's node, and the matrix from the mesh to it.
    skins: Vec<Vec<(usize, Affine3A)>>,
    clips: Vec<Clip>,
}

struct Clip {
    name: String,
    seconds: f32,
    channels: Vec<Channel>,
}

struct Channel {
    node: usize,
    property: Property,
    curve: Curve,
    /// Never empty.
    times: Vec<f32>,
    values: Vec<f32>,
    /// The numbers in one value.
    width: usize,
}

/// The state of each node at one moment.
pub struct Pose {
    places: Vec<Transform>,
    weights: Vec<Vec<f32>>,
}

impl Skeleton {
    pub(crate) fn read(model: &assets::Model, data: &[u8]) -> Result<Self> {
        let (nodes, mut rest_weights) = (&model.nodes, vec![Vec::new(); model.nodes.len()]);
        for part in &model.parts {
            part.skin.map(|skin| item(&model.skins, skin, "skin")).transpose()?;
            if let Some(node) = part.node {
                item(nodes, node, "node")?;
                rest_weights[node].clone_from(&item(&model.meshes, part.mesh, "mesh")?.weights);
            }
        }
        let skin = |skin: &assets::Skin| {
            let binds = skin.inverse_binds.read::<[f32; 16]>(data)?;
            let joint = |(index, &node): (usize, &usize)| {
                item(nodes, node, "node")?;
                Ok((node, Affine3A::from_mat4(Mat4::from_cols_array(item(binds, index, "inverse bind")?))))
            };
            skin.joints.iter().enumerate().map(joint).collect()
        };
        let clip = |clip: &assets::Clip| {
            let channels = clip.channels.iter().map(|channel| Channel::read(channel, nodes, data));
            let channels = channels.collect::<Result<Vec<_>>>().within(format_args!("the clip `{}`", clip.name))?;
            let seconds = channels.iter().flat_map(|channel| channel.times.last().copied()).fold(0.0, f32::max);
            Ok(Clip { name: clip.name.clone(), seconds, channels })
        };
        Ok(Self {
            nodes: nodes.clone(),
            order: parents_first(nodes)?,
            rest_weights,
            skins: model.skins.iter().map(skin).collect::<Result<_>>()?,
            clips: model.clips.iter().map(clip).collect::<Result<_>>()?,
        })
    }

    /// The index of the clip with this name in any letter case. An empty name is the first.
    pub fn find_clip(&self, name: &str) -> Result<usize> {
        let names = || self.clips.iter().map(|clip| clip.name.as_str());
        let found = names().position(|own| own == name);
        let found = found.or_else(|| names().position(|own| name.is_empty() || own.eq_ignore_ascii_case(name)));
        found.ok_or_else(|| match &self.clips[..] {
            [] => Error::not_found("the model has no clips").with_hint("export it with its animations"),
            _ => Error::not_found(format!("the model has no clip `{name}`"))
                .with_hint(format!("it has {}", Vec::from_iter(names()).join(", "))),
        })
    }

    /// A clip's length.
    pub fn seconds(&self, clip: usize) -> f32 {
        self.clips[clip].seconds
    }

    /// A clip at a time. Before its start and after its end it stands still.
    pub fn sample(&self, clip: usize, time: f32) -> Pose {
        let mut pose =
            Pose { places: self.nodes.iter().map(|node| node.rest).collect(), weights: self.rest_weights.clone() };
        for channel in &self.clips[clip].channels {
            let (place, keys) = (&mut pose.places[channel.node], channel.keys_at(time));
            let number = |index: usize| channel.number(keys, index);
            match channel.property {
                Property::Position => place.position = Vec3::from_array(std::array::from_fn(number)),
                Property::Scale => place.scale = Vec3::from_array(std::array::from_fn(number)),
                Property::Rotation => place.set_rotation(channel.rotation(keys)),
                Property::Weights => {
                    let weights = pose.weights[channel.node].iter_mut().take(channel.width);
                    weights.enumerate().for_each(|(index, weight)| *weight = number(index));
                }
            }
        }
        pose
    }

    /// From each node to the model.
    pub fn matrices(&self, pose: &Pose) -> Vec<Affine3A> {
        let mut matrices = Vec::from_iter(pose.places.iter().map(Transform::matrix));
        for &node in &self.order {
            if let Some(parent) = self.nodes[node].parent {
                matrices[node] = matrices[parent] * matrices[node];
            }
        }
        matrices
    }

    /// From a skin's mesh to the model, for each joint.
    pub fn joints(&self, skin: usize, matrices: &[Affine3A]) -> impl Iterator<Item = Affine3A> {
        self.skins[skin].iter().map(|(node, inverse_bind)| matrices[*node] * *inverse_bind)
    }
}

impl Pose {
    /// Moves a share of the way to another pose of the same skeleton.
    pub fn blend(&mut self, other: &Self, share: f32) {
        self.places.iter_mut().zip(&other.places).for_each(|(own, other)| *own = between(own, other, share));
        let weights = self.weights.iter_mut().flatten().zip(other.weights.iter().flatten());
        weights.for_each(|(own, other)| *own = own.lerp(*other, share));
    }

    /// Of the morph targets of a node's mesh.
    pub fn weights(&self, node: usize) -> &[f32] {
        &self.weights[node]
    }
}

/// The keys on either side of a time, and the share of the way between them.
type Keys = (usize, usize, f32);

impl Channel {
    fn read(channel: &assets::Channel, nodes: &[Node], data: &[u8]) -> Result<Self> {
        let assets::Channel { node, property, curve, .. } = *channel;
        item(nodes, node, "node")?;
        let (times, values) = (channel.times.read::<f32>(data)?.to_vec(), channel.values.read::<f32>(data)?.to_vec());
        let count = times.len() * if curve == Curve::Cubic { 3 } else { 1 };
        let width = match property {
            Property::Position | Property::Scale => 3,
            Property::Rotation => 4,
            Property::Weights => values.len() / count.max(1),
        };
        if count == 0 || values.len() != count * width {
            return Err(Error::invalid(format!("it has {} numbers for {} keys", values.len(), times.len())));
        }
        Ok(Self { node, property, curve, times, values, width })
    }

    fn keys_at(&self, time: f32) -> Keys {
        let next = self.times.partition_point(|key| *key <= time);
        let (before, after) = (next.saturating_sub(1), next.min(self.times.len() - 1));
        let span = self.times[after] - self.times[before];
        (before, after, if span > 0.0 { (time - self.times[before]) / span } else { 0.0 })
    }

    fn number(&self, (before, after, t): Keys, index: usize) -> f32 {
        let value = |place: usize| self.values[place * self.width + index];
        match self.curve {
            Curve::Step => value(before),
            Curve::Linear => value(before).lerp(value(after), t),
            Curve::Cubic => {
                let (from, to, span) =
                    (value(3 * before + 1), value(3 * after + 1), self.times[after] - self.times[before]);
                let slopes = value(3 * before + 2) * (1.0 - t) - value(3 * after) * t;
                from.lerp(to, t * t * (3.0 - 2.0 * t)) + span * t * (1.0 - t) * slopes
            }
        }
    }

    fn rotation(&self, keys @ (before, after, t): Keys) -> Quat {
        let at = |keys| {
            Quat::from_vec4(
                Vec4::from_array(std::array::from_fn(|index| self.number(keys, index))).normalize_or(Vec4::W),
            )
        };
        if self.curve == Curve::Linear { at((before, before, 0.0)).slerp(at((after, after, 0.0)), t) } else { at(keys) }
    }
}

fn parents_first(nodes: &[Node]) -> Result<Vec<usize>> {
    let (mut children, mut order) = (vec![Vec::new(); nodes.len()], Vec::new());
    for (index, node) in nodes.iter().enumerate() {
        match node.parent {
            Some(parent) => item(nodes, parent, "node").map(|_| children[parent].push(index))?,
            None => order.push(index),
        }
    }
    for place in 0..nodes.len() {
        let node = *order.get(place).ok_or_else(|| Error::invalid("the parents of its nodes form a cycle"))?;
        order.append(&mut children[node]);
    }
    Ok(order)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(curve: Curve, values: &[f32], times: [f32; 4]) -> [f32; 4] {
        let channel = Channel {
            node: 0,
            property: Property::Weights,
            curve,
            times: vec![1.0, 3.0],
            values: values.to_vec(),
            width: 1,
        };
        times.map(|time| channel.number(channel.keys_at(time), 0))
    }

    #[test]
    fn each_curve_passes_through_its_keys_and_stands_still_outside_them() {
        let times = [0.0, 1.5, 2.0, 9.0];
        assert_eq!(at(Curve::Step, &[2.0, 6.0], times), [2.0, 2.0, 2.0, 6.0]);
        assert_eq!(at(Curve::Linear, &[2.0, 6.0], times), [2.0, 3.0, 4.0, 6.0]);
        // With the slopes of the straight line, a spline is that line.
        assert_eq!(at(Curve::Cubic, &[9.0, 2.0, 2.0, 2.0, 6.0, 9.0], times), [2.0, 3.0, 4.0, 6.0]);
    }
}
