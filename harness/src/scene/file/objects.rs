//! The `[[objects]]` tables of a scene file. The doc comments are what editors show.

use crate::scene::{
    error::Parsed,
    generate::parameters::{City, Field, Forest, Interior, Plant, Sculpt, Shape, Terrain},
    values::{Copies, Point, Positive, Real, Scale, Share, Vector, exactly},
};
use schemars::JsonSchema;
use serde::Deserialize;

/// A mesh file or a generator, and where its copies stand.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Object {
    /// A glTF, GLB, OBJ, PLY or STL file, relative to this one.
    file: Option<String>,
    sculpt: Option<Sculpt>,
    terrain: Option<Terrain>,
    field: Option<Field>,
    city: Option<City>,
    interior: Option<Interior>,
    forest: Option<Forest>,
    plant: Option<Plant>,
    /// Where its origin goes.
    pub position: Point,
    /// Degrees about X, Y and Z. Z (roll) is applied first, then X (pitch), then Y (yaw).
    pub rotation: Vector,
    pub scale: Scale,
    pub material: Option<Look>,
    pub scatter: Option<Scatter>,
    pub repeat: Option<Repeat>,
    pub motion: Option<Movement>,
}

impl Object {
    pub fn shape(&self) -> Parsed<Shape<'_>> {
        let given = [
            self.file.as_deref().map(Shape::File),
            self.sculpt.as_ref().map(Shape::Sculpt),
            self.terrain.as_ref().map(Shape::Terrain),
            self.field.as_ref().map(Shape::Field),
            self.city.as_ref().map(Shape::City),
            self.interior.as_ref().map(Shape::Interior),
            self.forest.as_ref().map(Shape::Forest),
            self.plant.as_ref().map(Shape::Plant),
        ];
        match Vec::from_iter(given.into_iter().flatten())[..] {
            [shape] => Ok(shape),
            _ => Err("an object takes exactly one of `file`, `sculpt`, `terrain`, `field`, \
                      `city`, `interior`, `forest` and `plant`"
                .to_owned()),
        }
    }

    pub fn copies(&self) -> u64 {
        let grid = self.repeat.iter().flat_map(|repeat| repeat.count);
        let counts = grid.chain(self.scatter.as_ref().map(|scatter| scatter.count));
        counts.fold(1, |product, count| product.saturating_mul(count.0.into()))
    }
}

/// Replaces parts of the object's own materials.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Look {
    /// sRGB red, green and blue, from 0 to 1.
    #[serde(default, deserialize_with = "exactly::<_, Share, 3, _>")]
    pub color: Option<[Share; 3]>,
    pub metallic: Option<Share>,
    pub roughness: Option<Share>,
    /// Whether back faces are drawn.
    pub two_sided: Option<bool>,
}

/// Copies on a grid that starts at the object's position.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Repeat {
    /// How many along X, Y and Z.
    #[serde(deserialize_with = "exactly::<_, Copies, 3, _>")]
    pub count: [Copies; 3],
    /// The distance between neighbours along each.
    pub step: Vector,
}

/// Copies at random in a box that is centred on the object's position.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scatter {
    pub count: Copies,
    /// The box's sides.
    pub size: Vector,
    #[serde(default)]
    pub seed: u32,
    /// The least and the greatest factor on a copy's scale.
    #[serde(default = "unscaled", deserialize_with = "exactly::<_, Positive, 2, _>")]
    pub scale: [Positive; 2],
    /// Whether each copy is turned at random about Y.
    #[serde(default = "yes")]
    pub turn: bool,
}

/// Moves a share of the object's copies.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Movement {
    /// The share of the copies that move, from 0 to 1.
    pub share: Share,
    /// Degrees in a second, about the vertical axis through each copy's origin.
    pub spin: Real,
    /// The farthest that a copy strays to either side, on a sine wave.
    pub sway: Vector,
    /// The seconds that one sway takes.
    pub period: Positive,
}

impl Default for Movement {
    fn default() -> Self {
        Self { share: Share(1.0), spin: Real(0.0), sway: Vector::default(), period: Positive(2.0) }
    }
}

fn unscaled() -> [Positive; 2] {
    [Positive(1.0); 2]
}

fn yes() -> bool {
    true
}
