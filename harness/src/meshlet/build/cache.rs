//! Keeps bakes on disk. The cache only saves time: when it fails in any way, the mesh is baked.

use super::{
    Baked, Options,
    assembly::{Assembly, MAX_ASSEMBLY_TRIANGLE_COUNT, find_assemblies},
    bake_assembly, entry, key,
    progress::Progress,
};
use crate::{atomic::ABANDONED, scene::Scene};
use blake3::Hash;
use rayon::prelude::*;
use std::{
    cmp::Reverse,
    collections::HashSet,
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant, SystemTime},
};

/// The least recently used entries are evicted when all of them take more bytes than this.
const MAX_BYTE_COUNT: u64 = 4 << 30;
/// Assemblies with fewer triangles share an entry with their neighbours in the scene.
const MIN_SEPARATE_TRIANGLE_COUNT: u64 = 4096;
/// The mean number of small assemblies in an entry.
const BUNDLE_SIZE: u8 = 64;
/// Fewer triangles are baked about as quickly as a file is written.
const MIN_STORED_TRIANGLE_COUNT: u64 = 256;
/// Bounds the memory of concurrent bakes. A larger entry is baked alone.
const MAX_IN_FLIGHT_TRIANGLE_COUNT: u64 = 32_000_000;

pub struct Cache {
    /// With none, nothing is kept.
    directory: Option<PathBuf>,
    max_byte_count: u64,
}

/// The assemblies of one entry.
pub struct Job<'a> {
    pub key: Hash,
    scene: &'a Scene,
    assemblies: Vec<Assembly>,
    options: &'a Options,
    triangle_count: u64,
}

impl Job<'_> {
    fn iter_mesh_indices(&self) -> impl Iterator<Item = usize> {
        self.assemblies.iter().flat_map(|assembly| assembly.meshes.iter().copied())
    }

    fn bake_meshes(&self, progress: &Progress) -> Vec<Baked> {
        let bake = |assembly: &Assembly| {
            let meshes: Vec<_> =
                assembly.meshes.iter().map(|&index| &self.scene.meshes[index]).collect();
            bake_assembly(&meshes, assembly.locks_open_borders, self.options, progress)
        };
        self.assemblies.par_iter().flat_map_iter(bake).collect()
    }
}

/// The entries of `scene`, largest first. Content decides where a bundle of small assemblies ends, so a
/// changed, added or removed mesh invalidates only its own bundle.
pub fn list_jobs<'a>(scene: &'a Scene, options: &'a Options) -> Vec<Job<'a>> {
    let count_triangles = |assembly: &Assembly| {
        assembly.meshes.iter().map(|&i| scene.meshes[i].triangles()).sum::<u64>()
    };
    let assemblies = find_assemblies(scene, MAX_ASSEMBLY_TRIANGLE_COUNT).into_par_iter();
    let (small, large): (Vec<(Hash, Assembly)>, Vec<_>) = assemblies
        .map(|assembly| (key::hash_assembly(scene, &assembly), assembly))
        .partition(|(_, assembly)| count_triangles(assembly) < MIN_SEPARATE_TRIANGLE_COUNT);
    let bundles = small.split_inclusive(|(hash, _)| hash.as_bytes()[0].is_multiple_of(BUNDLE_SIZE));
    let create_job = |members: &[(Hash, Assembly)]| {
        let (hashes, assemblies): (Vec<Hash>, Vec<Assembly>) = members.iter().cloned().unzip();
        let triangle_count = assemblies.iter().map(count_triangles).sum();
        Job { key: key::compute_key(&hashes, options), scene, assemblies, options, triangle_count }
    };
    let mut jobs: Vec<Job> = large.chunks(1).chain(bundles).map(create_job).collect();
    jobs.sort_by_key(|job| Reverse(job.triangle_count));
    jobs
}

/// Splits `items` into consecutive batches of one item, or of at most `max_size` in total.
pub fn split_into_batches<T>(
    items: &[T],
    max_size: u64,
    get_size: impl Fn(&T) -> u64,
) -> impl Iterator<Item = &[T]> {
    let mut later_size = 0;
    let mut first_size = None;
    items.chunk_by(move |previous, next| {
        later_size += get_size(next);
        let fits = *first_size.get_or_insert(get_size(previous)) + later_size <= max_size;
        if !fits {
            (first_size, later_size) = (None, 0);
        }
        fits
    })
}

impl Cache {
    pub fn new(directory: Option<PathBuf>, max_byte_count: u64) -> Self {
        Self { directory, max_byte_count }
    }

    /// The cache under `MESHGATE_CACHE`, or else under the user's cache directory.
    pub fn from_environment() -> Self {
        let root = crate::atomic::get_cache_directory();
        Self::new(root.map(|root| root.join("bake")), MAX_BYTE_COUNT)
    }

