/* A client of the fault test. It does rounds until its standard input ends, and prints a line for
 * each, with the time at which it began:
 *
 *     ok KIND NANOSECONDS JOBS
 *     failed KIND NANOSECONDS STATUS MESSAGE
 *     wrong MESSAGE
 */
#include "proto/base/clock.h"
#include "tests/soak/rounds.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct kind {
  const char *name;
  round_function *run;
  unsigned weight;
} kinds[] = {
    {"connect", round_connect, 10}, {"tiny", round_tiny, 1200}, {"transfer", round_transfer, 400},
    {"keep", round_keep, 190},      {"open", round_open, 197},  {"long", round_long, 2},
    {"build", round_build, 1},
};
enum { KINDS = sizeof kinds / sizeof *kinds, TOTAL_WEIGHT = 2000 };

static const struct kind *draw_kind(struct client *client) {
  const struct kind *kind = kinds;
  for (unsigned lot = (unsigned)rand_r(&client->random) % TOTAL_WEIGHT; lot >= kind->weight; kind++)
    lot -= kind->weight;
  return kind;
}

static void disconnect(struct client *client) {
  heddle_disconnect(client->daemon);
  client->daemon = NULL;
}

static bool play(struct client *client, const struct kind *kind) {
  if (kind->run == round_connect)
    disconnect(client);
  client->jobs = 0;
  client->batched = false;
  uint64_t began = clock_now();
  heddle_status status = kind->run(client);
  if (!status) {
    printf("ok %s %" PRIu64 " %u\n", client->batched ? "batched" : kind->name, began, client->jobs);
    return true;
  }
  printf("failed %s %" PRIu64 " %s ", kind->name, began, heddle_status_name(status));
  for (const char *at = heddle_error(); *at; at++)
    putchar(*at == '\n' ? ' ' : *at);
  putchar('\n');
  /* A connection must be good for more work, unless it has lost its program. */
  if (kind->run == round_connect || status == HEDDLE_BUILD_FAILED)
    disconnect(client);
  return false;
}

/* After a failure it gives the fault a moment to pass. */
static bool dismissed(bool succeeded) {
  return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, succeeded ? 0 : 200) != 0;
}

int main(int count, char **arguments) {
  if (count < 3 || !getenv("HEDDLE_URL")) {
    fputs("usage: HEDDLE_URL=URL soak-client SEED FIRST_KIND [--sabotaged]\n", stderr);
    return 2;
  }
  setvbuf(stdout, NULL, _IOLBF, 0);
  struct client client = {.random = (unsigned)strtoul(arguments[1], NULL, 10),
                          .sabotaged = count > 3};
  const struct kind *next = kinds;
  while (next < kinds + KINDS - 1 && strcmp(next->name, arguments[2]) != 0)
    next++;
  for (bool succeeded = true; !dismissed(succeeded);) {
    const struct kind *kind = client.daemon ? next : kinds;
    succeeded = play(&client, kind);
    if (kind == next)
      next = draw_kind(&client);
  }
  disconnect(&client);
  return 0;
}
