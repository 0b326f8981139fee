//! Material records and files, applied to a finish.

use std::rc::Rc;

use mortise_sdk::api::math::Color;
use mortise_sdk::assets::{Alpha, Overrides};
use mortise_sdk::{Error, Result};

use crate::{Files, Finish, Held, Usage};

/// Material files may build on one another this many times.
const MOST_SOURCES: usize = 8;

impl Files {
    /// A material and the files that it builds on, in the order in which they apply.
    pub fn overrides(&mut self, held: &mut Held, material: Rc<Overrides>) -> Result<Vec<Rc<Overrides>>> {
        let source = |last: &Rc<Overrides>| self.material(held, last.source.as_ref()?);
        let chain = Vec::from_iter(std::iter::successors(Some(material), source).take(MOST_SOURCES + 2));
        if chain.len() > MOST_SOURCES + 1 {
            return Err(Error::invalid(format!("its sources form a cycle, or are more than {MOST_SOURCES}"))
                .with_hint("clear the `source` of one of them"));
        }
        Ok(chain.into_iter().rev().collect())
    }

    /// Changes a finish by one of those.
    pub fn apply(&mut self, held: &mut Held, given: &Overrides, finish: &mut Finish) {
        fn replace<T>(own: &mut T, given: Option<T>) {
            if let Some(value) = given {
                *own = value;
            }
        }
        let named = |path: &&String| !path.is_empty();
        for ((texture, path), usage) in finish.textures.iter_mut().zip(given.textures()).zip(Usage::OF_TEXTURES) {
            replace(texture, path.as_ref().filter(named).map(|path| self.texture(held, path, usage)));
        }
        replace(&mut finish.shader, given.shader.as_ref().filter(named).map(|path| self.shader(held, path)));
        replace(&mut finish.parameters, given.parameters.clone());
        replace(&mut finish.tiling, given.tiling);

        // A map multiplies its numbers, so one that comes without them is shown as it is.
        let (values, has_map) =
            (&mut finish.values, given.textures().map(|path| path.as_ref().filter(named).is_some()));
        let [color, _, finish_map, _, emission_map] = has_map.map(|has_map| has_map.then_some(1.0));
        replace(
            &mut values.color,
            given.color.map(|it| Color::from(it).to_linear().into()).or(color.map(|one| [one; 4])),
        );
        replace(&mut values.roughness, given.roughness.or(finish_map));
        replace(&mut values.metallic, given.metallic.or(finish_map));
        replace(
            &mut values.emission,
            given.emission.map(|it| Color::from(it).to_linear().truncate().into()).or(emission_map.map(|one| [one; 3])),
        );
        values.emission = values.emission.map(|light| light * given.emission_strength.unwrap_or(1.0));
        replace(&mut values.normal_strength, given.normal_strength);
        replace(&mut values.occlusion_strength, given.occlusion_strength);
        replace(
            &mut values.alpha,
            given.alpha.or(given.color.filter(|[.., alpha]| *alpha < 1.0).map(|_| Alpha::Blend)),
        );
        replace(&mut values.cutoff, given.cutoff);
        replace(&mut values.two_sided, given.two_sided);
        replace(&mut values.unlit, given.unlit);
        replace(&mut values.pixelated, given.pixelated);
    }
}
