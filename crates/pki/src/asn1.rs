//! DER as slices. Signatures, issuer names and renewed extensions must keep their
//! exact bytes, so structures are walked in place and never re-encoded.

use alloc::{string::String, vec, vec::Vec};
use core::fmt::Write;

use der::{Decode, Length};
use twinlock_crypto::ObjectIdentifier;

pub(crate) const BOOLEAN: u8 = 0x01;
pub(crate) const INTEGER: u8 = 0x02;
pub(crate) const BIT_STRING: u8 = 0x03;
pub const OCTET_STRING: u8 = 0x04;
pub const OID: u8 = 0x06;
pub(crate) const ENUMERATED: u8 = 0x0a;
pub const SEQUENCE: u8 = 0x30;
pub const SET: u8 = 0x31;
pub(crate) const TRUE: &[u8] = &[BOOLEAN, 1, 0xff];

/// The input is not the DER structure that was expected.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Malformed;

pub(crate) type Parsed<T> = Result<T, Malformed>;

impl From<der::Error> for Malformed {
    fn from(_: der::Error) -> Self {
        Self
    }
}

/// One tag, length and value.
#[derive(Clone, Copy)]
pub(crate) struct Element<'a> {
    pub(crate) tag: u8,
    pub(crate) value: &'a [u8],
    /// The header and the value.
    pub(crate) whole: &'a [u8],
}

impl<'a> Element<'a> {
    /// The element with that tag which is all of `bytes`.
    pub(crate) fn only(bytes: &'a [u8], tag: u8) -> Parsed<Self> {
        let mut reader = Reader(bytes);
        let element = reader.take(tag)?;
        reader.finish()?;
        Ok(element)
    }

    pub(crate) fn children(self) -> Reader<'a> {
        Reader(self.value)
    }

    /// The content of a BIT STRING of whole bytes.
    pub(crate) fn bits(self) -> Parsed<&'a [u8]> {
        self.value.strip_prefix(&[0]).ok_or(Malformed)
    }

    pub(crate) fn boolean(self) -> Parsed<bool> {
        match self.value {
            [0] => Ok(false),
            [0xff] => Ok(true),
            _ => Err(Malformed),
        }
    }

    /// A non-negative INTEGER, saturating at `u64::MAX`.
    pub(crate) fn unsigned(self) -> Parsed<u64> {
        let append = |sum: u64, byte: &u8| sum.saturating_mul(256).saturating_add((*byte).into());
        match self.value {
            [0..0x80, ..] => Ok(self.value.iter().fold(0, append)),
            _ => Err(Malformed),
        }
    }
}

/// The elements that are still to be read.
pub(crate) struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    pub(crate) fn next_tag(&self) -> Option<u8> {
        self.0.first().copied()
    }

    pub(crate) fn any(&mut self) -> Parsed<Element<'a>> {
        // X.509 has no tag of more than one byte.
        let (&tag, rest) = self.0.split_first().ok_or(Malformed)?;
        if tag & 0x1f == 0x1f {
            return Err(Malformed);
        }
        let (len, rest) = Length::from_der_partial(rest)?;
        let (value, rest) = rest.split_at_checked(len.try_into()?).ok_or(Malformed)?;
        let whole = &self.0[..self.0.len() - rest.len()];
        self.0 = rest;
        Ok(Element { tag, value, whole })
    }

    pub(crate) fn take(&mut self, tag: u8) -> Parsed<Element<'a>> {
        self.optional(tag)?.ok_or(Malformed)
    }

    pub(crate) fn optional(&mut self, tag: u8) -> Parsed<Option<Element<'a>>> {
        (self.next_tag() == Some(tag))
            .then(|| self.any())
            .transpose()
    }

    /// A BOOLEAN, under `tag`, whose default is false.
    pub(crate) fn flag(&mut self, tag: u8) -> Parsed<bool> {
        self.optional(tag)?.map_or(Ok(false), Element::boolean)
    }

    /// Gives each remaining element to `parse`.
    pub(crate) fn each<T>(
        mut self,
        mut parse: impl FnMut(Element<'a>) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.0.is_empty() {
            items.push(parse(self.any()?)?);
        }
        Ok(items)
    }

    /// Gives the fields of each remaining element, which must have `tag`, to `parse`.
    pub(crate) fn each_of<T>(
        self,
        tag: u8,
        mut parse: impl FnMut(Reader<'a>) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.each(|item| parse(Element::only(item.whole, tag)?.children()))
    }

    pub(crate) fn finish(self) -> Parsed<()> {
        self.0.is_empty().then_some(()).ok_or(Malformed)
    }
}

