// shader contract 2
// `cull.append=atomic`: each thread reserves its own slots.

// Adds `slot_counts` to four counters, and returns this thread's first slot in each.
// Every thread of a workgroup must call it together.
fn append(counters: vec4<u32>, slot_counts: vec4<u32>, thread: u32) -> vec4<u32> {
    return reserve_slots_in_each(counters, slot_counts);
}
