#include "client.h"

#include "fatal.h"

void client_check(heddle_status status, const char *call) {
  if (status != HEDDLE_OK)
    fatal("%s: %s", call, heddle_error());
}

static const heddle_device_info *first_device(heddle_connection *connection, bool gpu) {
  const heddle_device_info *device;
  for (uint32_t id = 0; heddle_device_get(connection, id, &device) == HEDDLE_OK; id++)
    if (device->type == (gpu ? HEDDLE_DEVICE_GPU : HEDDLE_DEVICE_CPU))
      return device;
  fatal("the daemon has no %s device", gpu ? "GPU" : "CPU");
}

static struct client connect_to(const char *url) {
  struct client client = {0};
  heddle_connect_options connect = HEDDLE_OPTIONS(heddle_connect_options, .url = url);
  HEDDLE(heddle_connect(&connect, &client.connection));
  return client;
}

static void prepare(struct client *client, heddle_devices devices, const char *path) {
  heddle_queue_options queue = HEDDLE_OPTIONS(heddle_queue_options, .devices = devices);
  HEDDLE(heddle_queue_create(client->connection, &queue, &client->queue));
  heddle_build_options build =
      HEDDLE_OPTIONS(heddle_build_options, .path = path, .devices = devices);
  HEDDLE(heddle_program_build(client->connection, &build, &client->program));
}

struct client client_open(const char *url, bool gpu, const char *path) {
  struct client client = connect_to(url);
  client.device = first_device(client.connection, gpu);
  prepare(&client, (heddle_devices){HEDDLE_PLACE_LIST, 1, &client.device->id}, path);
  return client;
}

struct client client_open_on(const char *url, heddle_devices devices, const char *path) {
  struct client client = connect_to(url);
  prepare(&client, devices, path);
  return client;
}

void client_close(struct client *client) {
  heddle_disconnect(client->connection);
}

heddle_buffer *client_buffer(const struct client *client, size_t bytes) {
  heddle_buffer *buffer;
  HEDDLE(heddle_buffer_create(client->connection, bytes, NULL, &buffer));
  return buffer;
}

heddle_kernel *client_kernel(const struct client *client, const char *name, heddle_buffer *first) {
  heddle_kernel *kernel;
  HEDDLE(heddle_kernel_create(client->program, name, &kernel));
  HEDDLE(heddle_set_buffer_at(kernel, 0, first));
  return kernel;
}

void client_launch(const struct client *client, heddle_kernel *kernel, size_t items, size_t local) {
  heddle_launch_options launch =
      HEDDLE_OPTIONS(heddle_launch_options, .extent = {items}, .local = {local});
  HEDDLE(heddle_launch(client->queue, kernel, &launch, NULL, NULL));
}

heddle_event *client_start(const struct client *client, heddle_kernel *kernel, size_t items,
                           size_t local) {
  heddle_launch_options launch =
      HEDDLE_OPTIONS(heddle_launch_options, .extent = {items}, .local = {local});
  heddle_event *done;
  HEDDLE(heddle_launch(client->queue, kernel, &launch, NULL, &done));
  return done;
}

void client_check_count(const struct client *client, heddle_buffer *counter, uint32_t expected) {
  uint32_t count;
  HEDDLE(heddle_read(client->queue, counter, 0, sizeof count, &count));
  if (count != expected)
    fatal("%u launches counted to %u", expected, count);
}
