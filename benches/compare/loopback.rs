//! Measures the throughput of plain loopback TCP, which bounds every RPC row.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::Instant;

use crate::load::ROUND_DURATION;

/// Returns the maximum throughput of a plain loopback TCP connection over several rounds, in bytes
/// per second.
///
/// It takes the maximum because a round is much slower when the kernel schedules the sender and the
/// receiver on the same core.
pub fn measure_loopback_bandwidth() -> f64 {
    (0..crate::ROUND_COUNT)
        .map(|_| run_loopback_round())
        .fold(0.0, f64::max)
}

fn run_loopback_round() -> f64 {
    const BLOCK_BYTES: usize = 256 << 10;
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut sender = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let (mut receiver, _) = listener.accept().unwrap();
    let started_at = Instant::now();
    std::thread::spawn(move || {
        let block = vec![0; BLOCK_BYTES];
        while started_at.elapsed() < ROUND_DURATION {
            sender.write_all(&block).unwrap();
        }
    });
    let mut buffer = vec![0; BLOCK_BYTES];
    let mut total_bytes = 0;
    while let length @ 1.. = receiver.read(&mut buffer).unwrap() {
        total_bytes += length;
    }
    total_bytes as f64 / started_at.elapsed().as_secs_f64()
}
