// shader contract 2
// `cull.append=workgroup`: one global atomic for each workgroup and counter.

var<workgroup> workgroup_slot_counts: array<atomic<u32>, 4>;
var<workgroup> workgroup_first_slots: array<u32, 4>;

fn reserve_in_workgroup(lane: u32, count: u32) -> u32 {
    if count == 0u {
        return 0u;
    }
    return atomicAdd(&workgroup_slot_counts[lane], count);
}

fn append(counters: vec4<u32>, slot_counts: vec4<u32>, thread: u32) -> vec4<u32> {
    if thread < 4u {
        atomicStore(&workgroup_slot_counts[thread], 0u);
    }
    workgroupBarrier();
    let within = vec4(reserve_in_workgroup(0u, slot_counts.x), reserve_in_workgroup(1u, slot_counts.y), reserve_in_workgroup(2u, slot_counts.z), reserve_in_workgroup(3u, slot_counts.w));
    workgroupBarrier();
    if thread < 4u {
        workgroup_first_slots[thread] = reserve_slots(counters[thread], atomicLoad(&workgroup_slot_counts[thread]));
    }
    workgroupBarrier();
    return vec4(workgroup_first_slots[0], workgroup_first_slots[1], workgroup_first_slots[2], workgroup_first_slots[3]) + within;
}