/// The frame that certificates, requests and revocation lists share.
#[derive(Clone, Copy)]
pub(crate) struct Signed<'a> {
    pub(crate) body: Element<'a>,
    /// The content of the AlgorithmIdentifier.
    pub(crate) algorithm: &'a [u8],
    pub(crate) signature: &'a [u8],
}

impl<'a> Signed<'a> {
    pub(crate) fn parse(der: &'a [u8]) -> Parsed<Self> {
        let mut fields = Element::only(der, SEQUENCE)?.children();
        let signed = Self {
            body: fields.take(SEQUENCE)?,
            algorithm: fields.take(SEQUENCE)?.value,
            signature: fields.take(BIT_STRING)?.bits()?,
        };
        fields.finish()?;
        Ok(signed)
    }

    /// Reads the body's copy of the algorithm, which RFC 5280 §4.1.1.2 requires to agree.
    pub(crate) fn take_algorithm(&self, body: &mut Reader<'_>) -> Parsed<()> {
        let same = body.take(SEQUENCE)?.value == self.algorithm;
        same.then_some(()).ok_or(Malformed)
    }
}

/// An element whose value is the parts, joined.
pub fn element(tag: u8, parts: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let len: usize = parts.iter().map(|part| part.as_ref().len()).sum();
    let mut der = vec![tag];
    let digits = &len.to_be_bytes()[(len | 1).leading_zeros() as usize / 8..];
    if len >= 0x80 {
        der.push(0x80 | digits.len() as u8);
    }
    der.extend(digits);
    parts.iter().for_each(|part| der.extend(part.as_ref()));
    der
}

pub fn sequence(parts: &[&[u8]]) -> Vec<u8> {
    element(SEQUENCE, parts)
}

pub fn unsigned(value: u64) -> Vec<u8> {
    let wide = u128::from(value).to_be_bytes();
    let bits = 64 - value.leading_zeros() as usize;
    element(INTEGER, &[&wide[15 - bits / 8..]])
}

/// An object identifier's content in dotted form, or in hexadecimal if it has none.
pub(crate) fn dotted(oid: &[u8]) -> String {
    ObjectIdentifier::from_bytes(oid).map_or_else(|_| hex(oid), |oid| alloc::format!("{oid}"))
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut text, byte| {
        let _ = write!(text, "{byte:02x}");
        text
    })
}

#[cfg(test)]
mod tests {
    use der::Encode;

    use super::*;

    #[test]
    fn lengths_and_integers_are_written_as_the_der_crate_writes_them() {
        for value in [0, 1, 127, 128, 255, 256, 0x7fff, 0x8000, u64::MAX] {
            assert_eq!(
                unsigned(value),
                value.encode_to_slice(&mut [0; 12]).unwrap()
            );
        }
        for len in [0, 1, 127, 128, 255, 256, 65_535, 65_536] {
            let der = element(OCTET_STRING, &[vec![7; len]]);
            let parsed = <&der::asn1::OctetStringRef>::from_der(&der).unwrap();
            assert_eq!(parsed.as_bytes().len(), len);
        }
    }

    #[test]
    fn ber_and_trailing_bytes_are_refused() {
        for bad in [
            &[0x30, 0x81, 1, 0][..],
            &[0x30, 0x80, 0, 0],
            &[0x30, 2, 0],
            &[0x30, 0, 0],
        ] {
            assert!(Element::only(bad, SEQUENCE).is_err(), "{bad:?}");
        }
    }
}
