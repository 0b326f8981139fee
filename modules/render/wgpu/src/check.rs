//! Checks of arguments that several functions share.

use mortise_sdk::api::math::Color;
use mortise_sdk::{Error, Result};

/// Refuses NaNs and infinities.
pub fn finite(what: &str, values: &[f32]) -> Result<()> {
    match values.iter().find(|value| !value.is_finite()) {
        Some(value) => Err(Error::invalid(format!("{what} holds {value}")).with_hint("use finite numbers")),
        None => Ok(()),
    }
}

/// Refuses a colour with a NaN or an infinity.
pub fn color(what: &str, color: Color) -> Result<()> {
    finite(what, &color.to_linear().to_array())
}

/// Refuses indices that are no whole triangles, or that name a vertex past the last.
pub fn triangles(indices: &[u32], vertex_count: usize) -> Result<()> {
    if !indices.len().is_multiple_of(3) {
        return Err(Error::invalid(format!("{} indices do not make whole triangles", indices.len()))
            .with_hint("give three indices for each triangle"));
    }
    match indices.iter().position(|index| *index as usize >= vertex_count) {
        Some(at) => {
            Err(Error::invalid(format!("index {at} is {}, but there are {vertex_count} vertices", indices[at])))
        }
        None => Ok(()),
    }
}
