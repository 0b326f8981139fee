//! Finding the records that are kept but not in use.

use std::collections::BTreeMap;

use mortise_scene_file::{Tiles, find_tile_keys};
use mortise_sdk::api::checker::Problem;
use mortise_sdk::{Error, SCENE_ROOT};

use crate::schemas::{Schemas, place_of};
use crate::tree::Tree;

/// One problem for each broken record, then one for each component whose schema is missing or of
/// another version, however many records it has.
pub fn find(tree: &Tree, schemas: &Schemas, tiles: &Tiles) -> Vec<Problem> {
    let (mut broken, mut unused) = (Vec::new(), BTreeMap::new());
    for (id, node, _) in tree.walk(SCENE_ROOT) {
        for (component, record) in node.records() {
            let mut problem = schemas.check(component, record).err();
            let place = place_of(id, node, component);
            let here = |reason| Problem { entity: Some(id.to_string()), reason, remedy: None };
            if schemas.version(component) == Some(record.version) {
                find_tile_keys(&record.value, &mut |key| problem = problem.take().or_else(|| tiles.get(key).err()));
                broken.extend(problem.map(|problem| here(problem.within(place))));
                continue;
            }
            unused.entry(component).or_insert_with(|| {
                let problem = problem.filter(|_| schemas.version(component).is_some()).unwrap_or_else(|| {
                    Error::unavailable("no module defines this component")
                        .with_hint("add its module to mortise.toml; until then the data is kept as it is")
                });
                here(match tree.count(component) - 1 {
                    0 => problem.within(place),
                    others => problem.within(format_args!("{place} and of {others} more")),
                })
            });
        }
    }
    broken.extend(unused.into_values());
    broken
}
