//! Repeated timings of one thing.

use std::time::Duration;

#[derive(Default)]
pub struct Samples(pub Vec<Duration>);

impl Samples {
    /// By nearest rank. A dash where nothing was measured.
    pub fn percentile(&self, percent: usize) -> String {
        let mut sorted = self.0.clone();
        sorted.sort();
        let rank = (sorted.len() * percent).div_ceil(100).saturating_sub(1);
        let Some(time) = sorted.get(rank) else { return "–".to_owned() };
        match time.as_secs_f64() * 1000.0 {
            time @ ..10.0 => format!("{time:.2} ms"),
            time @ ..100.0 => format!("{time:.1} ms"),
            time => format!("{time:.0} ms"),
        }
    }
}

pub fn mebibytes(bytes: u64) -> String {
    format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20))
}
