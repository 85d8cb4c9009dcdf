//! Sizes a connection's HTTP/2 receive windows from its bandwidth-delay product.
//!
//! A receive window is memory that the client may fill at any time. Every stream has the default
//! window, and `max_calls` bounds the total of those windows. To enlarge its windows, a connection
//! acquires an *allowance* from a pool that all connections share, and divides it equally among its
//! streams.
//!
//! A connection's allowance is at most two thirds of the pool memory that other connections do not
//! hold. (This is the dynamic threshold algorithm that network switches use for shared buffers.)
//! Busy connections therefore converge to equal allowances, and some memory is always left for a
//! new connection.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use bytes::Bytes;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout};

use super::handshake::Io;
use super::keepalive::PingState;
use crate::server::resources::MemoryPermit;
use crate::server::{Limits, Resources};

/// The initial window of HTTP/2, which a client may use before it receives the server's settings.
const DEFAULT_WINDOW_BYTES: usize = 65_535;
const MAX_WINDOW_BYTES: usize = i32::MAX as usize;
/// The target stream window is this multiple of the bandwidth-delay product. The excess covers
/// delayed window updates. It also lets the window grow when the window itself limits the measured
/// throughput.
const WINDOW_GAIN: f64 = 4.0;
/// A lower bound on the round-trip time, which covers scheduling delays on loopback.
const MIN_ROUND_TRIP_TIME: Duration = Duration::from_micros(500);
/// A throughput sample starts once the connection's calls have consumed this many bytes since the
/// previous sample.
const SAMPLE_THRESHOLD_BYTES: usize = 32 << 10;
const SAMPLE_DURATION: Duration = Duration::from_millis(10);
/// The time between samples on a connection that has an allowance but receives little data. These
/// samples let it release the allowance.
const IDLE_SAMPLE_INTERVAL: Duration = Duration::from_millis(250);
/// Windows are sized for the peak load of the current and the previous period of this length.
const PEAK_PERIOD: Duration = Duration::from_secs(1);

/// Returns the connection-level window: `allowance` plus the default window of every possible
/// stream, so that blocked streams cannot starve the others.
pub fn size_connection_window(limits: &Limits, allowance: usize) -> u32 {
    let default_windows = (limits.max_streams as usize).saturating_mul(DEFAULT_WINDOW_BYTES);
    default_windows
        .saturating_add(allowance)
        .min(MAX_WINDOW_BYTES) as u32
}

/// Measures how fast a connection's calls consume request bytes.
#[derive(Default)]
pub struct ThroughputMeter {
    consumed_bytes: AtomicUsize,
    threshold_reached: Notify,
}

impl ThroughputMeter {
    pub fn record_bytes(&self, bytes: usize) {
        let previous = self.consumed_bytes.fetch_add(bytes, Ordering::Relaxed);
        if previous < SAMPLE_THRESHOLD_BYTES && previous + bytes >= SAMPLE_THRESHOLD_BYTES {
            self.threshold_reached.notify_one();
        }
    }

    /// Waits for traffic, and then returns the throughput in bytes per second. If
    /// `sample_when_idle` is set, it waits for at most [`IDLE_SAMPLE_INTERVAL`].
    pub async fn take_sample(&self, sample_when_idle: bool, pings: &PingState) -> f64 {
        if sample_when_idle {
            _ = timeout(IDLE_SAMPLE_INTERVAL, self.threshold_reached.notified()).await;
        } else {
            self.threshold_reached.notified().await;
        }
        // Measure the round-trip time too. The first sample's ping is sent before the window has
        // grown, so little queued data can delay it.
        pings.request_ping();
        let started_at = Instant::now();
        sleep(SAMPLE_DURATION).await;
        self.consumed_bytes.swap(0, Ordering::Relaxed) as f64 / started_at.elapsed().as_secs_f64()
    }
}

/// The number of open streams on a connection, and the data that they have buffered.
#[derive(Clone, Copy)]
pub struct StreamUsage {
    pub stream_count: usize,
    /// The bytes that have been received but not yet consumed by the calls.
    pub buffered_bytes: usize,
}

/// The throughput and the stream count that a connection's windows are sized for.
#[derive(Clone, Copy, Default)]
struct Load {
    bytes_per_second: f64,
    stream_count: usize,
}

impl Load {
    fn max(self, other: Self) -> Self {
        Self {
            bytes_per_second: self.bytes_per_second.max(other.bytes_per_second),
            stream_count: self.stream_count.max(other.stream_count),
        }
    }
}

/// One value of `SETTINGS_INITIAL_WINDOW_SIZE`, and the allowance that it requires.
#[derive(Clone, Copy, PartialEq, Eq)]
struct WindowSetting {
    stream_window: usize,
    allowance: usize,
}

impl WindowSetting {
    const DEFAULT: Self = Self {
        stream_window: DEFAULT_WINDOW_BYTES,
        allowance: 0,
    };

