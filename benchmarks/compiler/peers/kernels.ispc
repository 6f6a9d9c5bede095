// The cases in ISPC, each spread over the cores as tasks.
#include "../constants.h"

struct HostArguments {
  const uniform float* uniform a;
  const uniform float* uniform b;
  const uniform float* uniform c;
  void* uniform out;
  uniform int n;
};

#define KERNEL(name, Result, tasks)                                                         \
  task void name(const uniform float a[], const uniform float b[], const uniform float c[], \
                 uniform Result out[], uniform int n);                                      \
  export void ispc_##name(const uniform HostArguments* uniform arguments) {                 \
    uniform int n = arguments->n;                                                           \
    launch[tasks] name(arguments->a, arguments->b, arguments->c,                            \
                       (uniform Result* uniform)arguments->out, n);                         \
  }                                                                                         \
  task void name(const uniform float a[], const uniform float b[], const uniform float c[], \
                 uniform Result out[], uniform int n)

#define TASK_CHUNK (taskIndex * CHUNK)...((taskIndex + 1) * CHUNK)

KERNEL(saxpy, float, n / CHUNK) {
  foreach (i = TASK_CHUNK) out[i] = SAXPY_SCALE * a[i] + b[i];
}

// ISPC's library has no erf. This is formula 7.1.26 of Abramowitz and Stegun, whose error is small
// only in absolute terms: it does less than the other implementations do.
static inline float error_function(float x) {
  float t = rcp(1 + 0.3275911f * abs(x));
  float series = 1.421413741f + t * (-1.453152027f + t * 1.061405429f);
  float magnitude = 1 - t * (0.254829592f + t * (-0.284496736f + t * series)) * exp(-x * x);
  return select(x < 0, -magnitude, magnitude);
}

KERNEL(gelu, float, n / CHUNK) {
  foreach (i = TASK_CHUNK) out[i] = 0.5f * a[i] * (1 + error_function(a[i] * SQRT_HALF));
}

static inline float normal_cdf(float d) {
  float k = 1 / (1 + TAIL_SCALE * abs(d));
  float tail = NORMAL_PEAK * exp(-0.5f * d * d) * TAIL_POLYNOMIAL(k);
  return select(d > 0, 1 - tail, tail);
}

KERNEL(black_scholes, float, n / CHUNK) {
  foreach (i = TASK_CHUNK) {
    float spot = a[i], strike = b[i], years = c[i];
    float spread = VOLATILITY * sqrt(years);
    float d = (log(spot / strike) + INTEREST * years) / spread + 0.5f * spread;
    float discounted = strike * exp(-INTEREST * years);
    float call = spot * normal_cdf(d) - discounted * normal_cdf(d - spread);
    out[i] = call;
    out[n + i] = call - spot + discounted;
  }
}

KERNEL(mandelbrot, int, n) {
  uniform float pixel = MANDELBROT_SPAN / n;
  uniform int row = taskIndex;
  uniform float cy = MANDELBROT_TOP + row * pixel;
  foreach (column = 0 ... n) {
    float cx = MANDELBROT_LEFT + column * pixel;
    float x = 0, y = 0;
    int steps = 0;
    for (; steps < MANDELBROT_STEPS; ++steps) {
      if (x * x + y * y > 4) break;
      unmasked {
        float next_x = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next_x;
      }
    }
    out[row * n + column] = steps;
  }
}

#define BODIES_PER_TASK 64

KERNEL(n_body, float, n / BODIES_PER_TASK) {
  foreach (i = taskIndex * BODIES_PER_TASK ... (taskIndex + 1) * BODIES_PER_TASK) {
    float x = a[4 * i], y = a[4 * i + 1], z = a[4 * i + 2];
    float ax = 0, ay = 0, az = 0;
    for (uniform int j = 0; j < n; ++j) {
      const uniform float* uniform other = a + 4 * j;
      float dx = other[0] - x, dy = other[1] - y, dz = other[2] - z;
      float inverse = rsqrt(SOFTENING + dx * dx + dy * dy + dz * dz);
      float strength = other[3] * inverse * inverse * inverse;
      ax += dx * strength;
      ay += dy * strength;
      az += dz * strength;
    }
    out[i] = ax;
    out[n + i] = ay;
    out[2 * n + i] = az;
  }
}

