//! The kernels of a module for each kind of device, as a program carries them.

use serde::{Deserialize, Serialize};

use crate::kernels::Description;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    pub variants: Vec<Variant>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variant {
    pub description: Description,
    /// The least compute capability of a CUDA device that runs it, as in 70.
    pub generation: u32,
    /// The id of each specialization constant, and the traits of a device of which one sets it.
    pub constants: Vec<(u32, Vec<String>)>,
    /// SPIR-V or PTX.
    #[serde(skip)]
    pub code: Vec<u8>,
}

fn with_length(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u64).to_le_bytes(), bytes].concat()
}

fn take<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (length, rest) = bytes.split_first_chunk()?;
    let own;
    (own, *bytes) = rest.split_at_checked(u64::from_le_bytes(*length) as usize)?;
    Some(own)
}

impl Image {
    /// Its JSON and each variant's code. Eight bytes ahead of each part give its length, and so of the whole.
    pub fn encode(&self) -> Vec<u8> {
        let json = serde_json::to_vec(self).expect("an image is plain data");
        let parts = [&json].into_iter().chain(self.variants.iter().map(|variant| &variant.code));
        with_length(&Vec::from_iter(parts.flat_map(|part| with_length(part))))
    }

    /// `bytes` start after the length of the whole.
    pub fn decode(mut bytes: &[u8]) -> Option<Self> {
        let mut image: Self = serde_json::from_slice(take(&mut bytes)?).ok()?;
        for variant in &mut image.variants {
            variant.code = take(&mut bytes)?.to_vec();
        }
        Some(image)
    }
}
