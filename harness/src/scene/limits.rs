//! The largest inputs that are accepted. `docs/limits.md` lists them.

use super::error::Parsed;

/// The most that there may be of something.
#[derive(Clone, Copy)]
pub struct Limit {
    pub most: u64,
    things: &'static str,
}

pub const TRIANGLES: Limit = Limit { most: 200_000_000, things: "unique triangles" };
pub const VERTICES: Limit = Limit { most: 600_000_000, things: "vertices" };
pub const INSTANCES: Limit = Limit { most: 16_000_000, things: "instances" };
pub const LIGHTS: Limit = Limit { most: 4096, things: "lights" };
pub const CORNERS: Limit = Limit { most: 65_536, things: "corners in one polygon" };
pub const NODE_DEPTH: Limit = Limit { most: 1024, things: "levels of nodes" };
pub const FRAMES: Limit = Limit { most: 100_000, things: "frames in a path" };
pub const TEXTURE_SIDE: Limit = Limit { most: 16_384, things: "texels along a side" };
pub const TEXELS: Limit = Limit { most: 1 << 31, things: "texels in one scene" };
pub const FILE_BYTES: Limit = Limit { most: 16 << 30, things: "bytes in one file" };
pub const SCENE_FILE_BYTES: Limit = Limit { most: 64 << 20, things: "bytes in a scene file" };

/// Squares of distances must stay finite in single precision.
pub const COORDINATE: f32 = 1e15;

impl Limit {
    pub fn check(self, count: impl TryInto<u64>) -> Parsed<()> {
        let (count, Self { most, things }) = (count.try_into().unwrap_or(u64::MAX), self);
        if count > most {
            return Err(format!("{count} {things} are more than the limit of {most}"));
        }
        Ok(())
    }
}
