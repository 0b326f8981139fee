//! Reading and replacing real files.

use mortise_sdk::api::files::Files;
use mortise_sdk::{ErrorKind, Result};
use mortise_testing::Rig;

fn start() -> Result<(Rig, Files)> {
    let rig = Rig::new(&["mortise/files"])?;
    let files = rig.import::<Files>()?;
    Ok((rig, files))
}

fn read(files: Files, path: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    files.read(path, &mut bytes).map(|()| bytes)
}

#[test]
fn a_write_makes_folders_and_leaves_only_the_file() -> Result<()> {
    let (rig, files) = start()?;
    files.write("a b\\é/z.txt", b"a longer first version")?;
    files.write("a b/é/z.txt", b"second")?;
    files.write("a b/é/a.txt", b"")?;
    assert_eq!(read(files, &rig.project().join("a b/é/z.txt").to_string_lossy())?, b"second");
    assert_eq!(read(files, "a b/é/a.txt")?, b"");
    assert_eq!(files.list("a b/é")?, ["a.txt", "z.txt"]);
    let file = files.metadata("a b/é/z.txt")?.unwrap();
    assert!(!file.folder && file.size == 6 && file.modified > 0 && files.metadata("a b")?.unwrap().folder);
    assert!(files.metadata("a b/é/z.txt/below")?.is_none());
    Ok(())
}

#[test]
fn a_refusal_names_the_path_and_changes_nothing() -> Result<()> {
    let (rig, files) = start()?;
    rig.write("folder/locked.txt", "old")?;
    let locked = rig.project().join("folder/locked.txt");
    let mut permissions = locked.metadata()?.permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(&locked, permissions)?;

    assert_eq!(read(files, "gone.txt").unwrap_err().message, "cannot read `gone.txt`: it does not exist");
    assert_eq!(read(files, "folder").unwrap_err().message, "cannot read `folder`: it is a folder");
    assert_eq!(files.write("folder", b"new").unwrap_err().message, "cannot write `folder`: it is a folder");
    assert_eq!(files.write("folder/locked.txt", b"new").unwrap_err().kind, ErrorKind::Denied);
    assert!(files.write("folder/locked.txt/below", b"new").is_err());
    assert_eq!(read(files, "folder/locked.txt")?, b"old");
    assert_eq!(files.list("folder")?, ["locked.txt"]);
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_write_keeps_permissions_and_follows_links() -> Result<()> {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let (rig, files) = start()?;
    let path = |name: &str| rig.project().join(name);
    let mode = |name: &str| path(name).metadata().map(|metadata| metadata.permissions().mode() & 0o777);
    rig.write("real/script", "old")?;
    rig.write("usual", "")?;
    std::fs::set_permissions(path("real/script"), PermissionsExt::from_mode(0o750))?;
    symlink("real/script", path("link"))?;
    symlink("real/new", path("dangling"))?;
    symlink("loop", path("loop"))?;

    files.write("link", b"new")?;
    files.write("dangling", b"made")?;
    assert!(path("link").is_symlink() && path("dangling").is_symlink());
    assert_eq!((read(files, "real/script")?, read(files, "real/new")?), (b"new".to_vec(), b"made".to_vec()));
    assert_eq!((mode("real/script")?, mode("real/new")?), (0o750, mode("usual")?));
    assert_eq!(files.write("loop", b"").unwrap_err().message, "cannot write `loop`: its symbolic links form a loop");
    Ok(())
}
