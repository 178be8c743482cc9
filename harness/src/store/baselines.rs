//! Baselines: a directory for each model of device, with a JSON file and a directory of images for each case.

use super::files::{check_measurement, list_entries, open_lock_file, read_document};
use super::images::{EncodedImages, read_key_frames, recompress_png};
use super::json::{format_json, write_json};
use crate::analysis::frame_selection::order_frames;
use crate::atomic::{Staged, remove_partial_files, write_atomic};
use crate::error::{Error, Result};
use crate::schema::words::{append_variant, to_file_name};
use crate::schema::{BASELINE_SCHEMA, Baseline, Device, KeyFrame, Measurement, Noise, Run};
use crate::settings::Settings;
use rayon::prelude::*;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

const LOCK_FILE: &str = ".lock";
/// No case's file has this name, as theirs end in a size and a frame count.
const NOISE_FILE: &str = "noise.json";
/// Separates a device's label from its name in a fleet, in the name of a directory.
const FLEET_SEPARATOR: char = '@';
/// An upper bound on the JSON that names one image, besides the case's file stem.
const KEY_FRAME_ENTRY_BYTES: usize = 80;

/// The baselines of one device and one variant of the settings.
#[derive(Clone, Debug)]
pub struct BaselineStore {
    root: PathBuf,
    device: Device,
    fleet_device: Option<String>,
    variant: Settings,
}

/// A baseline, with the bytes of its images.
#[derive(Clone, Debug)]
pub struct BaselineWithImages {
    pub baseline: Baseline,
    pub images: EncodedImages,
}

/// The exclusive right to change a [`BaselineStore`].
pub struct BaselineWriter {
    directory: PathBuf,
    _lock: File,
}

fn get_stem(measurement: &Measurement, variant: &Settings) -> String {
    let Measurement { id, width, height, frames, .. } = measurement;
    format!("{}.{width}x{height}.{frames}f", to_file_name(&append_variant(id, variant)))
}

/// The baseline in `directory` for the case and the shape of `measurement`.
fn read_baseline_for(
    directory: &Path,
    measurement: &Measurement,
    variant: &Settings,
) -> Result<Option<Baseline>> {
    let file = directory.join(get_stem(measurement, variant) + ".json");
    if !file.try_exists().map_err(|cause| Error::in_file(&file, cause))? {
        return Ok(None);
    }
    let baseline = read_baseline(&file)?;
    if baseline.measurement.id != measurement.id {
        return Err(Error::in_file(
            &file,
            format!("is the baseline of {}", baseline.measurement.id),
        ));
    }
    Ok(Some(baseline))
}

fn read_baseline(file: &Path) -> Result<Baseline> {
    let baseline: Baseline = read_document(file, "baseline", BASELINE_SCHEMA)?;
    check_measurement(file, &baseline.measurement)?;
    Ok(baseline)
}

fn read_directory(directory: &Path) -> Result<Vec<Baseline>> {
    let is_baseline = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.ends_with("f.json") && !name.starts_with('.')
    };
    let mut files: Vec<PathBuf> = list_entries(directory).filter(is_baseline).collect();
    files.sort();
    files.iter().map(|file| read_baseline(file)).collect()
}

impl BaselineStore {
    /// The baselines under `root` for the device and the variant of `run`. There need be none yet.
    pub fn new(root: &Path, run: &Run) -> Self {
        let Run { device, fleet_device, variant, .. } = run;
        Self {
            root: root.into(),
            device: device.clone(),
            fleet_device: fleet_device.clone(),
            variant: variant.clone(),
        }
    }

    /// The directory that accepted baselines are written to.
    pub fn get_directory(&self) -> PathBuf {
        let suffix = self
            .fleet_device
            .as_ref()
            .map(|name| format!("{FLEET_SEPARATOR}{}", to_file_name(name)));
        self.root.join(self.device.get_label() + &suffix.unwrap_or_default())
    }

