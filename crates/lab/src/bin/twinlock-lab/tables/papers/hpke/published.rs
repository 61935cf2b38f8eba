//! The paper's Tables 2 and 3.

use crate::tables::table::{NONE, Table};

/// The first three are the blocks of the three RSA keys.
pub const MESSAGES: [(&str, usize); 7] = [
    ("214 B", 214),
    ("342 B", 342),
    ("470 B", 470),
    ("1 kB", 1000),
    ("10 kB", 10_000),
    ("100 kB", 100_000),
    ("1 MB", 1_000_000),
];
pub const SUITES: [&str; 5] = [
    "x25519",
    "hpke-kyber768",
    "hpke-x25519-kyber768",
    "hpke-sikep434",
    "hpke-x25519-sikep434",
];

// All published figures are in thousands of cycles, by suite and then by message.

/// Key generation, sender setup and recipient setup. The setups are from Table 2's rows for 1 kB.
#[rustfmt::skip]
pub const SETUP: [[f64; 3]; 5] = [
    [50.79, 211.16, 159.63], [40.05, 103.52, 89.18], [99.17, 318.15, 244.67],
    [5225.65, 8522.93, 9161.50], [5278.63, 8709.22, 9295.60],
];

/// Seal, open and total.
#[rustfmt::skip]
pub const AES_GCM: [[[f64; 3]; 7]; 5] = [
    [[0.69, 0.65, 372.], [0.85, 0.76, 372.], [0.94, 0.90, 372.],
        [1.34, 1.29, 373.], [7.84, 7.77, 386.], [73.80, 73.76, 518.], [531.54, 532.03, 1847.]],
    [[0.79, 0.79, 194.], [0.91, 0.93, 194.], [1.07, 1.09, 194.],
        [1.53, 1.52, 195.], [9.13, 9.08, 210.], [85.68, 85.67, 364.], [851.29, 733.18, 1837.]],
    [[0.83, 0.79, 564.], [0.96, 0.93, 564.], [1.10, 1.08, 565.],
        [1.52, 1.52, 565.], [9.19, 9.08, 581.], [85.72, 85.69, 734.], [850.98, 732.98, 2151.]],
    [[0.89, 0.80, 17687.], [1.04, 0.93, 17686.], [1.17, 1.04, 17684.],
        [1.54, 1.42, 17687.], [8.07, 7.87, 17701.], [73.98, 73.79, 17830.], [732.81, 733.02, 19174.]],
    [[0.88, 0.80, 18007.], [1.04, 0.89, 18007.], [1.18, 1.04, 18004.],
        [1.54, 1.42, 18007.], [8.09, 7.88, 18021.], [74.08, 73.83, 18151.], [733.10, 732.93, 19495.]],
];

/// The same from 1 kB on, without totals.
#[rustfmt::skip]
pub const CHACHA: [[[f64; 3]; 4]; 5] = [
    [[2.26, 2.01, NONE], [NONE, NONE, NONE], [143.20, 140.15, NONE], [1434.64, 1395.54, NONE]],
    [[2.53, 2.34, NONE], [17.53, 17.07, NONE], [168.14, 162.97, NONE], [1589.02, 1402.47, NONE]],
    [[2.53, 2.34, NONE], [17.53, 17.06, NONE], [167.27, 162.68, NONE], [1592.08, 1592.08, NONE]],
    [[7.79, 7.32, NONE], [48.03, 14.78, NONE], [173.12, 140.41, NONE], [1431.65, 1396.75, NONE]],
    [[7.77, 7.31, NONE], [47.37, 14.78, NONE], [171.01, 140.21, NONE], [1434.94, 1395.62, NONE]],
];

pub fn cycles<const N: usize>(thousands: [f64; N]) -> [f64; N] {
    thousands.map(|x| (x * 1000.0).round())
}

/// Marks the apparent misprints.
pub fn footnote(aes: &mut Table, chacha: &mut Table) {
    for step in ["seal", "open"] {
        let note = "apparently a misprint: the paper's total and percentages imply about 733,000";
        aes.footnote("x25519", &format!("{step}, 1 MB"), note);
        let note = "the paper prints its percentage in place of the cycles";
        chacha.footnote("x25519", &format!("{step}, 10 kB"), note);
    }
    let note =
        "apparently a misprint: it repeats the seal, and its percentage implies about 1,400,000";
    chacha.footnote("hpke-x25519-kyber768", "open, 1 MB", note);
}
