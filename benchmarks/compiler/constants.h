// The numbers that every implementation of the cases shares. They are macros because C++, CUDA,
// ISPC and OpenCL C all read this file.
#ifndef TESSEL_BENCH_CONSTANTS_H
#define TESSEL_BENCH_CONSTANTS_H

#define SAXPY_SCALE 2.5f
#define SQRT_HALF 0.70710678f

#define INTEREST 0.02f
#define VOLATILITY 0.3f
// The upper tail of the normal distribution, by formula 26.2.17 of Abramowitz and Stegun.
#define TAIL_SCALE 0.2316419f
#define TAIL_POLYNOMIAL(k) \
  ((k) *                   \
   (0.31938153f +          \
    (k) * (-0.356563782f + (k) * (1.781477937f + (k) * (-1.821255978f + (k) * 1.330274429f)))))
#define NORMAL_PEAK 0.39894228f

#define MANDELBROT_LEFT (-2.0f)
#define MANDELBROT_TOP (-1.25f)
#define MANDELBROT_SPAN 2.5f
#define MANDELBROT_STEPS 256

#define SOFTENING 0.01f
#define STENCIL_WEIGHT 0.2f

// The values that one block reduces, or counts.
#define CHUNK 16384
#define BINS 256

#define TRANSPOSE_TILE 32

#endif