    /// The directories to search, in order. A fleet device falls back on its model's directory, and a
    /// device outside a fleet on those of the fleet devices of its model.
    fn list_search_directories(&self) -> Vec<PathBuf> {
        let label = self.device.get_label();
        let mut directories = vec![self.root.join(&label)];
        if self.fleet_device.is_some() {
            directories.insert(0, self.get_directory());
        } else {
            let prefix = format!("{label}{FLEET_SEPARATOR}");
            let has_prefix = |path: &PathBuf| {
                path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&prefix))
            };
            directories.extend(list_entries(&self.root).filter(has_prefix));
            directories[1..].sort();
        }
        directories
    }

    /// Whether a baseline that was found in the search directory `index` is this device's.
    fn is_applicable(&self, index: usize, baseline: &Baseline) -> bool {
        index == 0 || self.fleet_device.is_some() || baseline.device.driver == self.device.driver
    }

    /// The baseline that `measurement` is judged against. A variant that has none of its own takes the
    /// case's plain baseline, if that was measured with the variant's values.
    pub fn load_baseline(&self, measurement: &Measurement) -> Result<Option<BaselineWithImages>> {
        for (index, directory) in self.list_search_directories().iter().enumerate() {
            // A writer may be about to remove these images. Where none has been, there is no lock.
            let _lock =
                File::open(directory.join(LOCK_FILE)).inspect(|lock| drop(lock.lock_shared()));
            let mut baseline = read_baseline_for(directory, measurement, &self.variant)?;
            if baseline.is_none() && !self.variant.is_empty() {
                let plain = read_baseline_for(directory, measurement, &Settings::default())?;
                baseline = plain.filter(|plain| plain.measurement.has_settings(&self.variant));
            }
            if let Some(baseline) = baseline.filter(|baseline| self.is_applicable(index, baseline))
            {
                let images = read_key_frames(directory, &baseline.measurement.key_frames)?;
                return Ok(Some(BaselineWithImages { baseline, images }));
            }
        }
        Ok(None)
    }

    /// The baseline that accepting `measurement` would replace, without its images.
    pub fn read_replaced(&self, measurement: &Measurement) -> Result<Option<Baseline>> {
        read_baseline_for(&self.get_directory(), measurement, &self.variant)
    }

    /// Every baseline that this device is judged against, in any variant, without its images.
    pub fn list_baselines(&self) -> Result<Vec<Baseline>> {
        let mut all = Vec::new();
        for (index, directory) in self.list_search_directories().iter().enumerate() {
            all.extend(
                read_directory(directory)?
                    .into_iter()
                    .filter(|baseline| self.is_applicable(index, baseline)),
            );
        }
        Ok(all)
    }

    /// The baselines of every device under `root`. Unreadable ones are left to their own device's gate.
    pub fn list_all_devices(root: &Path) -> impl Iterator<Item = Baseline> {
        list_entries(root).flat_map(|directory| read_directory(&directory).unwrap_or_default())
    }

    /// Whether there are baselines under `root` for the device with the label or the fleet name `name`.
    pub fn exists_for(root: &Path, name: &str) -> bool {
        let suffix = format!("{FLEET_SEPARATOR}{}", to_file_name(name));
        root.join(name).is_dir()
            || list_entries(root).any(|path| path.to_string_lossy().ends_with(&suffix))
    }

    /// The GPUs that have a baseline for `measurement`.
    pub fn list_gpus_with(&self, measurement: &Measurement) -> impl Iterator<Item = Device> {
        let read =
            |directory: PathBuf| read_baseline_for(&directory, measurement, &self.variant).ok()?;
        list_entries(&self.root)
            .filter_map(read)
            .map(|baseline| baseline.device)
            .filter(|device| !device.software)
    }

    /// What `calibrate` measured on this model of device with this driver.
    pub fn read_noise(&self) -> Result<Option<Noise>> {
        let file = self.root.join(self.device.get_label()).join(NOISE_FILE);
        let noise =
            file.exists().then(|| read_document::<Noise>(&file, "calibration", BASELINE_SCHEMA));
        Ok(noise.transpose()?.filter(|noise| noise.driver == self.device.driver))
    }

    /// Waits until no other process is using the baselines.
    pub fn lock_for_writing(&self) -> Result<BaselineWriter> {
        BaselineWriter::lock(self.get_directory())
    }

    /// Removes every baseline of the cases `ids` that this device is judged against.
    pub fn remove_cases(&self, ids: &[&str]) -> Result<()> {
        for (index, directory) in self.list_search_directories().into_iter().enumerate() {
            let mut baselines = read_directory(&directory)?;
            baselines.retain(|baseline| {
                ids.contains(&&*baseline.measurement.id) && self.is_applicable(index, baseline)
            });
            if !baselines.is_empty() {
                let writer = BaselineWriter::lock(directory)?;
                baselines.iter().try_for_each(|baseline| writer.remove_baseline(baseline))?;
            }
        }
        Ok(())
    }
}

