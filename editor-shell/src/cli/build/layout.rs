//! Where a game's files go on each system.

use std::io::Cursor;
use std::path::Path;

use image::imageops::FilterType;
use image::{ImageFormat, ImageReader};
use mortise_registry::archive;
use mortise_sdk::{Context, Error, Result};

const LONGEST_NAME: usize = 60;
/// Folders that a game may have beside its program, which then cannot have the same name.
const FOLDERS: [&str; 3] = ["assets", "lib", "storage"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum System {
    Windows,
    Mac,
    Unix,
}

impl System {
    pub fn of(target: &str) -> Self {
        let has = |word| target.split('-').any(|part| part == word);
        match (has("windows"), has("darwin")) {
            (true, _) => Self::Windows,
            (_, true) => Self::Mac,
            _ => Self::Unix,
        }
    }

    pub fn program_suffix(self) -> &'static str {
        if self == Self::Windows { ".exe" } else { "" }
    }
}

/// Paths are from the output folder, with `/`.
pub struct Layout {
    /// The game's name, as a file's.
    pub name: String,
    pub program: String,
    /// The `Contents` of a macOS application.
    contents: Option<String>,
}

impl Layout {
    pub fn new(name: &str, target: &str) -> Self {
        let (name, system) = (file_name(name), System::of(target));
        let contents = (system == System::Mac).then(|| format!("{name}.app/Contents"));
        let program = match &contents {
            Some(contents) => format!("{contents}/MacOS/{name}"),
            None => format!("{name}{}", system.program_suffix()),
        };
        Self { name, program, contents }
    }

    /// The place of a file of the game's data folder.
    pub fn data(&self, path: &str) -> String {
        self.contents.as_ref().map_or(path.to_owned(), |contents| format!("{contents}/Resources/{path}"))
    }

    /// The files that the system itself reads.
    pub fn wrapping(&self, title: &str, icon: Option<&Path>) -> Result<Vec<(String, Vec<u8>)>> {
        let Some(contents) = &self.contents else { return Ok(Vec::new()) };
        let identifier = self.name.to_lowercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
        let identifier = format!("game.mortise.{identifier}");
        let mut keys = vec![
            ("CFBundleDisplayName", title),
            ("CFBundleExecutable", &self.name),
            ("CFBundleIdentifier", &identifier),
            ("CFBundleInfoDictionaryVersion", "6.0"),
            ("CFBundleName", &self.name),
            ("CFBundlePackageType", "APPL"),
        ];
        let mut files = Vec::new();
        if let Some(icon) = icon {
            keys.push(("CFBundleIconFile", "Game.icns"));
            files.push((self.data("Game.icns"), icns(icon).within(icon.display())?));
        }
        files.push((format!("{contents}/Info.plist"), property_list(&keys).into_bytes()));
        Ok(files)
    }
}

/// The nearest thing to `name` that names a file on every system.
fn file_name(name: &str) -> String {
    let is_fit = |letter: char| letter.is_alphanumeric() || " _-'()+,".contains(letter);
    let plain: String =
        name.chars().take(LONGEST_NAME).map(|letter| if is_fit(letter) { letter } else { '-' }).collect();
    match plain.trim_matches([' ', '-']) {
        "" => "game".to_owned(),
        name if archive::is_plain_path(name) && !FOLDERS.contains(&name.to_lowercase().as_str()) => name.to_owned(),
        name => format!("{name}-game"),
    }
}

fn property_list(keys: &[(&str, &str)]) -> String {
    let escaped = |text: &str| {
        text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace(char::is_control, " ")
    };
    let entry = |(key, value): &(&str, &str)| format!("  <key>{key}</key><string>{}</string>\n", escaped(value));
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<plist version=\"1.0\">\n<dict>\n{}  \
         <key>NSHighResolutionCapable</key><true/>\n</dict>\n</plist>\n",
        keys.iter().map(entry).collect::<String>()
    )
}

/// An icon file is a chunk of chunks. Each starts with a tag and its whole length, and `ic09` is a
/// PNG of 512 pixels square.
fn icns(icon: &Path) -> Result<Vec<u8>> {
    let image = ImageReader::open(icon)?.with_guessed_format()?.decode().map_err(Error::invalid)?;
    let mut png = Cursor::new(Vec::new());
    let square = image.resize_to_fill(512, 512, FilterType::Lanczos3).into_rgba8();
    square.write_to(&mut png, ImageFormat::Png).map_err(Error::failed)?;
    let chunk = |tag: &[u8; 4], body: &[u8]| [tag, &(body.len() as u32 + 8).to_be_bytes(), body].concat();
    Ok(chunk(b"icns", &chunk(b"ic09", png.get_ref())))
}

#[test]
fn any_name_gives_a_portable_file_name() {
    let names = ["Zoë's Game", "../a: b?", "", "CON", "Assets"].map(file_name);
    assert_eq!(names, ["Zoë's Game", "a- b", "game", "CON-game", "Assets-game"]);
}
