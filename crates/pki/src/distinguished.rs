use alloc::{collections::BinaryHeap, string::String, vec::Vec};
use core::{fmt, hash};

use twinlock_keys::Printable;

use crate::Error;
use crate::asn1::{self, Element, OID, Parsed, Reader, SEQUENCE, SET};

const COMMON_NAME: &[u8] = &[0x55, 4, 3];
/// PKCS#9's emailAddress, 1.2.840.113549.1.9.1.
const MAILBOX: &[u8] = &[0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 1, 9, 1];

const UTF8_STRING: u8 = 0x0c;
const PRINTABLE_STRING: u8 = 0x13;
const TELETEX_STRING: u8 = 0x14;
const IA5_STRING: u8 = 0x16;
const VISIBLE_STRING: u8 = 0x1a;
const UNIVERSAL_STRING: u8 = 0x1c;
const BMP_STRING: u8 = 0x1e;

/// A certificate's subject or issuer.
///
/// Two are equal if they differ only in case, spacing or the type of their strings
/// (RFC 5280 §7.1). Unicode is not normalised.
///
/// It is shown as `O=Example, CN=Example CA`, with control characters escaped.
#[derive(Clone)]
pub struct DistinguishedName {
    der: Vec<u8>,
    /// Its parts one after another, each in the one spelling that its equals share.
    canonical: Vec<u8>,
}

impl DistinguishedName {
    /// A name with one attribute, a common name of 1 to 64 characters.
    pub fn new(common_name: &str) -> Result<Self, Error> {
        let fits = !common_name.trim().is_empty() && common_name.chars().count() <= 64;
        if !fits || common_name.contains(char::is_control) {
            let problem = "cannot be a certificate's subject; use 1 to 64 printable characters";
            return Err(Error::invalid(common_name, problem));
        }
        let attribute = asn1::sequence(&[
            &asn1::element(OID, &[COMMON_NAME]),
            &asn1::element(UTF8_STRING, &[common_name]),
        ]);
        let der = asn1::sequence(&[&asn1::element(SET, &[attribute])]);
        Self::read(&mut Reader::new(&der)).map_err(|_| Error::Malformed("name"))
    }

    pub(crate) fn empty() -> Self {
        Self {
            der: asn1::sequence(&[]),
            canonical: Vec::new(),
        }
    }

    /// Whether it has no attributes.
    pub fn is_empty(&self) -> bool {
        self.canonical.is_empty()
    }

    /// The DER `SEQUENCE`, as TLS names an acceptable CA.
    pub fn as_der(&self) -> &[u8] {
        &self.der
    }

    /// The last common name, unescaped.
    pub fn common_name(&self) -> Option<String> {
        self.common_names().last()
    }

    pub(crate) fn common_names(&self) -> impl Iterator<Item = String> {
        self.values(COMMON_NAME)
    }

    pub(crate) fn mailboxes(&self) -> impl Iterator<Item = String> {
        self.values(MAILBOX)
    }

    /// Whether it lies in the subtree of the directory that `base` names.
    pub(crate) fn starts_with(&self, base: &Self) -> bool {
        self.canonical.starts_with(&base.canonical)
    }

    pub(crate) fn read(reader: &mut Reader<'_>) -> Parsed<Self> {
        let der = reader.take(SEQUENCE)?.whole;
        let mut canonical = Vec::new();
        for part in parts(der)?.iter().filter(|part| !part.is_empty()) {
            // Heapsort takes a tenth of the flash that a slice's sort does.
            let attributes: BinaryHeap<_> = part.iter().map(canonical_attribute).collect();
            canonical.extend(asn1::element(SET, &attributes.into_sorted_vec()));
        }
        let der = der.into();
        Ok(Self { der, canonical })
    }

