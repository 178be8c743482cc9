//! Bind group layouts from a shader's own declarations, for the pipelines whose layout wgpu cannot derive.

use wgpu::naga::{AddressSpace, GlobalVariable, ShaderStage, StorageAccess};
use wgpu::{BindGroupLayoutEntry, BindingType, BufferBindingType, ShaderStages};

/// The entry for `variable`, a buffer or the output image, as an entry point of `stage` uses it.
pub fn describe_binding(
    variable: &GlobalVariable,
    stage: ShaderStage,
) -> Option<BindGroupLayoutEntry> {
    let buffer = |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
    let ty = match variable.space {
        AddressSpace::Uniform => buffer(BufferBindingType::Uniform),
        AddressSpace::Storage { access } => {
            buffer(BufferBindingType::Storage { read_only: !access.contains(StorageAccess::STORE) })
        }
        _ => BindingType::StorageTexture {
            access: wgpu::StorageTextureAccess::WriteOnly,
            format: wgpu::TextureFormat::Rgba8Unorm,
            view_dimension: wgpu::TextureViewDimension::D2,
        },
    };
    let visibility = match stage {
        ShaderStage::Vertex => ShaderStages::VERTEX,
        ShaderStage::Fragment => ShaderStages::FRAGMENT,
        ShaderStage::Task => ShaderStages::TASK,
        ShaderStage::Mesh => ShaderStages::MESH,
        _ => ShaderStages::COMPUTE,
    };
    Some(BindGroupLayoutEntry { binding: variable.binding?.binding, visibility, ty, count: None })
}
