//! From text to a [`Map`]. The dialect is told face by face.

use mortise_sdk::glam::{DVec2, DVec3};
use mortise_sdk::{Error, Result, log};
use mortise_solids::records::Patch;
use mortise_solids::{Face, from_map};

use crate::{Entity, Map, Part};

const MOST_CONTROL_POINTS: f64 = 1023.0;

pub fn map(bytes: &[u8]) -> Result<Map> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let (text, latin_1) = str::from_utf8(bytes)
        .map_or_else(|_| (bytes.iter().copied().map(char::from).collect(), true), |text| (text.to_owned(), false));
    let lines = text.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty());
    let header =
        lines.take_while(|line| line.starts_with("//") && !line.starts_with("// entity")).map(str::to_owned).collect();
    if text.contains("//TX1") || text.contains("//TX2") {
        log::warn!(
            "the map's faces are textured by QuArK's three points, which are not used: their textures may be out of line"
        );
    }
    let (mut reader, mut entities) = (Reader { text: &text, at: 0 }, Vec::new());
    while reader.peek().is_some() || entities.is_empty() {
        entities.push(reader.entity()?);
    }
    Ok(Map { header, latin_1, entities })
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Reader<'a> {
    /// The next character after white space and comments.
    fn peek(&mut self) -> Option<char> {
        loop {
            let rest =
                self.text[self.at..].trim_start_matches(|it: char| it.is_whitespace() || it == '\0' || it == '\x1a');
            self.at = self.text.len() - rest.len();
            if !rest.starts_with("//") && !rest.starts_with(';') {
                return rest.chars().next();
            }
            self.at += rest.find(['\r', '\n']).unwrap_or(rest.len());
        }
    }

    fn error(&self, message: &str, hint: &str) -> Error {
        let before = self.text[..self.at].replace("\r\n", "\n");
        let column = before.rsplit(['\r', '\n']).next().unwrap_or_default().chars().count() + 1;
        Error::invalid(format!("line {}, column {column}: {message}", before.matches(['\r', '\n']).count() + 1))
            .with_hint(hint)
    }

    fn expected(&self, wanted: &str) -> Error {
        match self.text[self.at..].split_whitespace().next() {
            Some(word) => {
                let found = String::from_iter(word.chars().take(24));
                self.error(
                    &format!("{wanted} was expected, and not `{}`", found.escape_debug()),
                    "correct the map there, or export it again",
                )
            }
            None => self.error(
                &format!("the file ends where {wanted} was expected"),
                "it is empty or cut short: copy or export it again",
            ),
        }
    }

    fn takes(&mut self, mark: char) -> bool {
        let is_there = self.peek() == Some(mark);
        self.at += usize::from(is_there);
        is_there
    }

    fn take(&mut self, mark: char) -> Result<()> {
        if self.takes(mark) { Ok(()) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    /// The text up to white space or one of `ends`, without taking it.
    fn word(&mut self, ends: &[char]) -> &'a str {
        self.peek();
        let rest = &self.text[self.at..];
        &rest[..rest.find(|it: char| it.is_whitespace() || ends.contains(&it)).unwrap_or(rest.len())]
    }

    fn number(&mut self) -> Result<f64> {
        let word = self.word(&['(', ')', '[', ']', '}', '/']);
        let number =
            word.parse().ok().filter(|number: &f64| number.is_finite()).ok_or_else(|| self.expected("a number"))?;
        self.at += word.len();
        Ok(number)
    }

    fn numbers<const N: usize>(&mut self, marks: Option<(char, char)>) -> Result<[f64; N]> {
        marks.map_or(Ok(()), |(open, _)| self.take(open))?;
        let mut numbers = [0.0; N];
        numbers.iter_mut().try_for_each(|number| self.number().map(|read| *number = read))?;
        marks.map_or(Ok(()), |(_, close)| self.take(close)).map(|()| numbers)
    }

    /// Any numbers that follow, as they are written.
    fn flags(&mut self) -> Result<String> {
        let mut flags = Vec::new();
        while self.peek().is_some_and(|next| next.is_ascii_digit() || next == '-') {
            let start = self.at;
            self.number()?;
            flags.push(&self.text[start..self.at]);
        }
        Ok(flags.join(" "))
    }

    /// `\"` is a quote, unless the line or the entity ends there. No other backslash means anything.
    fn quoted(&mut self) -> Result<String> {
        self.take('"')?;
        let rest = &self.text[self.at..];
        let is_last = |after: &str| {
            after.trim_start_matches([' ', '\t']).chars().next().is_none_or(|next| "\r\n}".contains(next))
        };
        let end = rest
            .match_indices('"')
            .map(|(at, _)| at)
            .find(|at| !rest[..*at].ends_with('\\') || is_last(&rest[at + 1..]));
        let end = end.ok_or_else(|| self.error("this text has no closing quote", "add one"))?;
        self.at += end + 1;
        Ok(rest[..end].replace("\\\"", "\""))
    }

    fn texture(&mut self) -> Result<String> {
        if self.peek().ok_or_else(|| self.expected("a texture"))? == '"' {
            return self.quoted();
        }
        let name = self.word(&[]);
        self.at += name.len();
        Ok(name.to_owned())
    }

    fn entity(&mut self) -> Result<Entity> {
        let mut entity = Entity::default();
        self.take('{')?;
        while !self.takes('}') {
            match self.peek() {
                Some('"') => entity.keys.push((self.quoted()?, self.quoted()?)),
                Some('{') => entity.parts.push(self.part()?),
                _ => return Err(self.expected("a key in quotes, a brush or `}`")),
            }
        }
        Ok(entity)
    }

    fn part(&mut self) -> Result<Part> {
        self.take('{')?;
        let kind = self.word(&['{', '(', '}']);
        match kind {
            "" => return self.faces(false),
            "brushDef" | "patchDef2" => self.at += kind.len(),
            "brushDef3" | "patchDef3" => {
                return Err(self.error(&format!("`{kind}` is Doom 3's, and is not read"), "export the map for Quake 3"));
            }
            _ => return Err(self.expected("a face")),
        }
        self.take('{')?;
        let part = if kind == "brushDef" { self.faces(true)? } else { self.patch()? };
        self.take('}').map(|()| part)
    }

    fn faces(&mut self, has_matrices: bool) -> Result<Part> {
        const ROUND: Option<(char, char)> = Some(('(', ')'));
        let mut faces = Vec::new();
        while !self.takes('}') {
            let points =
                [self.numbers(ROUND)?, self.numbers(ROUND)?, self.numbers(ROUND)?].map(|point| from_map(point.into()));
            let mut face = Face { points, scale: DVec2::ONE, ..Face::default() };
            if has_matrices {
                self.take('(')?;
                face.matrix = Some([self.numbers(ROUND)?.into(), self.numbers(ROUND)?.into()]);
                self.take(')')?;
            }
            face.texture = self.texture()?;
            if !has_matrices {
                if self.peek() == Some('[') {
                    let rows = [self.numbers(Some(('[', ']')))?, self.numbers(Some(('[', ']')))?];
                    (face.axes, face.offset) =
                        (Some(rows.map(|[x, y, z, _]| from_map(DVec3::new(x, y, z)))), rows.map(|row| row[3]).into());
                } else {
                    face.offset = self.numbers(None)?.into();
                }
                (face.rotation, face.scale) = (self.number()?, self.numbers(None)?.into());
            }
            faces.push(Face { flags: self.flags()?, ..face });
        }
        Ok(Part::Brush(faces))
    }

    fn patch(&mut self) -> Result<Part> {
        let texture = self.texture()?;
        self.take('(')?;
        let counts: [f64; 2] = self.numbers(None)?;
        if counts.iter().any(|count| count % 2.0 != 1.0 || !(3.0..=MOST_CONTROL_POINTS).contains(count)) {
            return Err(
                self.error("a patch's sides must have an odd number of points, from 3 to 1023", "export the map again")
            );
        }
        let (flags, mut rows) = (self.flags()?, Vec::new());
        self.take(')').and_then(|()| self.take('('))?;
        for _ in 0..counts[0] as usize {
            self.take('(')?;
            let point = |_| {
                self.numbers(Some(('(', ')'))).map(|[x, y, z, u, v]| (from_map(DVec3::new(x, y, z)), DVec2::new(u, v)))
            };
            rows.push((0..counts[1] as usize).map(point).collect::<Result<_>>()?);
            self.take(')')?;
        }
        self.take(')')
            .and_then(|()| self.take('}'))
            .map(|()| Part::Patch(Patch { texture, rows, flags, ..Patch::default() }))
    }
}
