//! Making a module's source folder from a template.
//!
//! A scaffold is laid down from three folders of `sdk/templates`, each over the last: `common`,
//! `LANGUAGE/common` and `LANGUAGE/TEMPLATE`. The template `data` has no language, and is the folder
//! `data`. A file replaces an earlier one of its name, except that `.gitignore` grows. A leading `dot-`
//! in a name becomes `.`, and `ci-steps.yml` is no file of its own: it fills `{{ci-steps}}`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use mortise_manifest::ModuleName;
use mortise_registry::mortise_version;
use mortise_sdk::{Context, Error, Result};

use crate::languages::{self, Language};

/// Each file below `sdk/templates`: its path there, and its text.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/templates.rs"));
const COMMON: &str = "common";
const DATA: &str = "data";
const CI_STEPS: &str = "ci-steps.yml";
/// The publisher of a module that is named after its folder.
const NO_PUBLISHER: &str = "local";

/// The module to make.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The template's name.
    pub template: String,
    /// Rust, if absent.
    pub language: Option<String>,
    /// It is to be built as a native library rather than as a component.
    pub native: bool,
    /// Made from the folder's name, if absent.
    pub name: Option<ModuleName>,
}

/// Makes a module in the absolute `folder`, which must be absent or empty, and gives its name.
pub fn create(folder: &Path, request: &Request) -> Result<ModuleName> {
    let language = choose_language(request)?;
    let name = request.name.clone().map_or_else(|| name_of_folder(folder), Ok)?;
    let was_there = folder.exists();
    // A fresh `git init` holds nothing that could be lost.
    let is_empty = |mut entries: fs::ReadDir| entries.all(|entry| entry.is_ok_and(|entry| entry.file_name() == ".git"));
    if was_there && !fs::read_dir(folder).is_ok_and(is_empty) {
        return Err(Error::invalid(format!("{} already exists, and is not an empty folder", folder.display()))
            .with_hint("choose another folder"));
    }
    let write = |(path, text): (String, String)| {
        let file = folder.join(path);
        let written = fs::create_dir_all(file.parent().unwrap_or(folder)).and_then(|()| fs::write(&file, text));
        written.within(format_args!("cannot write {}", file.display())).with_hint("choose another folder")
    };
    let made = render(request, language, &name).into_iter().try_for_each(write);
    let made = made.and_then(|()| language.map_or(Ok(()), |language| language.prepare(folder)));
    if made.is_err() && !was_there {
        // The error that matters is the first.
        let _ = fs::remove_dir_all(folder);
    }
    made.map(|()| name)
}

/// The names of a language's templates, sorted.
fn templates_of(language: &dyn Language) -> Vec<&'static str> {
    let in_language = FILES.iter().filter_map(|(path, _)| path.strip_prefix(language.name())?.strip_prefix('/'));
    let mut names: Vec<_> = in_language.filter_map(|path| Some(path.split_once('/')?.0)).collect();
    names.retain(|name| *name != COMMON);
    names.dedup();
    names
}

/// None for the template that has no code.
fn choose_language(request: &Request) -> Result<Option<&'static dyn Language>> {
    let Request { template, native, .. } = request;
    let wanted = request.language.as_deref().unwrap_or("rust");
    let problem = match languages::ALL.into_iter().find(|language| language.name() == wanted) {
        _ if template == DATA && request.language.is_none() && !native => return Ok(None),
        _ if template == DATA => {
            "the template `data` has no code, so it takes neither --language nor --native".to_owned()
        }
        None => format!("there is no language `{wanted}`"),
        Some(language) if !templates_of(language).contains(&template.as_str()) => {
            format!("there is no template `{template}` for {wanted}")
        }
        Some(language) if *native && !language.has_native_form() => format!("a module in {wanted} has no native form"),
        found => return Ok(found),
    };
    let offer = |language: &dyn Language| {
        let native = if language.has_native_form() { " [--native]" } else { "" };
        format!("\n    --template {} --language {}{native}", templates_of(language).join("|"), language.name())
    };
    let offers: String =
        languages::ALL.into_iter().filter(|found| !templates_of(*found).is_empty()).map(offer).collect();
    Err(Error::invalid(problem).with_hint(format!("choose one of these:\n    --template {DATA}{offers}")))
}

