//! UART 0 as a blocking byte stream.

use embedded_io::{ErrorKind, ErrorType, Read, Write};

use crate::register::{UART_CONTROL, UART_DATA, UART_DIVIDER, UART_STATE};
use crate::{host, meter, sleep};

/// Bits of the state register, and the same bits of the control register enable each direction.
const TRANSMIT: u32 = 1 << 0;
const RECEIVE: u32 = 1 << 1;
/// The control register's bits for each direction's interrupt.
const INTERRUPTS: u32 = 1 << 2 | 1 << 3;

pub struct Uart {
    pub sent: usize,
    pub received: usize,
    /// For tests: fail every other read with [`ErrorKind::Interrupted`], and return one byte.
    pub stutter: bool,
    /// For tests: read as a stream that has ended, which a UART never does.
    pub ended: bool,
    interrupted: bool,
    timeout_seconds: u64,
}

impl Uart {
    pub fn new(timeout_seconds: u64) -> Self {
        sleep::prepare();
        UART_DIVIDER.write(25_000_000 / 115_200);
        UART_CONTROL.write(TRANSMIT | RECEIVE | INTERRUPTS);
        // QEMU looks for input again only once this has been read.
        UART_DATA.read();
        Self {
            sent: 0,
            received: 0,
            stutter: false,
            ended: false,
            interrupted: false,
            timeout_seconds,
        }
    }

    /// Waits until one direction's buffer is full, or is empty.
    #[inline(always)]
    fn wait(&self, direction: u32, full: bool) -> Result<(), ErrorKind> {
        let is_ready = || (UART_STATE.read() & direction != 0) == full;
        meter::uncounted(|| {
            let mut start = None;
            while !is_ready() && !sleep::nap_unless(is_ready) {
                let now = host::time().ok_or(ErrorKind::Other)?;
                if now.saturating_sub(*start.get_or_insert(now)) > self.timeout_seconds {
                    return Err(ErrorKind::TimedOut);
                }
            }
            Ok(())
        })
    }
}

impl ErrorType for Uart {
    type Error = ErrorKind;
}

impl Read for Uart {
    /// Fills all of `out`. That suits TLS, which asks only for bytes that it knows must come.
    #[inline(never)]
    fn read(&mut self, out: &mut [u8]) -> Result<usize, ErrorKind> {
        let mut len = if self.ended { 0 } else { out.len() };
        if self.stutter {
            self.interrupted = !self.interrupted;
            if self.interrupted {
                return Err(ErrorKind::Interrupted);
            }
            len = len.min(1);
        }
        for (done, byte) in out[..len].iter_mut().enumerate() {
            if let Err(error) = self.wait(RECEIVE, true) {
                self.received += done;
                return if done == 0 { Err(error) } else { Ok(done) };
            }
            *byte = UART_DATA.read() as u8;
        }
        self.received += len;
        Ok(len)
    }
}

impl Write for Uart {
    fn write(&mut self, data: &[u8]) -> Result<usize, ErrorKind> {
        for &byte in data {
            self.wait(TRANSMIT, false)?;
            UART_DATA.write(byte.into());
            self.sent += 1;
        }
        Ok(data.len())
    }

    fn flush(&mut self) -> Result<(), ErrorKind> {
        self.wait(TRANSMIT, false)
    }
}
