//! `mortise trust`.

use std::path::Path;

use mortise_kernel::Locations;
use mortise_manifest::ModuleName;
use mortise_player::paths;
use mortise_player::report::Report;
use mortise_registry::Project;
use mortise_sdk::{Error, Result};
use serde_json::json;

use super::session::{Session, no_project};
use crate::trust::{Admission, Grant, Grants, Request, Scope};

#[derive(clap::Subcommand)]
pub enum Action {
    /// Show your grants, and which of this project's modules lack one
    List,
    /// Allow modules of this project to run, as they are now
    Grant {
        /// The modules
        #[arg(value_name = "MODULE", required_unless_present = "all")]
        modules: Vec<ModuleName>,
        /// Every module of this project that lacks a grant
        #[arg(long, conflicts_with = "modules")]
        all: bool,
        /// Also every later build in the module's folder, for this project
        #[arg(long)]
        folder: bool,
        /// Also every other release that its publisher's key has signed
        #[arg(long, conflicts_with = "folder")]
        publisher: bool,
    },
    /// Take back every grant made for a module
    Revoke {
        /// The module
        module: ModuleName,
    },
}

pub fn perform(action: Option<Action>) -> Result<Report> {
    let here = paths::absolute(Path::new("."))?;
    let home = Locations::discover(&here)?.home;
    let requests = || {
        let Session { plan, locations, .. } = Session::plan(Project::find(&here).ok_or_else(|| no_project(&here))?)?;
        Ok::<_, Error>((Admission::all_requests(&plan, &locations)?, plan))
    };
    match action.unwrap_or(Action::List) {
        Action::List => list(&home, if Project::find(&here).is_some() { requests()?.0 } else { Vec::new() }),
        Action::Grant { modules, all, folder, publisher } => {
            let (mut requests, plan) = requests()?;
            if let Some(unknown) = modules.iter().find(|name| !plan.packages.contains_key(*name)) {
                return Err(Error::not_found(format!("this project has no usable module `{unknown}`"))
                    .with_hint("`mortise trust list` shows those that need a grant"));
            }
            let grants = Grants::read(&home)?;
            requests.retain(|request| if all { !grants.allow(request) } else { modules.contains(&request.module) });
            let scope = if folder {
                Scope::Folder
            } else if publisher {
                Scope::Publisher
            } else {
                Scope::Package
            };
            grant(&home, &requests, scope)
        }
        Action::Revoke { module } => {
            revoke(&home, &module, requests().map(|(requests, _)| requests).unwrap_or_default())
        }
    }
}

fn list(home: &Path, mut requests: Vec<Request>) -> Result<Report> {
    let grants = Grants::read(home)?;
    requests.retain(|request| !grants.allow(request));
    let mut lines: Vec<_> = grants.all.iter().map(|grant| format!("Trusted: {}", describe(grant))).collect();
    for Request { module, version, origin, access, .. } in &requests {
        lines.push(format!("Not trusted: {module} {version}, {} from {origin}", access.kind()));
        lines.extend(access.abilities().iter().map(|ability| format!("  may {ability}")));
    }
    if lines.is_empty() {
        lines.push("You have granted nothing, and nothing here needs a grant".to_owned());
    }
    let waiting = |Request { module, version, origin, access, hash, .. }: &Request| json!({ "module": module, "version": version, "origin": origin, "hash": hash, "access": access, "may": access.abilities() });
    let json = json!({ "grants": grants.all, "untrusted": requests.iter().map(waiting).collect::<Vec<_>>() });
    Ok(Report { json, text: lines.join("\n") })
}

fn grant(home: &Path, requests: &[Request], scope: Scope) -> Result<Report> {
    let grants = requests.iter().map(|request| request.grant(scope)).collect::<Result<Vec<_>>>()?;
    Grants::add(home, &grants)?;
    let lines: Vec<_> = grants.iter().map(|grant| format!("Trusted: {}", describe(grant))).collect();
    let text = if lines.is_empty() { "Nothing needed a grant".to_owned() } else { lines.join("\n") };
    Ok(Report { json: json!({ "granted": grants }), text })
}

/// Also takes back a publisher's grant that was made for another module but lets this one run here.
fn revoke(home: &Path, module: &ModuleName, requests: Vec<Request>) -> Result<Report> {
    let request = requests.iter().find(|request| request.module == *module);
    let is_for = |grant: &mut Grant| grant.module == *module || request.is_some_and(|request| grant.allows(request));
    let revoked: Vec<_> = Grants::edit(home, |all| all.extract_if(.., is_for).collect())?;
    if revoked.is_empty() {
        return Err(Error::not_found(format!("`{module}` has no grant"))
            .with_hint("`mortise trust list` shows those that have"));
    }
    let lines: Vec<_> = revoked.iter().map(|grant| format!("Revoked: {} ({})", grant.module, grant.to)).collect();
    Ok(Report { json: json!({ "revoked": revoked }), text: lines.join("\n") })
}

fn describe(Grant { module, access, to }: &Grant) -> String {
    let abilities: String = access.abilities().iter().map(|ability| format!("\n  may {ability}")).collect();
    format!("{module}, as {}: {to}{abilities}", access.kind())
}
