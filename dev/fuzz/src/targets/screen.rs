//! The limits that a small device puts on a TLS peer's messages.

use twinlock_tls::screen::{Screen, check_chain};

use crate::Target;
use crate::script::Script;

/// The verdict does not depend on how messages are cut into records.
pub const SCREEN: Target = Target {
    name: "tls_screen",
    seeds,
    run: screen,
};

/// A byte for the size of records, then handshake messages.
fn seeds() -> Vec<Vec<u8>> {
    let message = |kind, body: &[u8]| [&[kind, 0, 0, body.len() as u8], body].concat();
    let extensions =
        |count: u8| [vec![0, 4 * count], [0x20, 0, 0, 0].repeat(count.into())].concat();
    let entries = [0, 0, 4, 0x30, 2, 4, 0, 0, 0].repeat(10);
    let flight = [
        message(8, &extensions(32)),
        message(13, &[0, 0, 9, 0, 47, 0, 5, 0, 3, 0, 1, 0]),
        message(11, &[&[0, 0, 0, 90], &entries[..]].concat()),
        message(4, &[&[0; 9][..], &[0, 1, 7], &extensions(32)].concat()),
    ];
    let hello = message(2, &[&[0; 38], &extensions(32)[..]].concat());
    vec![
        [vec![6], flight.concat()].concat(),
        [vec![0], hello].concat(),
    ]
}

fn screen(input: &[u8]) -> bool {
    let mut script = Script(input);
    // No record of this size holds too many messages.
    let (record_len, bytes) = (1 + script.below(60), script.0);
    let _ = check_chain([&bytes.into()].into_iter());
    let verdicts = [Screen::plaintext, Screen::encrypted].map(|new| {
        let [bytewise, in_records] = [1, record_len].map(|len| {
            let mut screen = new();
            bytes
                .chunks(len)
                .try_for_each(|record| screen.check(record))
        });
        assert_eq!(bytewise, in_records);
        bytewise.is_ok()
    });
    verdicts.contains(&true)
}
