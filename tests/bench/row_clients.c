/* Many processes sending tiny jobs at once: their total rate, and how evenly it is shared. */
#include "child.h"
#include "measure.h"
#include "report.h"
#include "rows.h"

#include <stdio.h>

enum { CLIENTS = 32, ROUNDS = 3, BURST = 128, BURSTS_IN_FLIGHT = 16 };

struct setup {
  struct path url;
  bool gpu;
};

/* A client starts at once, and counts the jobs that complete between these times. */
struct window {
  double opens;
  double closes;
  bool pipelined;
};

struct sender {
  struct client client;
  heddle_kernel *tick;
  uint32_t launches;
};

static heddle_event *send_burst(struct sender *sender, uint32_t launches) {
  for (uint32_t i = 1; i < launches; i++)
    client_launch(&sender->client, sender->tick, 1, 1);
  sender->launches += launches;
  return client_start(&sender->client, sender->tick, 1, 1);
}

/* Each burst is replaced as it completes, so a pipeline never runs dry. */
static uint64_t send_through(struct sender *sender, struct window window) {
  uint32_t burst = window.pipelined ? BURST : 1;
  size_t depth = window.pipelined ? BURSTS_IN_FLIGHT : 1;
  heddle_event *in_flight[BURSTS_IN_FLIGHT] = {0};
  uint64_t completed = 0;
  for (size_t slot = 0;; slot = (slot + 1) % depth) {
    if (in_flight[slot]) {
      HEDDLE(heddle_event_wait(in_flight[slot], HEDDLE_FOREVER));
      double time = now();
      if (time >= window.closes)
        break;
      completed += time >= window.opens ? burst : 0;
      heddle_event_release(in_flight[slot]);
    }
    in_flight[slot] = send_burst(sender, burst);
  }
  HEDDLE(heddle_queue_finish(sender->client.queue));
  for (size_t slot = 0; slot < depth; slot++)
    heddle_event_release(in_flight[slot]);
  return completed;
}

/* Answers the set-up once it has run a job, and each window with its count. */
void role_client(void) {
  struct setup setup;
  message_receive(PARENT, &setup, sizeof setup);
  const struct path source = build_path("tests/bench/bench.cl");
  struct sender sender = {.client = client_open(setup.url.text, setup.gpu, source.text)};
  heddle_buffer *counter = client_buffer(&sender.client, sizeof(uint32_t));
  sender.tick = client_kernel(&sender.client, "tick", counter);
  struct window window = {0};
  do {
    uint64_t completed = send_through(&sender, window);
    client_check_count(&sender.client, counter, sender.launches);
    message_send(PARENT, &completed, sizeof completed);
  } while (message_next(PARENT, &window, sizeof window));
  client_close(&sender.client);
}

struct crowd {
  const struct child *children;
  size_t count;
  bool pipelined;
  double fairness[1 + ROUNDS]; /* Jain's index in each turn; the first is the warm-up */
  size_t turns;
};

/* Gives the seconds for each job, over all the clients. */
static double run_crowd(void *context) {
  const double lead_in = 0.15, length = 0.5;
  struct crowd *crowd = context;
  double opens = now() + lead_in;
  const struct window window = {opens, opens + length, crowd->pipelined};
  for (size_t i = 0; i < crowd->count; i++)
    message_send(crowd->children[i].socket, &window, sizeof window);
  double sum = 0, squares = 0;
  for (size_t i = 0; i < crowd->count; i++) {
    uint64_t completed;
    message_receive(crowd->children[i].socket, &completed, sizeof completed);
    sum += (double)completed;
    squares += (double)completed * (double)completed;
  }
  crowd->fairness[crowd->turns++] = sum > 0 ? sum * sum / ((double)crowd->count * squares) : 0;
  return length / sum;
}

static void compare_with_one(const struct child *children, bool pipelined) {
  struct crowd all = {.children = children, .count = CLIENTS, .pipelined = pipelined};
  struct crowd one = {.children = children, .count = 1, .pipelined = pipelined};
  struct contender sides[] = {{.sample = run_crowd, .context = &all},
                              {.sample = run_crowd, .context = &one}};
  measure(sides, 2, ROUNDS, 1);
  const char *kind = pipelined ? "pipelined" : "blocking";
  char title[64];
  snprintf(title, sizeof title, "%d %s clients against one", CLIENTS, kind);
  report((struct result){title, THOUSANDS_PER_SECOND, 1 / sides[0].median, 1 / sides[1].median,
                         RATIO_AT_LEAST, 0.7});
  snprintf(title, sizeof title, "%d %s clients, Jain's index", CLIENTS, kind);
  report((struct result){title, NUMBER, median(all.fairness + 1, ROUNDS), 1, RATIO_AT_LEAST, 0.95});
}

void row_clients(struct bench *bench) {
  /* The benchmark's own client would be one more, and may hold a worker. */
  client_close(&bench->client);
  const struct setup setup = {bench->daemon.url, bench->gpu};
  struct child children[CLIENTS];
  for (size_t i = 0; i < CLIENTS; i++) {
    children[i] = child_start("client");
    message_send(children[i].socket, &setup, sizeof setup);
  }
  for (size_t i = 0; i < CLIENTS; i++) {
    uint64_t ready;
    message_receive(children[i].socket, &ready, sizeof ready);
  }
  compare_with_one(children, true);
  compare_with_one(children, false);
  for (size_t i = 0; i < CLIENTS; i++)
    child_finish(&children[i]);
  const struct path source = build_path("tests/bench/bench.cl");
  bench->client = client_open(bench->daemon.url.text, bench->gpu, source.text);
}
