//! Repeated timings of one thing.

use std::time::Duration;

#[derive(Default)]
pub struct Samples(pub Vec<Duration>);

impl Samples {
    /// Takes the percentile by nearest rank.
    pub fn at(&self, percent: usize) -> Option<Duration> {
        let mut sorted = self.0.clone();
        sorted.sort();
        sorted.get((sorted.len() * percent).div_ceil(100).saturating_sub(1)).copied()
    }

    /// Gives a dash where nothing was measured.
    pub fn percentile(&self, percent: usize) -> String {
        self.at(percent).map_or("–".to_owned(), milliseconds)
    }
}

pub fn milliseconds(time: Duration) -> String {
    match time.as_secs_f64() * 1000.0 {
        time @ ..10.0 => format!("{time:.2} ms"),
        time @ ..100.0 => format!("{time:.1} ms"),
        time => format!("{time:.0} ms"),
    }
}

pub fn mebibytes(bytes: u64) -> String {
    format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20))
}
