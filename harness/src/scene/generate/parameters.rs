//! The generators' tables in a scene file. The doc comments are what editors show.

use crate::scene::{
    limits,
    values::{Copies, Count, Positive, Real, Share},
};
use schemars::JsonSchema;
use serde::Deserialize;

type Triangles = Count<1, { limits::TRIANGLES.most }>;

/// Where an object's geometry comes from.
#[derive(Clone, Copy)]
pub enum Shape<'a> {
    File(&'a str),
    Sculpt(&'a Sculpt),
    Terrain(&'a Terrain),
    Field(&'a Field),
    City(&'a City),
    Interior(&'a Interior),
    Forest(&'a Forest),
    Plant(&'a Plant),
}

impl Shape<'_> {
    /// The first part of its objects' names: the file as it is written, or the generator and its seed.
    pub fn get_name(self) -> String {
        let (generator, seed) = match self {
            Self::File(name) => return name.to_owned(),
            Self::Sculpt(sculpt) => ("sculpt", sculpt.seed),
            Self::Terrain(terrain) => ("terrain", terrain.seed),
            Self::Field(field) => ("field", field.seed),
            Self::City(city) => ("city", city.seed),
            Self::Interior(interior) => ("interior", interior.seed),
            Self::Forest(forest) => ("forest", forest.seed),
            Self::Plant(plant) => ("plant", plant.seed),
        };
        if seed == 0 { generator.to_owned() } else { format!("{generator} (seed {seed})") }
    }
}

/// Declares a generator's parameters, each with its default.
macro_rules! generators {
    ($($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $field:ident: $kind:ty = $default:expr,)+ })+) => {$(
        $(#[$doc])*
        #[derive(Debug, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            /// The same seed gives the same geometry on every machine.
            pub seed: u32,
            $($(#[$about])* pub $field: $kind,)+
        }

        impl Default for $name {
            fn default() -> Self {
                Self { seed: 0, $($field: $default,)+ }
            }
        }
    )+};
}

generators! {
    /// One closed, rough ball with smooth normals, of radius about 1.
    Sculpt {
        /// About how many.
        triangles: Triangles = Count(100_000),
        /// The height of its bumps; 0 gives a sphere.
        relief: Share = Share(0.5),
    }

    /// A dense grid of hills, 100 wide and centred on the origin.
    Terrain {
        /// About how many.
        triangles: Triangles = Count(100_000),
        /// The height of its hills; 0 gives a flat grid.
        height: Real = Real(15.0),
    }

    /// Instances about 2 wide on a jittered square grid, centred on the origin.
    Field {
        /// How many instances.
        count: Copies = Count(1000),
        /// The distance between neighbours.
        spacing: Positive = Positive(3.0),
        /// A mesh file to instance in place of rocks, relative to this file.
        file: Option<String> = None,
        /// About how many in each of the four kinds of rock.
        triangles: Count<1, { limits::TRIANGLES.most / 4 }> = Count(5000),
        /// Whether there is ground under them.
        ground: bool = true,
    }

    /// Towers that hide each other, with a street along every multiple of 24 in X and Z.
    City {
        /// How many along each side.
        blocks: Count<1, 1000> = Count(12),
        /// Grid cells across each window; triangles grow with its square.
        detail: Count<1, 128> = Count(4),
    }

    /// Rooms of large triangles, 12 wide and long and 6 high, in a row from the origin along -Z.
    Interior {
        /// How many.
        rooms: Count<1, 100_000> = Count(4),
        /// About how many in the statue that stands in each.
        triangles: Triangles = Count(5000),
    }

    /// Trees about 8 high, with alpha-masked leaf cards, on a jittered square grid centred on the origin.
    Forest {
        /// The number of trees.
        trees: Count<1, { limits::INSTANCES.most / 2 }> = Count(100),
        /// The number of leaf cards in each tree; more cards are smaller.
        leaves: Count<1, 1_000_000> = Count(1000),
        /// The distance between neighbours.
        spacing: Positive = Positive(5.0),
    }

    /// Pipes of long, thin triangles that cross at every angle, in a layer 16 high centred on the origin.
    Plant {
        /// The number of pipes; the area grows with it.
        pipes: Copies = Count(2000),
        /// The number of faces around each pipe.
        sides: Count<3, 1024> = Count(24),
    }
}