    /// Chooses the stream window for `load`. `available_bytes` is the part of the pool that other
    /// connections do not hold.
    fn choose(load: Load, round_trip_time: Duration, available_bytes: usize) -> Self {
        let bandwidth_delay_product = load.bytes_per_second * round_trip_time.as_secs_f64();
        // Round the window and the stream count up to powers of two, so that a small change in load
        // does not cause a new SETTINGS frame.
        let desired_window = ((WINDOW_GAIN * bandwidth_delay_product) as usize).next_power_of_two();
        let stream_count = load.stream_count.next_power_of_two();
        let fair_window = available_bytes / 3 * 2 / stream_count;
        let stream_window = desired_window.min(fair_window).min(MAX_WINDOW_BYTES);
        if stream_window <= DEFAULT_WINDOW_BYTES.next_power_of_two() {
            return Self::DEFAULT;
        }
        Self {
            stream_window,
            allowance: stream_window * stream_count,
        }
    }
}

/// Resizes the receive windows of one connection, and holds the permit for its allowance.
pub struct WindowController<'a> {
    limits: &'a Limits,
    permit: MemoryPermit,
    period_started_at: Instant,
    current_peak: Load,
    previous_peak: Load,
    /// The last setting sent.
    sent: WindowSetting,
    /// The last setting that the client is known to have applied.
    acknowledged: WindowSetting,
}

impl<'a> WindowController<'a> {
    pub fn new(resources: &'a Resources) -> Self {
        Self {
            limits: &resources.limits,
            permit: resources.memory.windows.create_permit(MAX_WINDOW_BYTES),
            period_started_at: Instant::now(),
            current_peak: Load::default(),
            previous_peak: Load::default(),
            sent: WindowSetting::DEFAULT,
            acknowledged: WindowSetting::DEFAULT,
        }
    }

    pub fn is_enlarged(&self) -> bool {
        self.permit.bytes() > 0
    }

    /// Records a throughput sample, sends new window sizes to the client if necessary, and resizes
    /// the allowance to match.
    pub fn update(
        &mut self,
        bytes_per_second: f64,
        usage: StreamUsage,
        pings: &PingState,
        http2: &mut h2::server::Connection<impl Io, Bytes>,
    ) {
        let load = self.record_load(bytes_per_second, usage.stream_count);
        let round_trip_time = pings.min_round_trip_time().unwrap_or_default();
        let round_trip_time = round_trip_time.max(MIN_ROUND_TRIP_TIME);

        // Memory is taken before a window grows, and released only after the client has
        // acknowledged a smaller window and the data that it sent earlier has been consumed.
        let held_bytes = self.permit.bytes();
        self.permit.resize_with(|available_bytes| {
            let target = WindowSetting::choose(load, round_trip_time, available_bytes);
            // h2 rejects new settings until the client has acknowledged the previous ones, and
            // offers no other way to observe the acknowledgement. An unchanged setting is therefore
            // sent once more, and success shows that the previous one was applied.
            if (target != self.sent || self.acknowledged != self.sent)
                && http2
                    .set_initial_window_size(target.stream_window as u32)
                    .is_ok()
            {
                self.acknowledged = std::mem::replace(&mut self.sent, target);
            }
            let allowance = self.sent.allowance.max(self.acknowledged.allowance);
            if usage.buffered_bytes > usage.stream_count * DEFAULT_WINDOW_BYTES {
                allowance.max(usage.buffered_bytes.min(held_bytes))
            } else {
                allowance
            }
        });
        http2.set_target_window_size(size_connection_window(self.limits, self.permit.bytes()));
    }

    /// Records a sample, and returns the peak load of the current and the previous period.
    fn record_load(&mut self, bytes_per_second: f64, stream_count: usize) -> Load {
        if self.period_started_at.elapsed() >= PEAK_PERIOD {
            self.period_started_at = Instant::now();
            self.previous_peak = std::mem::take(&mut self.current_peak);
        }
        self.current_peak = self.current_peak.max(Load {
            bytes_per_second,
            stream_count,
        });
        self.current_peak.max(self.previous_peak)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1 << 20;
    const POOL_BYTES: usize = 96 * MIB;

    fn choose_setting(
        megabytes_per_second: f64,
        stream_count: usize,
        available: usize,
    ) -> WindowSetting {
        let load = Load {
            bytes_per_second: megabytes_per_second * 1e6,
            stream_count,
        };
        WindowSetting::choose(load, Duration::from_millis(50), available)
    }

    #[test]
    fn slow_connection_takes_no_allowance() {
        assert_eq!(choose_setting(0.125, 1, POOL_BYTES).allowance, 0);
    }

    #[test]
    fn window_follows_the_bandwidth_delay_product() {
        // 4 * 20 MB/s * 50 ms = 4 MB
        assert_eq!(choose_setting(20.0, 1, POOL_BYTES).stream_window, 4 * MIB);
    }

    #[test]
    fn allowance_is_divided_among_streams() {
        let setting = choose_setting(1000.0, 32, POOL_BYTES);
        assert_eq!(setting.stream_window, 2 * MIB);
        assert_eq!(setting.allowance, 64 * MIB);
    }

    #[test]
    fn busy_connections_converge_to_equal_allowances() {
        let mut allowances = [0; 20];
        for index in (0..allowances.len()).cycle().take(2000) {
            allowances[index] = 0;
            let available = POOL_BYTES - allowances.iter().sum::<usize>();
            allowances[index] = choose_setting(1000.0, 1, available).allowance;
        }
        let fair_share = POOL_BYTES * 2 / 41;
        for allowance in allowances {
            assert!(
                allowance.abs_diff(fair_share) < fair_share / 10,
                "{allowances:?}"
            );
        }
    }
}
