//! OBJ's material libraries. An OBJ often travels without its library, so a missing one is a note.

use super::{
    files, images,
    text::{self, clipped, uncommented},
};
use crate::scene::{
    asset::{Asset, Notes},
    error::Parsed,
    model::{Material, TextureUse, Wrap},
};
use glam::{Affine2, Vec3, Vec4, vec2};
use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
};

#[derive(Default)]
pub struct Library {
    materials: Vec<Material>,
    /// By [`key`], both with and without what may be a comment.
    names: HashMap<String, usize>,
    /// The index of each pair of colour and opacity images.
    images: HashMap<[Option<ImageName>; 2], u32>,
}

/// The directory of an image's library, and the image's name in it.
type ImageName = (PathBuf, String);
type TextureMap = (ImageName, TextureUse);

/// The statements of one material, which may come in any order.
#[derive(Default)]
struct Definition {
    material: Material,
    diffuse: Option<Vec3>,
    /// From `d`, which overrides `Tr`.
    dissolve: Option<f32>,
    transparency: Option<f32>,
    color_map: Option<TextureMap>,
    opacity_map: Option<TextureMap>,
    normal_map: Option<TextureMap>,
    emissive_map: Option<TextureMap>,
}

/// Spacing and letter case in names are not reliable between the two files.
fn key(name: &str) -> String {
    name.split_ascii_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

impl Library {
    /// `statements` is what follows each `mtllib`: one name that may have spaces, or several names.
    pub fn read(directory: &Path, statements: &[String], notes: &mut Notes) -> Parsed<Self> {
        let mut library = Self::default();
        let locate = |name: &str| files::locate_side_file(directory, name.trim_matches('"'));
        for statement in statements.iter().collect::<BTreeSet<_>>() {
            let plain = uncommented(statement);
            let words = Vec::from_iter(plain.split_ascii_whitespace());
            let names = match [statement, plain].into_iter().find(|name| locate(name).is_ok()) {
                Some(name) => vec![name],
                None if words.iter().any(|word| locate(word).is_ok()) => words,
                None => vec![plain],
            };
            for name in names.into_iter().filter(|name| !name.is_empty()) {
                let label = clipped(name);
                match locate(name) {
                    Ok(path) => {
                        library.add(&path, notes).map_err(|cause| format!("`{label}`: {cause}"))?
                    }
                    Err(cause) => {
                        notes.add(&format!("drawn without the materials of `{label}`: {cause}"))
                    }
                }
            }
        }
        Ok(library)
    }

    pub fn material(&self, name: &str) -> Option<&Material> {
        let spellings = [name.to_owned(), key(name), key(uncommented(name))];
        spellings.iter().find_map(|name| self.names.get(name)).map(|&index| &self.materials[index])
    }

    pub fn register_images(self, asset: &mut Asset) {
        let by_index: HashMap<_, _> =
            self.images.into_iter().map(|(names, i)| (i, names)).collect();
        let locate = |(directory, name): &ImageName| images::locate_file(directory, name);
        images::register(asset, |index| {
            by_index[&index].each_ref().map(|name| name.as_ref().map(locate))
        });
    }

    fn add(&mut self, path: &Path, notes: &mut Notes) -> Parsed<()> {
        let bytes = files::read(path, crate::scene::limits::FILE_BYTES)?;
        let mut definitions = Vec::<Definition>::new();
        for (number, line) in text::lines(&files::decode(&bytes)) {
            let (keyword, rest) = text::statement(line);
            if keyword == "newmtl" {
                let index = self.materials.len() + definitions.len();
                self.names.insert(rest.to_owned(), index);
                for name in [key(rest), key(uncommented(rest))] {
                    self.names.entry(name).or_insert(index);
                }
                definitions.push(Definition::default());
            } else if let Some(definition) = definitions.last_mut()
                && let Err(cause) = definition.apply(&keyword, rest, files::folder_of(path), notes)
            {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                notes.add(&format!("{}: {}", clipped(&name), text::at_line(number)(cause)));
            }
        }
        for definition in definitions {
            let material = self.build_material(definition, notes);
            self.materials.push(material);
        }
        Ok(())
    }

    fn build_material(&mut self, definition: Definition, notes: &mut Notes) -> Material {
        let Definition { mut material, color_map, opacity_map, .. } = definition;
        // A texture gives the colour where its factor is absent, or black as some exporters write it.
        let get_texture_factor =
            |factor: Option<Vec3>| factor.filter(|&f| f != Vec3::ZERO).unwrap_or(Vec3::ONE);
        let color = match color_map {
            Some(_) => get_texture_factor(definition.diffuse),
            None => definition.diffuse.unwrap_or(material.base_color.truncate()),
        };
        if definition.emissive_map.is_some() {
            material.emissive = get_texture_factor(Some(material.emissive));
        }
        // Some exporters write `Tr 1` for an opaque material.
        let transparency = definition.transparency.filter(|&value| value < 1.0).unwrap_or(0.0);
        let alpha = definition.dissolve.unwrap_or(1.0 - transparency);
        material.base_color = color.extend(alpha).clamp(Vec4::ZERO, Vec4::ONE);
        material.blended = alpha < 0.999;
        if let Some((_, opacity)) = &opacity_map {
            (material.alpha_cutoff, material.two_sided) =
                ((!material.blended).then_some(0.5), true);
            if color_map.as_ref().is_some_and(|(_, c)| c.texture_from_uv != opacity.texture_from_uv)
            {
                notes.add("`map_d` is drawn with the scale and offset of `map_Kd`");
            }
        }
        material.base_color_texture = self.add_texture([color_map, opacity_map]);
        material.normal_texture = self.add_texture([definition.normal_map, None]);
        material.emissive_texture = self.add_texture([definition.emissive_map, None]);
        material
    }

    /// One texture for a colour map and an opacity map, sampled as the first of them is.
    fn add_texture(&mut self, maps: [Option<TextureMap>; 2]) -> Option<TextureUse> {
        let texture = maps.iter().flatten().next()?.1;
        let next_index = self.images.len() as u32;
        let names = maps.map(|map| map.map(|(name, _)| name));
        Some(TextureUse { image: *self.images.entry(names).or_insert(next_index), ..texture })
    }
}

impl Definition {
    fn apply(
        &mut self,
        keyword: &str,
        rest: &str,
        directory: &Path,
        notes: &mut Notes,
    ) -> Parsed<()> {
        let mut words = uncommented(rest).split_ascii_whitespace().filter(|word| *word != "-halo");
        let mut number = || text::number::<f32>(words.next().ok_or("a number is missing")?);
        let parse_map = || {
            let (name, texture) = texture_statement(rest);
            // Some exporters write the keyword alone where there is no texture.
            (!name.is_empty()).then(|| ((directory.to_owned(), name.to_owned()), texture))
        };
        let material = &mut self.material;
        match keyword {
            "kd" | "ke" => {
                let red = number()?;
                let color = Vec3::new(red, number().unwrap_or(red), number().unwrap_or(red));
                match keyword {
                    "kd" => self.diffuse = Some(color),
                    _ => material.emissive = color.clamp(Vec3::ZERO, Vec3::splat(1e6)),
                }
            }
            // The inverse of what Blender writes.
            "ns" => material.roughness = 1.0 - (number()? / 1000.0).clamp(0.0, 1.0).sqrt(),
            "pr" => material.roughness = number()?.clamp(0.0, 1.0),
            "pm" => material.metallic = number()?.clamp(0.0, 1.0),
            "d" => self.dissolve = Some(number()?),
            "tr" => self.transparency = Some(number()?),
            "map_kd" => self.color_map = parse_map(),
            "map_d" => self.opacity_map = parse_map(),
            "map_ke" => self.emissive_map = parse_map(),
            "norm" | "map_kn" => self.normal_map = parse_map(),
            _ if keyword.starts_with("map_") || matches!(keyword, "bump" | "disp") => {
                notes.add(
                    "texture maps other than `map_Kd`, `map_d`, `map_Ke` and `norm` are not drawn",
                );
            }
            _ => {}
        }
        Ok(())
    }
}

/// The file's name, which may have spaces, and the effect of the options in front of it.
fn texture_statement(mut rest: &str) -> (&str, TextureUse) {
    let (mut texture, mut scale, mut offset) = (TextureUse::of(0), [1.0; 3], [0.0; 3]);
    while rest.starts_with('-') && rest.contains([' ', '\t']) {
        let option;
        (option, rest) = text::statement(rest);
        for argument in 0..3 {
            let (word, after) = text::statement(rest);
            let number = text::number::<f32>(&word).ok();
            if after.is_empty() || (argument > 0 && number.is_none()) {
                break;
            }
            match (&*option, number) {
                ("-s", Some(number)) => scale[argument] = number,
                ("-o", Some(number)) => offset[argument] = number,
                ("-clamp", _) if word == "on" => texture.wrap = [Wrap::Clamp; 2],
                _ => {}
            }
            rest = after;
        }
    }
    // OBJ's `v` runs up the picture, and ours runs down.
    let shift = vec2(offset[0], 1.0 - scale[1] - offset[1]);
    texture.texture_from_uv =
        Affine2::from_scale_angle_translation(vec2(scale[0], scale[1]), 0.0, shift);
    let name =
        rest.split_once(" #").filter(|(name, _)| name.contains('.')).map_or(rest, |(name, _)| name);
    (name.trim().trim_matches('"'), texture)
}
