//! The command Check Assets: imports every file under `assets/` that an importer reads, as a job.
//!
//! The job logs what it finds as it goes, so the main thread has nothing to wait for.

use mortise_sdk::api::jobs::Priority;
use mortise_sdk::api::{command, job};
use mortise_sdk::contributions::{self, Importer};
use mortise_sdk::{Error, ErrorKind, Result, Sink, log};

/// A module that logs too much is cut off, and the count at the end would be lost.
const MOST_NAMED: usize = 200;

mortise_sdk::module!(AssetCheck);

const FOLDER: &str = "assets";
/// Folders that are nested deeper are taken to be a loop of links.
const DEEPEST: usize = 32;

struct AssetCheck {
    imports: Imports,
    /// The latest job, until it is taken.
    job: Option<u64>,
}

/// The files that an importer reads, and how many of the others could not even be looked at.
#[derive(Default)]
struct Survey {
    /// In lower case, each with its dot.
    endings: Vec<String>,
    files: Vec<String>,
    unreadable: usize,
}

impl AssetCheck {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports, job: None })
    }

    fn check(&self) -> Result<()> {
        let importers = contributions::read::<Importer>(self.imports.modules)?;
        let extensions = importers.iter().flat_map(|importer| &importer.value.extensions);
        let endings = extensions.map(|extension| format!(".{}", extension.to_lowercase())).collect();
        let mut survey = Survey { endings, ..Survey::default() };
        self.visit(FOLDER, 0, &mut survey)?;

        let (mut failed, mut data) = (survey.unreadable, Vec::<u8>::new());
        for (done, path) in survey.files.iter().enumerate() {
            self.imports.host.report_progress(done as f32 / survey.files.len() as f32, path)?;
            if let Err(error) = self.imports.assets.load(path, &mut data) {
                // Cancelling interrupts a sandboxed importer, which is no fault of the file's.
                self.imports.host.report_progress(done as f32 / survey.files.len() as f32, path)?;
                if failed < MOST_NAMED {
                    log::error!("{}", if error.message.contains(path) { error } else { error.within(path) });
                }
                failed += 1;
            }
        }
        let checked = match survey.files.len() + survey.unreadable {
            1 => "checked 1 asset".to_owned(),
            count => format!("checked {count} assets"),
        };
        match failed {
            0 => log::info!("{checked}: none failed"),
            _ => log::warn!("{checked}: {failed} failed"),
        }
        Ok(())
    }

    fn visit(&self, path: &str, depth: usize, survey: &mut Survey) -> Result<()> {
        if depth > DEEPEST {
            return Err(Error::limit(format!("`{path}` is more than {DEEPEST} folders deep"))
                .with_hint("remove any link that leads back to a folder above it"));
        }
        let files = self.imports.files;
        let is_folder = files.metadata(path).map(|info| info.is_some_and(|info| info.folder));
        match is_folder.and_then(|is_folder| is_folder.then(|| files.list(path)).transpose()) {
            Ok(Some(names)) => {
                self.imports.host.report_progress(0.0, path)?;
                names.iter().try_for_each(|name| self.visit(&format!("{path}/{name}"), depth + 1, survey))?;
            }
            Ok(None) => {
                let name = path.to_lowercase();
                let is_asset = survey.endings.iter().any(|ending| name.ends_with(ending));
                survey.files.extend(is_asset.then(|| path.to_owned()));
            }
            Err(error) => {
                log::error!("{error}");
                survey.unreadable += 1;
            }
        }
        Ok(())
    }
}

impl command::Provider for AssetCheck {
    fn run(&mut self, _name: &str, _arguments: &str) -> Result<String> {
        self.job = Some(self.imports.jobs.submit("check", "Checking assets", Priority::Normal, b"")?);
        Ok("null".to_owned())
    }

    fn unavailable(&mut self, _name: &str) -> Result<Option<String>> {
        self.job.take_if(|job| !matches!(self.imports.jobs.take(*job, &mut Vec::<u8>::new()), Ok(false)));
        Ok(self.job.map(|_| "the assets are being checked already".to_owned()))
    }
}

impl job::Provider for AssetCheck {
    fn run(&mut self, _name: &str, _input: &[u8], _output: &mut Sink<'_>) -> Result<()> {
        self.check().inspect_err(|error| match error.kind {
            ErrorKind::Cancelled => log::info!("the check was cancelled"),
            _ => log::error!("the check stopped: {error}"),
        })
    }
}
