use alloc::{string::String, vec::Vec};
use core::{fmt, net::IpAddr};

use twinlock_keys::Printable;

use crate::asn1::{self, Element};

// The tags of RFC 5280's GeneralName.
pub(crate) const OTHER_NAME: u8 = 0xa0;
pub(crate) const EMAIL: u8 = 0x81;
pub(crate) const DNS: u8 = 0x82;
pub(crate) const DIRECTORY: u8 = 0xa4;
pub(crate) const URI: u8 = 0x86;
pub(crate) const IP: u8 = 0x87;

/// An entry of subjectAltName.
///
/// Parsing tells the kinds apart by their form, or by a prefix `dns:`, `ip:`, `uri:`
/// or `email:` in any case. A name is shown with its prefix.
///
/// ```
/// # use twinlock_pki::Name;
/// assert_eq!("*.Example.com".parse::<Name>()?.to_string(), "DNS:*.example.com");
/// assert_eq!("[::1]".parse::<Name>()?.to_string(), "IP:::1");
/// assert!("example.com:443".parse::<Name>().is_err());
/// # Ok::<(), twinlock_pki::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Name {
    /// A host name in lower case, or a wildcard such as `*.example.com`.
    Dns(String),
    /// An IPv4 or IPv6 address.
    Ip(IpAddr),
    /// A URI, such as a SPIFFE identity.
    Uri(String),
    /// An e-mail address, with its domain in lower case.
    Email(String),
    /// The DER of any other kind. It can be shown, but not issued or matched.
    Other(Vec<u8>),
}

impl Name {
    /// The name without its prefix. Unlike the shown form, this is not escaped.
    pub fn value(&self) -> String {
        match self {
            Self::Dns(text) | Self::Uri(text) | Self::Email(text) => text.clone(),
            Self::Ip(address) => alloc::format!("{address}"),
            Self::Other(der) => asn1::hex(der),
        }
    }

    /// Whether a certificate that holds this name is valid for `wanted`. A wildcard
    /// stands for exactly one label (RFC 9525 §6.3).
    pub(crate) fn covers(&self, wanted: &Self) -> bool {
        match (self, wanted) {
            (Self::Dns(held), Self::Dns(wanted)) => {
                let parents = held.strip_prefix("*.").zip(wanted.split_once('.'));
                held.eq_ignore_ascii_case(wanted)
                    || parents.is_some_and(|(held, (label, parent))| {
                        !label.is_empty() && held.contains('.') && held.eq_ignore_ascii_case(parent)
                    })
            }
            (Self::Other(_), _) => false,
            _ => self == wanted,
        }
    }

    pub(crate) fn from_element(element: Element<'_>) -> Self {
        let text = str::from_utf8(element.value)
            .ok()
            .filter(|text| text.is_ascii());
        let name = match element.tag {
            DNS => text.map(|text| Self::Dns(text.to_ascii_lowercase())),
            EMAIL => text.map(|text| Self::Email(lower_domain(text))),
            URI => text.map(|text| Self::Uri(text.into())),
            IP => <[u8; 4]>::try_from(element.value)
                .map(IpAddr::from)
                .or_else(|_| <[u8; 16]>::try_from(element.value).map(IpAddr::from))
                .ok()
                .map(Self::Ip),
            _ => None,
        };
        name.unwrap_or_else(|| Self::Other(element.whole.into()))
    }
}

pub(crate) fn lower_domain(address: &str) -> String {
    let mut address = String::from(address);
    let domain = address.rfind('@').unwrap_or(address.len());
    address[domain..].make_ascii_lowercase();
    address
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = match self {
            Self::Dns(_) => "DNS",
            Self::Ip(_) => "IP",
            Self::Uri(_) => "URI",
            Self::Email(_) => "email",
            Self::Other(_) => "other",
        };
        write!(f, "{prefix}:{}", Printable(self.value()))
    }
}

/// Names with commas between them, for messages.
#[doc(hidden)]
pub fn list<'a>(names: impl IntoIterator<Item = &'a Name>) -> String {
    let shown = Vec::from_iter(names.into_iter().map(|name| alloc::format!("{name}")));
    shown.join(", ")
}
