//! Paths that begin `SCHEME://`, and so lead into a source of files rather than to the disk.

/// How the path of a file in a mounted archive begins.
pub const ARCHIVE: &str = "archive://";

/// The scheme, and the name in its source. None for an ordinary path; a drive's letter is no scheme.
pub fn split_scheme(path: &str) -> Option<(&str, &str)> {
    let is_scheme = |word: &str| word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
    path.split_once("://").filter(|(scheme, _)| is_scheme(scheme))
}
