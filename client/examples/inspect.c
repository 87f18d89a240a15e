/* Stops saxpy where x[i] is above 2, and prints those threads' variables: "2: 3" and "3: 4".
 *
 *     cc inspect.c $(pkg-config --cflags --libs heddle) -o inspect && ./inspect
 *
 * An argument names a file to use in place of the bundled kernel.
 */
#include <heddle.h>
#include <stdio.h>

static heddle_status show_stopped(heddle_connection *daemon, uint64_t job) {
  heddle_selection stopped = HEDDLE_OPTIONS(heddle_selection, .where = "$stopped");
  heddle_query query = HEDDLE_OPTIONS(heddle_query, .selection = &stopped, .select = "i, x[i]");
  const heddle_table *table = NULL;
  heddle_status status = heddle_threads_query(daemon, job, &query, &table);
  for (size_t row = 0; table && row < table->row_count; row++)
    printf("%s: %g\n", table->rows[row][0]->text, table->rows[row][1]->real);
  heddle_free(table);
  return status;
}

int main(int argc, char **argv) {
  float data[4] = {1, 2, 3, 4};
  const char *breakpoint = "5 if x[i] > 2";
  heddle_buffer_options filled = HEDDLE_OPTIONS(heddle_buffer_options, .data = data);
  heddle_launch_options grid = HEDDLE_OPTIONS(heddle_launch_options, .extent = {4},
                                              .breakpoints = &breakpoint, .breakpoint_count = 1);
  heddle_connection *daemon = NULL;
  const heddle_job_info *job = NULL;
  heddle_program *program;
  heddle_kernel *kernel;
  heddle_queue *queue;
  heddle_buffer *xy;
  heddle_event *done;
  bool failed = heddle_connect(NULL, &daemon) || heddle_queue_create(daemon, NULL, &queue) ||
                heddle_program_open(daemon, argc > 1 ? argv[1] : "saxpy", &program) ||
                heddle_kernel_create(program, "saxpy", &kernel) ||
                heddle_buffer_create(daemon, sizeof data, &filled, &xy) ||
                heddle_set_int(kernel, "n", 4) || heddle_set_float(kernel, "a", 2) ||
                heddle_set_buffer(kernel, "x", xy) || heddle_set_buffer(kernel, "y", xy) ||
                heddle_launch(queue, kernel, &grid, NULL, &done) ||
                heddle_event_wait_stop(done, &job) || show_stopped(daemon, job->id) ||
                heddle_threads_move(daemon, job->id, HEDDLE_CONTINUE, NULL, NULL) ||
                heddle_queue_finish(queue);
  if (failed)
    fprintf(stderr, "error: %s\n", heddle_error());
  heddle_free(job);
  heddle_disconnect(daemon);
  return failed;
}
