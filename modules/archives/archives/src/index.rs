//! The names of all the archives, merged.

use mortise_archive_kit::DELETED;
use mortise_sdk::Result;
use mortise_sdk::api::host::Host;

use crate::Layer;

/// Every file that can be read, sorted by name in lower case.
#[derive(Default)]
pub struct Index {
    /// Each with a line feed after it.
    pub names: String,
    /// Where each begins.
    starts: Vec<usize>,
    pub sizes: Vec<u64>,
    pub holders: Vec<u32>,
    /// For each layer, its members and how many of them are unnamed.
    pub counts: Vec<[u32; 2]>,
}

/// One archive's members.
#[derive(Default)]
struct Listed {
    names: String,
    sizes: Vec<u64>,
    unnamed: u32,
}

fn list(layer: &mut Layer, guesses: &[u8]) -> Listed {
    let (mut names, mut sizes) = (Vec::<u8>::new(), Vec::<u64>::new());
    let unnamed = layer.ask(|format, file| format.members(file, guesses, &mut names, &mut sizes));
    let names = String::from_utf8(names).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
    unnamed.map(|unnamed| Listed { names, sizes, unnamed }).unwrap_or_default()
}

impl Index {
    pub fn build(host: Host, layers: &mut [Layer], mut guesses: Vec<u8>) -> Result<Self> {
        let (mut lists, count) = (Vec::new(), layers.len());
        let ending = |layer: &Layer| layer.found.file.rsplit('.').next().map(str::to_lowercase);
        for alike in layers.chunk_by_mut(|one, other| ending(one) == ending(other)) {
            host.report_progress(lists.len() as f32 / count as f32, &alike[0].found.path)?;
            let files = Vec::from_iter(alike.iter().filter(|it| it.format.is_ok()).map(|it| it.found.file.as_str()));
            alike.iter().find_map(|layer| layer.format.as_ref().ok()).map(|format| format.prepare(&files));
            lists.extend(alike.iter_mut().map(|layer| list(layer, b"")));
        }
        // An archive may hold, or delete, a file that only another one names.
        if lists.iter().any(|list| list.unnamed > 0) && (count > 1 || !guesses.is_empty()) {
            lists.iter().for_each(|list| guesses.extend_from_slice(list.names.as_bytes()));
            for (layer, listed) in layers.iter_mut().zip(&mut lists).filter(|(_, listed)| listed.unnamed > 0) {
                host.report_progress(1.0, &layer.found.path)?;
                *listed = list(layer, &guesses);
            }
        }
        Ok(Self::merge(&lists))
    }

    fn merge(lists: &[Listed]) -> Self {
        let lower = Vec::from_iter(lists.iter().map(|list| list.names.to_ascii_lowercase()));
        let mut all = Vec::new();
        for (holder, (list, lower)) in lists.iter().zip(&lower).enumerate().rev() {
            let mut start = 0;
            for (key, size) in lower.split_terminator('\n').zip(&list.sizes) {
                all.push((key, &list.names[start..start + key.len()], *size, holder as u32));
                start += key.len() + 1;
            }
        }
        // The sort is stable, so the highest archive's comes first. It is also quick on lists that are sorted already.
        all.sort_by_key(|(key, ..)| *key);
        all.dedup_by_key(|(key, ..)| *key);
        let counts = lists.iter().map(|list| [list.sizes.len() as u32, list.unnamed]).collect();
        let mut index = Self { counts, ..Self::default() };
        for (_, name, size, holder) in all.into_iter().filter(|(_, _, size, _)| *size != DELETED) {
            index.starts.push(index.names.len());
            index.names.extend([name, "\n"]);
            index.sizes.push(size);
            index.holders.push(holder);
        }
        index
    }

    /// The paths of the files below a folder, from there.
    pub fn below(&self, folder: &str) -> impl Iterator<Item = &str> {
        let folder = mortise_archive_kit::fold(folder.trim_end_matches(['/', '\\']));
        let prefix = if folder.is_empty() { folder } else { folder + "/" };
        let name = |start: &usize| self.names[*start..].split('\n').next().unwrap_or_default();
        let first = self.starts.partition_point(|start| name(start).to_ascii_lowercase() < prefix);
        self.starts[first..].iter().map(name).map_while(move |name| {
            name.split_at_checked(prefix.len()).filter(|(start, _)| start.eq_ignore_ascii_case(&prefix)).map(|it| it.1)
        })
    }
}
