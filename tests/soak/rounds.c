#include "tests/soak/rounds.h"

#include "stir.cl.h"

#include <stdio.h>
#include <stdlib.h>

#define TRY(call)                                                                                  \
  do {                                                                                             \
    heddle_status tried = (call);                                                                  \
    if (tried)                                                                                     \
      return tried;                                                                                \
  } while (0)
#define AUTO(type) __attribute__((cleanup(release_##type))) heddle_##type

enum { MAX_WORDS = 1 << 15, KEPT_WORDS = 1024, LABELS = 16, LOCAL = 16, LONG_STEPS = 600000 };

static uint32_t expected[MAX_WORDS], found[MAX_WORDS];

static void release_buffer(heddle_buffer **buffer) {
  heddle_buffer_release(*buffer);
}

static void release_kernel(heddle_kernel **kernel) {
  heddle_kernel_release(*kernel);
}

static void release_event(heddle_event **event) {
  heddle_event_release(*event);
}

static uint32_t draw(struct client *client) {
  return (uint32_t)rand_r(&client->random);
}

static void expect_pattern(uint32_t first, size_t words) {
  for (size_t i = 0; i < words; i++)
    expected[i] = first + (uint32_t)i * 2654435761U;
}

/* The model of stir.cl, whose steps add up to one multiplication and one addition. */
static void expect_stirred(size_t words, uint32_t salt, uint32_t steps) {
  uint32_t factor = 1, term = 0;
  for (uint32_t step = 0; step < steps; step++) {
    factor *= 1664525;
    term = term * 1664525 + (salt ^ step);
  }
  for (size_t i = 0; i < words; i++)
    expected[i] = expected[i] * factor + term;
}

static void compare(size_t words, const char *round) {
  for (size_t i = 0; i < words; i++) {
    if (found[i] != expected[i]) {
      printf("wrong in %s: word %zu of %zu is %u, not %u\n", round, i, words, found[i],
             expected[i]);
      exit(EXIT_FAILURE);
    }
  }
}

static heddle_status check(struct client *client, heddle_buffer *buffer, size_t words,
                           const char *round) {
  TRY(heddle_read(client->queue, buffer, 0, words * sizeof *found, found));
  compare(words, round);
  return HEDDLE_OK;
}

static heddle_status create(struct client *client, size_t words, heddle_buffer **buffer) {
  expect_pattern(draw(client), words);
  heddle_buffer_options options = HEDDLE_OPTIONS(heddle_buffer_options, .data = expected);
  return heddle_buffer_create(client->daemon, words * sizeof *expected, &options, buffer);
}

static heddle_status build(struct client *client, uint32_t variant, heddle_kernel **kernel) {
  char macro[32];
  snprintf(macro, sizeof macro, "-DVARIANT=%uu", variant);
  const char *words[] = {macro, "-DSABOTAGED"};
  heddle_build_options options =
      HEDDLE_OPTIONS(heddle_build_options, .path = "stir.cl", .source = stir_cl, .options = words,
                     .option_count = client->sabotaged ? 2 : 1);
  heddle_program *program;
  TRY(heddle_program_build(client->daemon, &options, &program));
  heddle_status status = heddle_kernel_create(program, "stir", kernel);
  heddle_program_release(program);
  return status;
}

struct stirring {
  heddle_queue *queue;
  heddle_kernel *kernel;
  uint32_t variant;
  uint32_t steps;
};

/* It works in place, so a group that runs twice, or never, shows. */
static heddle_status stir(struct client *client, struct stirring how, heddle_buffer *buffer,
                          size_t words, heddle_event **done) {
  uint32_t salt = draw(client);
  heddle_launch_options grid =
      HEDDLE_OPTIONS(heddle_launch_options, .extent = {words}, .local = {LOCAL});
  TRY(heddle_set_buffer(how.kernel, "words", buffer));
  TRY(heddle_set_int(how.kernel, "salt", salt));
  TRY(heddle_set_int(how.kernel, "steps", how.steps));
  TRY(heddle_launch(how.queue, how.kernel, &grid, NULL, done));
  expect_stirred(words, salt + how.variant, how.steps);
  client->jobs++;
  return HEDDLE_OK;
}

static struct stirring briefly(const struct client *client) {
  return (struct stirring){client->queue, client->kernel, 0, 2};
}

