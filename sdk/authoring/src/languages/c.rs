//! Modules written in C.

use std::path::Path;

use mortise_sdk::{Error, Result};

use super::{Job, Language};

pub struct C;

impl Language for C {
    fn name(&self) -> &'static str {
        "c"
    }

    fn claims(&self, folder: &Path) -> bool {
        folder.join("src/module.c").is_file()
    }

    fn build_component(&self, _job: &Job) -> Result<Vec<u8>> {
        Err(Error::unsupported("this Mortise cannot build modules written in C"))
    }
}
