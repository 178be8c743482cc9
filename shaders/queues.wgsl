// shader contract 2
// The lengths of the work queues, and the frame's counters.

// Indexed by a QUEUE_ constant plus the phase, or by a COUNT_ constant. From PEAKS on, and kept
// from frame to frame, the length that each queue needed when it overflowed.
@group(0) @binding(5) var<storage, read_write> counts: array<atomic<u32>>;

fn queue_length(queue: u32, capacity: u32) -> u32 {
    return min(atomicLoad(&counts[queue]), capacity);
}

var<workgroup> workgroup_queue_length: u32;

// `queue_length` as a value that compilers know to be uniform, as the bound of a loop that holds a barrier must be.
// Every thread of a workgroup must call it together.
fn load_uniform_queue_length(queue: u32, capacity: u32, thread: u32) -> u32 {
    if thread == 0u {
        workgroup_queue_length = queue_length(queue, capacity);
    }
    return workgroupUniformLoad(&workgroup_queue_length);
}

// How many of `count` items fit from slot `first` on. A shortfall is noted for the host, which
// grows the queue and repeats the iteration.
fn get_free_slot_count(queue: u32, first: u32, count: u32, capacity: u32) -> u32 {
    let fitting = min(count, capacity - min(first, capacity));
    if fitting < count {
        atomicMax(&counts[PEAKS + queue], max(first, first + count));
    }
    return fitting;
}

// Adds to a counter, and returns what it held. Adding nothing costs nothing.
fn reserve_slots(counter: u32, count: u32) -> u32 {
    if count == 0u {
        return 0u;
    }
    let before = atomicAdd(&counts[counter], count);
    if counter == COUNT_TRIANGLES && before + count < before {
        atomicAdd(&counts[COUNT_TRIANGLES_CARRY], 1u);
    }
    return before;
}

fn reserve_slots_in_each(counters: vec4<u32>, slot_counts: vec4<u32>) -> vec4<u32> {
    return vec4(reserve_slots(counters.x, slot_counts.x), reserve_slots(counters.y, slot_counts.y), reserve_slots(counters.z, slot_counts.z), reserve_slots(counters.w, slot_counts.w));
}
