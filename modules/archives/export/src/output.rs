//! The folder that is written. A thread of its own does that, while the next files are read.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::JoinHandle;

use mortise_sdk::api::exports::Report;
use mortise_sdk::{Context, Error, ErrorKind, Result};

/// Files are handed over together once they are this many, or this many bytes.
const BATCH: (usize, usize) = (64, 1 << 20);
/// Names that Windows takes for devices, whatever their ending.
const DEVICES: [&str; 6] = ["con", "prn", "aux", "nul", "com#", "lpt#"];

type Batch = Vec<(String, Vec<u8>)>;

/// Refuses a name that could lead out of a folder, on any system.
pub fn check_name(name: &str) -> Result<()> {
    let is_unsafe = |part: &str| {
        let stem =
            part.split('.').next().unwrap_or(part).to_ascii_lowercase().replace(|it: char| it.is_ascii_digit(), "#");
        part.is_empty()
            || part.ends_with(['.', ' '])
            || part.contains(':')
            || (cfg!(windows) && DEVICES.contains(&&*stem))
    };
    if name.split(['/', '\\']).any(is_unsafe) {
        return Err(Error::new(ErrorKind::Denied, "its name could lead outside the folder, so it is not written")
            .with_hint("read it with `mortise archive cat`"));
    }
    Ok(())
}

pub struct Output {
    batch: Batch,
    sender: Option<SyncSender<Batch>>,
    writer: Option<JoinHandle<Report>>,
}

impl Output {
    pub fn start(folder: PathBuf, replaces: bool) -> Result<Self> {
        fs::create_dir_all(&folder)
            .within(format_args!("cannot make {}", folder.display()))
            .with_hint("choose another folder")?;
        let (sender, batches) = sync_channel::<Batch>(1);
        let write_all = move || {
            let (mut report, mut made) = (Report { written: 0, failures: Vec::new() }, folder.clone());
            for (name, bytes) in batches.into_iter().flatten() {
                let file = folder.join(name);
                match write(&folder, &file, &bytes, replaces, &mut made) {
                    Ok(()) => report.written += 1,
                    Err(error) => report.failures.push(explain(&error, &file)),
                }
            }
            report
        };
        let writer = std::thread::Builder::new().spawn(write_all).map_err(Error::failed)?;
        Ok(Self { batch: Vec::new(), sender: Some(sender), writer: Some(writer) })
    }

    /// The name must have passed [`check_name`].
    pub fn write(&mut self, name: String, bytes: Vec<u8>) {
        self.batch.push((name, bytes));
        if self.batch.len() >= BATCH.0 || self.batch.iter().map(|(_, bytes)| bytes.len()).sum::<usize>() >= BATCH.1 {
            self.hand_over();
        }
    }

    fn hand_over(&mut self) {
        // This fails only if the writer has panicked, which `finish` reports.
        self.sender.iter().for_each(|sender| _ = sender.send(std::mem::take(&mut self.batch)));
    }

    /// Waits until all is written.
    pub fn finish(&mut self) -> Result<Report> {
        self.hand_over();
        self.sender = None;
        self.writer
            .take()
            .and_then(|writer| writer.join().ok())
            .ok_or_else(|| Error::failed("the writing thread stopped"))
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        _ = self.finish();
    }
}

/// `made` is the last folder that is known to exist, with no link on the way to it.
fn write(top: &Path, file: &Path, bytes: &[u8], replaces: bool, made: &mut PathBuf) -> io::Result<()> {
    if let Some(folder) = file.parent().filter(|folder| folder != made) {
        if folder.ancestors().take_while(|above| *above != top).any(Path::is_symlink) {
            return Err(io::Error::other("a folder on the way is a link"));
        }
        fs::create_dir_all(folder).map_err(io::Error::other)?;
        folder.clone_into(made);
    }
    // Neither way follows a link, or leaves half a file.
    match File::create_new(file) {
        Ok(mut new) => new.write_all(bytes).inspect_err(|_| _ = fs::remove_file(file)),
        Err(error) if replaces && error.kind() == io::ErrorKind::AlreadyExists => {
            let mut new = tempfile::Builder::new().make_in(made, |path| File::create_new(path))?;
            new.write_all(bytes).and_then(|()| new.persist(file).map(drop).map_err(Into::into))
        }
        Err(error) => Err(error),
    }
}

fn explain(error: &io::Error, file: &Path) -> Error {
    match error.kind() {
        io::ErrorKind::AlreadyExists => {
            Error::invalid("it exists").with_hint("choose another folder, or ask for files to be replaced")
        }
        _ => Error::failed(error).with_hint("check the folder and the disk"),
    }
    .within(format_args!("cannot write {}", file.display()))
}
