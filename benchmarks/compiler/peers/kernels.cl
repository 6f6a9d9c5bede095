// The cases in OpenCL C, for PoCL; constants.h comes first. PoCL does not vectorise across work
// items that loop or call the maths library, so a work item handles a vector of 16 itself.

#define KERNEL(name, Input, Result)                                               \
  kernel void name(global const Input* restrict a, global const Input* restrict b, \
                   global const Input* restrict c, global Result* restrict out, int n)
#define LANE (float16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
#define EACH(i, count) for (int i = 0; i < (count); ++i)
#define UNROLL(i, count) _Pragma("unroll") EACH(i, count)

KERNEL(saxpy, float16, float16) {
  size_t i = get_global_id(0);
  out[i] = SAXPY_SCALE * a[i] + b[i];
}

KERNEL(gelu, float16, float16) {
  size_t i = get_global_id(0);
  out[i] = 0.5f * a[i] * (1 + erf(a[i] * SQRT_HALF));
}

static inline float16 normal_cdf(float16 d) {
  float16 k = 1 / (1 + TAIL_SCALE * fabs(d));
  float16 tail = NORMAL_PEAK * exp(-0.5f * d * d) * TAIL_POLYNOMIAL(k);
  return d > 0 ? 1 - tail : tail;
}

KERNEL(black_scholes, float16, float16) {
  size_t i = get_global_id(0);
  float16 spot = a[i], strike = b[i], years = c[i];
  float16 spread = VOLATILITY * sqrt(years);
  float16 d = (log(spot / strike) + INTEREST * years) / spread + 0.5f * spread;
  float16 discounted = strike * exp(-INTEREST * years);
  float16 call = spot * normal_cdf(d) - discounted * normal_cdf(d - spread);
  out[i] = call;
  out[n / 16 + i] = call - spot + discounted;
}

KERNEL(mandelbrot, float, int16) {
  int i = get_global_id(0);
  float pixel = MANDELBROT_SPAN / n;
  float16 cx = MANDELBROT_LEFT + ((float)(16 * i % n) + LANE) * pixel;
  float cy = MANDELBROT_TOP + (16 * i / n) * pixel;
  float16 x = 0, y = 0;
  int16 steps = 0;
  EACH(pass, MANDELBROT_STEPS) {
    int16 inside = x * x + y * y <= 4;
    if (!any(inside)) break;
    steps -= inside;
    float16 next_x = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next_x;
  }
  out[i] = steps;
}

KERNEL(n_body, float4, float16) {
  int i = get_global_id(0);
  float16 x, y, z, ax = 0, ay = 0, az = 0;
  UNROLL(lane, 16) {
    x[lane] = a[16 * i + lane].x;
    y[lane] = a[16 * i + lane].y;
    z[lane] = a[16 * i + lane].z;
  }
  EACH(j, n) {
    float16 dx = a[j].x - x, dy = a[j].y - y, dz = a[j].z - z;
    float16 inverse = rsqrt(SOFTENING + dx * dx + dy * dy + dz * dz);
    float16 strength = a[j].w * inverse * inverse * inverse;
    ax += dx * strength;
    ay += dy * strength;
    az += dz * strength;
  }
  out[i] = ax;
  out[n / 16 + i] = ay;
  out[n / 8 + i] = az;
}

KERNEL(stencil, float, float) {
  size_t y = get_global_id(0), pitch = n + 2;
  global const float* in = a + (y + 1) * pitch + 1;
  EACH(x, n) {
    out[y * n + x] =
        STENCIL_WEIGHT * ((in - pitch)[x] + in[x - 1] + in[x] + in[x + 1] + in[x + pitch]);
  }
}

KERNEL(reduction, float16, float) {
  size_t chunk = get_global_id(0);
  float16 sums = 0;
  EACH(i, CHUNK / 16) sums += a[chunk * (CHUNK / 16) + i];
  float sum = 0;
  UNROLL(lane, 16) sum += sums[lane];
  out[chunk] = sum;
}

KERNEL(histogram, float, uint) {
  size_t chunk = get_global_id(0);
  uint counts[BINS] = {0};
  EACH(i, CHUNK) counts[(int)(a[chunk * CHUNK + i] * BINS)] += 1;
  EACH(bin, BINS) atomic_add(&out[bin], counts[bin]);
}

KERNEL(transpose, float, float) {
  size_t tiles = n / TRANSPOSE_TILE;
  size_t top = get_global_id(0) / tiles * TRANSPOSE_TILE;
  size_t left = get_global_id(0) % tiles * TRANSPOSE_TILE;
  float tile[TRANSPOSE_TILE][TRANSPOSE_TILE];
  EACH(y, TRANSPOSE_TILE) EACH(x, TRANSPOSE_TILE) tile[y][x] = a[(top + y) * n + left + x];
  EACH(y, TRANSPOSE_TILE) EACH(x, TRANSPOSE_TILE) out[(left + y) * n + top + x] = tile[x][y];
}

// A tile is 64 x 64, and a block of 4 x 4 vectors of sums stays in registers.
KERNEL(matmul, float16, float16) {
  int pitch = n / 16;
  int top = get_global_id(0) / (n / 64) * 64, left = get_global_id(0) % (n / 64) * 4;
  float16 a_tile[64][4], b_tile[64][4], c_tile[64][4];
  EACH(y, 64) UNROLL(j, 4) c_tile[y][j] = 0;
  for (int depth = 0; depth < n; depth += 64) {
    EACH(y, 64) UNROLL(j, 4) {
      a_tile[y][j] = a[(top + y) * pitch + depth / 16 + j];
      b_tile[y][j] = b[(depth + y) * pitch + left + j];
    }
    for (int y = 0; y < 64; y += 4) {
      float16 sums[4][4];
      UNROLL(i, 4) UNROLL(j, 4) sums[i][j] = c_tile[y + i][j];
      EACH(k, 64) UNROLL(i, 4) UNROLL(j, 4) sums[i][j] += ((float*)a_tile[y + i])[k] * b_tile[k][j];
      UNROLL(i, 4) UNROLL(j, 4) c_tile[y + i][j] = sums[i][j];
    }
  }
  EACH(y, 64) UNROLL(j, 4) out[(top + y) * pitch + left + j] = c_tile[y][j];
}
