//! Puts a scene file's objects into one scene.

use super::{
    objects::{Look, Movement, Object},
    tables::Fault,
};
use crate::scene::{
    asset::Asset,
    color::linear_from_srgb,
    error::Parsed,
    formats,
    generate::{self, parameters::Shape},
    limits,
    model::{Attachment, Instance, MovingInstance, Oscillation, Prefab, Scene},
    origin::choose_scene_origin,
    random::Random,
    rig::Rig,
};
use glam::{Affine3, DVec3, EulerRot, Mat3, Vec3};
use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

/// The objects are placed in the order of their contents, so their order in the file changes nothing.
pub fn place_objects(objects: &[toml::Spanned<Object>], directory: &Path) -> Result<Asset, Fault> {
    let mut objects = Vec::from_iter(objects);
    // The debug form lists every value. Files come first, because only they can give the camera.
    objects.sort_by_cached_key(|object| {
        let is_file = matches!(object.get_ref().shape(), Ok(Shape::File(_)));
        (!is_file, format!("{:?}", object.get_ref()))
    });
    let mut loader = Loader {
        directory,
        whole: Asset::default(),
        files: HashMap::new(),
        camera: None,
        triangle_count: 0,
        instance_count: 0,
    };
    let mut prefabs = Vec::new();
    for (index, object) in objects.iter().enumerate() {
        prefabs.push(
            loader.load_object(index, object.get_ref()).map_err(|cause| (object.span(), cause))?,
        );
    }

    // Where each object's own origin goes.
    let get_anchor = |(object, prefab): (&&toml::Spanned<Object>, &Prefab)| {
        object.get_ref().position.0 + compute_matrix(object.get_ref()).as_dmat3() * prefab.origin
    };
    let anchors: Vec<DVec3> = objects.iter().zip(&prefabs).map(get_anchor).collect();
    let Loader { mut whole, mut camera, instance_count, .. } = loader;
    let scene = &mut whole.scene;
    scene.origin = choose_scene_origin(&anchors, prefabs.iter().any(|p| p.origin != DVec3::ZERO));
    scene.instances.reserve(instance_count as usize);
    for (index, (object, prefab)) in objects.iter().zip(prefabs).enumerate() {
        let translation = (anchors[index] - scene.origin).as_vec3();
        let own = Affine3::from_mat3_translation(compute_matrix(object.get_ref()), translation);
        if let Some((_, rig)) = camera.take_if(|(owner, _)| *owner == index) {
            whole.camera = Some(rig.map(|rig| rig.placed(own)));
        }
        let (movement, mut copy_index) = (object.get_ref().motion.as_ref(), 0);
        for_each_copy(object.get_ref(), own, |copy| {
            let oscillation =
                movement.and_then(|movement| create_oscillation(movement, copy_index, copy));
            copy_index += 1;
            add_moving_instances(scene, &prefab, copy, oscillation);
            for part in &prefab.instances {
                scene.place(part.object, part.mesh, part.material, copy * part.world_from_object);
            }
            if scene.lights.len() as u64 <= limits::LIGHTS.most {
                scene.lights.extend(prefab.lights.iter().map(|light| light.apply_transform(copy)));
            }
        });
    }
    Ok(whole)
}

/// The motion of an object's copy `index`, if it is among the share that moves. Those are spread evenly.
fn create_oscillation(movement: &Movement, index: u32, copy: Affine3) -> Option<Oscillation> {
    // The margin keeps a share such as 0.01 from losing a copy to its rounding.
    let count_moving = |copy_count: u32| {
        (f64::from(copy_count) * f64::from(movement.share.0) * (1.0 + 1e-7)).floor()
    };
    (count_moving(index + 1) > count_moving(index)).then(|| Oscillation {
        pivot: copy.translation,
        turns_per_second: movement.spin.0 / 360.0,
        amplitude: movement.sway.0,
        cycles_per_second: 1.0 / movement.period.0,
        // Multiples of the golden ratio spread the phases evenly too.
        phase: (count_moving(index) * std::f64::consts::GOLDEN_RATIO).fract() as f32,
    })
}

/// Notes which of the instances of `prefab` move, just before they are added to `scene` as `copy`.
fn add_moving_instances(
    scene: &mut Scene,
    prefab: &Prefab,
    copy: Affine3,
    oscillation: Option<Oscillation>,
) {
    let first_index = scene.instances.len() as u32;
    let mut attached = prefab.moving_instances.iter().peekable();
    for index in 0..prefab.instances.len() as u32 {
        let attachment =
            attached.next_if(|moving| moving.index == index).and_then(|moving| moving.attachment);
        let attachment =
            attachment.map(|own| Attachment { world_from_file: copy * own.world_from_file, ..own });
        if attachment.is_some() || oscillation.is_some() {
            scene.motion.instances.push(MovingInstance {
                index: first_index + index,
                attachment,
                oscillation,
            });
        }
    }
}

/// The object's rotation and scale.
fn compute_matrix(object: &Object) -> Mat3 {
    let angles = object.rotation.0.map(f32::to_radians);
    let rotation = Mat3::from_euler(EulerRot::YXZ, angles.y, angles.x, angles.z);
    rotation * Mat3::from_diagonal(object.scale.vector())
}

