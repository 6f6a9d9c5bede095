// Three of the cases in standard WGSL, with the tiles of a GPU. The host puts SAXPY_SCALE and CHUNK
// before this text.

@group(0) @binding(0) var<storage, read> x: array<vec4f>;
@group(0) @binding(1) var<storage, read> y: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> vectors: array<vec4f>;

@compute @workgroup_size(256)
fn saxpy(@builtin(global_invocation_id) id: vec3u) {
  vectors[id.x] = SAXPY_SCALE * x[id.x] + y[id.x];
}

@group(0) @binding(2) var<storage, read_write> result: array<f32>;
var<workgroup> partial: array<f32, 256>;

@compute @workgroup_size(256)
fn reduction(@builtin(workgroup_id) block: vec3u, @builtin(local_invocation_index) thread: u32) {
  var sums = vec4f();
  let first = block.x * (CHUNK / 4u) + thread;
  for (var i = first; i < first + CHUNK / 4u; i += 1024u) {
    sums += x[i] + x[i + 256u] + x[i + 512u] + x[i + 768u];
  }
  var sum = sums.x + sums.y + sums.z + sums.w;
  partial[thread] = sum;
  workgroupBarrier();
  if (thread < 8u) {
    for (var i = thread + 8u; i < 256u; i += 8u) { sum += partial[i]; }
    partial[thread] = sum;
  }
  workgroupBarrier();
  if (thread == 0u) {
    for (var i = 1u; i < 8u; i++) { sum += partial[i]; }
    result[block.x] = sum;
  }
}

// A thread keeps 8 x 8 sums, which lie 16 rows and columns apart. WGSL cannot ask for a loop to be
// unrolled, so each row of them is a value of its own.
alias Row = mat2x4f;

@group(0) @binding(0) var<storage, read> a: array<f32>;
@group(0) @binding(1) var<storage, read> b: array<f32>;
@group(0) @binding(3) var<uniform> size: u32;
var<workgroup> a_tile: array<f32, 128 * 16>;
var<workgroup> b_tile: array<f32, 16 * 128>;

fn fetch(id: vec2u, i: u32, a_first: u32, b_first: u32, n: u32) {
  a_tile[(id.y + i) * 16u + id.x] = a[a_first + i * n];
  b_tile[id.y * 128u + id.x + i] = b[b_first + i];
}

fn b_part(at: u32) -> vec4f {
  return vec4f(b_tile[at], b_tile[at + 16u], b_tile[at + 32u], b_tile[at + 48u]);
}

fn accumulate(sums: ptr<function, array<Row, 8>>, id: vec2u, k: u32) {
  let row = Row(b_part(k * 128u + id.x), b_part(k * 128u + id.x + 64u));
  let at = id.y * 16u + k;
  (*sums)[0] += a_tile[at] * row;
  (*sums)[1] += a_tile[at + 256u] * row;
  (*sums)[2] += a_tile[at + 512u] * row;
  (*sums)[3] += a_tile[at + 768u] * row;
  (*sums)[4] += a_tile[at + 1024u] * row;
  (*sums)[5] += a_tile[at + 1280u] * row;
  (*sums)[6] += a_tile[at + 1536u] * row;
  (*sums)[7] += a_tile[at + 1792u] * row;
}

fn accumulate_four(sums: ptr<function, array<Row, 8>>, id: vec2u, k: u32) {
  accumulate(sums, id, k);
  accumulate(sums, id, k + 1u);
  accumulate(sums, id, k + 2u);
  accumulate(sums, id, k + 3u);
}

fn store_part(at: u32, part: vec4f) {
  result[at] = part.x;
  result[at + 16u] = part.y;
  result[at + 32u] = part.z;
  result[at + 48u] = part.w;
}

fn store_row(at: u32, row: Row) {
  store_part(at, row[0]);
  store_part(at + 64u, row[1]);
}

@compute @workgroup_size(16, 16)
fn matmul(@builtin(workgroup_id) block: vec3u, @builtin(local_invocation_id) thread: vec3u) {
  let n = size;
  let id = thread.xy;
  let corner = block.xy * 128u + id;
  var sums: array<Row, 8>;
  for (var start = 0u; start < n; start += 16u) {
    let a_first = corner.y * n + start + id.x;
    let b_first = (start + id.y) * n + corner.x;
    for (var i = 0u; i < 128u; i += 64u) {
      fetch(id, i, a_first, b_first, n);
      fetch(id, i + 16u, a_first, b_first, n);
      fetch(id, i + 32u, a_first, b_first, n);
      fetch(id, i + 48u, a_first, b_first, n);
    }
    workgroupBarrier();
    for (var k = 0u; k < 16u; k += 4u) { accumulate_four(&sums, id, k); }
    workgroupBarrier();
  }
  let first = corner.y * n + corner.x;
  store_row(first, sums[0]);
  store_row(first + 16u * n, sums[1]);
  store_row(first + 32u * n, sums[2]);
  store_row(first + 48u * n, sums[3]);
  store_row(first + 64u * n, sums[4]);
  store_row(first + 80u * n, sums[5]);
  store_row(first + 96u * n, sums[6]);
  store_row(first + 112u * n, sums[7]);
}
