//! Sends a connection's pings, which measure its round-trip time and detect a dead client.

use std::cell::Cell;
use std::future::poll_fn;
use std::pin::pin;
use std::time::Duration;

use h2::{Ping, PingPong};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep};

/// The timing information that a connection's keepalive and flow control share.
pub struct PingState {
    last_read_at: Cell<Instant>,
    min_round_trip_time: Cell<Option<Duration>>,
    ping_requested: Notify,
}

impl PingState {
    pub fn new() -> Self {
        let state = Self {
            last_read_at: Cell::new(Instant::now()),
            min_round_trip_time: Cell::new(None),
            ping_requested: Notify::new(),
        };
        state.request_ping();
        state
    }

    pub fn record_read(&self) {
        self.last_read_at.set(Instant::now());
    }

    pub fn request_ping(&self) {
        self.ping_requested.notify_one();
    }

    /// Returns the shortest round-trip time measured so far. The minimum is used because other
    /// samples include the time that a ping spent queued behind data.
    pub fn min_round_trip_time(&self) -> Option<Duration> {
        self.min_round_trip_time.get()
    }

    fn record_round_trip(&self, time: Duration) {
        let minimum = self
            .min_round_trip_time
            .get()
            .map_or(time, |old| old.min(time));
        self.min_round_trip_time.set(Some(minimum));
    }
}

/// Pings the client once no data has arrived for `keepalive`, and completes once no data has
/// arrived for twice that time. It also sends the pings that [`PingState::request_ping`] requests.
pub async fn wait_for_keepalive_timeout(
    mut pings: PingPong,
    state: &PingState,
    keepalive: Duration,
) {
    // The send time of the outstanding ping. h2 allows only one ping at a time.
    let mut ping_sent_at: Option<Instant> = None;
    let mut timer = pin!(sleep(keepalive));
    loop {
        let should_ping = tokio::select! {
            pong = poll_fn(|context| pings.poll_pong(context)), if ping_sent_at.is_some() => {
                if let Some(sent_at) = ping_sent_at.take()
                    && pong.is_ok()
                {
                    state.record_round_trip(sent_at.elapsed());
                }
                false
            }
            () = state.ping_requested.notified() => true,
            () = &mut timer => {
                let ping_time = state.last_read_at.get() + keepalive;
                let expiry_time = ping_time + keepalive;
                let now = Instant::now();
                if now >= expiry_time {
                    return;
                }
                let is_ping_due = now >= ping_time;
                timer.as_mut().reset(if is_ping_due { expiry_time } else { ping_time });
                is_ping_due
            }
        };
        if should_ping && ping_sent_at.is_none() && pings.send_ping(Ping::opaque()).is_ok() {
            ping_sent_at = Some(Instant::now());
        }
    }
}
