//! The lines of the tree. They are worked out when something is opened or closed, never in an ordinary frame.

use std::collections::HashSet;
use std::ops::Range;

use crate::catalog::Catalog;

/// Folders that are nested deeper are listed as parts of their files' names.
const DEEPEST: u32 = 32;

pub enum Row {
    /// The heading of the archives themselves.
    Archives,
    Archive(usize),
    Category(usize),
    /// Its path is the first `length` bytes of its files' names, with the slash.
    Folder {
        files: Range<usize>,
        length: usize,
        depth: u32,
    },
    File {
        file: usize,
        depth: u32,
    },
}

impl Row {
    /// It stays the same when the archives are indexed again.
    pub fn id(&self, catalog: &Catalog) -> String {
        match self {
            Self::Archives => "archives".to_owned(),
            Self::Archive(index) => format!("archive:{}", catalog.archives[*index].path),
            Self::Category(index) => catalog.categories[*index].title.clone(),
            Self::Folder { files, length, .. } => {
                format!("{}:{}", catalog.category_of(files.start).title, &catalog.key(files.start)[..length - 1])
            }
            Self::File { file, .. } => catalog.key(*file).to_owned(),
        }
    }
}

/// What shows while the rows with these ids are open.
pub fn list(catalog: &Catalog, open: &HashSet<String>) -> Vec<Row> {
    let mut rows = Vec::new();
    for (index, category) in catalog.categories.iter().enumerate() {
        rows.push(Row::Category(index));
        if open.contains(&category.title) {
            add_folder(catalog, open, category.files.clone(), (0, 1), &mut rows);
        }
    }
    rows.push(Row::Archives);
    if open.contains(&Row::Archives.id(catalog)) {
        rows.extend((0..catalog.archives.len()).rev().map(Row::Archive));
    }
    rows
}

/// Its folders come before its files.
fn add_folder(
    catalog: &Catalog,
    open: &HashSet<String>,
    mut files: Range<usize>,
    (start, depth): (usize, u32),
    rows: &mut Vec<Row>,
) {
    let mut own = Vec::new();
    while !files.is_empty() {
        let Some(slash) = catalog.key(files.start)[start..].find('/').filter(|_| depth < DEEPEST) else {
            own.extend(files.next().map(|file| Row::File { file, depth }));
            continue;
        };
        let length = start + slash + 1;
        let within = files.start..catalog.end_of_folder(files.clone(), length);
        let row = Row::Folder { files: within.clone(), length, depth };
        let is_open = open.contains(&row.id(catalog));
        files.start = within.end;
        rows.push(row);
        if is_open {
            add_folder(catalog, open, within, (length, depth + 1), rows);
        }
    }
    rows.append(&mut own);
}
