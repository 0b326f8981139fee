//! Every file of the archives, by category and then by name. A file is known by its place in that order.

use std::ops::Range;

use memchr::memmem::Finder;
use mortise_binary::Bytes;
use mortise_sdk::api::archives::Mounted;
use mortise_sdk::contributions::{self, Importer};
use mortise_sdk::{Error, Result, paths, serde_json};
use serde::{Deserialize, Serialize};

use crate::Imports;

const OTHER: &str = "Other files";

#[derive(Serialize, Deserialize)]
pub struct Category {
    pub title: String,
    pub files: Range<usize>,
    /// Whether an importer reads them.
    pub is_readable: bool,
}

#[derive(Default)]
pub struct Catalog {
    pub archives: Vec<Mounted>,
    pub categories: Vec<Category>,
    pub sizes: Vec<u64>,
    pub holders: Vec<u32>,
    /// Each with a line feed after it.
    names: String,
    /// The same in lower case.
    keys: String,
    /// Where each begins, and then where the last ends.
    starts: Vec<usize>,
}

impl Catalog {
    /// The slow part, for a job: a line of JSON, then the sizes, the holders and the names.
    pub fn encode(imports: &Imports) -> Result<Vec<u8>> {
        let (mut names, mut sizes, mut holders) = (Vec::<u8>::new(), Vec::<u64>::new(), Vec::<u32>::new());
        let archives = imports.archives.index(&mut names, &mut sizes, &mut holders)?;
        let importers =
            Vec::from_iter(contributions::read::<Importer>(imports.modules)?.into_iter().map(|it| it.value));
        let mut groups = std::collections::BTreeMap::<_, Vec<_>>::new();
        let names = String::from_utf8_lossy(&names);
        for file @ (name, _) in names.split_inclusive('\n').zip(sizes.into_iter().zip(holders)) {
            let name = name.trim_end_matches('\n');
            match importers.iter().find(|importer| importer.reads(name)) {
                Some(importer) if importer.is_part(name) => {}
                Some(importer) => {
                    groups.entry((false, importer.category.as_deref().unwrap_or("Assets"))).or_default().push(file)
                }
                None => groups.entry((true, OTHER)).or_default().push(file),
            }
        }
        let (mut categories, mut end) = (Vec::new(), 0);
        for ((is_other, title), files) in &groups {
            categories.push(Category {
                title: title.to_string(),
                files: end..end + files.len(),
                is_readable: !is_other,
            });
            end += files.len();
        }
        let (mut bytes, files) = (serde_json::to_vec(&(archives, categories))?, groups.values().flatten());
        bytes.push(b'\n');
        bytes.extend(files.clone().flat_map(|(_, (size, _))| size.to_le_bytes()));
        bytes.extend(files.clone().flat_map(|(_, (_, holder))| holder.to_le_bytes()));
        files.for_each(|(name, _)| bytes.extend_from_slice(name.as_bytes()));
        Ok(bytes)
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let (line, rest) = bytes.split_at(memchr::memchr(b'\n', bytes).map_or(0, |end| end + 1));
        let (archives, categories): (_, Vec<Category>) = serde_json::from_slice(line)?;
        let count = categories.last().map_or(0, |last| last.files.end);
        let names = str::from_utf8(rest.rest(12 * count)?).map_err(Error::failed)?.to_owned();
        let starts = [0].into_iter().chain(memchr::memchr_iter(b'\n', names.as_bytes()).map(|end| end + 1)).collect();
        let (sizes, holders, keys) =
            (rest.values(0, count)?, rest.values(8 * count, count)?, names.to_ascii_lowercase());
        Ok(Self { archives, categories, sizes, holders, names, keys, starts })
    }

    fn span(&self, file: usize) -> Range<usize> {
        self.starts[file]..self.starts[file + 1] - 1
    }

    pub fn name(&self, file: usize) -> &str {
        &self.names[self.span(file)]
    }

    /// Its name in lower case.
    pub fn key(&self, file: usize) -> &str {
        &self.keys[self.span(file)]
    }

    pub fn path(&self, file: usize) -> String {
        format!("{}{}", paths::ARCHIVE, self.name(file))
    }

    pub fn category_of(&self, file: usize) -> &Category {
        &self.categories[self.categories.partition_point(|category| category.files.end <= file)]
    }

    /// The first of some files whose key does not begin as that of the first does, for so many bytes.
    pub fn end_of_folder(&self, files: Range<usize>, length: usize) -> usize {
        let prefix = &self.key(files.start)[..length];
        files.start + self.starts[files].partition_point(|start| self.keys[*start..].starts_with(prefix))
    }

    /// The files whose names hold every word.
    pub fn search(&self, text: &str) -> Vec<usize> {
        let text = text.to_ascii_lowercase().replace('\\', "/");
        let mut words = Vec::from_iter(text.split_whitespace().map(Finder::new));
        words.sort_by_key(|word| word.needle().len());
        let Some(longest) = words.pop() else { return (0..self.sizes.len()).collect() };
        // One pass over all the names, which skips to the next name at each find.
        let (mut found, mut file) = (Vec::new(), 0);
        while let Some(offset) = self.starts.get(file).and_then(|start| longest.find(&self.keys.as_bytes()[*start..])) {
            let place = self.starts[file] + offset;
            file += self.starts[file + 1..].iter().take_while(|start| **start <= place).count();
            if words.iter().all(|word| word.find(&self.keys.as_bytes()[self.span(file)]).is_some()) {
                found.push(file);
            }
            file += 1;
        }
        found
    }
}
