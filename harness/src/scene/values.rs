//! The value types of scene files. They are validated as they are parsed, so that an error has a line.

use super::limits;
use glam::{DVec3, Vec3};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{
    Deserialize, Deserializer,
    de::{Error, IgnoredAny},
};
use serde_json::{Map, Value, json};
use std::borrow::Cow;

/// A whole number between two inclusive ends. `2e6` counts as one.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "Number")]
pub struct Count<const LEAST: u64, const MOST: u64>(pub u32);

impl<const LEAST: u64, const MOST: u64> TryFrom<Number> for Count<LEAST, MOST> {
    type Error = String;

    fn try_from(Number(value): Number) -> Result<Self, String> {
        let fits = value.fract() == 0.0 && (LEAST as f64..=MOST as f64).contains(&value);
        fits.then_some(Self(value as u32))
            .ok_or_else(|| format!("expected a whole number from {LEAST} to {MOST}"))
    }
}

impl<const LEAST: u64, const MOST: u64> JsonSchema for Count<LEAST, MOST> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Count{LEAST}To{MOST}").into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "integer", "minimum": LEAST, "maximum": MOST })
    }
}

/// A number of instances.
pub type Copies = Count<1, { limits::INSTANCES.most }>;

/// Any number, with an error that does not speak of Rust's types.
struct Number(f64);

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = f64::deserialize(deserializer).map(Self);
        number.map_err(|_| D::Error::custom("expected a number, without quotes or a unit"))
    }
}

macro_rules! reals {
    ($($name:ident: $expected:literal, $test:expr, $schema:meta;)+) => {$(
        #[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
        #[serde(try_from = "Number")]
        #[schemars(inline, !try_from, $schema)]
        pub struct $name(pub f32);

        impl TryFrom<Number> for $name {
            type Error = &'static str;

            fn try_from(Number(value): Number) -> Result<Self, Self::Error> {
                let (value, test): (f32, fn(f32) -> bool) = (value as f32, $test);
                test(value).then_some(Self(value)).ok_or(concat!("expected ", $expected))
            }
        }
    )+};
}

reals! {
    Real: "a finite number", |x| x.abs() <= 1e15, extend("type" = "number");
    Positive: "a finite number above 0", |x| x > 0.0 && x <= 1e15, extend("exclusiveMinimum" = 0);
    Share: "a number from 0 to 1", |x| (0.0..=1.0).contains(&x), extend("minimum" = 0, "maximum" = 1);
    Fov: "degrees, from 0.01 to 179", |x| (0.01..=179.0).contains(&x), extend("minimum" = 0.01, "maximum" = 179);
}

/// An array of exactly `N`. TOML's own reader would pass over any more in silence.
pub fn exactly<
    'de,
    D: Deserializer<'de>,
    T: Deserialize<'de>,
    const N: usize,
    Out: From<[T; N]>,
>(
    deserializer: D,
) -> Result<Out, D::Error> {
    let values = <[T; N]>::try_from(Vec::deserialize(deserializer)?);
    values.map(Out::from).map_err(|_| D::Error::custom(format!("expected a list of {N} numbers")))
}

/// `[x, y, z]`.
#[derive(Clone, Copy, Debug, Default, JsonSchema)]
#[schemars(inline)]
pub struct Vector(#[schemars(with = "[Real; 3]")] pub Vec3);

impl<'de> Deserialize<'de> for Vector {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let [Real(x), Real(y), Real(z)] = exactly::<_, Real, 3, _>(deserializer)?;
        Ok(Self(Vec3::new(x, y, z)))
    }
}

/// A position `[x, y, z]`, which keeps the precision that georeferenced coordinates need.
#[derive(Clone, Copy, Debug, Default, JsonSchema)]
#[schemars(inline)]
pub struct Point(#[schemars(with = "[Real; 3]")] pub DVec3);

impl Point {
    pub fn subtract_origin(self, origin: DVec3) -> Vec3 {
        (self.0 - origin).as_vec3()
    }
}

impl<'de> Deserialize<'de> for Point {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let numbers: [Number; 3] = exactly::<_, Number, 3, _>(deserializer)?;
        for number in &numbers {
            Real::try_from(Number(number.0)).map_err(D::Error::custom)?;
        }
        Ok(Self(numbers.map(|number| number.0).into()))
    }
}

/// One factor, or one for each axis. A negative one mirrors.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a finite number, or three: [x, y, z]")]
pub enum Scale {
    Uniform(Real),
    Axes(Vector),
}

impl Scale {
    pub fn vector(self) -> Vec3 {
        match self {
            Self::Uniform(factor) => Vec3::splat(factor.0),
            Self::Axes(factors) => factors.0,
        }
    }
}

impl Default for Scale {
    fn default() -> Self {
        Self::Uniform(Real(1.0))
    }
}

/// Half of a case's id.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline)]
pub struct Name(pub String);

impl TryFrom<String> for Name {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let name = text.trim();
        let forbidden = |c: char| c == '/' || c == '\\' || c.is_control();
        if name.contains(forbidden) || name.chars().all(|c| c == '.') || name.len() > 100 {
            return Err(
                "a name has 1 to 100 bytes, not only dots, and no slash or control character",
            );
        }
        Ok(Self(name.to_owned()))
    }
}

/// One of a file's things.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a name, or a number from 0")]
pub enum Choice {
    Number(usize),
    Name(String),
}

/// Values for settings, as `--set` takes them. `--set` wins.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[schemars(rename = "Settings")]
pub struct SettingTable(#[schemars(with = "Map<String, Value>")] IgnoredAny);

/// Limits on metrics, such as `frame_ms.p95 = 4` or `visible_meshlets.p1 = { min = 10 }`. A bare number is the maximum, and `"+20%"` the maximum growth over the baseline.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[schemars(rename = "Budgets")]
pub struct BudgetTable(#[schemars(schema_with = "budget_schema")] IgnoredAny);

fn budget_schema(_: &mut schemars::SchemaGenerator) -> Schema {
    let entry = json!({ "anyOf": [{ "type": "number" }, { "type": "string", "pattern": "^\\+.+%$" }, { "$ref": "#/$defs/Budgets" }] });
    json_schema!({ "type": "object", "additionalProperties": entry })
}
