//! Modules written in JavaScript.

use std::path::Path;

use mortise_sdk::{Error, Result};

use super::{Job, Language};

pub struct JavaScript;

impl Language for JavaScript {
    fn name(&self) -> &'static str {
        "javascript"
    }

    fn claims(&self, folder: &Path) -> bool {
        folder.join("module.js").is_file()
    }

    fn build_component(&self, _job: &Job) -> Result<Vec<u8>> {
        Err(Error::unsupported("this Mortise cannot build modules written in JavaScript"))
    }
}
