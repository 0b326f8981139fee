//! Timing several things fairly on a machine whose speed drifts.

use std::time::Instant;

use mortise_sdk::Result;

/// The median seconds that each contender takes. They run in turn, `rounds` times, after one round
/// to warm up.
pub fn race<const N: usize>(rounds: usize, mut contenders: [&mut dyn FnMut() -> Result<()>; N]) -> Result<[f64; N]> {
    let mut samples = [const { Vec::new() }; N];
    for round in 0..=rounds {
        for (contender, samples) in contenders.iter_mut().zip(&mut samples) {
            let start = Instant::now();
            contender()?;
            samples.extend((round > 0).then(|| start.elapsed().as_secs_f64()));
        }
    }
    Ok(samples.map(median))
}

/// The middle one of at least one sample.
pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}
