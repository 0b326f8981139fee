//! The subcommands that modules declare: `mortise WORD SCENE ...` opens the scene and runs one command on it.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{Arg, ArgAction, ArgMatches, Args, FromArgMatches};
use mortise_player::paths;
use mortise_player::report::{self, Failure, Report};
use mortise_registry::Project;
use mortise_sdk::contributions::{self, Command, Field, FieldType};
use mortise_sdk::{Context, Result};
use serde_json::{Map, Value};

use super::modules::Limits;
use super::session::Session;
use crate::script::Script;
use crate::trust::Consent;

const SCENE: &str = "SCENE";

/// None if no module claims the first word.
pub fn run(words: &[OsString]) -> Option<ExitCode> {
    let word = words.first()?.to_str()?;
    let scene = words[1..].iter().map(Path::new).find(|path| path.exists());
    let command = declared(scene).ok()?.into_iter().find(|command| command.subcommand.as_deref() == Some(word))?;
    let given = usage(&command, word).get_matches_from(words);
    let (consent, limits) = Consent::from_arg_matches(&given).ok().zip(Limits::from_arg_matches(&given).ok())?;
    limits.impose();
    Some(report::finish(perform(&command, &given, &consent), given.get_flag("json")))
}

/// The commands of the project that a file is in, or else of the working directory's.
fn declared(file: Option<&Path>) -> Result<Vec<Command>> {
    let here = paths::absolute(Path::new("."))?;
    let nearest = || Project::find(&here).map_or_else(|| Session::without_project(&here), Session::of_project);
    let kernel = file.map_or_else(nearest, Session::open)?.start(
        &[mortise_manifest::Facility::Editor],
        &[],
        &Consent::default(),
        None,
    )?;
    Ok(contributions::read::<Command>(kernel.import()?)?.into_iter().map(|command| command.value).collect())
}

fn usage(command: &Command, word: &str) -> clap::Command {
    let argument = |field: &Field| {
        let argument = Arg::new(field.name.clone()).help(field.description.clone());
        match field.kind {
            _ if field.default.is_none() && !field.optional => {
                argument.required(true).value_name(field.name.to_uppercase())
            }
            FieldType::Bool => argument.long(field.name.clone()).action(ArgAction::SetTrue),
            _ => argument.long(field.name.clone()).allow_hyphen_values(true),
        }
    };
    let usage = Limits::augment_args(Consent::augment_args(clap::Command::new(word.to_owned())));
    usage
        .bin_name(format!("mortise {word}"))
        .about(command.description.clone())
        .arg(Arg::new(SCENE).required(true).help("A project's folder, or a scene in any format"))
        .arg(Arg::new("json").long("json").action(ArgAction::SetTrue).help("Print the result as one JSON value"))
        .args(command.arguments.iter().map(argument))
}

fn perform(command: &Command, given: &ArgMatches, consent: &Consent) -> std::result::Result<Report, Failure> {
    let mut arguments = Map::new();
    for field in &command.arguments {
        let value = match (field.kind, given.try_get_one::<String>(&field.name).ok().flatten()) {
            (FieldType::Bool, None) if given.get_flag(&field.name) => Value::Bool(true),
            (_, None) => continue,
            (FieldType::Asset, Some(path)) => paths::for_module(Path::new(path))?.into(),
            (FieldType::Text | FieldType::Choice | FieldType::Entity, Some(text)) => text.as_str().into(),
            (_, Some(text)) => {
                let value = serde_json::from_str(text).or_else(|_| serde_json::from_str(&format!("[{text}]")));
                value.within(format_args!("`--{}`", field.name))?
            }
        };
        arguments.insert(field.name.clone(), value);
    }
    let session = Session::open(Path::new(given.get_one::<String>(SCENE).map_or(".", String::as_str)))?;
    let script = Script::without_pictures(&session, consent)?;
    let answer = script.run(&command.name, &arguments).map_err(|error| script.failure(error))?;
    Ok(if let Value::Object(figures) = answer {
        Report::of_figures(figures)
    } else {
        Report { text: answer.to_string(), json: answer }
    })
}
