// shader contract 2
// The size of the rasterisers' indirect dispatches, which the threads that fill their queues raise.

// A dispatch grows by this many workgroups at a time, so that few threads have to write it.
const DISPATCH_STEP = 16u;

// The workgroups that cover a queue up to slot `end`, if the slots `first..end` begin a new step; else 0.
fn get_dispatch_size(first: u32, end: u32, slots_per_workgroup: u32) -> u32 {
    let step = DISPATCH_STEP * slots_per_workgroup;
    let before = (first + step - 1u) / step * DISPATCH_STEP;
    let after = min((end + step - 1u) / step * DISPATCH_STEP, RASTER_GROUPS);
    return select(0u, after, before < after);
}