    /// A bake for each mesh. Each entry is stored when it is done, so a killed bake resumes from there.
    pub fn bake_scene(&self, scene: &Scene, options: &Options) -> Vec<Baked> {
        let jobs = list_jobs(scene, options);
        let mut results: Vec<Option<Vec<Baked>>> =
            jobs.par_iter().map(|job| self.load_entry(job)).collect();
        let missing: Vec<usize> =
            (0..jobs.len()).filter(|&index| results[index].is_none()).collect();
        let get_triangle_count = |&index: &usize| jobs[index].triangle_count;
        let progress = Progress::new(missing.iter().map(get_triangle_count).sum());
        for batch in split_into_batches(&missing, MAX_IN_FLIGHT_TRIANGLE_COUNT, get_triangle_count)
        {
            let bakes: Vec<_> = batch
                .par_iter()
                .with_max_len(1)
                .map(|&i| self.try_bake(&jobs[i], &progress))
                .collect();
            batch.iter().zip(bakes).for_each(|(&index, bakes)| results[index] = bakes);
        }
        let mut all_bakes = vec![Baked::default(); scene.meshes.len()];
        for (job, bakes) in jobs.iter().zip(results) {
            // Waiting starts only when this process holds no lock, so two can never wait for each other.
            let bakes = bakes.unwrap_or_else(|| self.wait_for_entry(job, &progress));
            job.iter_mesh_indices().zip(bakes).for_each(|(index, baked)| all_bakes[index] = baked);
        }
        if let Some(directory) = missing.iter().find_map(|&index| self.get_directory(&jobs[index]))
        {
            evict_entries(
                directory,
                self.max_byte_count,
                &jobs.iter().map(|job| job.key).collect(),
            )
            .ok();
        }
        all_bakes
    }

    /// `None` if the result of `job` is not stored.
    fn get_directory(&self, job: &Job) -> Option<&Path> {
        self.directory.as_deref().filter(|_| job.triangle_count >= MIN_STORED_TRIANGLE_COUNT)
    }

    fn load_entry(&self, job: &Job) -> Option<Vec<Baked>> {
        let path = self.get_directory(job)?.join(format!("{}.bake", job.key));
        let file = File::open(&path).ok()?;
        // The mapping keeps the lock, which tells other processes not to evict the entry.
        file.try_lock_shared().ok();
        let bakes = entry::map_entry(&file, &job.key, job.iter_mesh_indices().count())?;
        File::options()
            .write(true)
            .open(path)
            .and_then(|file| file.set_modified(SystemTime::now()))
            .ok();
        Some(bakes)
    }

    /// Loads or bakes an entry, unless another process is baking it.
    fn try_bake(&self, job: &Job, progress: &Progress) -> Option<Vec<Baked>> {
        let Some(directory) = self.get_directory(job) else {
            return Some(job.bake_meshes(progress));
        };
        // The lock only saves work. Entries are safe without it, since each appears by a rename.
        let lock_path = directory.join(format!("{}.lock", job.key));
        let lock = fs::create_dir_all(directory).and_then(|()| File::create(&lock_path));
        if let Ok(Err(TryLockError::WouldBlock)) = lock.as_ref().map(File::try_lock) {
            return None;
        }
        let bakes = self.load_entry(job).unwrap_or_else(|| {
            let bakes = job.bake_meshes(progress);
            // The mapped copy needs no memory of its own.
            store_entry(directory, &job.key, &bakes)
                .ok()
                .and_then(|()| self.load_entry(job))
                .unwrap_or(bakes)
        });
        fs::remove_file(lock_path).ok();
        Some(bakes)
    }

    /// Waits for another process's bake, with a timeout: that process may have been suspended.
    fn wait_for_entry(&self, job: &Job, progress: &Progress) -> Vec<Baked> {
        let timeout = Duration::from_secs(10) + Duration::from_micros(20 * job.triangle_count);
        let start = Instant::now();
        while start.elapsed() < timeout {
            match self.try_bake(job, progress) {
                Some(bakes) => return bakes,
                None => thread::sleep(Duration::from_millis(5)),
            }
        }
        job.bake_meshes(progress)
    }
}

fn store_entry(directory: &Path, key: &Hash, bakes: &[Baked]) -> io::Result<()> {
    let file = tempfile::Builder::new()
        .prefix(&format!("{key}."))
        .suffix(".part")
        .make_in(directory, |path| File::create_new(path))?;
    entry::write_entry(file.as_file(), key, bakes)?;
    file.persist(directory.join(format!("{key}.bake")))?;
    Ok(())
}

/// Removes what killed processes left, and the least recently used entries beyond `max_byte_count`.
/// Those in `used_keys` stay whatever their size, as do those that any process has mapped.
fn evict_entries(
    directory: &Path,
    max_byte_count: u64,
    used_keys: &HashSet<Hash>,
) -> io::Result<()> {
    let describe_file = |item: io::Result<fs::DirEntry>| {
        let item = item.ok()?;
        let name = item.file_name().into_string().ok()?;
        // The user may keep other files in the directory.
        let key = Hash::from_hex(name.split_once('.')?.0).ok()?;
        ["bake", "lock", "part"].contains(&name.rsplit_once('.')?.1).then_some(())?;
        let metadata = item.metadata().ok()?;
        let age = metadata.modified().ok()?.elapsed().unwrap_or_default();
        Some((!used_keys.contains(&key), age, metadata.len(), name))
    };
    let mut files: Vec<_> = fs::read_dir(directory)?.filter_map(describe_file).collect();
    files.sort();
    let mut free_byte_count = max_byte_count;
    for (is_unused, age, byte_count, name) in files {
        let path = directory.join(&name);
        let is_locked = || {
            matches!(
                File::open(&path).map(|file| file.try_lock()),
                Ok(Err(TryLockError::WouldBlock))
            )
        };
        let is_expired = if name.ends_with(".bake") {
            is_unused && byte_count > free_byte_count
        } else {
            age > ABANDONED
        };
        if is_expired && !is_locked() {
            fs::remove_file(path).ok();
        } else {
            free_byte_count = free_byte_count.saturating_sub(byte_count);
        }
    }
    Ok(())
}
