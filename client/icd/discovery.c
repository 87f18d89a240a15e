/* Connects the process to the daemon, and makes the platforms and devices. See platform.h. */
#include "platform.h"

#include "client/common/exec_link.h"

#include <stdio.h>
#include <sys/param.h>

enum { MAX_PLATFORMS = 16, MAX_DEVICES = 64 };

heddle_connection *connection;

static struct _cl_platform_id platforms[MAX_PLATFORMS];
static cl_uint platform_count;

static struct _cl_device_id devices[MAX_DEVICES]; /* by libheddle's id */
static uint32_t device_count;
static struct _cl_device_id all_devices;

/* The devices of the first platform, then those of the second, and so on. */
static cl_device_id listed[MAX_DEVICES + 1];
static cl_uint listed_count;

static bool is_on(const char *variable) {
  const char *value = getenv(variable);
  return value && strcmp(value, "1") == 0;
}

static cl_platform_id add_platform(bool is_real) {
  cl_platform_id platform = &platforms[platform_count];
  *platform = (struct _cl_platform_id){.object = {.dispatch = &dispatch_table, .kind = PLATFORM},
                                       .is_real = is_real,
                                       .id = platform_count++,
                                       .devices = &listed[listed_count]};
  return platform;
}

/* `platform` is the latest that was added. */
static void add_device(cl_platform_id platform, cl_device_id device) {
  device->platform = platform;
  listed[listed_count++] = device;
  platform->device_count++;
}

static void print_output(void *context, uint64_t job, const char *text, size_t length) {
  (void)context, (void)job;
  fwrite(text, 1, length, stdout);
  fflush(stdout);
}

static void print_notice(void *context, const char *text) {
  (void)context;
  fprintf(stderr, "heddle: %s\n", text);
}

/* A plain build is as silent as it is natively. */
static void connect_to_daemon(void) {
  const heddle_connect_options options =
      HEDDLE_OPTIONS(heddle_connect_options, .on_output = print_output, .on_notice = print_notice,
                     .notices = HEDDLE_NOTICE_INSTRUMENTED_BUILD);
  if (translate(NULL, heddle_connect(&options, &connection), CL_INVALID_VALUE))
    return;
  const heddle_device_info *info;
  while (device_count < MAX_DEVICES && !heddle_device_get(connection, device_count, &info)) {
    cl_device_id device = &devices[device_count++];
    *device = (struct _cl_device_id){.object = {.dispatch = &dispatch_table, .kind = DEVICE},
                                     .info = *info,
                                     .selection = {HEDDLE_PLACE_LIST, 1, &info->id},
                                     .members = device,
                                     .member_count = 1};
  }
}

static void connect_once(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, connect_to_daemon);
}

static void tighten(heddle_device_info *all, const heddle_device_info *one) {
  all->memory_bytes = MIN(all->memory_bytes, one->memory_bytes);
  all->max_buffer_bytes = MIN(all->max_buffer_bytes, one->max_buffer_bytes);
  all->local_memory_bytes = MIN(all->local_memory_bytes, one->local_memory_bytes);
  all->max_constant_bytes = MIN(all->max_constant_bytes, one->max_constant_bytes);
  all->max_group_size = MIN(all->max_group_size, one->max_group_size);
  for (int axis = 0; axis < 3; axis++)
    all->max_group_extent[axis] = MIN(all->max_group_extent[axis], one->max_group_extent[axis]);
  all->slice_alignment = MAX(all->slice_alignment, one->slice_alignment);
  all->compute_units += one->compute_units;
  all->shares_memory &= one->shares_memory;
  all->images = one->images ? all->images : NULL;
}

/* It takes its type and its other properties from the best of them. */
static cl_device_id make_all_devices(void) {
  size_t best = 0;
  while (best + 1 < device_count && !devices[best].info.automatic)
    best++;
  all_devices = (struct _cl_device_id){.object = devices[best].object,
                                       .info = devices[best].info,
                                       .selection.placement = HEDDLE_PLACE_ALL,
                                       .members = devices,
                                       .member_count = device_count};
  all_devices.info.name = "All devices";
  all_devices.info.compute_units = 0;
  for (size_t i = 0; i < device_count; i++)
    tighten(&all_devices.info, &devices[i].info);
  return &all_devices;
}

static void fill_heddle_platform(void) {
  connect_once();
  if (device_count && is_on("HEDDLE_ALL_DEVICES"))
    add_device(platforms, make_all_devices());
  /* Many programs take the first, so the best kind leads. */
  for (int automatic = 1; automatic >= 0; automatic--)
    for (uint32_t id = 0; id < device_count; id++)
      if (devices[id].info.automatic == automatic)
        add_device(platforms, &devices[id]);
}

static void add_real_platforms(void) {
  uint32_t count = 0;
  connect_once();
  if (connection)
    heddle_platform_count(connection, &count);
  while (platform_count < MIN(count, MAX_PLATFORMS)) {
    cl_platform_id platform = add_platform(true);
    for (uint32_t id = 0; id < device_count; id++)
      if (devices[id].info.platform_id == platform->id)
        add_device(platform, &devices[id]);
  }
}

/* A worker that found this driver among the machine's would be a client of its own daemon. */
static void make_platforms(void) {
  if (getenv("HEDDLE_IN_WORKER"))
    return;
  if (is_on(REAL_PLATFORMS_VARIABLE) && !is_on("HEDDLE_ALL_DEVICES"))
    add_real_platforms();
  if (!platform_count)
    add_platform(false);
}

cl_platform_id platforms_list(cl_uint *count) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, make_platforms);
  *count = platform_count;
  return platforms;
}

cl_device_id *platform_devices(cl_platform_id platform, cl_uint *count) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (!platform->is_real)
    pthread_once(&once, fill_heddle_platform);
  *count = platform->device_count;
  return platform->devices;
}
