//! Keeping the scene's order of entities, which Bloom splits over five lists.
//!
//! An entity notes the one before it only where that is not the one before it in the world. So a
//! world from Bloom needs no notes, and adding or deleting objects there disturbs little.

use std::collections::HashMap;

use mortise_sdk::SCENE_ROOT;

/// The indices of `ids` in the scene's order. `notes` has, for each, the id that it follows, if noted.
pub fn restore(ids: &[String], notes: &[Option<String>]) -> Vec<usize> {
    // Place 0 is the root's, so the item with an index is in the place after it.
    let places: HashMap<_, _> = [SCENE_ROOT].into_iter().chain(ids.iter().map(String::as_str)).zip(0..).collect();
    let mut followers = vec![Vec::new(); ids.len() + 1];
    for (index, note) in notes.iter().enumerate() {
        let noted = note.as_deref().and_then(|id| places.get(id).copied());
        followers[noted.unwrap_or(index)].push(index + 1);
    }
    // Edits in Bloom can close the notes into a loop, so every place is also a start.
    let mut waiting: Vec<_> = (0..=ids.len()).rev().collect();
    let mut placed = vec![false; ids.len() + 1];
    let mut order = Vec::with_capacity(ids.len());
    while let Some(place) = waiting.pop() {
        if !std::mem::replace(&mut placed[place], true) {
            order.extend(place.checked_sub(1));
            waiting.extend(followers[place].iter().rev());
        }
    }
    order
}

/// The notes that [`restore`] needs. `positions` has each item's position in the scene.
pub fn notes(ids: &[String], positions: &[usize]) -> Vec<Option<String>> {
    let mut at_position = vec![0; ids.len()];
    positions.iter().enumerate().for_each(|(index, position)| at_position[*position] = index);
    let note = |(index, position): (usize, &usize)| {
        let before = position.checked_sub(1).map(|position| at_position[position]);
        (before != index.checked_sub(1)).then(|| before.map_or(SCENE_ROOT, |before| &ids[before]).to_owned())
    };
    positions.iter().enumerate().map(note).collect()
}
