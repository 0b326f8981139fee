//! Paths in a project, with `/` or `\` between their parts.

use mortise_sdk::Result;
use mortise_sdk::api::files::Files;

/// Folders that are nested deeper are taken to be a loop of links.
const DEEPEST: usize = 16;
/// The most files and folders that [`walk`] lists.
pub const MOST_LISTED: usize = 50_000;
/// What tools fill with files that are no assets.
const PASSED_OVER: [&str; 2] = ["node_modules", "target"];

/// The last part.
pub fn name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The last part, up to its first dot.
pub fn stem(path: &str) -> &str {
    name(path).split('.').next().unwrap_or_default()
}

/// All but the last part; empty at the top.
pub fn folder(path: &str) -> &str {
    path.rsplit_once(['/', '\\']).map_or("", |(folder, _)| folder)
}

/// A name in a folder, which may be empty.
pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

/// With `/` alone, and no `.` parts.
pub fn plain(path: &str) -> String {
    Vec::from_iter(path.split(['/', '\\']).filter(|part| *part != ".")).join("/")
}

/// Every file of the project that is not hidden, sorted by folder. A folder that cannot be read is passed over.
pub fn walk(files: Files) -> Result<Vec<String>> {
    let (mut found, mut waiting, mut room) = (Vec::new(), vec![(String::new(), 0)], MOST_LISTED);
    while let Some((folder, depth)) = waiting.pop() {
        let names = files.list(&folder).unwrap_or_default().into_iter();
        for name in names.filter(|name| !name.starts_with('.') && !PASSED_OVER.contains(&name.as_str())).take(room) {
            let path = join(&folder, &name);
            room -= 1;
            match files.metadata(&path).ok().flatten() {
                Some(info) if !info.folder => found.push(path),
                Some(_) if depth < DEEPEST => waiting.push((path, depth + 1)),
                _ => {}
            }
        }
    }
    found.sort();
    Ok(found)
}
