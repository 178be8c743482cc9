// A picture's hash: the sum, in four 32-bit lanes, of a scramble of each pixel's place and bytes.
// A sum does not depend on the order of the threads. The scramble is one-to-one, so a change to
// one pixel always changes the sum. Baselines hold these hashes: the function must never change.

override SRGB: bool;
const ROWS = 32u;
// The cells of a thumbnail.
const GRID = vec2(16u, 9u);

struct Digest {
    sum: array<atomic<u32>, 4>,
    varied: atomic<u32>,
    colors: array<atomic<u32>, GRID.x * GRID.y * 3u>,
}

@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var<storage, read_write> digest: Digest;

fn stored_bytes(pixel: vec2u) -> u32 {
    var color = textureLoad(picture, pixel, 0);
    if SRGB {
        let curved = 1.055 * pow(color.rgb, vec3(1.0 / 2.4)) - 0.055;
        color = vec4(select(curved, color.rgb * 12.92, color.rgb <= vec3(0.0031308)), color.a);
    }
    let bytes = vec4u(color * 255.0 + 0.5);
    return bytes.r | (bytes.g << 8u) | (bytes.b << 16u) | (bytes.a << 24u);
}

fn stir(lanes: vec4u) -> vec4u {
    var v = lanes * vec4(0x9e3779b1u, 0x85ebca77u, 0xc2b2ae3du, 0x27d4eb2fu);
    v ^= v >> vec4(15u, 13u, 16u, 14u);
    v.x += v.w;
    v.y += v.x;
    v.z += v.y;
    v.w += v.z;
    return v;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let size = textureDimensions(picture);
    if id.x >= size.x {
        return;
    }
    let corner = stored_bytes(vec2(0u));
    var sum = vec4(0u);
    var varied = false;
    var color = vec3(0u);
    let end = min(size.y, (id.y + 1u) * ROWS);
    for (var y = id.y * ROWS; y < end; y++) {
        let bytes = stored_bytes(vec2(id.x, y));
        sum += stir(stir(stir(stir(vec4(bytes, id.x, y, 0x6a09e667u)))));
        varied |= bytes != corner;
        color += (vec3(bytes) >> vec3(0u, 8u, 16u)) & vec3(255u);
        let cell = vec2(id.x, y) * GRID / size;
        if y + 1u == end || (y + 1u) * GRID.y >= (cell.y + 1u) * size.y {
            let first = (cell.y * GRID.x + cell.x) * 3u;
            atomicAdd(&digest.colors[first], color.r);
            atomicAdd(&digest.colors[first + 1u], color.g);
            atomicAdd(&digest.colors[first + 2u], color.b);
            color = vec3(0u);
        }
    }
    atomicAdd(&digest.sum[0], sum.x);
    atomicAdd(&digest.sum[1], sum.y);
    atomicAdd(&digest.sum[2], sum.z);
    atomicAdd(&digest.sum[3], sum.w);
    if varied {
        atomicStore(&digest.varied, 1u);
    }
}
