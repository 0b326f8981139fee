//! The copies that `mortise:entities` makes get the bodies and colliders of their originals.

use std::collections::HashMap;

use mortise_sdk::Result;
use mortise_sdk::columns::Origin;

use crate::Physics;

impl Physics {
    pub fn follow_copies(&mut self) -> Result<()> {
        let (mut copies, mut origins) = (Vec::<u64>::new(), Vec::<Origin>::new());
        self.copies_cursor = self
            .imports
            .world
            .changes(Origin::NAME, self.copies_cursor, &mut copies, &mut origins, &mut Vec::<u64>::new())?
            .cursor;
        // The world lists them by table, which cosmetic columns have a say in.
        let mut copies =
            Vec::from_iter(copies.into_iter().zip(origins).filter(|(copy, _)| self.scene.node(*copy).is_none()));
        copies.sort_unstable_by_key(|(copy, _)| *copy as u32);
        let by_origin = HashMap::<Origin, u64>::from_iter(copies.iter().map(|(copy, origin)| (*origin, *copy)));
        for (copy, Origin { original, top }) in copies {
            let Some(node) = self.scene.node(original) else { continue };
            let owner = node.owner.map(|(owner, _)| Origin { original: self.scene.live[owner as usize].entity, top });
            self.scene.describe(copy, node.records.clone(), owner.and_then(|owner| by_origin.get(&owner)).copied());
        }
        self.scene.mark()
    }
}
