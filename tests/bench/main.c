/* heddle-bench: Heddle beside plain OpenCL, in the same run, on a daemon of its own. */
#include "child.h"
#include "echo.h"
#include "fatal.h"
#include "report.h"
#include "rows.h"
#include "workloads.h"

#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct row {
  const char *name;
  void (*run)(struct bench *bench);
} rows[] = {
    {"start", row_start},           {"long", row_long_kernel},    {"pipelined", row_pipelined},
    {"blocking", row_blocking},     {"transfers", row_transfers}, {"memory", row_memory},
    {"partitions", row_partitions}, {"auto", row_auto},           {"batches", row_batches},
    {"neighbour", row_neighbour},   {"cancel", row_cancel},       {"clients", row_clients},
    {"remote", row_remote},         {"resumable", row_resumable}, {"oclgrind", row_oclgrind},
    {"queries", row_queries},       {"step", row_step},           {"lowering", row_lowering},
    {"local", row_local},           {"matmul", row_matmul},       {"check", row_check},
    {"first", row_first_build},
};
enum { ROW_COUNT = sizeof rows / sizeof *rows };

struct options {
  bool gpu;
  bool separate_memory;
  bool filtered;
  bool selected[ROW_COUNT];
};

static struct bench bench;

static _Noreturn void usage(FILE *stream, int status) {
  fputs("usage: heddle-bench [--device cpu|gpu] [--separate-memory] [--kernel NAME]... [ROW]..."
        "\n\nrows:",
        stream);
  for (size_t i = 0; i < ROW_COUNT; i++)
    fprintf(stream, " %s", rows[i].name);
  fputs("\nexit status: 0 every bar was met, 1 one was missed, 2 it could not measure\n", stream);
  exit(status);
}

static size_t row_named(const char *name) {
  for (size_t i = 0; i < ROW_COUNT; i++)
    if (strcmp(rows[i].name, name) == 0)
      return i;
  usage(stderr, EXIT_BROKEN);
}

static size_t kernel_named(const char *name) {
  for (size_t i = 0; i < BUNDLED_COUNT; i++)
    if (strcmp(bundled_kernels[i].name, name) == 0)
      return i;
  fatal("there is no bundled kernel '%s'", name);
}

static struct options parse_options(int argc, char **argv) {
  static const struct option known[] = {{"device", required_argument, NULL, 'd'},
                                        {"separate-memory", no_argument, NULL, 's'},
                                        {"kernel", required_argument, NULL, 'k'},
                                        {"help", no_argument, NULL, 'h'},
                                        {0}};
  struct options options = {0};
  for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
    if (option == 'd' && (strcmp(optarg, "cpu") == 0 || strcmp(optarg, "gpu") == 0))
      options.gpu = strcmp(optarg, "gpu") == 0;
    else if (option == 's')
      options.separate_memory = true;
    else if (option == 'k')
      bench.named |= 1U << kernel_named(optarg);
    else if (option == 'h')
      usage(stdout, EXIT_SUCCESS);
    else
      usage(stderr, EXIT_BROKEN);
  }
  options.filtered = optind < argc;
  for (int i = optind; i < argc; i++)
    options.selected[row_named(argv[i])] = true;
  return options;
}

static void stop_daemon(void) {
  daemon_process_stop(&bench.daemon, SIGINT);
}

/* The baselines get driver caches that can be written and then stay warm, whatever $HOME is. */
static void use_private_driver_caches(void) {
  const struct path cache = path_join(bench.daemon.directory.text, "driver-cache");
  setenv("POCL_CACHE_DIR", cache.text, 1);
  setenv("CUDA_CACHE_PATH", cache.text, 1);
}

int main(int argc, char **argv) {
  echo_serve_if_asked(argc, argv);
  child_play_if_asked(argc, argv, "neighbour", role_neighbour);
  child_play_if_asked(argc, argv, "client", role_client);
  child_play_if_asked(argc, argv, "remote", role_remote);
  child_play_if_asked(argc, argv, "oclgrind", role_oclgrind);
  child_play_if_asked(argc, argv, "first-build", role_first_build);
  child_play_if_asked(argc, argv, "compiler-growth", role_compiler_growth);
  const struct options options = parse_options(argc, argv);
  const char *daemon_options[] = {options.separate_memory ? "--separate-memory" : NULL, NULL};
  if (!daemon_process_start(&bench.daemon, NULL, daemon_options))
    fatal("the daemon did not start");
  atexit(stop_daemon);
  use_private_driver_caches();

  const struct path source = build_path("tests/bench/bench.cl");
  bench.gpu = options.gpu;
  bench.native = native_open(bench.gpu, source.text);
  bench.client = client_open(bench.daemon.url.text, bench.gpu, source.text);
  printf("%s, driver %s, %u compute units; medians\n\n", bench.client.device->name,
         bench.client.device->driver_version, bench.client.device->compute_units);
  client_close(&bench.client);

  report_heading();
  for (size_t i = 0; i < ROW_COUNT; i++) {
    if (options.filtered && !options.selected[i])
      continue;
    bench.client = client_open(bench.daemon.url.text, bench.gpu, source.text);
    rows[i].run(&bench);
    client_close(&bench.client);
  }
  native_close(&bench.native);
  return report_has_misses() ? EXIT_MISSED : EXIT_SUCCESS;
}
