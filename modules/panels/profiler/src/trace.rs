//! The Trace Event format, which Perfetto and Chrome's own viewer open.

use mortise_sdk::serde_json::{Value, json};

use crate::recording::Sample;
use crate::spans::{Labels, Span};

/// A span in whole nanoseconds, so that its bounds compare exactly.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Slice {
    start: u64,
    end: u64,
    zone: bool,
}

pub fn print<'a>(spans: &[Span], labels: &Labels, samples: impl Iterator<Item = &'a Sample>) -> String {
    let slice = |span: &Span| Slice {
        start: nanoseconds(span.start),
        end: nanoseconds(span.end()),
        zone: labels.get(span.label).zone,
    };
    let mut slices: Vec<_> = spans.iter().map(slice).collect();
    nest(&mut slices);
    // Viewers want each span before those inside it, which ended earlier.
    let mut order: Vec<_> = (0..spans.len()).rev().collect();
    order.sort_by_key(|index| slices[*index].start);

    let heads: Vec<_> = labels
        .iter()
        .map(|label| {
            let name = Value::from(format!("{} {}", label.module, label.name));
            format!(r#"{{"name":{name},"cat":"{}","ph":"X""#, if label.zone { "zone" } else { "call" })
        })
        .collect();
    let title = |what, name| json!({ "name": what, "ph": "M", "pid": 1, "tid": 1, "args": { "name": name } });
    let mut text =
        format!("{{\"traceEvents\":[\n{},\n{}", title("process_name", "Mortise"), title("thread_name", "main"));
    for index in order {
        let (Slice { start, end, .. }, span) = (slices[index], &spans[index]);
        let (head, time, length) = (&heads[span.label as usize], microseconds(start), microseconds(end - start));
        let failure = if span.failed == 0 { "" } else { r#","args":{"failed":true}"# };
        text += &format!(",\n{head},\"pid\":1,\"tid\":1,\"ts\":{time},\"dur\":{length}{failure}}}");
    }
    let earliest = spans.first().map_or(0.0, |span| span.start);
    for sample in samples.filter(|sample| sample.time >= earliest) {
        let time = microseconds(nanoseconds(sample.time));
        for figure in sample.counters.iter().chain(&sample.memory).filter(|figure| figure.value.is_finite()) {
            let name = format!("{} {}", figure.module, figure.name);
            let event = json!({ "name": name, "ph": "C", "pid": 1, "ts": time, "args": { "value": figure.value } });
            text += &format!(",\n{event}");
        }
    }
    text + "\n]}\n"
}

fn nanoseconds(seconds: f64) -> u64 {
    (seconds * 1e9).round() as u64
}

fn microseconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1e3
}

/// Makes any two slices, given in the order that they ended, either disjoint or one inside the other.
///
/// The kernel times calls exactly, but only hears how long a zone was, a moment after it ended. So a
/// zone grows to hold a call that it overlaps, and shrinks to fit whatever it ended in.
fn nest(slices: &mut [Slice]) {
    let mut open = Vec::<usize>::new();
    for index in (0..slices.len()).rev() {
        let mut slice = slices[index];
        while open.pop_if(|outer| slice.end <= slices[*outer].start).is_some() {}
        if let Some(&parent) = open.last() {
            let bound = open.iter().rposition(|outer| slice.zone || !slices[*outer].zone);
            slice.end = slice.end.min(slices[parent].end);
            slice.start = slice.start.max(bound.map_or(0, |at| slices[open[at]].start)).min(slice.end);
            for &zone in &open[bound.map_or(0, |at| at + 1)..] {
                slices[zone].start = slices[zone].start.min(slice.start);
            }
        }
        slices[index] = slice;
        open.push(index);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn nested<const N: usize>(slices: [(u64, u64, bool); N]) -> [(u64, u64); N] {
        let mut slices = slices.map(|(start, end, zone)| Slice { start, end, zone });
        nest(&mut slices);
        slices.map(|slice| (slice.start, slice.end))
    }

    #[test]
    fn a_zone_that_was_reported_late_grows_to_hold_its_first_call() {
        assert_eq!(nested([(10, 20, false), (12, 30, true), (5, 40, false)]), [(10, 20), (10, 30), (5, 40)]);
    }

    #[test]
    fn a_zone_that_claims_too_much_stays_inside_its_call() {
        assert_eq!(nested([(1, 4, false), (0, 30, true), (5, 40, false)]), [(1, 4), (5, 30), (5, 40)]);
    }
}
