//! SHAKE (FIPS 202) for the code that a microcontroller runs.
//!
//! On a Cortex-M4 or M7 these types are ours. Elsewhere they are the `shake` crate's, whose
//! traits they have on every target.

#[cfg(any(test, umaal))]
pub(crate) mod interleaved;
#[cfg(test)]
mod tests;

#[cfg(umaal)]
pub use interleaved::{Reader as Shake256Reader, Shake128, Shake256};
#[cfg(not(umaal))]
pub use shake::{Shake128, Shake256, Shake256Reader};
