//! Fonts from the system, for scripts that the embedded ones lack. One is looked for only when such a
//! character first shows.

use std::collections::HashSet;
use std::process::Command;

use egui::epaint::text::{FontInsert, FontPriority, InsertFontFamily};
use egui::{Context, FontData, FontFamily};

use crate::theme;

/// The embedded fonts have Latin, Greek and Cyrillic, which end here.
const FIRST_FOREIGN: char = '\u{530}';
/// Each may take tens of megabytes.
const MOST_FONTS: usize = 6;
/// For systems with no fontconfig. Each is tried once, in this order.
const USUAL: &[&str] = &[
    "C:/Windows/Fonts/msyh.ttc",
    "C:/Windows/Fonts/malgun.ttf",
    "C:/Windows/Fonts/segoeui.ttf",
    "/System/Library/Fonts/Supplemental/Arial Unicode.ttf",
    "/usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc",
];

#[derive(Default)]
pub struct Fallbacks {
    /// Letters that have been recorded since the last look.
    wanted: Vec<char>,
    /// Blocks of 256 code points that have been looked into.
    tried: HashSet<u32>,
    loaded: HashSet<String>,
}

impl Fallbacks {
    pub fn note(&mut self, text: &str) {
        if !text.is_ascii() {
            let is_new = |letter: &char| {
                *letter >= FIRST_FOREIGN && letter.is_alphabetic() && self.tried.insert(u32::from(*letter) >> 8)
            };
            self.wanted.extend(text.chars().filter(is_new));
        }
    }

    /// Call it in a pass. It adds at most one font, which shows from the next.
    pub fn load(&mut self, context: &Context) {
        self.wanted.retain(|letter| !context.fonts_mut(|fonts| fonts.has_glyph(&theme::BODY, *letter)));
        let Some(letter) = self.wanted.pop().filter(|_| self.loaded.len() < MOST_FONTS) else { return };
        let matched = Command::new("fc-match")
            .args(["--format=%{file}", &format!("sans:charset={:x}", u32::from(letter))])
            .output();
        let matched = matched.ok().and_then(|output| String::from_utf8(output.stdout).ok());
        let mut untried = matched
            .into_iter()
            .chain(USUAL.iter().map(|path| (*path).to_owned()))
            .filter(|path| !self.loaded.contains(path));
        // egui gives up on anything but an outline font.
        let is_outline = |bytes: &Vec<u8>| [b"ttcf", b"OTTO", b"\0\x01\0\0"].iter().any(|tag| bytes.starts_with(*tag));
        let Some((bytes, path)) = untried.find_map(|path| Some((std::fs::read(&path).ok().filter(is_outline)?, path)))
        else {
            return;
        };
        let families = [FontFamily::Proportional, FontFamily::Monospace, theme::strong(1.0).family];
        let families = families.map(|family| InsertFontFamily { family, priority: FontPriority::Lowest });
        context.add_font(FontInsert::new(&path, FontData::from_owned(bytes), families.into()));
        context.request_repaint();
        self.loaded.insert(path);
        self.wanted.push(letter);
    }
}
