/* The best bundled matrix product against CLBlast's. That is loaded at run time, so that building
 * the tests does not need it. */
#include "fatal.h"
#include "measure.h"
#include "report.h"
#include "rows.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 2048, BLOCK = 8, ROW_MAJOR = 101, NOT_TRANSPOSED = 111, SCRATCH_MATRICES = 4 };
#define ELEMENTS ((size_t)SIDE * SIDE)
#define BYTES (ELEMENTS * sizeof(float))

typedef int sgemm(int layout, int a_form, int b_form, size_t m, size_t n, size_t k, float alpha,
                  cl_mem a, size_t a_offset, size_t a_pitch, cl_mem b, size_t b_offset,
                  size_t b_pitch, float beta, cl_mem c, size_t c_offset, size_t c_pitch,
                  cl_command_queue *queue, cl_event *event, cl_mem scratch);

/* How many products are enqueued before each wait. */
static int in_a_row;

struct theirs {
  sgemm *multiply;
  cl_command_queue queue;
  cl_mem a, b, c, scratch;
};

struct ours {
  const struct client *client;
  heddle_kernel *kernel;
  heddle_buffer *c;
};

static double run_theirs(void *context) {
  struct theirs *side = context;
  double start = now();
  for (int i = 0; i < in_a_row; i++)
    CL(side->multiply(ROW_MAJOR, NOT_TRANSPOSED, NOT_TRANSPOSED, SIDE, SIDE, SIDE, 1, side->a, 0,
                      SIDE, side->b, 0, SIDE, 0, side->c, 0, SIDE, &side->queue, NULL,
                      side->scratch));
  CL(clFinish(side->queue));
  return (now() - start) / in_a_row;
}

static double run_ours(void *context) {
  const struct ours *side = context;
  const heddle_launch_options launch =
      HEDDLE_OPTIONS(heddle_launch_options, .extent = {SIDE / BLOCK, SIDE / BLOCK});
  double start = now();
  for (int i = 0; i < in_a_row; i++)
    HEDDLE(heddle_launch(side->client->queue, side->kernel, &launch, NULL, NULL));
  HEDDLE(heddle_queue_finish(side->client->queue));
  return (now() - start) / in_a_row;
}

/* Small integers, so that every order of summing gives the same product. */
static heddle_buffer *make_operand(const struct client *client, const struct native *native,
                                   float *values, uint32_t seed, cl_mem *copy) {
  for (size_t i = 0; i < ELEMENTS; i++)
    values[i] = (float)((seed = seed * 1664525 + 1013904223) >> 28) - 8;
  heddle_buffer *buffer = client_buffer(client, BYTES);
  HEDDLE(heddle_write(client->queue, buffer, 0, BYTES, values));
  *copy = native_buffer(native, BYTES);
  CL(clEnqueueWriteBuffer(native->queue, *copy, CL_TRUE, 0, BYTES, values, 0, NULL, NULL));
  return buffer;
}

static struct ours open_ours(const struct client *client, const char *name, heddle_buffer *a,
                             heddle_buffer *b) {
  struct ours side = {.client = client, .c = client_buffer(client, BYTES)};
  HEDDLE(heddle_kernel_create(client->program, name, &side.kernel));
  HEDDLE(heddle_set_int(side.kernel, "m", SIDE));
  HEDDLE(heddle_set_int(side.kernel, "n", SIDE));
  HEDDLE(heddle_set_int(side.kernel, "k", SIDE));
  HEDDLE(heddle_set_buffer(side.kernel, "a", a));
  HEDDLE(heddle_set_buffer(side.kernel, "b", b));
  HEDDLE(heddle_set_buffer(side.kernel, "c", side.c));
  return side;
}

static void check(const struct ours *side, const char *name, const float *expected) {
  void *mapped;
  HEDDLE(heddle_map(side->client->queue, side->c, 0, BYTES, HEDDLE_MAP_READ, &mapped));
  for (size_t i = 0; i < ELEMENTS; i++)
    if (((const float *)mapped)[i] != expected[i])
      fatal("%s differs from CLBlast at element %zu", name, i);
  HEDDLE(heddle_unmap(side->client->queue, side->c, mapped));
}

void row_matmul(struct bench *bench) {
  static const char *const names[] = {"matmul_vector", "matmul_blocked"};
  void *library = dlopen("libclblast.so.1", RTLD_NOW);
  if (!library) {
    report_note("matmul: skipped, as CLBlast is not installed");
    return;
  }
  struct theirs theirs = {.multiply = (sgemm *)dlsym(library, "CLBlastSgemmWithTempBuffer"),
                          .queue = bench->native.queue,
                          .c = native_buffer(&bench->native, BYTES),
                          .scratch = native_buffer(&bench->native, SCRATCH_MATRICES * BYTES)};
  float *values = malloc(BYTES);
  if (!theirs.multiply || !values)
    fatal("cannot set CLBlast's product up");
  const struct path path = build_path("tests/bench/matmul.cl");
  struct client client = client_open(bench->daemon.url.text, bench->gpu, path.text);
  heddle_buffer *a = make_operand(&client, &bench->native, values, 1, &theirs.a);
  heddle_buffer *b = make_operand(&client, &bench->native, values, 2, &theirs.b);
  struct ours ours[] = {open_ours(&client, names[0], a, b), open_ours(&client, names[1], a, b)};
  struct contender sides[] = {{.sample = run_ours, .context = &ours[0]},
                              {.sample = run_ours, .context = &ours[1]},
                              {.sample = run_theirs, .context = &theirs}};
  /* A GPU takes about as long for one as the processes take to wake. */
  in_a_row = bench->gpu ? 20 : 1;
  measure(sides, 3, bench->gpu ? 15 : 3, 1);

  native_read(&bench->native, theirs.c, BYTES, values);
  size_t best = sides[1].median < sides[0].median;
  for (size_t i = 0; i < 2; i++) {
    char title[64];
    check(&ours[i], names[i], values);
    snprintf(title, sizeof title, "CLBlast / %s, %d^2", names[i], SIDE);
    report((struct result){title, MILLISECONDS, sides[i].median, sides[2].median, SPEEDUP_AT_LEAST,
                           i == best ? 0.8 : 0});
  }
  if (in_a_row > 1) {
    struct contender alone[] = {sides[best], sides[2]};
    in_a_row = 1;
    measure(alone, 2, 10, 10);
    report((struct result){"the better one, waiting for each product", MILLISECONDS,
                           alone[0].median, alone[1].median, SPEEDUP_AT_LEAST, 0});
  }
  free(values);
  client_close(&client);
  cl_mem buffers[] = {theirs.a, theirs.b, theirs.c, theirs.scratch};
  for (size_t i = 0; i < sizeof buffers / sizeof(cl_mem); i++)
    CL(clReleaseMemObject(buffers[i]));
}
