//! Names that tell siblings apart.

use std::collections::HashMap;

use mortise_sdk::api::document::EntityInfo;

/// The highest number in use after each stem among one entity's children. `Box` counts as `Box 1`.
pub struct SiblingNames(HashMap<String, u64>);

impl SiblingNames {
    pub fn of(siblings: &[EntityInfo]) -> Self {
        let mut highest = HashMap::new();
        for (stem, number) in siblings.iter().map(|sibling| split(&sibling.name)) {
            let entry = highest.entry(stem.to_owned()).or_insert(number);
            *entry = number.max(*entry);
        }
        Self(highest)
    }

    /// A name like `wanted` that no sibling has, and that is not given out again.
    pub fn claim(&mut self, wanted: &str) -> String {
        let (stem, number) = split(wanted);
        if let Some(highest) = self.0.get_mut(stem) {
            *highest += 1;
            return format!("{stem} {highest}");
        }
        self.0.insert(stem.to_owned(), number);
        wanted.to_owned()
    }
}

fn split(name: &str) -> (&str, u64) {
    let numbered = name.rsplit_once(' ').and_then(|(stem, number)| Some((stem, number.parse::<u32>().ok()?.into())));
    numbered.unwrap_or((name, 1))
}
