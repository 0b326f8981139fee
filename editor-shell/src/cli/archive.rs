//! `mortise archive`, and `mortise check` on an archive.

use std::fmt::Write as _;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use mortise_kernel::Kernel;
use mortise_manifest::{Facility, ModuleName};
use mortise_player::paths;
use mortise_player::report::Report;
use mortise_sdk::api::archives::{Archives, Mounted};
use mortise_sdk::api::assets::Assets;
use mortise_sdk::api::exports::Exports;
use mortise_sdk::api::files::Files;
use mortise_sdk::api::log::Level;
use mortise_sdk::assets::Model;
use mortise_sdk::contributions::{self, Importer};
use mortise_sdk::paths::ARCHIVE;
use mortise_sdk::{Context, Error, Result};
use serde_json::{Value, json};

use super::session::Session;
use crate::trail::Running;
use crate::trust::Consent;

#[derive(clap::Args)]
pub struct Mount {
    /// An archive, or a folder of them
    archive: PathBuf,
    /// A text file of names, for an archive that has no list of its own; may be repeated
    #[arg(long = "list", value_name = "FILE")]
    lists: Vec<PathBuf>,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the files, each with its size in bytes
    Ls {
        #[command(flatten)]
        mount: Mount,
        /// List only the names that hold this text, in any case
        text: Option<String>,
    },
    /// Write one file to stdout
    Cat {
        #[command(flatten)]
        mount: Mount,
        /// Its name in the archive, in any case and with either slash
        name: String,
    },
    /// Write files into a folder, under their paths in the archive
    Export {
        #[command(flatten)]
        mount: Mount,
        /// The folder to write in
        #[arg(value_name = "OUT")]
        to: PathBuf,
        /// One file or folder in the archive [default: all]
        name: Option<String>,
        /// Write only images and models, as PNG and GLB
        #[arg(long)]
        convert: bool,
        /// Replace files that are there already
        #[arg(long)]
        replace: bool,
    },
}

impl Mount {
    fn start(&self, facilities: &[Facility], consent: &Consent, echo: Level) -> Result<Running> {
        Session::of_archives(&self.archive, &self.lists)?.start(facilities, &[], consent, echo)
    }
}

/// All that is mounted.
struct Listing {
    names: String,
    sizes: Vec<u64>,
    holders: Vec<u32>,
    archives: Vec<Mounted>,
}

impl Listing {
    fn of(kernel: &Kernel) -> Result<Self> {
        let (mut names, mut sizes, mut holders) = (Vec::<u8>::new(), Vec::new(), Vec::new());
        let archives = kernel.import::<Archives>()?.index(&mut names, &mut sizes, &mut holders)?;
        Ok(Self { names: String::from_utf8(names).map_err(Error::failed)?, sizes, holders, archives })
    }

    fn failures(&self) -> impl Iterator<Item = (&str, &Error)> {
        self.archives.iter().filter_map(|archive| Some((archive.path.as_str(), archive.failure.as_ref()?)))
    }
}

fn problem(file: &str, error: &Error) -> Value {
    json!({ "file": file, "message": error.message, "hint": error.hint })
}

fn in_archive(name: &str) -> String {
    format!("{ARCHIVE}{}", name.strip_prefix(ARCHIVE).unwrap_or(name))
}

pub fn perform(command: Command, is_json: bool, consent: &Consent) -> Result<Report> {
    match command {
        Command::Ls { mount, text } => {
            list(&*mount.start(&[], consent, Level::Error)?, &text.unwrap_or_default(), is_json)
        }
        Command::Cat { mount, name } => {
            let mut bytes = Vec::<u8>::new();
            mount.start(&[], consent, Level::Warning)?.import::<Files>()?.read(&in_archive(&name), &mut bytes)?;
            let mut stdout = std::io::stdout().lock();
            match if is_json { Ok(()) } else { stdout.write_all(&bytes).and_then(|()| stdout.flush()) } {
                Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).within("cannot write to stdout"),
                _ => Ok(Report {
                    json: json!({ "name": name, "size": bytes.len(), "hex": is_json.then(|| hex::encode(&bytes)) }),
                    text: String::new(),
                }),
            }
        }
        Command::Export { mount, to, name, convert, replace } => {
            let (kernel, path) =
                (mount.start(&[Facility::Editor], consent, Level::Warning)?, in_archive(&name.unwrap_or_default()));
            let report = kernel.import::<Exports>()?.write(&path, &paths::for_module(&to)?, convert, replace)?;
            let failures =
                Vec::from_iter(report.failures.iter().map(|it| json!({ "message": it.message, "hint": it.hint })));
            let summary = format!("Wrote {} in {}", super::count(report.written as usize, "file"), to.display());
            let text = Vec::from_iter(report.failures.iter().map(Error::to_string).chain([summary])).join("\n");
            Ok(Report {
                json: json!({ "passed": failures.is_empty(), "written": report.written, "problems": failures }),
                text,
            })
        }
    }
}

