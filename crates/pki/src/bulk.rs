use crate::asn1::{BIT_STRING, OCTET_STRING, Reader};

/// What the memory for parsing some certificates grows with, found without allocating.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Bulk {
    /// Their DER elements, those inside extensions included.
    pub elements: usize,
    /// Their bytes, less keys and signatures.
    pub text: usize,
}

/// A certificate is at depth 0, and its key's bits are here.
const KEY_DEPTH: usize = 3;
/// The deepest that is ever parsed is an attribute of a directory name in a name constraint, at 13.
const MAX_DEPTH: usize = 16;
const CONSTRUCTED: u8 = 0x20;

impl Bulk {
    /// Counts one more certificate, as far as it is DER.
    pub fn add(&mut self, der: &[u8]) {
        self.text += der.len();
        self.walk(der, 0);
    }

    fn walk(&mut self, der: &[u8], depth: usize) {
        let mut reader = Reader::new(der);
        while let Ok(element) = reader.any() {
            self.elements += 1;
            let may_nest = element.tag & CONSTRUCTED != 0 || element.tag == OCTET_STRING;
            if element.tag == BIT_STRING && depth <= KEY_DEPTH {
                self.text -= element.value.len();
            } else if may_nest && depth < MAX_DEPTH {
                self.walk(element.value, depth + 1);
            }
        }
    }
}
