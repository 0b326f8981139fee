//! Replacing a file in one step: write beside it, sync, then rename.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::require_plain_file;

/// A longer chain of symbolic links is taken to be a loop.
pub const LINK_LIMIT: usize = 40;

/// Replaces or creates the file that `path` leads to, keeping its permissions and any links to it.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let target = follow_links(path)?;
    let permissions = match fs::metadata(&target) {
        Ok(old) => require_plain_file(&old).map(|()| Some(old.permissions()))?,
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    // A rename would succeed regardless, but a read-only file is often one that is locked in version control.
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(ErrorKind::PermissionDenied.into());
    }
    let folder = target.parent().ok_or(ErrorKind::IsADirectory)?;
    fs::create_dir_all(folder)?;

    // Creating it here gives it a new file's usual permissions, rather than a temporary file's private ones.
    let mut temporary = tempfile::Builder::new().prefix(".saving-").make_in(folder, |path| File::create_new(path))?;
    if let Some(permissions) = permissions {
        temporary.as_file().set_permissions(permissions)?;
    }
    temporary.as_file_mut().write_all(bytes)?;
    temporary.as_file().sync_all()?;
    temporary.persist(&target)?;

    // This makes the rename durable. Some systems cannot sync a folder, and the file is whole either way.
    if let Ok(folder) = File::open(folder) {
        folder.sync_all().ok();
    }
    Ok(())
}

/// Unlike `fs::canonicalize`, this also follows a link to a file that does not exist yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..LINK_LIMIT {
        let Ok(destination) = fs::read_link(&path) else { return Ok(path) };
        path.pop();
        path.push(destination);
    }
    Err(io::Error::other("its symbolic links form a loop"))
}
