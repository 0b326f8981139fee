//! `mortise module`: making, building and testing one module.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use mortise_authoring::build::{Built, build, find_module};
use mortise_authoring::checks::{self, Check, Verdict};
use mortise_authoring::languages::Form;
use mortise_authoring::scaffold::{self, Request};
use mortise_manifest::ModuleName;
use mortise_player::paths;
use mortise_player::report::Report;
use mortise_registry::Package;
use mortise_sdk::Result;
use serde_json::json;

#[derive(Subcommand)]
pub enum Command {
    /// Make a module from a template
    New {
        /// The module's folder, which must be new or empty
        dir: PathBuf,
        /// data, panel, system, importer or physics
        #[arg(long)]
        template: String,
        /// rust, c, python or javascript [default: rust]
        #[arg(long)]
        language: Option<String>,
        /// Make a native library rather than a sandboxed module
        #[arg(long)]
        native: bool,
        /// The module's name [default: local/ and the folder's name]
        #[arg(long, value_name = "PUBLISHER/NAME")]
        name: Option<ModuleName>,
    },
    /// Build a module's package, in .mortise/package
    Build(Source),
    /// Build a module, run it in the kernel, then run its own tests
    Test {
        #[command(flatten)]
        source: Source,
        /// Run the built module in this folder beside it; may be repeated
        #[arg(long, value_name = "DIR")]
        with: Vec<PathBuf>,
    },
    #[command(flatten)]
    Publishing(super::publish::Command),
}

#[derive(Args)]
pub struct Source {
    /// The module's folder [default: the working directory's module]
    dir: Option<PathBuf>,
    /// Build a native library, whatever the module usually is
    #[arg(long)]
    native: bool,
    /// Build a sandboxed module, whatever it usually is; with --native, the package holds both
    #[arg(long)]
    component: bool,
    /// Build a native library for another system, which is not tried here; may be repeated
    #[arg(long, value_name = "TRIPLE")]
    target: Vec<String>,
}

impl Source {
    pub fn build(&self) -> Result<Built> {
        let chosen = [(Form::Component, self.component), (Form::native(), self.native)];
        let chosen = chosen.into_iter().filter_map(|(form, is_chosen)| is_chosen.then_some(form));
        let forms: Vec<_> = chosen.chain(self.target.iter().cloned().map(Form::Native)).collect();
        build(find_module(&paths::absolute(self.dir.as_deref().unwrap_or(Path::new(".")))?)?, &forms)
    }
}

pub fn perform(command: Command) -> Result<Report> {
    match command {
        Command::New { dir, template, language, native, name } => {
            let folder = paths::absolute(&dir)?;
            let name = scaffold::create(&folder, &Request { template, language, native, name })?;
            Ok(Report {
                json: json!({ "name": name, "folder": folder.to_string_lossy() }),
                text: format!("Made {name} in {0}\nBuild and try it with: mortise module test {0}", dir.display()),
            })
        }
        Command::Build(source) => Ok(report_package(&source.build()?.package)),
        Command::Test { source, with } => {
            let others =
                with.iter().map(|dir| Package::open_path(&paths::absolute(dir)?)).collect::<Result<Vec<_>>>()?;
            let built = source.build()?;
            Ok(report_checks(&built.package.manifest.name, &checks::run(&built, &others)?))
        }
        Command::Publishing(command) => super::publish::perform(command),
    }
}

fn report_package(Package { folder, manifest, hash }: &Package) -> Report {
    let mut text = format!("Built {} {} in {}", manifest.name, manifest.version, folder.display());
    for (target, artifact) in &manifest.artifacts {
        text += &format!("\n  {target}: {} KiB", artifact.size.div_ceil(1024));
    }
    let json = json!({
        "name": manifest.name,
        "version": manifest.version,
        "package": folder.to_string_lossy(),
        "hash": hash,
        "artifacts": manifest.artifacts,
    });
    Report { json, text }
}

fn report_checks(module: &ModuleName, checks: &[Check]) -> Report {
    let title = |check: &Check| match check.placement {
        Some(placement) => format!("{} ({placement})", check.name),
        None => check.name.clone(),
    };
    let width = checks.iter().map(|check| title(check).chars().count()).max().unwrap_or(0);
    let (mut text, mut rows) = (String::new(), Vec::new());
    for check in checks {
        let (status, detail, hint) = match &check.outcome {
            Ok(Verdict::Passed(seen)) => ("passed", seen, ""),
            Ok(Verdict::Skipped(reason)) => ("skipped", reason, ""),
            Err(error) => ("failed", &error.message, &*error.hint),
        };
        let shown = if check.outcome.is_err() { status.to_uppercase() } else { status.to_owned() };
        text += &format!("{shown:7}  {:width$}  {detail}\n", title(check));
        if !hint.is_empty() {
            text += &format!("{:7}  {:width$}  fix: {hint}\n", "", "");
        }
        rows.push(json!({ "name": check.name, "placement": check.placement, "status": status, "detail": detail, "hint": hint }));
    }
    let count = |status: &str| rows.iter().filter(|row| row["status"] == status).count();
    text += &format!("{module}: {} passed, {} failed, {} skipped", count("passed"), count("failed"), count("skipped"));
    Report { json: json!({ "name": module, "passed": count("failed") == 0, "checks": rows }), text }
}
