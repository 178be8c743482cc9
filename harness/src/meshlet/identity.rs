//! How the 64-bit visibility word is shared between depth and (instance, meshlet, triangle).

use crate::error::{Error, Result};

/// Depth is exact in this many bits.
const FULL_DEPTH_BITS: u32 = 28;
/// Five exponent bits and 15 of mantissa: surfaces one part in 32,768 apart keep their order.
const LEAST_DEPTH_BITS: u32 = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WordLayout {
    triangle_bits: u32,
    /// The bits below the instance.
    pub instance_shift: u32,
    pub depth_bits: u32,
}

impl WordLayout {
    /// The layout for `instances` of meshes that have up to `meshlets` each, over all levels.
    pub fn new(instances: usize, meshlets: usize, triangle_bits: u32) -> Result<Self> {
        let instance_shift = meshlets.saturating_sub(1).bit_width() + triangle_bits;
        // Instances count from 1, since 0 is the background.
        let identity_bits = instance_shift + instances.bit_width();
        if identity_bits > u64::BITS - LEAST_DEPTH_BITS || instance_shift >= u32::BITS {
            return Err(Error::Unsupported(format!(
                "{instances} instances and a mesh of {meshlets} meshlets need {identity_bits} bits to name a \
                 triangle, {instance_shift} of them within the mesh; the limits are {} and 31. Split the largest mesh",
                u64::BITS - LEAST_DEPTH_BITS
            )));
        }
        Ok(Self {
            triangle_bits,
            instance_shift,
            depth_bits: FULL_DEPTH_BITS.min(u64::BITS - identity_bits),
        })
    }

    /// The bits of the word's upper half that hold depth.
    pub fn depth_mask(self) -> u32 {
        u32::MAX << (u32::BITS - self.depth_bits)
    }

    /// A word's instance and its meshlet within the mesh, unless it is background.
    pub fn unpack(self, word: u64) -> Option<(u64, u64)> {
        let identity = word & (u64::MAX >> self.depth_bits);
        let instance = (identity >> self.instance_shift).checked_sub(1)?;
        Some((instance, (identity & ((1 << self.instance_shift) - 1)) >> self.triangle_bits))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn depth_gives_way_to_identity_down_to_its_least_precision() {
        let depth_bits =
            |instances, meshlets| WordLayout::new(instances, meshlets, 7).map(|l| l.depth_bits);
        assert_eq!(depth_bits(1, 1), Ok(28));
        assert_eq!(depth_bits(1_000_000, 1500), Ok(26));
        assert_eq!(depth_bits((1 << 20) - 2, 1 << 17), Ok(20));
        assert_eq!(depth_bits((1 << 20) - 1, 1 << 17), Ok(20));
        assert!(depth_bits(1 << 20, 1 << 17).unwrap_err().to_string().contains("45 bits"));
        assert!(depth_bits((1 << 20) - 1, (1 << 17) + 1).is_err());
        assert!(depth_bits(1, (1 << 24) + 1).is_err());
    }
}
