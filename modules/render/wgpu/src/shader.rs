//! Checking other people's WGSL, with errors that name a place in their own files.

use mortise_sdk::{Error, Result};
use wgpu::naga::{self, Span};

/// Far more than any shader needs.
const MOST_BYTES: usize = 1 << 20;

/// Named texts, followed by the renderer's own.
pub struct Source {
    pub text: String,
    /// Each file's name, and where it starts and ends in `text`.
    files: Vec<(String, usize, usize)>,
}

pub struct Parsed {
    pub module: naga::Module,
    pub info: naga::valid::ModuleInfo,
}

impl Source {
    pub fn join<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>, prelude: &str) -> Result<Self> {
        let mut source = Self { text: String::new(), files: Vec::new() };
        for (name, text) in files {
            let start = source.text.len();
            if start + text.len() > MOST_BYTES {
                return Err(Error::limit(format!("{name}: a shader may have {MOST_BYTES} bytes")));
            }
            source.text.extend([text.trim_start_matches('\u{feff}'), "\n"]);
            source.files.push((name.to_owned(), start, source.text.len()));
        }
        source.text.push_str(prelude);
        Ok(source)
    }

    /// `FILE:LINE:COLUMN` of a span, unless it is in the renderer's own text.
    pub fn place(&self, span: Span) -> Option<String> {
        let at = span.to_range()?.start;
        let (name, start, _) = self.files.iter().find(|(_, start, end)| (*start..*end).contains(&at))?;
        let before = self.text.get(*start..at)?;
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count();
        Some(format!("{name}:{}:{}", before.matches('\n').count() + 1, column + 1))
    }

    /// An error at the first of `spans` that is in a file. With none, the last file is blamed.
    pub fn error(&self, spans: impl IntoIterator<Item = Span>, message: impl std::fmt::Display) -> Error {
        let last = || self.files.last().map(|(name, ..)| format!("{name}, at its end"));
        let place = spans.into_iter().find_map(|span| self.place(span)).or_else(last).unwrap_or_default();
        Error::invalid(format!("{place}: {message}")).with_hint("correct the shader")
    }

    pub fn parse(&self) -> Result<Parsed> {
        let module = naga::front::wgsl::parse_str(&self.text).map_err(|error| {
            // What is left open in a file goes wrong in the text after it, whose words would only confuse.
            let is_own = error.labels().any(|(span, _)| self.place(span).is_some());
            let doubt = if is_own { "" } else { "something is unfinished, or has the wrong signature: " };
            self.error(error.labels().map(|(span, _)| span), format_args!("{doubt}{}", error.message()))
        })?;
        let mut validator =
            naga::valid::Validator::new(naga::valid::ValidationFlags::all(), naga::valid::Capabilities::default());
        let info = validator.validate(&module).map_err(|error| {
            let first: &dyn std::error::Error = error.as_inner();
            let causes =
                Vec::from_iter(std::iter::successors(Some(first), |cause| cause.source()).map(ToString::to_string));
            // The last span is the narrowest.
            self.error(Vec::from_iter(error.spans().map(|(span, _)| *span)).into_iter().rev(), causes.join(": "))
        })?;
        Ok(Parsed { module, info })
    }

    /// The bindings that the files themselves declare.
    pub fn bindings<'a>(
        &self,
        parsed: &'a Parsed,
    ) -> impl Iterator<Item = (naga::Handle<naga::GlobalVariable>, &'a naga::GlobalVariable, Span)> {
        let globals = &parsed.module.global_variables;
        let all = globals.iter().map(|(handle, global)| (handle, global, globals.get_span(handle)));
        all.filter(|(_, global, span)| global.binding.is_some() && self.place(*span).is_some())
    }
}
