//! The members of an archive that stores their names.

use std::collections::HashMap;

use mortise_sdk::Result;
use mortise_sdk::api::archive_format::Entry;

use crate::{Listing, absent, fold};

/// By folded name: the name as it is spelt, the size, and where the data is, in the format's own terms.
#[derive(Default)]
pub struct Directory(HashMap<String, (String, u64, u64)>);

impl Directory {
    /// It replaces an earlier member of the name.
    pub fn insert(&mut self, name: String, size: u64, place: u64) {
        self.0.insert(fold(&name), (name, size, place));
    }

    /// For [`Archive::members`](crate::Archive::members).
    pub fn listing(&self) -> Listing {
        let mut listing = Listing::default();
        self.0.values().for_each(|(name, size, _)| listing.push(name, *size));
        listing
    }

    /// For [`Archive::find`](crate::Archive::find).
    pub fn find(&self, name: &str) -> Entry {
        self.get(name).map_or(Entry::Absent, |(size, _)| Entry::Size(size))
    }

    /// A member's size and place.
    pub fn get(&self, name: &str) -> Result<(u64, u64)> {
        self.0.get(&fold(name)).map(|(_, size, place)| (*size, *place)).ok_or_else(absent)
    }
}
