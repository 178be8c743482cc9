//! The flags that span a grid of settings, for `sweep` and `matrix`.

use super::Context;
use crate::error::Result;
use crate::runner::CaseSpec;
use crate::settings::grid::{Grid, GridAxis};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct GridArgs {
    /// Built-in names, scene files, directories of them, or mesh files
    #[arg(value_name = "SCENE")]
    pub scenes: Vec<PathBuf>,
    /// A setting and the values to try; repeat for more. KEY/KEY=V1/W1,V2/W2 moves two together
    #[arg(long, value_name = "KEY=V1,V2")]
    axis: Vec<String>,
    /// Take axes from a TOML file, or from: append, binning, builders, cascades, culls, layouts,
    /// meshlet-sizes, order, raster-paths, texture-paths, workgroups; repeat for more
    #[arg(long, value_name = "NAME|FILE")]
    grid: Vec<PathBuf>,
    /// Step through the axes together, and not through every combination
    #[arg(long)]
    zip: bool,
    /// Leave out the variants that have all these values; repeat for more
    #[arg(long, value_name = "KEY=VALUE,...")]
    exclude: Vec<String>,
}

impl GridArgs {
    /// `grid` with these flags added, and the cases, with its fixed values applied.
    pub fn extend_grid(&self, mut grid: Grid, context: &Context) -> Result<(Grid, Vec<CaseSpec>)> {
        let declared = &context.declared;
        for source in &self.grid {
            let Grid { axes, exclusions, fixed } = Grid::load(source, declared)?;
            grid.axes.extend(axes);
            grid.exclusions.extend(exclusions);
            grid.fixed = grid.fixed.overlaid(&fixed);
        }
        for axis in &self.axis {
            grid.axes.push(GridAxis::parse(declared, axis)?);
        }
        self.exclude.iter().try_for_each(|text| grid.exclude(declared, text))?;
        if self.zip {
            grid.zip()?;
        }
        grid.fixed = grid.fixed.overlaid(&context.overrides);
        let cases = context.select_cases(&self.scenes)?;
        let cases = cases.iter().map(|case| case.with_settings(&grid.fixed)).collect();
        Ok((grid, cases))
    }
}