heddle_status round_connect(struct client *client) {
  heddle_connect_options options = HEDDLE_OPTIONS(heddle_connect_options, .no_start = 1);
  heddle_queue_options all =
      HEDDLE_OPTIONS(heddle_queue_options, .devices.placement = HEDDLE_PLACE_ALL);
  TRY(heddle_connect(&options, &client->daemon));
  TRY(heddle_queue_create(client->daemon, NULL, &client->queue));
  TRY(heddle_queue_create(client->daemon, &all, &client->spread));
  return build(client, 0, &client->kernel);
}

heddle_status round_tiny(struct client *client) {
  AUTO(buffer) *buffer = NULL;
  TRY(create(client, LOCAL, &buffer));
  for (uint32_t left = 1 + draw(client) % 64; left; left--)
    TRY(stir(client, briefly(client), buffer, LOCAL, NULL));
  return check(client, buffer, LOCAL, "tiny");
}

heddle_status round_transfer(struct client *client) {
  size_t words = (size_t)LOCAL * (1 + draw(client) % (MAX_WORDS / LOCAL));
  size_t start = draw(client) % words, count = 1 + draw(client) % (words - start);
  const size_t word = sizeof *expected;
  AUTO(buffer) *first = NULL;
  AUTO(buffer) *second = NULL;
  TRY(create(client, words, &first));
  TRY(heddle_buffer_create(client->daemon, words * word, NULL, &second));
  TRY(stir(client, briefly(client), first, words, NULL));

  uint32_t filler = draw(client);
  for (size_t i = start; i < start + count; i++)
    expected[i] = filler;
  if (filler % 2)
    TRY(heddle_write(client->queue, first, start * word, count * word, &expected[start]));
  else
    TRY(heddle_enqueue_fill(client->queue, first, start * word, count * word, &filler, word, NULL,
                            NULL));
  heddle_region whole = {.width = words * word};
  TRY(heddle_enqueue_copy(client->queue, first, &whole, second, &whole, NULL, NULL));
  TRY(stir(client, briefly(client), second, words, NULL));
  return check(client, second, words, "transfer");
}

static const char *any_label(struct client *client) {
  static char label[16];
  snprintf(label, sizeof label, "soak-%u", draw(client) % LABELS);
  return label;
}

/* The host never asks for the result, so a device may hold the only copy. */
heddle_status round_keep(struct client *client) {
  AUTO(buffer) *buffer = NULL;
  TRY(create(client, KEPT_WORDS, &buffer));
  TRY(stir(client, briefly(client), buffer, KEPT_WORDS, NULL));
  TRY(heddle_queue_finish(client->queue));
  return heddle_kept_put(buffer, any_label(client));
}

/* Whoever kept it, its words rise by the pattern's stride, twice stirred. */
heddle_status round_open(struct client *client) {
  AUTO(buffer) *buffer = NULL;
  heddle_status status = heddle_kept_open(client->daemon, any_label(client), &buffer);
  if (status)
    return status == HEDDLE_NOT_FOUND ? round_keep(client) : status;
  TRY(heddle_read(client->queue, buffer, 0, KEPT_WORDS * sizeof *found, found));
  expect_pattern(0, KEPT_WORDS);
  expect_stirred(KEPT_WORDS, 0, briefly(client).steps);
  uint32_t shift = found[0] - expected[0];
  for (size_t i = 0; i < KEPT_WORDS; i++)
    expected[i] += shift;
  compare(KEPT_WORDS, "open");
  return HEDDLE_OK;
}

heddle_status round_long(struct client *client) {
  enum { WORDS = 1024 };
  AUTO(buffer) *buffer = NULL;
  AUTO(event) *done = NULL;
  TRY(create(client, WORDS, &buffer));
  struct stirring how = {client->spread, client->kernel, 0, LONG_STEPS};
  TRY(stir(client, how, buffer, WORDS, &done));
  TRY(heddle_event_wait(done, HEDDLE_FOREVER));
  const heddle_job_info *job;
  TRY(heddle_event_job(done, &job));
  for (uint32_t i = 0; i < job->share_count; i++)
    client->batched |= job->shares[i]->batches > 1;
  heddle_free(job);
  return check(client, buffer, WORDS, "long");
}

heddle_status round_build(struct client *client) {
  uint32_t variant = draw(client);
  AUTO(kernel) *kernel = NULL;
  AUTO(buffer) *buffer = NULL;
  TRY(build(client, variant, &kernel));
  TRY(create(client, LOCAL, &buffer));
  TRY(stir(client, (struct stirring){client->queue, kernel, variant, 3}, buffer, LOCAL, NULL));
  return check(client, buffer, LOCAL, "build");
}
