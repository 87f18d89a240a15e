/* From a long kernel's source to its first step, on a new daemon whose caches are empty. Also
 * the compiler's share alone, as sources grow: see compiler_growth.h. */
#include "compiler_growth.h"
#include "extra_daemon.h"
#include "fatal.h"
#include "measure.h"
#include "report.h"
#include "rows.h"
#include "stops.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MARK "//MARK\n"

enum { GROUP = 64, ITEMS = 4 * GROUP };

static uint32_t count_lines(const char *from, const char *end) {
  uint32_t lines = 0;
  for (; from < end; from++)
    lines += *from == '\n';
  return lines;
}

static void write_copy(FILE *stream, const char *from, const char *end, uint32_t number) {
  const uint32_t numbers[] = {number, number - 1, (number - 1) / 2};
  for (; from < end; from++)
    if (from[0] == '$' && from[1] >= '0' && from[1] <= '2')
      fprintf(stream, "%u", numbers[*++from - '0']);
    else
      fputc(*from, stream);
}

/* At least that many lines of long_kernel.cl.in. The caller frees the text. */
static char *long_kernel(uint32_t lines) {
  const struct path path = build_path("tests/bench/long_kernel.cl.in");
  char *pattern = read_source(path.text);
  const char *body = strstr(pattern, MARK);
  const char *tail = body ? strstr(body + 1, MARK) : NULL;
  char *source;
  size_t length;
  FILE *stream = open_memstream(&source, &length);
  if (!tail || !stream)
    fatal("cannot expand %s", path.text);
  fwrite(pattern, 1, (size_t)(body - pattern), stream);
  body += strlen(MARK);
  uint32_t written = count_lines(pattern, body);
  for (uint32_t number = 1; written < lines; number++, written += count_lines(body, tail))
    write_copy(stream, body, tail, number);
  fputs(tail + strlen(MARK), stream);
  fclose(stream);
  free(pattern);
  return source;
}

/* A GPU's compiler may fuse the two builds' operations differently. */
static void check_against_native(const struct client *client, heddle_kernel *kernel,
                                 heddle_buffer *resumed) {
  heddle_buffer *native = client_buffer(client, ITEMS * sizeof(float));
  HEDDLE(heddle_set_buffer(kernel, "field", native));
  client_launch(client, kernel, ITEMS, GROUP);
  float values[ITEMS];
  float expected[ITEMS];
  HEDDLE(heddle_read(client->queue, resumed, 0, sizeof values, values));
  HEDDLE(heddle_read(client->queue, native, 0, sizeof expected, expected));
  for (size_t i = 0; i < ITEMS; i++)
    if (!(fabsf(values[i] - expected[i]) <= 1e-4F * fabsf(expected[i])))
      fatal("the long kernel gave %g, but natively %g", values[i], expected[i]);
}

/* The time includes the native build, which every program gets first. */
static double time_first_step(bool gpu, const char *source) {
  const struct daemon_process *daemon = extra_daemon_start((const char *[]){NULL});
  if (!daemon)
    fatal("a second daemon did not start");
  const struct path other = build_path("tests/bench/bench.cl");
  struct client client = client_open(daemon->url.text, gpu, other.text);
  const heddle_build_options build =
      HEDDLE_OPTIONS(heddle_build_options, .path = "long_kernel.cl", .source = source,
                     .devices = {HEDDLE_PLACE_LIST, 1, &client.device->id});
  const heddle_launch_options launch =
      HEDDLE_OPTIONS(heddle_launch_options, .extent = {ITEMS}, .local = {GROUP});
  heddle_buffer *field = client_buffer(&client, ITEMS * sizeof(float));
  uint32_t line = line_with(source, "float energy3 =");
  heddle_event *done;

  double start = now();
  HEDDLE(heddle_program_build(client.connection, &build, &client.program));
  heddle_kernel *kernel = client_kernel(&client, "simulate", field);
  HEDDLE(heddle_set_int(kernel, "n", ITEMS));
  uint64_t job = launch_to_line(&client, kernel, launch, line, &done);
  move_and_stop(&client, job, HEDDLE_STEP, NULL);
  double seconds = now() - start;

  run_to_end(&client, job);
  check_against_native(&client, kernel, field);
  client_close(&client);
  extra_daemon_stop();
  return seconds;
}

void row_lowering(struct bench *bench) {
  enum { SIZES = 3, FEWEST_LINES = 125 };
  report_compiler_growth();
  double per_line[SIZES];
  for (uint32_t i = 0; i < SIZES; i++) {
    char *source = long_kernel((uint32_t)FEWEST_LINES << i);
    uint32_t lines = count_lines(source, strchr(source, '\0'));
    double seconds = time_first_step(bench->gpu, source);
    free(source);
    per_line[i] = seconds / lines;
    char title[64];
    snprintf(title, sizeof title, "first resumable build, %u lines", lines);
    report((struct result){title, MILLISECONDS, seconds, 15, RATIO_AT_MOST, bench->gpu ? 0 : 1});
  }
  report((struct result){"its time per line, longest / shortest", MILLISECONDS, per_line[SIZES - 1],
                         per_line[0], RATIO_AT_MOST, bench->gpu ? 0 : 1.25});
}
