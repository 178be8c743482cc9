//! Holds each struct that Rust and WGSL share to one layout.

use crate::meshlet::build::{Level, MeshletBounds, Node};
use crate::meshlet::resources::materials::{GpuLight, GpuMaterial};
use crate::meshlet::resources::motion::GpuMovingInstance;
use crate::meshlet::resources::textures::GpuTexture;
use crate::meshlet::resources::uniform::{FrameUniform, ViewUniform};
use crate::meshlet::resources::{geometry::GpuMesh, instances::GpuInstance};
use crate::meshlet::wgsl::FILES;
use std::mem::offset_of;
use wgpu::naga::{TypeInner, front::wgsl};

/// A WGSL struct's size, and each member's name and offset.
fn layout_in_wgsl(name: &str) -> (usize, Vec<(String, usize)>) {
    let text = |name: &str| {
        let start = format!("struct {name} {{");
        let body = FILES.iter().find_map(|file| file.1.split_once(&start)).unwrap().1;
        format!("{start}{}\n}}\n", body.split_once("\n}").unwrap().0)
    };
    let parts = std::collections::BTreeSet::from([name, "ViewUniform", "Texture"]);
    let module = wgsl::parse_str(&String::from_iter(parts.into_iter().map(text))).unwrap();
    let found = module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(name)).unwrap().1;
    let TypeInner::Struct { members, span } = &found.inner else { panic!() };
    (
        *span as usize,
        members
            .iter()
            .map(|member| (member.name.clone().unwrap(), member.offset as usize))
            .collect(),
    )
}

macro_rules! assert_same {
    ($wgsl:literal, $rust:ty, $size:expr, $($field:ident)+) => {
        let fields = vec![$((stringify!($field).to_owned(), offset_of!($rust, $field))),+];
        assert_eq!(layout_in_wgsl($wgsl), ($size, fields));
    };
    ($wgsl:literal is $rust:ty: $($field:ident)+) => { assert_same!($wgsl, $rust, size_of::<$rust>(), $($field)+) };
}

#[test]
fn rust_and_wgsl_agree_on_every_shared_struct() {
    assert_same!("ViewUniform" is ViewUniform: right focal down near forward far_depth eye perspective depth_scale depth_offset reach);
    assert_same!("Frame", FrameUniform, offset_of!(FrameUniform, padding).next_multiple_of(16),
        camera occluder size blocks phase tests lod_error instance_count instance_shift depth_mask word_half view min_pyramid_level);
    assert_same!("Instance" is GpuInstance: x y z scale first_meshlet mesh flags);
    assert_same!("MovingInstance" is GpuMovingInstance: world_from_file node_from_object mesh_sphere
        pivot turns_per_second amplitude cycles_per_second phase index node padding);
    assert_same!("Mesh" is GpuMesh: first_level end_level lod_radius first_vertex uv0 uv1 colors tangents);
    assert_same!("Node" is Node: sphere lod_sphere error first_child child_count level);
    assert_same!("Bounds" is MeshletBounds: sphere cone group source triangle_count);
    assert_same!("Level" is Level: first_meshlet end_meshlet first_branch end_branch least_source_error largest_group_error);
    assert_same!("Texture" is GpuTexture: u flags v slot size levels wrap);
    assert_same!("Material" is GpuMaterial: base_color metallic roughness normal_scale alpha_cutoff
        base_color_texture metallic_roughness_texture normal_texture emissive features specular specular_weight
        transmission_color transmission sheen sheen_roughness clearcoat clearcoat_roughness occlusion_strength iridescence
        diffuse_transmission_color diffuse_transmission anisotropy iridescence_thickness iridescence_ior
        emissive_texture occlusion_texture specular_texture specular_weight_texture transmission_texture
        clearcoat_texture sheen_texture thickness_texture iridescence_texture iridescence_thickness_texture
        diffuse_transmission_texture diffuse_transmission_color_texture anisotropy_texture);
    assert_same!("Light" is GpuLight: position inverse_range direction cone_scale intensity cone_offset is_directional);
    assert_eq!(size_of::<FrameUniform>(), 256);
}
