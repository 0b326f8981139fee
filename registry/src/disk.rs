//! Reading and writing files, with errors that name them.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use mortise_manifest::ParseError;
use mortise_runtime::{Context, Error, Result};
use sha2::{Digest, Sha256};

/// The SHA-256 of `bytes`, in lower-case hex.
pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Whether `text` has the form that [`sha256`] gives, and so is safe as a file's name.
pub fn is_sha256(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// Gives the error this hint, unless it has one.
pub fn or_hint(error: Error, hint: impl std::fmt::Display) -> Error {
    if error.hint.is_empty() { error.with_hint(hint) } else { error }
}

/// Opens a file that is only ever locked, making it and its folder if need be.
pub fn lock_file(path: &Path) -> std::io::Result<fs::File> {
    fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))?;
    fs::File::options().read(true).write(true).create(true).truncate(false).open(path)
}

/// Reads a file that has to be UTF-8.
pub fn read_text(path: &Path) -> Result<String> {
    fs::read(path).map_err(Error::from).and_then(into_text).within(path.display())
}

/// Decodes UTF-8, or gives the line on which that fails.
pub fn into_text(bytes: Vec<u8>) -> Result<String> {
    String::from_utf8(bytes).map_err(|error| {
        let before = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = before.split(|&byte| byte == b'\n').count();
        Error::invalid(format!("line {line}: the text is not UTF-8")).with_hint("save the file as UTF-8")
    })
}

/// Words a parser's refusal. `fix` is the hint for a malformed file.
pub fn refusal(error: ParseError, fix: &str) -> Error {
    match error {
        ParseError::Newer { .. } => Error::unsupported(error).with_hint("install a newer Mortise"),
        ParseError::Malformed { .. } => Error::invalid(error).with_hint(fix),
    }
}

/// Makes `path` hold `bytes`, leaving it untouched if it does already. A reader, or a crash, sees
/// either all the old bytes or all the new ones.
pub fn write_if_changed(path: &Path, bytes: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|present| present == bytes) {
        return Ok(());
    }
    let write = || {
        let folder = path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        // A temporary file is private by default, and this one is to become an ordinary file.
        let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().within(format_args!("cannot write {}", path.display()))
}

/// Every file below `folder`, sorted, each with its path from there written with `/`.
pub fn files_below(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).within(folder.display())? {
        let entry = entry.within(folder.display())?;
        let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
        if path.is_dir() {
            files.extend(files_below(&path)?.into_iter().map(|(inner, path)| (format!("{name}/{inner}"), path)));
        } else {
            files.push((name, path));
        }
    }
    files.sort();
    Ok(files)
}
