//! Long series in about two characters a value. `basics.js` unpacks them.
//!
//! Each value is stored as its step from the last: sign in the lowest bit, then five bits to a
//! character, low bits first. `0` to `V` end a step, and `]` to `|` continue it.

/// Exact.
pub fn counts(values: impl IntoIterator<Item = u64>) -> String {
    let mut packed = String::new();
    let mut last = 0;
    for value in values.into_iter().map(i128::from) {
        let mut bits = (value - last).unsigned_abs() << 1 | u128::from(value < last);
        last = value;
        while bits >= 32 {
            packed.push(char::from(MORE + (bits % 32) as u8));
            bits /= 32;
        }
        packed.push(char::from(END[bits as usize]));
    }
    packed
}

const END: &[u8; 32] = b"0123456789ABCDEFGHIJKLMNOPQRSTUV";
const MORE: u8 = b']';

/// To within 0.05% at any size, as a thousand times the logarithm of the nanoseconds.
pub fn times(milliseconds: &[f64]) -> String {
    counts(milliseconds.iter().map(|ms| ((ms * 1e6).ln_1p() * 1000.0).round() as u64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_steps_take_one_character_and_any_step_needs_no_escape() {
        assert_eq!(counts([3, 3, 1, 17]), "605]1");
        let wild = counts((0..64).flat_map(|bit| [0, u64::MAX >> bit]));
        assert!(wild.bytes().all(|c| c.is_ascii_graphic() && !b"\"\\<".contains(&c)));
    }
}
