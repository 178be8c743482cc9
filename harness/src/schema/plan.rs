//! What a matrix is to cover, and how that is partitioned.

use super::words::{append_variant, to_file_name};
use crate::error::{Error, Result};
use crate::settings::Settings;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};

/// The maximum number of cells in a matrix.
const MAX_CELL_COUNT: usize = 20_000;

/// A cell for each device, case and variant.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Plan {
    /// Covers the lists below, the cases' settings and the devices' definitions.
    pub fingerprint: String,
    /// Their labels.
    pub devices: Vec<String>,
    /// Their ids.
    pub cases: Vec<String>,
    /// The axes' values; one, and empty, when there are no axes.
    pub variants: Vec<Settings>,
}

/// Names a cell.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CellId {
    pub device: String,
    pub case: String,
    pub settings: Settings,
}

/// One of several equal parts, written `2/4` and counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    pub number: usize,
    pub count: usize,
}

impl Plan {
    /// Every cell, device by device.
    pub fn get_cell_ids(&self) -> Result<Vec<CellId>> {
        let count =
            self.devices.len().saturating_mul(self.cases.len()).saturating_mul(self.variants.len());
        if count > MAX_CELL_COUNT {
            return Err(Error::Input(format!(
                "{count} cells are more than the limit of {MAX_CELL_COUNT}"
            )));
        }
        let mut ids = Vec::new();
        for device in &self.devices {
            for case in &self.cases {
                let build_id = |v: &Settings| CellId {
                    device: device.clone(),
                    case: case.clone(),
                    settings: v.clone(),
                };
                ids.extend(self.variants.iter().map(build_id));
            }
        }
        Ok(ids)
    }
}

impl CellId {
    /// The cell's run directory, relative to the matrix's.
    pub fn get_directory(&self) -> String {
        let row = append_variant(&self.case, &self.settings);
        format!("cells/{}/{}", to_file_name(&self.device), to_file_name(&row))
    }
}

impl Shard {
    /// Its share of `items`. They are assigned round-robin, so that a heavy scene's cells are spread out.
    pub fn select_items<T>(self, items: Vec<T>) -> Vec<T> {
        items.into_iter().skip(self.number - 1).step_by(self.count).collect()
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(number, count): (&str, &str)| {
            Some(Self { number: number.trim().parse().ok()?, count: count.trim().parse().ok()? })
        };
        let shard = text.split_once('/').and_then(parse);
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.number))
            .ok_or("it takes I/N, with I from 1 to N")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl fmt::Display for CellId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {}", append_variant(&self.case, &self.settings), self.device)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_hold_every_item_once() {
        for count in 1..=9 {
            let shards =
                (1..=count).map(|number| format!("{number}/{count}").parse::<Shard>().unwrap());
            let mut all: Vec<u32> =
                shards.flat_map(|shard| shard.select_items((0..7).collect())).collect();
            all.sort();
            assert_eq!(all, [0, 1, 2, 3, 4, 5, 6]);
        }
        assert!(["0/2", "3/2", "1/0", "1", "-1/2"].iter().all(|bad| bad.parse::<Shard>().is_err()));
    }
}
