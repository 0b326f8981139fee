//! Animations.

use gltf::json::animation::{Interpolation, Sampler};
use gltf::json::{Index, Node};
use mortise_sdk::assets::{Channel, Clip, Curve, Property, Span};
use mortise_sdk::{Context, Error, Result, Sink};
use serde::Deserialize;

use crate::accessor;
use crate::file::{item, known};
use crate::resources::Resources;

/// Unlike the `gltf` crate's, this may have channels that an extension aims at something other than a node.
#[derive(Deserialize)]
pub struct Animation {
    name: Option<String>,
    #[serde(default)]
    channels: Vec<Link>,
    #[serde(default)]
    samplers: Vec<Sampler>,
}

#[derive(Deserialize)]
struct Link {
    sampler: Index<Sampler>,
    target: Target,
}

#[derive(Deserialize)]
struct Target {
    node: Option<Index<Node>>,
    path: String,
}

/// One that has no name is called by its number, from 1.
pub fn read(resources: &mut Resources, data: &mut Sink<'_>) -> Result<Vec<Clip>> {
    let mut clips = Vec::new();
    for (index, animation) in resources.file.animations.iter().enumerate() {
        let mut channels = Vec::new();
        for (number, link) in animation.channels.iter().enumerate() {
            let channel = channel(resources, animation, link, data);
            channels.extend(channel.within(format_args!("`animations[{index}].channels[{number}]`"))?);
        }
        let name = animation.name.clone().filter(|name| !name.is_empty());
        clips.push(Clip { name: name.unwrap_or_else(|| format!("Clip {}", index + 1)), channels });
    }
    Ok(clips)
}

fn channel(
    resources: &mut Resources,
    animation: &Animation,
    link: &Link,
    data: &mut Sink<'_>,
) -> Result<Option<Channel>> {
    let (node, property) = match (link.target.node, link.target.path.as_str()) {
        (Some(node), "translation") => (node, Property::Position),
        (Some(node), "rotation") => (node, Property::Rotation),
        (Some(node), "scale") => (node, Property::Scale),
        (Some(node), "weights") => (node, Property::Weights),
        _ => return Ok(None),
    };
    item(&resources.file.nodes, node, "nodes")?;
    let sampler = item(&animation.samplers, link.sampler, "samplers")?;
    let (curve, values_per_key) = match known(&sampler.interpolation, "interpolation")? {
        Interpolation::Step => (Curve::Step, 1),
        Interpolation::Linear => (Curve::Linear, 1),
        Interpolation::CubicSpline => (Curve::Cubic, 3),
    };
    let times = accessor::floats::<1>(resources, sampler.input, 1)?.into_flattened();
    if times.is_empty() || !times.is_sorted() {
        return Err(Error::invalid("its keys are missing, or out of order"));
    }
    let wanted = times.len() * values_per_key;
    let (values, width) = match property {
        Property::Position | Property::Scale => {
            (accessor::floats::<3>(resources, sampler.output, 3)?.into_flattened(), Some(3))
        }
        Property::Rotation => (accessor::floats::<4>(resources, sampler.output, 4)?.into_flattened(), Some(4)),
        Property::Weights => (accessor::floats::<1>(resources, sampler.output, 1)?.into_flattened(), None),
    };
    if values.len() != wanted * width.unwrap_or(values.len() / wanted) {
        return Err(Error::invalid(format!("its {} numbers do not fit its {} keys", values.len(), times.len())));
    }
    let (times, values) = (Span::append(data, &times)?, Span::append(data, &values)?);
    Ok(Some(Channel { node: node.value(), property, curve, times, values }))
}
