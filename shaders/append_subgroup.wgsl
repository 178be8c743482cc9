// shader contract 2
// `cull.append=subgroup`: one global atomic for each subgroup and counter.

fn append(counters: vec4<u32>, slot_counts: vec4<u32>, thread: u32) -> vec4<u32> {
    let total = subgroupAdd(slot_counts);
    var first = vec4(0u);
    if thread == subgroupBroadcastFirst(thread) {
        first = reserve_slots_in_each(counters, total);
    }
    return subgroupBroadcastFirst(first) + subgroupExclusiveAdd(slot_counts);
}