impl BaselineWithImages {
    /// Recompresses the images, and keeps as many as fit into `max_bytes` together with the JSON file.
    pub fn fit_to_size(&mut self, max_bytes: usize) -> Result<()> {
        let Baseline { measurement, variant, .. } = &mut self.baseline;
        measurement.key_frames.clear();
        let entry_bytes = KEY_FRAME_ENTRY_BYTES + get_stem(measurement, variant).len();
        let (id, order) = (measurement.id.clone(), order_frames(measurement.frames));
        let mut free_bytes = max_bytes.saturating_sub(format_json(&self.baseline)?.len());
        let recompress = |(frame, bytes): (u32, Vec<u8>)| {
            let describe = |cause| {
                Error::Input(format!("the image of frame {frame} of {id} is damaged: {cause}"))
            };
            Ok((frame, recompress_png(&bytes).map_err(describe)?))
        };
        let mut all: EncodedImages = std::mem::take(&mut self.images)
            .into_par_iter()
            .map(recompress)
            .collect::<Result<_>>()?;
        for (frame, bytes) in order.into_iter().filter_map(|frame| all.remove_entry(&frame)) {
            // The first image is kept whatever its size, so that a failure has one to show.
            if let Some(remaining) = free_bytes
                .checked_sub(bytes.len() + entry_bytes)
                .or(self.images.is_empty().then_some(0))
            {
                free_bytes = remaining;
                self.images.insert(frame, bytes);
            }
        }
        Ok(())
    }
}

impl BaselineWriter {
    fn lock(directory: PathBuf) -> Result<Self> {
        let path = directory.join(LOCK_FILE);
        let lock = fs::create_dir_all(&directory).and_then(|()| open_lock_file(&path));
        let lock = lock.and_then(|lock| lock.lock().map(|()| lock));
        Ok(Self { directory, _lock: lock.map_err(|cause| Error::writing(&path, cause))? })
    }

    /// Stores baselines. Each replaces its predecessor atomically: its images are named by their
    /// contents, so the old ones stay valid until its JSON file is replaced. None is replaced until
    /// all are on the disk, so a full disk changes nothing.
    pub fn save_baselines(&self, mut all: Vec<BaselineWithImages>) -> Result<()> {
        let staged: Result<Vec<Staged>> =
            all.iter_mut().map(|each| self.stage_baseline(each)).collect();
        let result = staged.and_then(|files| files.into_iter().try_for_each(Staged::commit));
        all.iter().for_each(|each| self.remove_unused_files(&each.baseline));
        result
    }

    fn stage_baseline(
        &self,
        BaselineWithImages { baseline, images }: &mut BaselineWithImages,
    ) -> Result<Staged> {
        let stem = get_stem(&baseline.measurement, &baseline.variant);
        let write_key_frame = |(&frame, bytes): (&u32, &Vec<u8>)| {
            let file = format!("{stem}/{frame}-{}.png", &blake3::hash(bytes).to_hex()[..8]);
            write_atomic(&self.directory.join(&file), bytes).map(|()| KeyFrame { frame, file })
        };
        baseline.measurement.key_frames =
            images.par_iter().map(write_key_frame).collect::<Result<_>>()?;
        Staged::new(&self.directory.join(stem + ".json"), format_json(baseline)?.as_bytes())
    }

    fn remove_baseline(&self, baseline: &Baseline) -> Result<()> {
        let file =
            self.directory.join(get_stem(&baseline.measurement, &baseline.variant) + ".json");
        fs::remove_file(&file).map_err(|cause| Error::writing(&file, cause))?;
        self.remove_unused_files(baseline);
        Ok(())
    }

    /// Stores what `calibrate` measured.
    pub fn save_noise(&self, noise: &Noise) -> Result<()> {
        write_json(&self.directory.join(NOISE_FILE), noise)
    }

    /// Removes the images that the stored baseline of this case does not name, and what killed writers
    /// left. A file that cannot be removed does no harm.
    fn remove_unused_files(&self, Baseline { measurement, variant, .. }: &Baseline) {
        let Ok(stored) = read_baseline_for(&self.directory, measurement, variant) else { return };
        let key_frames = stored.iter().flat_map(|baseline| &baseline.measurement.key_frames);
        let used: Vec<_> = key_frames.map(|key| self.directory.join(&key.file)).collect();
        let image_directory = self.directory.join(get_stem(measurement, variant));
        let unused = list_entries(&image_directory)
            .filter(|path| is_key_frame(path) && !used.contains(path));
        unused.for_each(|path| drop(fs::remove_file(path)));
        for directory in [&self.directory, &image_directory] {
            remove_partial_files(directory, Duration::ZERO);
        }
        let _ = fs::remove_dir(image_directory);
    }
}

/// Whether a file is named `FRAME-HASH.png`, as a baseline's images are.
fn is_key_frame(path: &Path) -> bool {
    let parts =
        path.file_name().and_then(|name| name.to_str()?.strip_suffix(".png")?.split_once('-'));
    parts.is_some_and(|(frame, hash)| {
        frame.parse::<u32>().is_ok() && hash.len() == 8 && u32::from_str_radix(hash, 16).is_ok()
    })
}
