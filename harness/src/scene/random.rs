//! Seeded numbers and noise. They use only integer and IEEE arithmetic, so every machine agrees.

use glam::Vec3;

/// SplitMix64. It is written out because a library may change its stream between versions.
pub struct Random(u64);

impl Random {
    pub fn new(seed: u32) -> Self {
        Self(seed.into())
    }

    pub fn bits(&mut self) -> u32 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((z ^ (z >> 31)) >> 32) as u32
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * unit(self.bits())
    }

    /// An angle in radians.
    pub fn turn(&mut self) -> f32 {
        self.between(0.0, std::f32::consts::TAU)
    }

    /// A uniformly distributed point in the unit ball.
    pub fn sample_ball(&mut self) -> Vec3 {
        loop {
            let point = Vec3::from([(); 3].map(|()| self.between(-1.0, 1.0)));
            if point.length_squared() <= 1.0 {
                return point;
            }
        }
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.bits() as usize % choices.len()]
    }
}

fn unit(bits: u32) -> f32 {
    (bits >> 8) as f32 / (1 << 24) as f32
}

/// A value from 0 to 1 that belongs to a lattice point.
pub fn lattice(seed: u32, [x, y, z]: [u32; 3]) -> f32 {
    let h = x.wrapping_mul(0x8da6_b343) ^ y.wrapping_mul(0xd816_3841) ^ z.wrapping_mul(0xcb1a_b31f);
    let h = h.wrapping_add(seed.wrapping_mul(0x9e37_79b9));
    let h = (h ^ (h >> 16)).wrapping_mul(0x7feb_352d);
    unit((h ^ (h >> 15)).wrapping_mul(0x846c_a68b))
}

/// Smooth value noise from -1 to 1, with features one unit wide.
pub fn noise(seed: u32, point: Vec3) -> f32 {
    let split = |value: f32| {
        let cell = value as i32 - i32::from(value < 0.0);
        let t = value - cell as f32;
        (cell as u32, t * t * t * (t * (t * 6.0 - 15.0) + 10.0))
    };
    let ((x, u), (y, v), (z, w)) = (split(point.x), split(point.y), split(point.z));
    let mix = |a: f32, b: f32, t: f32| a + (b - a) * t;
    let edge = |y, z| mix(lattice(seed, [x, y, z]), lattice(seed, [x.wrapping_add(1), y, z]), u);
    let face = |z| mix(edge(y, z), edge(y.wrapping_add(1), z), v);
    mix(face(z), face(z.wrapping_add(1)), w) * 2.0 - 1.0
}

/// `octaves` layers of noise, each about twice as fine and half as strong as the last.
pub fn fractal(seed: u32, mut point: Vec3, octaves: u32) -> f32 {
    let (mut sum, mut strength) = (0.0, 0.5);
    for octave in 0..octaves {
        sum += strength * noise(seed.wrapping_add(octave), point);
        // Turning each layer hides the lattice's axes.
        let Vec3 { x, y, z } = point;
        point = Vec3::new(
            1.6 * y + 1.2 * z,
            0.72 * y - 1.6 * x - 0.96 * z,
            1.28 * z - 1.2 * x - 0.96 * y,
        );
        strength *= 0.5;
    }
    sum
}
