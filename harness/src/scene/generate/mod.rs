//! Seeded scenes. A change to what a seed gives makes users' baselines incomparable.

mod city;
mod field;
mod forest;
mod interior;
pub mod parameters;
mod plant;
mod sculpt;
mod shapes;
mod terrain;
mod textures;

pub use city::city;
pub use field::field;
pub use forest::generate_forest;
pub use interior::interior;
pub use plant::generate_plant;
pub use sculpt::sculpt;
pub use terrain::terrain;

use parameters::Shape;

/// About how much a shape holds.
pub struct Size {
    pub triangles: u64,
    pub instances: u64,
}

/// Known without generating anything. A file counts as the least that it could hold.
pub fn size(shape: Shape) -> Size {
    let (triangles, instances) = match shape {
        Shape::File(_) => (0, 1),
        Shape::Sculpt(sculpt) => (sculpt.triangles.0, 1),
        Shape::Terrain(terrain) => (terrain.triangles.0, 1),
        Shape::Field(field) => (field.triangles.0 * field::KINDS, field.count.0),
        Shape::City(city) => (4000 * city.detail.0.pow(2), 4 * city.blocks.0.pow(2)),
        Shape::Interior(interior) => (interior.triangles.0, 16 * interior.rooms.0),
        Shape::Forest(forest) => (2 * forest.leaves.0 * forest::SPECIES_COUNT, 2 * forest.trees.0),
        Shape::Plant(plant) => (100 * plant.sides.0, plant.pipes.0),
    };
    Size { triangles: triangles.into(), instances: instances.into() }
}