/// Only the form that is wanted is made, since there may be hundreds of thousands of files.
fn list(kernel: &Kernel, text: &str, is_json: bool) -> Result<Report> {
    let (listing, text) = (Listing::of(kernel)?, text.to_ascii_lowercase().replace('\\', "/"));
    let mut failures = Vec::from_iter(listing.failures().map(|(_, error)| error.clone()));
    let is_hopeless = failures.len() == listing.archives.len();
    let last = failures.pop_if(|_| is_hopeless);
    failures.iter().for_each(|error| eprintln!("warning: {error}"));
    last.map_or(Ok(()), Err)?;
    let files = listing.names.lines().zip(listing.sizes.iter().zip(&listing.holders));
    let (mut lines, mut entries) = (String::new(), Vec::new());
    for (name, (size, holder)) in files.filter(|(name, _)| text.is_empty() || name.to_ascii_lowercase().contains(&text))
    {
        if is_json {
            entries.push(json!({ "name": name, "size": size, "archive": listing.archives[*holder as usize].path }));
        } else {
            writeln!(lines, "{size:>10}  {name}").map_err(Error::failed)?;
        }
    }
    lines.pop();
    let problems = Vec::from_iter(listing.failures().map(|(path, error)| problem(path, error)));
    let mut json = json!({ "passed": problems.is_empty(), "problems": problems });
    json["files"] = entries.into();
    Ok(Report { json, text: lines })
}

/// Reads every file, and imports those that some module can.
pub fn check(path: &Path, uses: &[ModuleName], consent: &Consent) -> Result<Report> {
    let kernel = Session::of_archives(path, &[])?.start(&[], uses, consent, None)?;
    let (listing, files, assets) = (Listing::of(&kernel)?, kernel.import::<Files>()?, kernel.import::<Assets>()?);
    let importers = contributions::read::<Importer>(kernel.import()?)?;
    let mut problems = Vec::from_iter(listing.failures().map(|(path, error)| (path, error.clone())));
    let (mut data, mut imported) = (Vec::<u8>::new(), 0);
    for name in listing.names.lines() {
        let path = in_archive(name);
        let mut lacks = || {
            if !importers.iter().any(|it| it.value.reads(name) && !it.value.is_part(name)) {
                return files.read(&path, &mut data).map(|()| Vec::new());
            }
            let asset = assets.load(&path, &mut data)?;
            imported += 1;
            let Model { mut missing, mut members, .. } =
                if asset.kind == Model::KIND { serde_json::from_str(&asset.description)? } else { Model::default() };
            members.sort_by(|one, other| one.source.cmp(&other.source));
            members.dedup_by(|one, other| one.source == other.source);
            members.retain(|member| !matches!(files.metadata(&member.source), Ok(Some(_))));
            missing.extend(members.iter().map(|member| format!("it places `{}`, which no archive has", member.source)));
            let lack = |reason| {
                Error::not_found(reason).with_hint("check the whole data folder, if this is only a part of it")
            };
            Ok(missing.into_iter().map(lack).collect())
        };
        problems.extend(lacks().unwrap_or_else(|error: Error| vec![error]).into_iter().map(|error| (name, error)));
    }
    let line = |(file, error): &(&str, Error)| {
        if error.message.contains(file) { error.to_string() } else { format!("{file}: {error}") }
    };
    let summary =
        format!("Checked {}: {}", super::count(listing.sizes.len(), "file"), super::count(problems.len(), "problem"));
    let text = Vec::from_iter(problems.iter().map(line).chain([summary])).join("\n");
    let problems = Vec::from_iter(problems.iter().map(|(file, error)| problem(file, error)));
    let archives = Vec::from_iter(listing.archives.iter().map(|archive| &archive.path));
    let json = json!({ "passed": problems.is_empty(), "archives": archives, "files": listing.sizes.len(), "imported": imported, "problems": problems });
    Ok(Report { json, text })
}
