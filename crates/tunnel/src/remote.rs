//! The connecting end of one connection.

use std::io;
use std::time::Duration;

use rustls::Connection;
use rustls::pki_types::ServerName;
use tokio::io::AsyncWriteExt;
use twinlock_tls::{Client, Lifetime};

use crate::ending::{Exchange, farewell};
use crate::handshake::{self, now, within};
use crate::metrics::Metrics;
use crate::relay::{Plain, relay};
use crate::socket::Socket;
use crate::stdio::Stdio;
use crate::{Address, Error, Record, probe};

/// A TLS server, and the client that reaches it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Remote {
    /// Whom to believe, and what to show them.
    pub client: Client,
    /// The server.
    pub address: Address,
    /// The name that its certificate must have.
    pub name: ServerName<'static>,
}

impl Remote {
    /// The server at `address`, which must have a certificate for `name`.
    pub fn new(client: Client, address: Address, name: ServerName<'static>) -> Self {
        Self {
            client,
            address,
            name,
        }
    }

    /// Carries standard input and output over one connection, closing standard output when the
    /// server's data ends cleanly. Input may still be awaited on a blocking thread afterwards,
    /// so end the runtime with `shutdown_background`.
    pub async fn pipe_stdio(&self, handshake_timeout: Duration) -> Record {
        let (metrics, mut record) = (Metrics::default(), Record::new(self.address.clone()));
        let carrying = async {
            let (mut tls, wire) = self.open(handshake_timeout, &mut record, &metrics).await?;
            let (plain, broken) = (&mut Stdio::new(), std::future::pending());
            let result = forward(&mut tls, &wire, plain, broken, &mut record, &metrics).await;
            if result.is_err() || tls.wants_write() {
                farewell(&mut tls, &wire, handshake_timeout).await;
            }
            result
        };
        let result = carrying.await;
        record.end(result);
        record
    }

    pub(crate) async fn open(
        &self,
        timeout: Duration,
        record: &mut Record,
        metrics: &Metrics,
    ) -> Result<(Box<Connection>, Socket), Error> {
        let ours = self.client.lifetimes().iter().filter_map(|it| match it {
            Lifetime::Own(certificate) => Some(certificate),
            _ => None,
        });
        record.shown(ours, now(self.client.provider()));
        let wire = Socket::connect(&self.address, timeout).await?;
        match within(timeout, handshake::connect(&self.client, &self.name, &wire)).await {
            Ok((tls, session)) => {
                metrics.handshake(record.secured(&tls, session));
                Ok((Box::new(tls), wire))
            }
            Err(error) => {
                wire.close_gently().await;
                drop(wire);
                let (server, provider) = ((&self.address, &self.name), self.client.provider());
                Err(probe::diagnose(server, provider, timeout, error).await)
            }
        }
    }
}

/// Carries `plain` to the server.
pub(crate) async fn forward(
    tls: &mut Connection,
    wire: &Socket,
    plain: &mut impl Plain,
    broken: impl Future<Output = io::Error>,
    record: &mut Record,
    metrics: &Metrics,
) -> Result<(), Error> {
    let exchange = &mut Exchange::default();
    let relayed = relay(tls, wire, plain, broken, exchange, record, metrics).await;
    if !exchange.we_closed && relayed.is_ok() {
        return relayed;
    }
    exchange.await_verdict(relayed, wire).await?;
    plain.shutdown().await.map_err(Error::Plain)
}
