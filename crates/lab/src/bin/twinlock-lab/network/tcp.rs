//! A rustls connection on a model of TCP. docs/network.md lists what the model leaves out.

use std::collections::BTreeMap;
use std::time::Duration;

use twinlock_tls::rustls::Connection;

use super::link::{Datagram, Host, Link};
use crate::failure::Result;

/// RFC 6928 §2, in segments.
const INITIAL_WINDOW: f64 = 10.0;
/// RFC 6298 §2.1.
const INITIAL_TIMEOUT: Duration = Duration::from_secs(1);
/// A timeout exceeds the smoothed round trip by at least this, as in Linux.
const LEAST_MARGIN: Duration = Duration::from_millis(200);
/// Segments are numbered in place of bytes, and the first has no payload.
const SYN: usize = 0;

pub struct Header {
    /// The segment that the packet carries, unless it only acknowledges.
    segment: Option<usize>,
    /// Every segment that its sender has received: a SACK option without a limit.
    held: Vec<usize>,
    stamp: Stamp,
    /// The stamp of the last segment that its sender received.
    echo: Option<Stamp>,
}

/// RFC 7323's timestamp, with a count that orders the packets of one instant.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
struct Stamp {
    count: usize,
    time: Duration,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Waiting,
    Flying(Stamp),
    Acknowledged,
}

pub struct Tcp {
    tls: Connection,
    segment_len: usize,
    outgoing: Vec<(State, Vec<u8>)>,
    incoming: BTreeMap<usize, Vec<u8>>,
    /// How many of those TLS has read.
    delivered: usize,
    stamp: Stamp,
    echo: Option<Stamp>,

    /// RFC 5681's `cwnd` and `ssthresh`, in segments.
    window: f64,
    threshold: f64,
    /// The window was last cut after this packet, so losses up to it are of the same event.
    recovery: Stamp,
    /// RFC 6298's `SRTT` and `RTTVAR`.
    round_trip: Option<(Duration, Duration)>,
    backoff: u32,
    timer: Option<Duration>,
}

impl Tcp {
    pub fn new(tls: impl Into<Connection>, link: &Link) -> Self {
        Self {
            tls: tls.into(),
            segment_len: link.room() - Self::HEADER_LEN,
            outgoing: vec![(State::Waiting, Vec::new())],
            incoming: BTreeMap::new(),
            delivered: 0,
            stamp: Stamp::default(),
            echo: None,
            window: INITIAL_WINDOW,
            threshold: f64::INFINITY,
            recovery: Stamp::default(),
            round_trip: None,
            backoff: 1,
            timer: None,
        }
    }

    fn is_open(&self) -> bool {
        self.outgoing[SYN].0 == State::Acknowledged
    }

    fn flying(&self) -> usize {
        let states = self.outgoing.iter().map(|(state, _)| state);
        states
            .filter(|state| matches!(state, State::Flying(_)))
            .count()
    }

    /// Learns which of our segments have arrived, and which cannot any more.
    fn on_acknowledgement(&mut self, now: Duration, held: &[usize], echo: Stamp) {
        let mut advanced = false;
        for &segment in held {
            let state = std::mem::replace(&mut self.outgoing[segment].0, State::Acknowledged);
            advanced |= state != State::Acknowledged;
            if state != State::Acknowledged && segment != SYN {
                let is_slow_start = self.window < self.threshold;
                self.window += if is_slow_start {
                    1.0
                } else {
                    1.0 / self.window
                };
            }
        }
        if advanced {
            // RFC 6298 §2.2, §2.3 and §5.3.
            let sample = now - echo.time;
            self.round_trip = Some(match self.round_trip {
                None => (sample, sample / 2),
                Some((mean, spread)) => (
                    (7 * mean + sample) / 8,
                    (3 * spread + mean.abs_diff(sample)) / 4,
                ),
            });
            (self.backoff, self.timer) = (1, None);
        }
        // RFC 8985 with no allowance for reordering, of which the link has none.
        for (state, _) in &mut self.outgoing {
            if let State::Flying(sent) = *state
                && sent < echo
            {
                *state = State::Waiting;
                if sent > self.recovery {
                    self.threshold = (self.window / 2.0).max(2.0);
                    (self.window, self.recovery) = (self.threshold, self.stamp);
                }
            }
        }
    }

