//! The link's options, as people write them. A bare number is refused where it could mean two things.

use std::ops::RangeInclusive;
use std::time::Duration;

type Parsed<T> = Result<T, String>;

pub fn rtt(text: &str) -> Parsed<Duration> {
    let unit = |unit: &str| match &*unit.to_lowercase() {
        "us" | "µs" | "μs" => Some(1e-6),
        "ms" | "msec" => Some(1e-3),
        "s" | "sec" => Some(1.0),
        _ => None,
    };
    let seconds = quantity(text, unit).ok_or("write a time with its unit, such as 50ms or 0.6s")?;
    within(seconds, 0.0..=10.0, "0 to 10s").map(Duration::from_secs_f64)
}

/// In percent.
pub fn loss(text: &str) -> Parsed<f64> {
    let percent = quantity(text, |unit| (unit == "%").then_some(1.0));
    let percent = percent.ok_or("write each loss with a % sign, such as 5% or 0.5%,1%,2%")?;
    within(percent, 0.0..=100.0, "0% to 100%")
}

pub fn mtu(text: &str) -> Parsed<usize> {
    let unit = |unit: &str| {
        ["", "b", "bytes"]
            .contains(&&*unit.to_lowercase())
            .then_some(1.0)
    };
    let bytes = quantity(text, unit).filter(|bytes| bytes.fract() == 0.0);
    let bytes = bytes.ok_or("write a whole number of bytes, such as 1280")?;
    Ok(within(bytes, 128.0..=65_535.0, "128 to 65535")? as usize)
}

/// In bits a second. A serial line takes ten of its own for a byte, with the start and stop bits.
pub fn bandwidth(text: &str) -> Parsed<f64> {
    let unit = |unit: &str| {
        let prefixes = [(['k', 'K'], 1e3), (['m', 'M'], 1e6), (['g', 'G'], 1e9)];
        let prefixed = prefixes
            .into_iter()
            .find_map(|(letters, scale)| Some((unit.strip_prefix(letters)?, scale)));
        let (unit, scale) = prefixed.unwrap_or((unit, 1.0));
        match &*unit.to_lowercase() {
            "b/s" | "bps" if unit.starts_with('B') => Some(8.0 * scale),
            "b/s" | "bps" | "bit" | "bit/s" | "bits/s" => Some(scale),
            "baud" | "bd" => Some(0.8 * scale),
            _ => None,
        }
    };
    let rate = quantity(text, unit)
        .ok_or("write a rate with its unit, such as 10Mbit, 2MB/s or 115200baud")?;
    within(rate, 100.0..=1e12, "100bit to 1000Gbit")
}

/// A number, times what `unit` makes of the text after it. Zero needs no unit.
fn quantity(text: &str, unit: impl Fn(&str) -> Option<f64>) -> Option<f64> {
    let text = text.trim();
    let name = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.' || c == ',');
    let digits = &text[..text.len() - name.len()];
    // A comma may group thousands. It is never taken for a decimal point.
    let is_grouped = digits.split(',').skip(1).all(|group| group.len() == 3);
    let number: f64 = digits
        .replace(',', "")
        .parse()
        .ok()
        .filter(|_| is_grouped)?;
    match name.trim_start() {
        "" if number == 0.0 => Some(0.0),
        name => Some(number * unit(name)?),
    }
}

fn within(value: f64, limits: RangeInclusive<f64>, in_words: &str) -> Parsed<f64> {
    let is_within = limits.contains(&value);
    is_within
        .then_some(value)
        .ok_or_else(|| format!("it must be from {in_words}"))
}
