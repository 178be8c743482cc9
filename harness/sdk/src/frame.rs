//! What is recorded of a frame's image.

use serde::{Deserialize, Serialize};

/// A frame whose image is stored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct KeyFrame {
    /// The frame's index.
    pub frame: u32,
    /// A PNG, relative to the directory of the document that names it.
    pub file: String,
}

/// The result of drawing sampled frames again through the workload's reference path.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct SelfCheck {
    /// The frames checked; empty if the workload has no reference path.
    pub frames: Vec<u32>,
    /// One message for each frame that differed.
    pub failures: Vec<String>,
}

/// The mean red, green and blue of each cell of a 16x9 grid, row by row, in hexadecimal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(transparent)]
pub struct Thumbnail(String);

impl Thumbnail {
    /// The column count and the row count.
    pub const GRID: [u32; 2] = [16, 9];

    /// Builds it from each cell's channel `sums` over an image of `size`. Pixel `x` lies in column
    /// `x * 16 / width`.
    pub fn from_sums(sums: &[u32], size: [u32; 2]) -> Self {
        let [column_count, _] = Self::GRID;
        let get_extent = |axis: usize, cell: u32| {
            let get_start = |cell: u32| (cell * size[axis]).div_ceil(Self::GRID[axis]);
            get_start(cell + 1) - get_start(cell)
        };
        let digits = sums.iter().zip(0..).flat_map(|(sum, index): (&u32, u32)| {
            let (column, row) = (index / 3 % column_count, index / 3 / column_count);
            let pixel_count = (get_extent(0, column) * get_extent(1, row)).max(1);
            let mean = (sum + pixel_count / 2) / pixel_count;
            [mean / 16, mean % 16]
        });
        Self(digits.filter_map(|digit| char::from_digit(digit, 16)).collect())
    }

    /// The largest difference from `other` in any cell and channel, in levels.
    pub fn get_distance(&self, other: &Self) -> u32 {
        self.get_levels().zip(other.get_levels()).map(|(a, b)| a.abs_diff(b)).max().unwrap_or(0)
    }

    fn get_levels(&self) -> impl Iterator<Item = u32> {
        let parse_digit = |byte: u8| char::from(byte).to_digit(16).unwrap_or(0);
        let (pairs, _) = self.0.as_bytes().as_chunks();
        pairs.iter().map(move |&[high, low]| 16 * parse_digit(high) + parse_digit(low))
    }
}

#[cfg(test)]
mod tests {
    use super::Thumbnail;

    #[test]
    fn cells_of_unequal_size_each_give_their_mean() {
        let build_uniform = |[width, height]: [u32; 2], level: u32| {
            let mut sums = [0; 16 * 9 * 3];
            for (x, y) in (0..width).flat_map(|x| (0..height).map(move |y| (x, y))) {
                let cell = (y * 9 / height * 16 + x * 16 / width) as usize;
                sums[3 * cell..][..3].iter_mut().for_each(|sum| *sum += level);
            }
            Thumbnail::from_sums(&sums, [width, height])
        };
        assert_eq!(build_uniform([37, 23], 200), build_uniform([16, 9], 200));
        assert_eq!(build_uniform([1, 1], 255).get_distance(&build_uniform([1, 1], 55)), 200);
    }
}
