//! Axes of settings, and the variants that they span.

use super::{Setting, Settings};
use crate::error::{Error, Result};

/// The most variants in a grid, before exclusions.
pub const MAX_VARIANT_COUNT: usize = 4096;

/// One setting, or several that move together, and the values to try.
#[derive(Clone, Debug, PartialEq)]
pub struct GridAxis {
    pub keys: Vec<String>,
    /// Each has a value for every key. None is repeated.
    pub steps: Vec<Settings>,
}

/// The product of some axes, less some exclusions.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Grid {
    pub axes: Vec<GridAxis>,
    /// A variant that has all the values of one of these is left out.
    pub exclusions: Vec<Settings>,
    /// Values that hold for every variant.
    pub fixed: Settings,
}

/// The items of a list, whichever of the usual separators parts them.
fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split([',', ';']).map(str::trim).filter(|item| !item.is_empty())
}

impl GridAxis {
    /// Reads `KEY=V1,V2`, or `KEY/KEY=V1/W1,V2/W2`.
    pub fn parse(declared: &[Setting], text: &str) -> Result<Self> {
        let malformed = || Error::Input(format!("`{text}` is not of the form KEY=V1,V2"));
        let (keys, values) = text.split_once('=').ok_or_else(malformed)?;
        Self::new(declared, keys, &items(values).collect::<Vec<_>>())
    }

    /// `keys` and each of `values` are parted by slashes.
    pub(super) fn new(
        declared: &[Setting],
        keys: &str,
        values: &[impl AsRef<str>],
    ) -> Result<Self> {
        let typed: Vec<&str> = keys.split('/').map(str::trim).collect();
        if values.is_empty() || values.len() > MAX_VARIANT_COUNT {
            return Err(Error::Input(format!(
                "the axis `{keys}` needs 1 to {MAX_VARIANT_COUNT} values"
            )));
        }
        let mut steps = Vec::new();
        for value in values.iter().map(AsRef::as_ref) {
            let mut step = Settings::default();
            let parts: Vec<&str> = value.split('/').collect();
            typed.iter().zip(&parts).try_for_each(|(key, part)| step.set(declared, key, part))?;
            if parts.len() != typed.len() || step.iter().count() != typed.len() {
                return Err(Error::Input(format!(
                    "`{value}` does not have one value for each setting of `{keys}`"
                )));
            }
            if !steps.contains(&step) {
                steps.push(step);
            }
        }
        let spelt = |typed: &&str| steps[0].iter().find(|(key, _)| key.eq_ignore_ascii_case(typed));
        let keys = typed.iter().filter_map(spelt).map(|(key, _)| key.to_owned()).collect();
        Ok(Self { keys, steps })
    }

    /// The axis's part of a variant, as `V1/W1`.
    pub fn value_in(&self, variant: &Settings) -> String {
        self.keys.iter().filter_map(|key| variant.text(key)).collect::<Vec<_>>().join("/")
    }
}

impl Grid {
    /// Adds an exclusion, from `KEY=VALUE,KEY=VALUE`.
    pub fn exclude(&mut self, declared: &[Setting], text: &str) -> Result<()> {
        self.exclusions.push(Settings::parse(declared, &items(text).collect::<Vec<_>>())?);
        Ok(())
    }

    /// Joins the axes into one, whose first step has every axis's first value, and so on.
    pub fn zip(&mut self) -> Result<()> {
        let mut axes = std::mem::take(&mut self.axes).into_iter();
        let Some(mut joined) = axes.next() else { return Ok(()) };
        for GridAxis { keys, steps } in axes {
            if steps.len() != joined.steps.len() {
                return Err(Error::Input(format!(
                    "zipped axes need as many different values each, but `{}` has {} and `{}` {}; \
                     to repeat a value, write one axis as KEY/KEY=V1/W1,V1/W2",
                    joined.keys[0],
                    joined.steps.len(),
                    keys[0],
                    steps.len()
                )));
            }
            joined.keys.extend(keys);
            joined
                .steps
                .iter_mut()
                .zip(steps)
                .for_each(|(step, more)| *step = step.overlaid(&more));
        }
        self.axes.push(joined);
        Ok(())
    }

