//! Modules written in Python.

use std::path::Path;

use mortise_sdk::{Error, Result};

use super::{Job, Language};

pub struct Python;

impl Language for Python {
    fn name(&self) -> &'static str {
        "python"
    }

    fn claims(&self, folder: &Path) -> bool {
        folder.join("module.py").is_file()
    }

    fn build_component(&self, _job: &Job) -> Result<Vec<u8>> {
        Err(Error::unsupported("this Mortise cannot build modules written in Python"))
    }
}
