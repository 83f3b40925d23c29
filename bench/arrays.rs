//! The arrays on which kernels run.

use crate::kernels::{ENTRIES, Fill};

/// How far from the diagonal the entries of the sparse matrix lie.
const BAND: usize = 2000;

/// It starts on a cache line.
pub struct Array {
    storage: Vec<u8>,
    pub fill: Fill,
    pub shape: Vec<usize>,
}

impl Array {
    pub fn new(fill: Fill, shape: Vec<usize>, random: &mut fastrand::Rng) -> Self {
        let (count, width) =
            (shape.iter().product::<usize>(), if fill == Fill::Double { 8 } else { 4 });
        let mut array = Self { storage: vec![0; count * width + 64], fill, shape };
        for (index, element) in array.bytes().chunks_exact_mut(width).enumerate() {
            let whole = match fill {
                Fill::Double => random.f64().to_bits(),
                Fill::Single => random.f32().to_bits().into(),
                Fill::Bins => 0,
                Fill::Columns => {
                    ((index / ENTRIES + random.usize(..BAND)) % (count / ENTRIES)) as u64
                }
                Fill::Starts => (index * ENTRIES).saturating_sub(random.usize(..ENTRIES)) as u64,
            };
            element.copy_from_slice(&whole.to_le_bytes()[..width]);
        }
        array
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        let (start, length) = (self.storage.as_ptr().align_offset(64), self.storage.len() - 64);
        &mut self.storage[start..][..length]
    }

    /// MLIR's descriptor: two pointers, an offset, the sizes and the strides.
    pub fn descriptor(&mut self) -> Vec<usize> {
        let address = self.bytes().as_mut_ptr() as usize;
        let strides = (1..=self.shape.len()).map(|next| self.shape[next..].iter().product());
        [address, address, 0].into_iter().chain(self.shape.iter().copied()).chain(strides).collect()
    }

    pub fn numbers(&mut self) -> Vec<f64> {
        match self.fill {
            Fill::Double => {
                self.bytes().as_chunks().0.iter().map(|bytes| f64::from_le_bytes(*bytes)).collect()
            }
            Fill::Single => self
                .bytes()
                .as_chunks()
                .0
                .iter()
                .map(|bytes| f32::from_le_bytes(*bytes).into())
                .collect(),
            _ => self
                .bytes()
                .as_chunks()
                .0
                .iter()
                .map(|bytes| i32::from_le_bytes(*bytes).into())
                .collect(),
        }
    }
}