    /// Every axis's keys.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.axes.iter().flat_map(|axis| &axis.keys).map(String::as_str)
    }

    /// The variants, with the last axis moving fastest. A grid with no axis has one, which is empty.
    pub fn variants(&self) -> Result<Vec<Settings>> {
        self.check()?;
        let mut variants = vec![Settings::default()];
        for GridAxis { steps, .. } in &self.axes {
            let grown = variants.iter().flat_map(|so_far| steps.iter().map(|s| so_far.overlaid(s)));
            variants = grown.collect();
        }
        let is_idle = |part: &&Settings| !variants.iter().any(|variant| variant.includes(part));
        if let Some(idle) = self.exclusions.iter().find(is_idle) {
            let values: Vec<_> = idle.iter().map(|(key, value)| format!("{key}={value}")).collect();
            return Err(Error::Input(format!(
                "the exclusion `{}` fits no variant",
                values.join(",")
            )));
        }
        variants.retain(|variant| !self.exclusions.iter().any(|part| variant.includes(part)));
        if variants.is_empty() {
            return Err(Error::Input("the exclusions leave no variant".into()));
        }
        Ok(variants)
    }

    fn check(&self) -> Result<()> {
        let refuse = |message: String| Err(Error::Input(message));
        let count = self.axes.iter().map(|axis| axis.steps.len() as f64).product::<f64>();
        if count > MAX_VARIANT_COUNT as f64 {
            return refuse(format!(
                "{count} variants are more than the limit of {MAX_VARIANT_COUNT}; take fewer axes at once"
            ));
        }
        for (index, key) in self.keys().enumerate() {
            if self.keys().take(index).any(|earlier| earlier == key) {
                return refuse(format!("`{key}` is on two axes; list all its values on one"));
            } else if self.fixed.text(key).is_some() {
                return refuse(format!("`{key}` is both set and an axis; leave one out"));
            }
        }
        let mut excluded = self.exclusions.iter().flat_map(Settings::iter);
        match excluded.find(|(key, _)| self.keys().all(|known| known != *key)) {
            Some((key, _)) => refuse(format!("an exclusion names `{key}`, which is not an axis")),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::meshlet::ALL;

    fn grid(axes: &[&str]) -> Result<Grid> {
        let axes = axes.iter().map(|axis| GridAxis::parse(ALL, axis)).collect::<Result<_>>()?;
        Ok(Grid { axes, ..Grid::default() })
    }

    fn spelt(grid: &Grid) -> Vec<String> {
        let spell = |v| grid.axes.iter().map(|axis| axis.value_in(v)).collect::<Vec<_>>().join(" ");
        grid.variants().unwrap().iter().map(spell).collect()
    }

    #[test]
    fn axes_multiply_zip_and_exclude() {
        let mut grid = grid(&["cull.workgroup=32,64", "cull.cone=true,false"]).unwrap();
        assert_eq!(spelt(&grid), ["32 true", "32 false", "64 true", "64 false"]);
        grid.exclude(ALL, "cull.cone=false, cull.workgroup=32").unwrap();
        assert_eq!(spelt(&grid), ["32 true", "64 true", "64 false"]);
        grid.zip().unwrap();
        assert!(grid.variants().unwrap_err().to_string().contains("fits no variant"));
        grid.exclusions.clear();
        assert_eq!(spelt(&grid), ["32/true", "64/false"]);
    }

    #[test]
    fn an_axis_as_people_type_it_gives_the_clean_result() {
        let clean = grid(&["meshlet.vertices/meshlet.builder=64/scan,128/greedy"]);
        let typed = "Meshlet.Vertices / meshlet.builder = 64 / SCAN; 064/scan, 128/greedy,";
        assert_eq!(grid(&[typed]).unwrap(), clean.unwrap());
    }

    #[test]
    fn bad_grids_name_their_cause() {
        let many: Vec<String> = (32..=256).map(|n| n.to_string()).collect();
        let huge = ["cull", "raster"].map(|pass| format!("{pass}.workgroup={}", many.join(",")));
        let bad: [(&[&str], &str); 7] = [
            (&["cull.cone"], "KEY=V1,V2"),
            (&["cull.cone="], "needs 1 to"),
            (&["cull.con=true"], "did you mean `cull.cone`"),
            (&["cull.workgroup=64,1000"], "cannot be `1000`"),
            (&["cull.cone/cull.frustum=true"], "one value for each"),
            (&["cull.cone=true", "cull.cone=false"], "on two axes"),
            (&[&huge[0], &huge[1]], "50625 variants are more than the limit"),
        ];
        for (axes, cause) in bad {
            let error = grid(axes).and_then(|grid| grid.variants()).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
