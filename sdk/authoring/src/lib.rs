//! What `mortise module` does: makes a module from a template, builds its package, and tests it in
//! the real kernel.
//!
//! It publishes nothing and prints no results; the tools that it runs write to stderr. Each language
//! is one [`languages::Language`] and one folder of `sdk/templates`.

pub mod build;
pub mod checks;
pub mod interfaces;
pub mod languages;
pub mod scaffold;
pub mod sdk;
pub mod toolchain;
pub mod tools;
mod trial;

/// The known word that `word` is most likely a slip for, if any is close.
fn nearest<T: AsRef<str>>(word: &str, known: impl IntoIterator<Item = T>) -> Option<T> {
    let scored = known.into_iter().map(|known| (strsim::damerau_levenshtein(word, known.as_ref()), known));
    scored.filter(|(distance, _)| *distance <= 2).min_by_key(|(distance, _)| *distance).map(|(_, known)| known)
}