    fn attributes(&self) -> impl Iterator<Item = Attribute<'_>> {
        parts(&self.der).into_iter().flatten().flatten()
    }

    fn values(&self, wanted: &'static [u8]) -> impl Iterator<Item = String> {
        let found = self.attributes().filter(move |(oid, _)| *oid == wanted);
        found.map(|(_, value)| text(value))
    }
}

/// A type and a value.
type Attribute<'a> = (&'a [u8], Element<'a>);

/// The relative distinguished names.
fn parts(der: &[u8]) -> Parsed<Vec<Vec<Attribute<'_>>>> {
    let sets = Element::only(der, SEQUENCE)?.children();
    sets.each_of(SET, |set| {
        set.each_of(SEQUENCE, |mut pair| {
            let attribute = (pair.take(OID)?.value, pair.any()?);
            pair.finish().map(|()| attribute)
        })
    })
}

/// RFC 4518 §2.2 and §2.6.1: lower case, with one space between words and none around them.
/// What is not a sound string stays as it is.
fn canonical_attribute((oid, value): &Attribute<'_>) -> Vec<u8> {
    let folded = decode(*value).map(|text| {
        let lower: String = text.chars().flat_map(char::to_lowercase).collect();
        // A list of the words would take four times their memory, which a device lacks.
        let spaced: String = lower.split_whitespace().flat_map(|it| [" ", it]).collect();
        asn1::element(UTF8_STRING, &[spaced.trim_start()])
    });
    let value = folded.as_deref().unwrap_or(value.whole);
    asn1::sequence(&[&asn1::element(OID, &[oid]), value])
}

fn decode(value: Element<'_>) -> Option<String> {
    let (bytes, utf8) = (value.value, str::from_utf8(value.value).ok());
    match (value.tag, bytes.as_chunks(), bytes.as_chunks()) {
        (UTF8_STRING | PRINTABLE_STRING | IA5_STRING | VISIBLE_STRING, ..) => utf8.map(Into::into),
        // In practice it holds UTF-8 or Latin-1.
        (TELETEX_STRING, ..) => Some(utf8.map_or_else(
            || bytes.iter().copied().map(char::from).collect(),
            Into::into,
        )),
        (BMP_STRING, (pairs, []), _) => {
            let units = pairs.iter().copied().map(u16::from_be_bytes);
            char::decode_utf16(units).map(Result::ok).collect()
        }
        (UNIVERSAL_STRING, _, (quads, [])) => {
            let units = quads.iter().copied().map(u32::from_be_bytes);
            units.map(char::from_u32).collect()
        }
        _ => None,
    }
}

fn text(value: Element<'_>) -> String {
    decode(value).unwrap_or_else(|| String::from_utf8_lossy(value.value).into())
}

impl PartialEq for DistinguishedName {
    fn eq(&self, other: &Self) -> bool {
        self.canonical == other.canonical
    }
}

impl Eq for DistinguishedName {}

impl hash::Hash for DistinguishedName {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        self.canonical.hash(state);
    }
}

impl fmt::Display for DistinguishedName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, (oid, value)) in self.attributes().enumerate() {
            let dotted = asn1::dotted(oid);
            let label = match dotted.as_str() {
                "2.5.4.3" => "CN",
                "2.5.4.5" => "serialNumber",
                "2.5.4.6" => "C",
                "2.5.4.7" => "L",
                "2.5.4.8" => "ST",
                "2.5.4.10" => "O",
                "2.5.4.11" => "OU",
                "0.9.2342.19200300.100.1.1" => "UID",
                "0.9.2342.19200300.100.1.25" => "DC",
                "1.2.840.113549.1.9.1" => "emailAddress",
                other => other,
            };
            // A comma in a value must not look like the start of another attribute.
            let value = text(value).replace('\\', "\\\\").replace(',', "\\,");
            let separator = if index == 0 { "" } else { ", " };
            write!(f, "{separator}{label}={}", Printable(value))?;
        }
        Ok(())
    }
}

impl fmt::Debug for DistinguishedName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DistinguishedName({self})")
    }
}
