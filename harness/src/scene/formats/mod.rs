//! Readers of mesh files. They open local files only.

mod decoders;
mod files;
pub mod gltf;
pub mod images;
mod mesh;
mod mtl;
mod obj;
mod ply;
mod polygon;
mod soup;
mod stl;
pub mod text;

pub use files::{beside, extension, folder_of, read_text};

use super::{asset::Asset, error::Parsed, limits, origin::choose_asset_origin};
use glam::DVec3;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Gltf,
    Obj,
    Ply,
    Stl,
}

impl Format {
    pub fn of(path: &Path) -> Parsed<Self> {
        match extension(path).as_str() {
            "gltf" | "glb" => Ok(Self::Gltf),
            "obj" => Ok(Self::Obj),
            "ply" => Ok(Self::Ply),
            "stl" => Ok(Self::Stl),
            _ => Err("unknown kind of file; meshes end in .gltf, .glb, .obj, .ply or .stl, and scenes in .toml".to_owned()),
        }
    }

    /// Refuses a file of `length` bytes from its `head` alone, if that claims too much.
    fn admit(self, head: &[u8], length: u64) -> Parsed<()> {
        match self {
            _ if head.is_empty() => Err("the file is empty".to_owned()),
            Self::Gltf => gltf::admit(head, length),
            Self::Obj => Ok(()),
            Self::Ply => ply::admit(head, length),
            Self::Stl => stl::binary_facets(head, length).map(drop),
        }
    }
}

pub fn is_gltf(path: &Path) -> bool {
    Format::of(path) == Ok(Format::Gltf)
}

/// A georeferenced file is read twice, the second time relative to an origin near its geometry.
pub fn load(path: &Path) -> Parsed<Asset> {
    let asset = load_relative(path, DVec3::ZERO)?;
    let Some(origin) = choose_asset_origin(&asset.scene) else { return Ok(asset) };
    drop(asset);
    load_relative(path, origin)
}

fn load_relative(path: &Path, origin: DVec3) -> Parsed<Asset> {
    let format = Format::of(path)?;
    // The bytes are handed over, so that they can go before meshes are built.
    let bytes =
        files::read_if(path, limits::FILE_BYTES, |head, length| format.admit(head, length))?;
    let folder = files::folder_of(path);
    let mut asset = match format {
        Format::Gltf => gltf::parse(&bytes, folder, origin),
        Format::Obj => obj::parse(bytes, folder, origin),
        Format::Ply => ply::parse(bytes, folder, origin),
        Format::Stl => stl::parse(bytes, origin),
    }?;
    if asset.scene.instances.is_empty() {
        return Err("it has no triangles to draw; points, lines and curves do not count".to_owned());
    }
    asset.scene.origin = origin;
    Ok(asset)
}
