/* The same steps as in native.h, through Heddle. */
#pragma once

#include <heddle.h>

struct client {
  heddle_connection *connection;
  heddle_queue *queue;
  heddle_program *program;
  const heddle_device_info *device;
};

void client_check(heddle_status status, const char *call);
#define HEDDLE(call) client_check(call, #call)

/* Builds the file at `path` for the first GPU, or the first CPU. */
struct client client_open(const char *url, bool gpu, const char *path);
/* The same for any devices. `device` is NULL. */
struct client client_open_on(const char *url, heddle_devices devices, const char *path);
/* Releases its buffers and kernels too. */
void client_close(struct client *client);

heddle_buffer *client_buffer(const struct client *client, size_t bytes);
heddle_kernel *client_kernel(const struct client *client, const char *name, heddle_buffer *first);
void client_launch(const struct client *client, heddle_kernel *kernel, size_t items, size_t local);
/* The same, giving an event that the caller releases. */
heddle_event *client_start(const struct client *client, heddle_kernel *kernel, size_t items,
                           size_t local);

/* Ends the benchmark unless the buffer's first word is `expected`. */
void client_check_count(const struct client *client, heddle_buffer *counter, uint32_t expected);
