/* The benchmark's rows. To add one, declare it here and list it in main.c. */
#pragma once

#include "client.h"
#include "native.h"
#include "tests/support/daemon_process.h"

/* Both sides have bench.cl built for the same device. Each row gets a fresh client. */
struct bench {
  bool gpu;
  uint32_t named; /* a bit for each bundled kernel that --kernel names; 0 stands for all */
  struct daemon_process daemon;
  struct native native;
  struct client client;
};

void row_start(struct bench *bench);
void row_first_build(struct bench *bench);
void row_long_kernel(struct bench *bench);
void row_pipelined(struct bench *bench);
void row_blocking(struct bench *bench);
void row_transfers(struct bench *bench);
void row_memory(struct bench *bench);
void row_partitions(struct bench *bench);
void row_auto(struct bench *bench);
void row_batches(struct bench *bench);
void row_neighbour(struct bench *bench);
void row_cancel(struct bench *bench);
void row_clients(struct bench *bench);
void row_remote(struct bench *bench);
void row_resumable(struct bench *bench);
void row_oclgrind(struct bench *bench);
void row_check(struct bench *bench);
void row_queries(struct bench *bench);
void row_step(struct bench *bench);
void row_lowering(struct bench *bench);
void row_local(struct bench *bench);
void row_matmul(struct bench *bench);

/* What the rows' child processes do: see child.h. */
void role_neighbour(void);
void role_first_build(void);
void role_compiler_growth(void);
void role_client(void);
void role_remote(void);
void role_oclgrind(void);
