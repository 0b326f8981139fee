//! `mortise compare`: one game and one recording, on two physics backends.

use std::fmt::Write;
use std::path::PathBuf;

use mortise_conformance::compare::{self, Comparison, Difference, Parting};
use mortise_manifest::ModuleName;
use mortise_player::paths;
use mortise_player::report::Report;
use mortise_sdk::api::log::Level;
use mortise_sdk::api::scenes::Scenes;
use mortise_sdk::physics::backend::Declaration;
use mortise_sdk::{Error, Result, contributions};

use super::session::Session;
use crate::trust::Consent;

/// How many ticks are played when nothing says.
const USUAL_TICKS: u64 = 600;

#[derive(clap::Args)]
pub struct Arguments {
    /// A project's folder, or a scene file
    path: PathBuf,
    /// A physics backend, bundled or locked
    first: ModuleName,
    /// The one to compare it with
    second: ModuleName,
    /// Take the player's actions from this recording
    #[arg(long, value_name = "FILE")]
    replay: Option<PathBuf>,
    /// How many ticks to play [default: the recording's length, or 600]
    #[arg(long, value_name = "N")]
    ticks: Option<u64>,
    /// How far apart an entity's two places may be
    #[arg(long, value_name = "METRES", default_value_t = 0.05, value_parser = distance)]
    tolerance: f32,
}

fn distance(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|metres: &f32| metres.is_finite() && *metres >= 0.0).ok_or("give 0 or more metres")
}

pub fn perform(arguments: &Arguments, consent: &Consent) -> Result<Report> {
    let (session, backends) = (Session::open(&arguments.path)?, [&arguments.first, &arguments.second]);
    let start = |backend: &ModuleName| {
        let kernel = session.start(&[], std::slice::from_ref(backend), consent, Some(Level::Warning))?;
        if contributions::read::<Declaration>(kernel.import()?)?.iter().all(|declared| *declared.module != **backend) {
            return Err(Error::invalid(format!("`{backend}` is not a physics backend"))
                .with_hint("`mortise search physics-backend` lists them"));
        }
        let scenes = kernel.import::<Scenes>()?;
        let scene = session.file.as_deref().map(paths::for_module).transpose()?.or(scenes.start_scene()?);
        scenes.open(&scene.ok_or_else(|| {
            Error::not_found("the project names no scene to start with").with_hint("give a scene file")
        })?)?;
        let length = arguments.replay.as_deref().map(|file| mortise_player::replay(&kernel, file)).transpose()?;
        Ok((kernel, length))
    };
    let ((first, length), (second, _)) = (start(backends[0])?, start(backends[1])?);
    let comparison =
        compare::play([&first, &second], arguments.ticks.or(length).unwrap_or(USUAL_TICKS), arguments.tolerance)?;
    let mut json = serde_json::to_value(&comparison)?;
    json["backends"] = serde_json::json!(backends);
    Ok(Report { json, text: describe(&comparison, backends, arguments.tolerance).map_err(Error::failed)? })
}

fn describe(
    comparison: &Comparison,
    [first, second]: [&ModuleName; 2],
    tolerance: f32,
) -> Result<String, std::fmt::Error> {
    let Comparison { ticks, step_ms: [one, other], entities, parted, differing_events, .. } = comparison;
    let (mut text, width) = (String::new(), first.len().max(second.len()));
    writeln!(text, "{:18}  {first:>width$}  {second:>width$}", format!("{ticks} ticks"))?;
    for (title, one, other) in
        [("median", one.median, other.median), ("mean", one.mean, other.mean), ("worst", one.worst, other.worst)]
    {
        writeln!(text, "{:18}  {one:>width$.3}  {other:>width$.3}", format!("{title} step, ms"))?;
    }
    for (kind, [one, other]) in &comparison.events {
        writeln!(text, "{kind:18}  {one:>width$}  {other:>width$}")?;
    }
    writeln!(text, "\nEntities that part by more than {tolerance} m: {parted} of {entities}")?;
    for Parting { id, name, tick, distance } in &comparison.first_parted {
        let end = distance.map_or("is destroyed on one".to_owned(), |distance| format!("ends {distance:.2} m apart"));
        writeln!(text, "  tick {tick}: `{name}` ({id}), which {end}")?;
    }
    write!(text, "\nEvents that differ: {differing_events}")?;
    for Difference { kind, entities, ticks } in &comparison.first_differing_events {
        let [one, other] = ticks.map(|tick| tick.map_or("never".to_owned(), |tick| format!("tick {tick}")));
        write!(text, "\n  {kind} of `{}`: {one}, against {other}", entities.join("` and `"))?;
    }
    Ok(text)
}
