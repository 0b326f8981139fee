//! The X server, and the tool that sends it input.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use image::{Rgba, RgbaImage};
use mortise_sdk::{Context, Error, Result};

use super::Process;

const INSTALL: &str = "on Debian or Ubuntu: sudo apt install xvfb xdotool";

pub struct Screen {
    server: Process,
    display: String,
    /// The frame buffer, which the server keeps in a file.
    pixels: PathBuf,
}

impl Screen {
    pub fn start(folder: &Path, width: u32, height: u32) -> Result<Self> {
        let child = Command::new("Xvfb")
            .args(["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-nocursor", "-r"])
            .args(["-screen", "0", &format!("{width}x{height}x24"), "-fbdir"])
            .arg(folder)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(fs::File::create(folder.join("server.txt"))?)
            .spawn();
        let mut server = Process(child.within("Xvfb").with_hint(INSTALL)?);
        let mut number = String::new();
        if let Some(output) = server.0.stdout.as_mut() {
            BufReader::new(output).read_line(&mut number)?;
        }
        if number.trim().is_empty() {
            let said = fs::read_to_string(folder.join("server.txt"))?;
            return Err(Error::failed(format!("Xvfb did not start: {said}")));
        }
        Ok(Self { server, display: format!(":{}", number.trim()), pixels: folder.join("Xvfb_screen0") })
    }

    pub fn display(&self) -> &str {
        &self.display
    }

    /// Runs xdotool and returns what it printed.
    pub fn xdotool(&self, arguments: &[&str]) -> Result<String> {
        let mut command = Command::new("xdotool");
        command.args(arguments).env("DISPLAY", &self.display).env("LC_ALL", "C.UTF-8");
        let output = command.output().within("xdotool").with_hint(INSTALL)?;
        if !output.status.success() {
            return Err(Error::failed(format!("xdotool {arguments:?}: {}", String::from_utf8_lossy(&output.stderr))));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// Reads the frame buffer: an XWD header of big-endian words, a palette, then BGRX rows.
    pub fn capture(&self) -> Result<RgbaImage> {
        const PALETTE_ENTRY: usize = 12;
        let bytes = fs::read(&self.pixels)?;
        let words = bytes.as_chunks::<4>().0;
        let word = |index: usize| words.get(index).map_or(0, |word| u32::from_be_bytes(*word));
        let (width, height, stride) = (word(4), word(5), word(12) as usize);
        let start = word(0) as usize + word(19) as usize * PALETTE_ENTRY;
        if word(11) != 32 || bytes.len() < start + stride * height as usize {
            return Err(Error::invalid("the X server's frame buffer is not a 32-bit XWD picture"));
        }
        Ok(RgbaImage::from_fn(width, height, |x, y| {
            let at = start + y as usize * stride + x as usize * 4;
            Rgba([bytes[at + 2], bytes[at + 1], bytes[at], 255])
        }))
    }
}

impl Drop for Screen {
    /// Asks the server to end, so that it removes its socket; killing it would leave that behind.
    fn drop(&mut self) {
        let asked = Command::new("sh").args(["-c", "kill \"$0\"", &self.server.0.id().to_string()]).status();
        if asked.is_ok_and(|status| status.success()) {
            let _ = self.server.0.wait();
        }
    }
}