fn name_of_folder(folder: &Path) -> Result<ModuleName> {
    let own = folder.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let words: Vec<_> =
        own.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    format!("{NO_PUBLISHER}/{}", words.join("-")).parse().map_err(|_| {
        Error::invalid(format!("no module name can be made from the folder's name, `{own}`"))
            .with_hint("give one, such as --name acme/my-tool")
    })
}

/// The scaffold's files, by path.
fn render(request: &Request, language: Option<&dyn Language>, name: &ModuleName) -> BTreeMap<String, String> {
    let own_layers = match language.map(Language::name) {
        Some(language) => vec![format!("{language}/{COMMON}/"), format!("{language}/{}/", request.template)],
        None => vec![format!("{DATA}/")],
    };
    let mut files = BTreeMap::<String, String>::new();
    for layer in [format!("{COMMON}/")].into_iter().chain(own_layers) {
        for (path, text) in FILES.iter().filter_map(|(path, text)| Some((path.strip_prefix(&layer)?, text))) {
            let path = format!("/{path}").replace("/dot-", "/.").split_off(1);
            let earlier = files.remove(&path).filter(|_| path == ".gitignore");
            files.insert(path, earlier.unwrap_or_default() + text);
        }
    }
    let steps = files.remove(CI_STEPS).unwrap_or_default();
    let steps: String = steps.lines().map(|line| format!("      {line}").trim_end().to_owned() + "\n").collect();
    let values = placeholders(name, request.native);
    for text in files.values_mut() {
        let with_steps = text.replace("{{ci-steps}}\n", &steps);
        *text = values.iter().fold(with_steps, |text, (key, value)| text.replace(&format!("{{{{{key}}}}}"), value));
    }
    files
}

/// What stands for each `{{key}}`. For `acme/my-tool`, the first six are `acme/my-tool`, `acme-my-tool`,
/// `my-tool`, `my_tool`, `MyTool` and `My Tool`.
fn placeholders(name: &ModuleName, native: bool) -> [(&'static str, String); 9] {
    let short = name.rsplit('/').next().unwrap_or(name);
    let words = short.split('-').filter_map(|word| word.split_at_checked(1));
    let capitalised: Vec<_> = words.map(|(first, rest)| first.to_uppercase() + rest).collect();
    [
        ("name", name.to_string()),
        ("slug", name.replace('/', "-")),
        ("short", short.to_owned()),
        ("snake", short.replace('-', "_")),
        ("type", capitalised.concat()),
        ("title", capitalised.join(" ")),
        ("mortise-version", mortise_version().to_string()),
        ("native", native.to_string()),
        ("component", (!native).to_string()),
    ]
}

#[cfg(test)]
mod tests {
    use mortise_manifest::Manifest;

    use super::*;

    #[test]
    fn every_template_is_whole_and_has_no_placeholder_left() {
        let name: ModuleName = "acme/my-tool".parse().unwrap();
        let coded =
            languages::ALL.into_iter().flat_map(|it| templates_of(it).into_iter().map(move |name| (Some(it), name)));
        for (language, template) in coded.chain([(None, DATA)]) {
            let files = render(&Request { template: template.into(), ..Request::default() }, language, &name);
            let place = format!("{:?} {template}", language.map(Language::name));
            assert_eq!(Manifest::parse(&files[Manifest::FILE]).unwrap().name, name, "{place}");
            assert!(files.contains_key("README.md") && files.contains_key(".github/workflows/ci.yml"), "{place}");
            assert!(files[".gitignore"].lines().any(|line| line == ".mortise/"), "{place}");
            for (path, text) in &files {
                assert!(!text.replace("${{", "").contains("{{"), "{place}: {path}");
            }
        }
    }

    #[test]
    fn a_folder_gives_a_name_where_it_can() {
        assert_eq!(&*name_of_folder(Path::new("/x/My Cool_tool 2")).unwrap(), "local/my-cool-tool-2");
        assert!(name_of_folder(Path::new("/x/3d")).unwrap_err().hint.contains("--name"));
    }
}
