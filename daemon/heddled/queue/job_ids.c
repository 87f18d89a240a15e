#include "daemon/heddled/queue/job_ids.h"

#include "daemon/heddled/cache/store.h"
#include "daemon/heddled/config/config.h"
#include "daemon/heddled/loop/log.h"
#include "proto/base/alloc.h"
#include "proto/base/clock.h"
#include "proto/base/text.h"
#include "proto/transport/address.h"
#include "proto/transport/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* The first block is small, so that ids stay short after a crash. Blocks then grow, because the
 * loop waits for the disk at each one. */
enum { FIRST_BLOCK = 100, BLOCK_GROWTH = 10, LARGEST_BLOCK = 1000000 };

/* The file has this many digits and a newline, so that one write replaces all of it. */
enum { DIGITS = 18 };

static int file = -1;
static uint64_t last_id;
static uint64_t last_earlier_id;
static uint64_t reserved_to = UINT64_MAX;
static uint64_t block = FIRST_BLOCK;

/* A user's commands go to the system service while it runs, and otherwise to the user's own daemon.
 * The two cannot share a file, so the service takes the odd millions and other daemons the even. */
enum { MILLION = 1000000 };

static bool is_system_service(void) {
  for (size_t i = 0; i < config.listen_count; i++)
    if (equal(config.listen[i], SYSTEM_URL))
      return true;
  return false;
}

/* No daemon makes a job each microsecond, so the time is above every id that was given before. */
static uint64_t microseconds_since_epoch(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return ((uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec) / MICROSECOND;
}

static uint64_t read_counter(void) {
  char text[DIGITS + 2] = {0};
  ssize_t length = pread(file, text, sizeof text - 1, 0);
  if (length == 0 || (length == DIGITS + 1 && strspn(text, "0123456789") == DIGITS))
    return strtoull(text, NULL, 10);
  log_line("%s/job-ids is damaged, so jobs are numbered on from the time of day",
           config.data_directory);
  return microseconds_since_epoch();
}

static bool write_counter(uint64_t value) {
  char text[32];
  int length = snprintf(text, sizeof text, "%0*" PRIu64 "\n", DIGITS, value);
  return pwrite(file, text, (size_t)length, 0) == length && fdatasync(file) == 0;
}

static void go_on_without_file(void) {
  log_line("cannot write %s/job-ids: %m; jobs are numbered on from the time of day",
           config.data_directory);
  descriptor_close(&file);
  last_id = MAX(last_id, microseconds_since_epoch());
  reserved_to = UINT64_MAX;
}

static bool reserve_block(void) {
  if (TEMP_FAILURE_RETRY(flock(file, LOCK_EX)) < 0)
    return false;
  uint64_t counter = read_counter();
  uint64_t first = MAX(counter, last_id) + 1;
  if ((first / MILLION % 2 == 1) != is_system_service())
    first = roundup(first + 1, MILLION);
  last_id = first - 1;
  reserved_to = MIN(last_id + block, roundup(first + 1, MILLION) - 1);
  block = MIN(block * BLOCK_GROWTH, LARGEST_BLOCK);
  return write_counter(reserved_to) && flock(file, LOCK_UN) == 0;
}

void job_ids_open(void) {
  const char *path = config.data_directory;
  int directory = make_directories(path) ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
  if (directory >= 0)
    file = openat(directory, "job-ids", O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0 || !reserve_block())
    go_on_without_file();
  else
    fsync(directory);
  descriptor_close(&directory);
  last_earlier_id = last_id;
}

uint64_t job_ids_next(void) {
  if (last_id == reserved_to && !reserve_block())
    go_on_without_file();
  return ++last_id;
}

bool job_ids_is_earlier(uint64_t id) {
  return id && id <= last_earlier_id;
}

/* If the counter has moved on, another daemon holds the ids above this one's block. */
void job_ids_close(void) {
  if (file >= 0 && flock(file, LOCK_EX) == 0 && read_counter() == reserved_to)
    write_counter(last_id);
  descriptor_close(&file);
}