KERNEL(stencil, float, n) {
  uniform int pitch = n + 2;
  uniform int y = taskIndex;
  const uniform float* uniform in_row = a + (y + 1) * pitch + 1;
  foreach (x = 0 ... n) {
    out[y * n + x] = STENCIL_WEIGHT * (in_row[x - pitch] + in_row[x - 1] + in_row[x] +
                                       in_row[x + 1] + in_row[x + pitch]);
  }
}

KERNEL(reduction, float, n / CHUNK) {
  float sum = 0;
  foreach (i = TASK_CHUNK) sum += a[i];
  out[taskIndex] = reduce_add(sum);
}

// Bins are found by vectors and counted one by one, which beats a gather and a scatter.
KERNEL(histogram, int, n / CHUNK) {
  uniform int counts[BINS];
  uniform int bins[BINS];
  foreach (bin = 0 ... BINS) counts[bin] = 0;
  for (uniform int first = taskIndex * CHUNK; first < (taskIndex + 1) * CHUNK; first += BINS) {
    foreach (i = 0 ... BINS) bins[i] = (int)(a[first + i] * BINS);
    for (uniform int i = 0; i < BINS; ++i) ++counts[bins[i]];
  }
  for (uniform int bin = 0; bin < BINS; ++bin) atomic_add_global(&out[bin], counts[bin]);
}

KERNEL(transpose, float, n / TRANSPOSE_TILE) {
  uniform float tile[TRANSPOSE_TILE][TRANSPOSE_TILE];
  uniform int top = taskIndex * TRANSPOSE_TILE;
  for (uniform int left = 0; left < n; left += TRANSPOSE_TILE) {
    for (uniform int y = 0; y < TRANSPOSE_TILE; ++y) {
      foreach (x = 0 ... TRANSPOSE_TILE) tile[y][x] = a[(top + y) * n + left + x];
    }
    for (uniform int y = 0; y < TRANSPOSE_TILE; ++y) {
      foreach (x = 0 ... TRANSPOSE_TILE) out[(left + y) * n + top + x] = tile[x][y];
    }
  }
}

// A tile is SIDE x SIDE, and a block of ROWS x VECTORS sums stays in registers. Each sum is a
// variable of its own, since ISPC leaves an array of them in memory.
#define SIDE 64
#define ROWS 4
#if TARGET_WIDTH >= 16
#define VECTORS 4
#define EACH_IN_ROW(action, i) action(i, 0) action(i, 1) action(i, 2) action(i, 3)
#else
#define VECTORS 2
#define EACH_IN_ROW(action, i) action(i, 0) action(i, 1)
#endif
#define EACH_SUM(action) \
  EACH_IN_ROW(action, 0) EACH_IN_ROW(action, 1) EACH_IN_ROW(action, 2) EACH_IN_ROW(action, 3)
#define LOAD_SUM(i, j) float sum##i##j = c_tile[y + i][v + j];
#define ADD_PRODUCT(i, j) sum##i##j += a_tile[y + i][k] * b_tile[k][v + j];
#define STORE_SUM(i, j) c_tile[y + i][v + j] = sum##i##j;
#define ROW_VECTORS (SIDE / TARGET_WIDTH)
#define EACH(i, count) for (uniform int i = 0; i < (count); ++i)

KERNEL(matmul, float, (n / SIDE) * (n / SIDE)) {
  uniform int top = taskIndex / (n / SIDE) * SIDE, left = taskIndex % (n / SIDE) * SIDE;
  uniform float a_tile[SIDE][SIDE];
  float b_tile[SIDE][ROW_VECTORS], c_tile[SIDE][ROW_VECTORS];
  EACH(y, SIDE) EACH(v, ROW_VECTORS) c_tile[y][v] = 0;
  for (uniform int depth = 0; depth < n; depth += SIDE) {
    EACH(y, SIDE) EACH(v, ROW_VECTORS) {
      int x = v * programCount + programIndex;
      a_tile[y][x] = a[(top + y) * n + depth + x];
      b_tile[y][v] = b[(depth + y) * n + left + x];
    }
    for (uniform int y = 0; y < SIDE; y += ROWS) {
      for (uniform int v = 0; v < ROW_VECTORS; v += VECTORS) {
        EACH_SUM(LOAD_SUM)
        EACH(k, SIDE) { EACH_SUM(ADD_PRODUCT) }
        EACH_SUM(STORE_SUM)
      }
    }
  }
  EACH(y, SIDE) EACH(v, ROW_VECTORS) {
    out[(top + y) * n + left + v * programCount + programIndex] = c_tile[y][v];
  }
}
