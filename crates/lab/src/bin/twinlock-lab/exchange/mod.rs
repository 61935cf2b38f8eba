//! `twinlock-lab exchange`: the paper's round-trip experiment, between two machines.

mod wire;

use std::net::TcpListener;
use std::path::PathBuf;

use serde_json::json;
use twinlock_crypto::kem::{DecapsulationKey, EncapsulationKey, SingleUseKem};
use twinlock_lab::exchange::{Client, Server};

use crate::failure::{Context, Failure, Result};
use crate::{catalog, kem, text};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Answer clients, one at a time
    Serve {
        /// Where to listen
        #[arg(long, value_name = "ADDR")]
        listen: String,
        /// Stop after one client
        #[arg(long)]
        once: bool,
        #[command(flatten)]
        settings: Settings,
    },
    /// Run exchanges with a server, and report their times and sizes
    Connect {
        /// The server
        #[arg(value_name = "HOST:PORT")]
        address: String,
        /// How many exchanges to run
        #[arg(long, default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..=i64::from(wire::MAX_ROUNDS)))]
        rounds: u32,
        #[command(flatten)]
        settings: Settings,
    },
}

#[derive(clap::Args)]
pub struct Settings {
    /// Who is authenticated
    #[arg(long, value_enum, ignore_case = true, default_value = "ke")]
    protocol: Protocol,
    /// The KEM of the ephemeral key, which KKkem does not have
    #[arg(long, value_name = "SCHEME", default_value = "mlkem768plus-poly1305")]
    kem: String,
    /// The KEM of the static keys
    #[arg(long, value_name = "SCHEME", default_value = "mlkem768")]
    static_kem: String,
    /// This side's static private key, from `kem keygen`
    #[arg(short, long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// The other side's static public key
    #[arg(long, value_name = "FILE")]
    peer: Option<PathBuf>,
    /// Allow a broken scheme, such as ML-KEM+ for the static keys
    #[arg(long)]
    insecure: bool,
    /// Report in JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Protocol {
    /// Nobody
    Ke,
    /// The server
    Uake,
    /// Both sides
    Ake,
    /// Nobody: the WireGuard thesis's name for KE
    Nnkem,
    /// Both sides, with no ephemeral key and so no forward secrecy
    Kkkem,
}

impl Protocol {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ke => "KE",
            Self::Uake => "UAKE",
            Self::Ake => "AKE",
            Self::Nnkem => "NNkem",
            Self::Kkkem => "KKkem",
        }
    }

    /// Whether the server, and whether the client, has a static key.
    pub fn static_keys(self) -> [bool; 2] {
        match self {
            Self::Ke | Self::Nnkem => [false, false],
            Self::Uake => [true, false],
            Self::Ake | Self::Kkkem => [true, true],
        }
    }
}

/// One side's keys.
pub struct Party {
    pub protocol: Protocol,
    pub ephemeral: &'static dyn SingleUseKem,
    pub own: Option<Box<dyn DecapsulationKey>>,
    pub peer: Option<Box<dyn EncapsulationKey>>,
}

impl Party {
    pub fn client(&self) -> Client<'_> {
        match (self.peer.as_deref(), self.own.as_deref()) {
            (Some(server), Some(own)) if self.protocol == Protocol::Kkkem => {
                Client::kkkem(server, own)
            }
            (Some(server), Some(own)) => Client::ake(self.ephemeral, server, own),
            (Some(server), None) => Client::uake(self.ephemeral, server),
            (None, _) => Client::ke(self.ephemeral),
        }
    }

    pub fn server(&self) -> Server<'_> {
        match (self.own.as_deref(), self.peer.as_deref()) {
            (Some(own), Some(client)) if self.protocol == Protocol::Kkkem => {
                Server::kkkem(own, client)
            }
            (Some(own), Some(client)) => Server::ake(self.ephemeral, own, client),
            (Some(own), None) => Server::uake(self.ephemeral, own),
            (None, _) => Server::ke(self.ephemeral),
        }
    }
}

pub fn run(command: &Command) -> Result {
    match command {
        Command::Serve {
            listen,
            once,
            settings,
        } => {
            let (party, description) = settings.load(settings.protocol.static_keys())?;
            let listener =
                TcpListener::bind(listen).about(format_args!("cannot listen on {listen}"))?;
            text::note(format_args!("listening on {}", listener.local_addr()?));
            loop {
                let (stream, client) = listener.accept()?;
                match wire::serve(stream, &party.server(), &description).about(client) {
                    Ok(outcome) => settings.report(&description, "time to answer", &outcome)?,
                    Err(failure) if *once => return Err(failure),
                    Err(failure) => text::note(failure.message),
                }
                if *once {
                    return Ok(());
                }
            }
        }
        Command::Connect {
            address,
            rounds,
            settings,
        } => {
            let [server, client] = settings.protocol.static_keys();
            let (party, description) = settings.load([client, server])?;
            let outcome =
                wire::connect(address, &party.client(), &description, *rounds).about(address)?;
            settings.report(&description, "round trip", &outcome)
        }
    }
}

impl Settings {
    /// This side's keys, and the text on which both sides must agree.
    fn load(&self, [own, peer]: [bool; 2]) -> Result<(Party, String)> {
        let protocol = self.protocol.name();
        for (option, needed, given) in [("--key", own, &self.key), ("--peer", peer, &self.peer)] {
            if needed != given.is_some() {
                let verb = if needed { "needs" } else { "does not use" };
                return Err(Failure::usage(format!(
                    "this side of {protocol} {verb} {option}; check --protocol"
                )));
            }
        }
        let ephemeral = catalog::choose(&self.kem, self.insecure)?.any_kem()?;
        let mut party = Party {
            protocol: self.protocol,
            ephemeral,
            own: None,
            peer: None,
        };
        let mut kems = Vec::new();
        if self.protocol != Protocol::Kkkem {
            kems.push(ephemeral.info().name.to_owned());
        }
        if own || peer {
            let kem = catalog::choose(&self.static_kem, self.insecure)?.long_lived_kem()?;
            party.own = self
                .key
                .as_deref()
                .map(|path| kem::private_key(kem, path))
                .transpose()?;
            party.peer = self
                .peer
                .as_deref()
                .map(|path| kem::public_key(kem, path))
                .transpose()?;
            kems.push(format!("static {}", kem.info().name));
        }
        Ok((party, format!("{protocol} with {}", kems.join(" and "))))
    }

    fn report(&self, description: &str, timed: &str, outcome: &wire::Outcome) -> Result {
        let wire::Outcome {
            client_bytes,
            server_bytes,
            microseconds: time,
        } = outcome;
        if self.json {
            let report = json!({
                "exchange": description,
                "client_bytes": client_bytes,
                "server_bytes": server_bytes,
                "timed": timed,
                "microseconds": time.to_json(),
            });
            return text::print(&format!("{report}\n"));
        }
        let [median, lower, upper, mean] = [
            time.median,
            time.lower_quartile,
            time.upper_quartile,
            time.mean,
        ]
        .map(text::number);
        text::print(&format!(
            "{description}: {} rounds, and the keys agree\n\
             bytes a round: {client_bytes} from the client, {server_bytes} from the server\n\
             {timed}: median {median} µs, quartiles {lower} to {upper}, mean {mean}\n",
            time.count
        ))
    }
}