/// Gathers the objects' resources.
struct Loader<'a> {
    directory: &'a Path,
    whole: Asset,
    /// The files read so far, so that their meshes are stored once.
    files: HashMap<PathBuf, Prefab>,
    /// The first camera, with the index of the object that moves it.
    camera: Option<(usize, Parsed<Rig>)>,
    /// In the distinct meshes so far.
    triangle_count: u64,
    instance_count: u64,
}

impl Loader<'_> {
    fn load_object(&mut self, index: usize, object: &Object) -> Parsed<Prefab> {
        let first_mesh = self.whole.scene.meshes.len();
        let mut prefab = self.load_shape(index, object.shape()?)?;
        let scene = &mut self.whole.scene;
        self.triangle_count +=
            scene.meshes[first_mesh..].iter().map(|mesh| mesh.triangles()).sum::<u64>();
        limits::TRIANGLES.check(self.triangle_count)?;
        let added_count = object.copies().saturating_mul(prefab.instances.len() as u64);
        self.instance_count = self.instance_count.saturating_add(added_count);
        limits::INSTANCES.check(self.instance_count)?;
        if let Some(look) = &object.material {
            restyle(scene, &mut prefab.instances, look);
        }
        Ok(prefab)
    }

    fn load_shape(&mut self, index: usize, shape: Shape) -> Parsed<Prefab> {
        let generated = match shape {
            Shape::File(name) => return self.load_file(name, Some(index)),
            Shape::Field(field) => {
                let model =
                    field.file.as_ref().map(|name| self.load_file(name, None)).transpose()?;
                let model = model.map(|prefab| prefab.instances);
                let instances =
                    generate::field(&mut self.whole.scene, &shape.get_name(), field, model)?;
                return Ok(Prefab { instances, ..Prefab::default() });
            }
            Shape::Sculpt(sculpt) => generate::sculpt(sculpt),
            Shape::Terrain(terrain) => generate::terrain(terrain),
            Shape::City(city) => generate::city(city),
            Shape::Interior(interior) => generate::interior(interior),
            Shape::Forest(forest) => generate::generate_forest(forest),
            Shape::Plant(plant) => generate::generate_plant(plant),
        };
        Ok(self.whole.scene.absorb(&shape.get_name(), generated))
    }

    /// With the index of an object to move it, the file's camera may become the scene's.
    fn load_file(&mut self, name: &str, object_index: Option<usize>) -> Parsed<Prefab> {
        let path = formats::beside(self.directory, name)?;
        if let Some(prefab) = self.files.get(&path) {
            return Ok(prefab.clone());
        }
        let mut asset =
            formats::load(&path).map_err(|cause| format!("{}: {cause}", path.display()))?;
        self.camera = self.camera.take().or(object_index.zip(asset.camera.take()));
        let prefab = self.whole.absorb(name, asset);
        self.files.insert(path, prefab.clone());
        Ok(prefab)
    }
}

/// Gives `parts` altered copies of their materials, which other objects may share.
fn restyle(scene: &mut Scene, parts: &mut [Instance], look: &Look) {
    let mut altered = HashMap::new();
    for part in parts {
        part.material = *altered.entry(part.material).or_insert_with(|| {
            let mut material = scene.materials[part.material as usize].clone();
            if let Some(color) = look.color {
                let linear = Vec3::from(color.map(|channel| linear_from_srgb(channel.0)));
                material.base_color = linear.extend(material.base_color.w);
            }
            material.metallic = look.metallic.map_or(material.metallic, |value| value.0);
            material.roughness = look.roughness.map_or(material.roughness, |value| value.0);
            material.two_sided = look.two_sided.unwrap_or(material.two_sided);
            scene.add_material(material)
        });
    }
}

/// Scatters `own`, then repeats the lot.
fn for_each_copy(object: &Object, own: Affine3, mut place: impl FnMut(Affine3)) {
    let mut scattered = vec![own];
    if let Some(scatter) = &object.scatter {
        let mut random = Random::new(scatter.seed);
        let copy = |_| {
            let offset = scatter.size.0.map(|side| side / 2.0).to_array();
            let offset = Vec3::from(offset.map(|reach| random.between(-reach, reach)));
            let turn = random.turn() * f32::from(scatter.turn);
            let scale = random.between(scatter.scale[0].0, scatter.scale[1].0);
            let matrix = Mat3::from_rotation_y(turn) * own.matrix3 * scale;
            Affine3::from_mat3_translation(matrix, own.translation + offset)
        };
        scattered = (0..scatter.count.0).map(copy).collect();
    }
    let grid = object.repeat.as_ref().map(|repeat| (repeat.count.map(|n| n.0), repeat.step.0));
    let ([across, up, deep], step) = grid.unwrap_or(([1; 3], Vec3::ZERO));
    for cell in 0..across * up * deep {
        let offset =
            step * glam::uvec3(cell % across, cell / across % up, cell / across / up).as_vec3();
        for copy in &scattered {
            place(Affine3 { translation: copy.translation + offset, ..*copy });
        }
    }
}