    /// Hands TLS whatever the segment completes.
    fn on_segment(&mut self, segment: usize, payload: Vec<u8>) -> Result {
        if segment == SYN && !self.is_open() {
            // The client has not had our SYN.
            self.outgoing[SYN].0 = State::Waiting;
        }
        self.incoming.insert(segment, payload);
        while let Some(payload) = self.incoming.get(&self.delivered) {
            let mut rest = &payload[..];
            while !rest.is_empty() {
                self.tls.read_tls(&mut rest)?;
                self.tls.process_new_packets()?;
            }
            self.delivered += 1;
        }
        Ok(())
    }

    /// RFC 5681 §3.1 and RFC 6298 §5.5.
    fn on_timeout(&mut self) {
        if self.is_open() {
            self.threshold = (self.flying() as f64 / 2.0).max(2.0);
            (self.window, self.recovery) = (1.0, self.stamp);
        }
        for (state, _) in &mut self.outgoing {
            if *state != State::Acknowledged {
                *state = State::Waiting;
            }
        }
        (self.backoff, self.timer) = (2 * self.backoff, None);
    }

    fn timeout(&self) -> Duration {
        let margin = |(mean, spread): (Duration, Duration)| mean + LEAST_MARGIN.max(4 * spread);
        self.backoff * self.round_trip.map_or(INITIAL_TIMEOUT, margin)
    }

    /// The first segment that is waiting, if the window has room for it.
    fn next_segment(&self) -> Option<usize> {
        let mut states = self.outgoing.iter().map(|(state, _)| *state);
        let segment = states.position(|state| state == State::Waiting)?;
        let has_room = self.is_open() && self.flying() < self.window as usize;
        (segment == SYN || has_room).then_some(segment)
    }

    fn packet(&mut self, now: Duration, segment: Option<usize>) -> Datagram<Header> {
        self.stamp = Stamp {
            count: self.stamp.count + 1,
            time: now,
        };
        let payload = segment.map(|segment| {
            let (state, payload) = &mut self.outgoing[segment];
            *state = State::Flying(self.stamp);
            payload.clone()
        });
        Datagram {
            header: Header {
                segment,
                held: self.incoming.keys().copied().collect(),
                stamp: self.stamp,
                echo: self.echo,
            },
            payload: payload.unwrap_or_default(),
        }
    }
}

impl Host for Tcp {
    type Header = Header;
    /// With the timestamp option.
    const HEADER_LEN: usize = 32;

    fn step(
        &mut self,
        now: Duration,
        arrived: Option<Datagram<Header>>,
    ) -> Result<Vec<Datagram<Header>>> {
        let mut must_acknowledge = false;
        if let Some(Datagram { header, payload }) = arrived {
            if let Some(echo) = header.echo {
                self.on_acknowledgement(now, &header.held, echo);
            }
            if let Some(segment) = header.segment {
                (self.echo, must_acknowledge) = (Some(header.stamp), true);
                self.on_segment(segment, payload)?;
            }
        } else if self.timer.is_some() {
            self.on_timeout();
        }

        let mut written = Vec::new();
        while self.tls.wants_write() {
            self.tls.write_tls(&mut written)?;
        }
        let segments = written.chunks(self.segment_len);
        self.outgoing
            .extend(segments.map(|payload| (State::Waiting, payload.to_vec())));

        let mut packets = Vec::new();
        while let Some(segment) = self.next_segment() {
            packets.push(self.packet(now, Some(segment)));
        }
        if packets.is_empty() && must_acknowledge {
            packets.push(self.packet(now, None));
        }
        if self.timer.is_none() && self.flying() > 0 {
            self.timer = Some(now + self.timeout());
        }
        Ok(packets)
    }

    fn deadline(&self) -> Option<Duration> {
        self.timer
    }

    fn is_ready(&self) -> bool {
        !self.tls.is_handshaking()
    }
}
