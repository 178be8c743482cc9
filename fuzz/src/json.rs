//! Edits that leave JSON well-formed, so that they get past the parser.

use fastrand::Rng;
use serde_json::{Value, json};

/// Edits the JSON before the first zero byte, or now and then, any bytes.
pub fn mutate(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let mut random = Rng::with_seed(seed.into());
    let end = data[..size].iter().position(|&byte| byte == 0).unwrap_or(size);
    if let Ok(mut value) = serde_json::from_slice(&data[..end])
        && random.u8(..4) > 0
    {
        let donor = pick(&mut value, &mut random).clone();
        edit(pick(&mut value, &mut random), donor, &mut random);
        let edited = [value.to_string().as_bytes(), &data[end..size]].concat();
        if edited.len() <= most {
            data[..edited.len()].copy_from_slice(&edited);
            return edited.len();
        }
    }
    libfuzzer_sys::fuzzer_mutate(data, size, most)
}

fn pick<'a>(value: &'a mut Value, random: &mut Rng) -> &'a mut Value {
    fn places(value: &Value, at: String, all: &mut Vec<String>) {
        for (key, field) in value.as_object().into_iter().flatten() {
            places(field, format!("{at}/{}", key.replace('~', "~0").replace('/', "~1")), all);
        }
        for (index, item) in value.as_array().into_iter().flatten().enumerate() {
            places(item, format!("{at}/{index}"), all);
        }
        all.push(at);
    }
    let mut all = Vec::new();
    places(value, String::new(), &mut all);
    value.pointer_mut(&all[random.usize(..all.len())]).unwrap()
}

fn edit(value: &mut Value, donor: Value, random: &mut Rng) {
    let numbers = json!([0, 1, 2, 3, 4, -1, 255, 65536, u32::MAX, u64::MAX, 1e-300, 1e300, -1e300]);
    let words = json!(["", "..", "../../far", "é", "0", "auto", "a/b"]);
    let alike = std::mem::discriminant(value) == std::mem::discriminant(&donor);
    let borrowed = alike && random.u8(..4) == 0;
    let mut any = |list: &Value| random.choice(list.as_array().unwrap()).cloned();
    *value = match std::mem::take(value) {
        _ if borrowed => donor,
        Value::Number(_) => any(&numbers).unwrap(),
        Value::String(_) => any(&words).unwrap(),
        Value::Bool(flag) => (!flag).into(),
        Value::Array(mut items) => {
            let kept = random.usize(..=items.len());
            if kept == items.len() {
                items.extend_from_within(..)
            } else {
                items.truncate(kept)
            }
            items.into()
        }
        Value::Object(mut fields) => {
            let key = random.choice(fields.keys()).cloned();
            key.map(|key| fields.remove(&key));
            fields.into()
        }
        Value::Null => donor,
    };
}
