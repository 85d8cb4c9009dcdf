//! A loopback TCP proxy that adds latency and does not limit bandwidth.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

const CHUNK_BYTES: usize = 256 << 10;
/// A chunk with fewer bytes than this is copied out of the read buffer, so that it does not occupy
/// a whole buffer while it is delayed.
const MIN_UNCOPIED_BYTES: usize = 16 << 10;

/// The bytes of one read, `buffer[..length]`, and the time at which to forward them.
struct Chunk {
    buffer: Vec<u8>,
    length: usize,
    due_at: Instant,
}

/// Starts a proxy that forwards to `upstream` and adds `round_trip_time`, and returns its address.
/// The proxy runs until the process exits.
///
/// If `round_trip_time` is zero, it starts no proxy and returns `upstream`.
pub fn start_proxy(upstream: &str, round_trip_time: Duration) -> String {
    let upstream = upstream.to_owned();
    if round_trip_time.is_zero() {
        return upstream;
    }
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        for client in listener.incoming().map(Result::unwrap) {
            let server = TcpStream::connect(&upstream).unwrap();
            forward_with_delay(&client, &server, round_trip_time / 2);
            forward_with_delay(&server, &client, round_trip_time / 2);
        }
    });
    address
}

/// Spawns two threads that copy `source` to `destination`, delaying each chunk by `delay`.
///
/// The queue between the threads can be unbounded because HTTP/2 flow control limits the bytes in
/// flight.
fn forward_with_delay(source: &TcpStream, destination: &TcpStream, delay: Duration) {
    let mut source = source.try_clone().unwrap();
    let mut destination = destination.try_clone().unwrap();
    destination.set_nodelay(true).unwrap();
    let (chunk_sender, chunks) = mpsc::channel();
    let (buffer_sender, free_buffers) = mpsc::channel();

    thread::spawn(move || {
        let take_buffer = || {
            free_buffers
                .try_recv()
                .unwrap_or_else(|_| vec![0; CHUNK_BYTES])
        };
        let mut read_buffer = take_buffer();
        while let Ok(length @ 1..) = source.read(&mut read_buffer) {
            let due_at = Instant::now() + delay;
            let buffer = if length < MIN_UNCOPIED_BYTES {
                read_buffer[..length].to_vec()
            } else {
                std::mem::replace(&mut read_buffer, take_buffer())
            };
            if chunk_sender
                .send(Chunk {
                    buffer,
                    length,
                    due_at,
                })
                .is_err()
            {
                break;
            }
        }
    });
    thread::spawn(move || {
        for chunk in chunks {
            thread::sleep(chunk.due_at.saturating_duration_since(Instant::now()));
            if destination
                .write_all(&chunk.buffer[..chunk.length])
                .is_err()
            {
                break;
            }
            if chunk.buffer.len() == CHUNK_BYTES {
                _ = buffer_sender.send(chunk.buffer);
            }
        }
        _ = destination.shutdown(Shutdown::Write);
    });
}
