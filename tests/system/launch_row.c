/* For test_faulty_driver.py: makes five launches of `add` without events, each on a buffer of its
 * own with a partial last group, after ten that let the daemon learn their length. Prints the
 * queue's error, then a line for each buffer: its first and last element, or why it has none. */
#include <heddle.h>
#include <stdio.h>
#include <stdlib.h>

enum { ITEMS = 10007, LAUNCHES = 5, PRACTICE = 10 };

static void require(heddle_status status) {
  if (status) {
    (void)fprintf(stderr, "%s\n", heddle_error());
    exit(EXIT_FAILURE);
  }
}

static heddle_buffer *launch_on_zeros(heddle_connection *connection, heddle_queue *queue,
                                      heddle_kernel *add) {
  static const int zeros[ITEMS];
  heddle_launch_options grid = HEDDLE_OPTIONS(heddle_launch_options, .extent = {ITEMS});
  heddle_buffer_options options = HEDDLE_OPTIONS(heddle_buffer_options, .data = zeros);
  heddle_buffer *x;
  require(heddle_buffer_create(connection, sizeof zeros, &options, &x));
  require(heddle_set_buffer(add, "x", x));
  require(heddle_launch(queue, add, &grid, NULL, NULL));
  return x;
}

int main(int count, char **arguments) {
  heddle_connection *connection;
  heddle_queue *queue;
  heddle_program *program;
  heddle_kernel *add;
  heddle_event *gate;
  require(heddle_connect(NULL, &connection));
  require(heddle_queue_create(connection, NULL, &queue));
  require(heddle_program_open(connection, arguments[count - 1], &program));
  require(heddle_kernel_create(program, "add", &add));
  require(heddle_set_int(add, "amount", 1));
  for (int i = 0; i < PRACTICE; i++) {
    launch_on_zeros(connection, queue, add);
    require(heddle_queue_finish(queue));
  }

  heddle_buffer *buffers[LAUNCHES];
  require(heddle_user_event_create(connection, &gate));
  require(heddle_enqueue_marker(queue, &(heddle_wait_list){1, &gate}, NULL));
  for (int i = 0; i < LAUNCHES; i++)
    buffers[i] = launch_on_zeros(connection, queue, add);
  require(heddle_user_event_complete(gate, HEDDLE_OK));
  puts(heddle_status_name(heddle_queue_finish(queue)));

  for (int i = 0; i < LAUNCHES; i++) {
    static int x[ITEMS];
    heddle_status status = heddle_read(queue, buffers[i], 0, sizeof x, x);
    if (status)
      puts(heddle_status_name(status));
    else
      printf("%d %d\n", x[0], x[ITEMS - 1]);
  }
  heddle_disconnect(connection);
  return EXIT_SUCCESS;
}
