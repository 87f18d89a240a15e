#include "workloads.h"

#include <math.h>

enum { SIZE_MULTIPLE = 32, GROUP = 256, ELEMENTS_PER_ITEM = 32, BINS = 64, FILTER_SIDE = 7 };

static struct argument integer(uint32_t value) {
  return (struct argument){VALUE, sizeof value, .value.integer = value};
}

static struct argument real(float value) {
  return (struct argument){VALUE, sizeof value, .value.reals = {value}};
}

/* All the kernels' elements have 32 bits. */
static struct argument input(size_t count) {
  return (struct argument){.kind = INPUT, .bytes = count * sizeof(uint32_t)};
}

static struct argument output(size_t count) {
  return (struct argument){.kind = OUTPUT, .bytes = count * sizeof(uint32_t)};
}

static struct argument local(size_t count) {
  return (struct argument){.kind = LOCAL, .bytes = count * sizeof(uint32_t)};
}

static struct argument local_for_each_item(size_t count) {
  struct argument argument = local(count * GROUP);
  argument.item_bytes = count * sizeof(uint32_t);
  return argument;
}

static size_t area(uint32_t side) {
  return (size_t)side * side;
}

/* A height of 0 gives a grid of one dimension. */
static heddle_launch_options items(uint32_t width, uint32_t height) {
  return (heddle_launch_options)HEDDLE_OPTIONS(heddle_launch_options, .extent = {width, height},
                                               .unit = HEDDLE_EXTENT_ITEMS);
}

static heddle_launch_options groups(uint32_t count) {
  return (heddle_launch_options)HEDDLE_OPTIONS(heddle_launch_options, .extent = {count},
                                               .local = {GROUP}, .unit = HEDDLE_EXTENT_GROUPS);
}

/* For a kernel whose items each loop over a share of the elements. */
static uint32_t groups_for(uint32_t elements) {
  return (elements - 1) / (GROUP * ELEMENTS_PER_ITEM) + 1;
}

static struct workload saxpy(uint32_t n) {
  return (struct workload){items(n, 0), {integer(n), real(2), input(n), output(n)}};
}

/* The set lies in the lower half of this view, so nearly all the work is in the later groups. */
static struct workload mandelbrot(uint32_t side) {
  const struct argument centre = {VALUE, 2 * sizeof(float), .value.reals = {-0.5F, 0.9F}};
  return (struct workload){
      items(side, side),
      {integer(side), integer(side), centre, real(2.5F), integer(4 * side), output(area(side))}};
}

static struct workload matmul(uint32_t side) {
  return (struct workload){items(side, side),
                           {integer(side), integer(side), integer(side), input(area(side)),
                            input(area(side)), output(area(side))}};
}

static struct workload reduction(uint32_t n) {
  return (struct workload){groups(groups_for(n)),
                           {integer(n), input(n), output(groups_for(n)), local_for_each_item(1)}};
}

/* The groups' totals overwrite a buffer that is never read. */
static struct workload scan(uint32_t n) {
  return (struct workload){
      groups(groups_for(n)),
      {integer(n), input(n), output(n), input(groups_for(n)), local_for_each_item(2)}};
}

static struct workload histogram(uint32_t n) {
  return (struct workload){
      groups(groups_for(n)),
      {integer(n), integer(BINS), real(-0.5F), real(7.5F), input(n), output(BINS), local(BINS)}};
}

static struct workload transpose(uint32_t side) {
  return (struct workload){items(side, side),
                           {integer(side), integer(side), input(area(side)), output(area(side))}};
}

static struct workload convolution(uint32_t side) {
  return (struct workload){items(side, side),
                           {integer(side), integer(side), integer(FILTER_SIDE),
                            integer(FILTER_SIDE), input(area(side)), input(area(FILTER_SIDE)),
                            output(area(side))}};
}

static struct workload softmax(uint32_t side) {
  return (struct workload){groups(side),
                           {integer(side), integer(side), input(area(side)), output(area(side)),
                            local_for_each_item(1)}};
}

static struct workload blur(uint32_t side) {
  size_t bytes = area(side) * PIXEL_BYTES;
  return (struct workload){
      items(side, side),
      {real(1), {INPUT, bytes, .image_side = side}, {OUTPUT, bytes, .image_side = side}}};
}

/* clang-format off */
const struct bundled bundled_kernels[BUNDLED_COUNT] = {
    [BUNDLED_SAXPY] = {"saxpy", "tests/bench/saxpy.cl", saxpy,
     1, 1 << 16, 16000000, 500000000, 1 << 26, "y[i] = a *", "x[i] < 0", false},
    [BUNDLED_MANDELBROT] = {"mandelbrot", "tests/bench/mandelbrot.cl", mandelbrot,
     3, 96, 256, 2048, 8192, "z = (float2)(z.x", "z.y > 100", false},
    [BUNDLED_MATMUL] = {"matmul", "tests/bench/matmul.cl", matmul,
     3, 96, 320, 2400, 8192, "sum += a[", "sum < 0", false},
    [BUNDLED_MATMUL_TILED] = {"matmul_tiled", "tests/bench/matmul.cl", matmul,
     3, 96, 320, 2400, 8192, "sum += a_tile", "sum < 0", false},
    {"reduction", "tests/bench/reduction.cl", reduction,
     1, 1 << 16, 16000000, 1000000000, 1 << 26, "sum += x[i]", "sum < 0", false},
    {"scan", "tests/bench/scan.cl", scan,
     1, 1 << 15, 4000000, 400000000, 1 << 26, "value += from[", "value == 7", false},
    {"histogram", "tests/bench/histogram.cl", histogram,
     1, 1 << 16, 4000000, 1000000000, 1 << 26, "atomic_inc(", "bin == 1", false},
    {"transpose", "tests/bench/transpose.cl", transpose,
     2, 160, 3000, 24000, 8192, "= tile[x][y]", "tile[x][y] < 0", false},
    {"convolution", "tests/bench/convolution.cl", convolution,
     2, 64, 800, 8000, 8192, "sum += filter[", "sum < 0", false},
    {"softmax", "tests/bench/softmax.cl", softmax,
     2, 32, 1500, 20000, 8192, "sum += power", "power > 2", true},
    {"blur", "tests/bench/blur.cl", blur,
     2, 32, 200, 6000, 8192, "sum += weight *", "weight > 2", true},
};
/* clang-format on */

uint32_t bundled_scale(const struct bundled *bundled, uint32_t size, double factor) {
  double scaled = ceil(size * pow(factor, 1.0 / bundled->exponent) / SIZE_MULTIPLE) * SIZE_MULTIPLE;
  return (uint32_t)fmin(scaled, bundled->largest_size);
}

void workload_fill(float *input, size_t bytes) {
  for (size_t i = 0; i < bytes / sizeof *input; i++)
    input[i] = (float)(i % 7);
}
