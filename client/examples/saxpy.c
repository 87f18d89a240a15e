/* Runs one kernel: y = 2 x + y, with one buffer as both x and y. Prints "3 6 9 12".
 *
 *     cc saxpy.c $(pkg-config --cflags --libs heddle) -o saxpy && ./saxpy
 *
 * An argument names a file to use in place of the bundled kernel.
 */
#include <heddle.h>
#include <stdio.h>

int main(int argc, char **argv) {
  float data[4] = {1, 2, 3, 4};
  heddle_buffer_options filled = HEDDLE_OPTIONS(heddle_buffer_options, .data = data);
  heddle_launch_options grid = HEDDLE_OPTIONS(heddle_launch_options, .extent = {4});
  heddle_connection *daemon = NULL; /* disconnecting releases all the rest */
  heddle_program *program;
  heddle_kernel *kernel;
  heddle_queue *queue;
  heddle_buffer *xy;
  bool failed = heddle_connect(NULL, &daemon) || heddle_queue_create(daemon, NULL, &queue) ||
                heddle_program_open(daemon, argc > 1 ? argv[1] : "saxpy", &program) ||
                heddle_kernel_create(program, "saxpy", &kernel) ||
                heddle_buffer_create(daemon, sizeof data, &filled, &xy) ||
                heddle_set_int(kernel, "n", 4) || heddle_set_float(kernel, "a", 2) ||
                heddle_set_buffer(kernel, "x", xy) || heddle_set_buffer(kernel, "y", xy) ||
                heddle_launch(queue, kernel, &grid, NULL, NULL) ||
                heddle_read(queue, xy, 0, sizeof data, data);
  if (failed)
    fprintf(stderr, "error: %s\n", heddle_error());
  else
    printf("%g %g %g %g\n", data[0], data[1], data[2], data[3]);
  heddle_disconnect(daemon);
  return failed;
}
