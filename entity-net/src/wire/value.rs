//! One value on its own, such as an RPC's arguments: a single row, as its difference from zeros.

use entity_core::extend::Records;

use super::Decoded;
use super::allowance::Allowance;
use super::bits::{BitReader, BitWriter};
use super::codec::Codec;
use super::columns::Columns;

impl Codec {
    /// Quantizes and encodes a value of one row.
    pub(crate) fn encode(&self, mut value: Records) -> Vec<u8> {
        self.quantize(value.flat_mut());
        let zeros = Records::new(self.shape(), 1);
        let mut out = BitWriter::default();
        Columns::default().write(&mut out, self, (&zeros).into(), &value, &mut []);
        out.as_bytes().to_vec()
    }

    /// Undoes [`encode`](Self::encode).
    pub(crate) fn decode(&self, bytes: &[u8], mut allowance: Allowance) -> Decoded<Records> {
        let mut value = Records::new(self.shape(), 1);
        Columns::read(&mut BitReader::new(bytes), self, &mut value, None, &mut allowance, &mut [])?;
        self.dequantize(value.flat_mut());
        Ok(value)
    }
}
