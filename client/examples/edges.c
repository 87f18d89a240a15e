/* Draws the edges of a PNG file with three kernels, between which the data stays on the device:
 * image_to_tensor takes the red channel, convolution applies a Laplacian, and tensor_to_image
 * shows that around mid-grey. edges.sh does the same from the shell.
 *
 *     cc edges.c $(pkg-config --cflags --libs heddle libpng) -o edges && ./edges in.png out.png
 */
#include <heddle.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>

static bool convolve(heddle_connection *daemon, heddle_queue *queue, const heddle_tensor *in,
                     const heddle_tensor *out) {
  static const float laplacian[3][3] = {{0, -1, 0}, {-1, 4, -1}, {0, -1, 0}};
  heddle_buffer_options weights = HEDDLE_OPTIONS(heddle_buffer_options, .data = laplacian);
  heddle_launch_options grid = HEDDLE_OPTIONS(heddle_launch_options, .unit = HEDDLE_EXTENT_ITEMS,
                                              .extent = {in->shape.w, in->shape.h});
  heddle_program *program;
  heddle_kernel *kernel;
  heddle_buffer *filter;
  return heddle_program_open(daemon, "convolution", &program) ||
         heddle_kernel_create(program, "convolution", &kernel) ||
         heddle_buffer_create(daemon, sizeof laplacian, &weights, &filter) ||
         heddle_set_int(kernel, "width", (int64_t)in->shape.w) ||
         heddle_set_int(kernel, "height", (int64_t)in->shape.h) ||
         heddle_set_int(kernel, "filter_width", 3) || heddle_set_int(kernel, "filter_height", 3) ||
         heddle_set_buffer(kernel, "filter", filter) ||
         heddle_set_buffer(kernel, "picture", in->data) ||
         heddle_set_buffer(kernel, "result", out->data) ||
         heddle_launch(queue, kernel, &grid, NULL, NULL);
}

/* Replaces RGBA pixels with their edges. True if it failed. */
static bool draw_edges(uint64_t width, uint64_t height, void *pixels) {
  heddle_image plane =
      HEDDLE_OPTIONS(heddle_image, .type = HEDDLE_IMAGE_2D, .extent = {width, height},
                     .format = {HEDDLE_ORDER_RGBA, HEDDLE_CHANNEL_UNORM8});
  heddle_tensor red = HEDDLE_OPTIONS(heddle_tensor, .shape = {1, height, width, 1});
  heddle_tensor edges = red;
  heddle_conversion around_grey = HEDDLE_OPTIONS(heddle_conversion, .bias = &(float){0.5F});
  heddle_connection *daemon = NULL; /* disconnecting releases all the rest */
  heddle_queue *queue;
  heddle_buffer *image;
  bool failed = heddle_connect(NULL, &daemon) || heddle_queue_create(daemon, NULL, &queue) ||
                heddle_image_create(daemon, &plane, pixels, &image) ||
                heddle_buffer_create(daemon, width * height * sizeof(float), NULL, &red.data) ||
                heddle_buffer_create(daemon, width * height * sizeof(float), NULL, &edges.data) ||
                heddle_enqueue_image_to_tensor(queue, image, &red, NULL, NULL, NULL) ||
                convolve(daemon, queue, &red, &edges) ||
                heddle_enqueue_tensor_to_image(queue, &edges, image, &around_grey, NULL, NULL) ||
                heddle_read(queue, image, 0, width * height * 4, pixels);
  if (failed)
    fprintf(stderr, "error: %s\n", heddle_error());
  heddle_disconnect(daemon);
  return failed;
}

static bool png_failed(const png_image *png, const char *path) {
  fprintf(stderr, "error: %s: %s\n", path, *png->message ? png->message : "out of memory");
  return true;
}

int main(int argc, char **argv) {
  if (argc != 3) {
    fputs("usage: edges IN.png OUT.png\n", stderr);
    return 2;
  }
  png_image png = {.version = PNG_IMAGE_VERSION};
  if (!png_image_begin_read_from_file(&png, argv[1]))
    return png_failed(&png, argv[1]);
  png.format = PNG_FORMAT_RGBA;
  png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
  void *pixels = calloc((size_t)png.width * png.height, 4);
  bool failed =
      (!(pixels && png_image_finish_read(&png, NULL, pixels, 0, NULL)) &&
       png_failed(&png, argv[1])) ||
      draw_edges(png.width, png.height, pixels) ||
      (!png_image_write_to_file(&png, argv[2], 0, pixels, 0, NULL) && png_failed(&png, argv[2]));
  png_image_free(&png);
  free(pixels);
  return failed;
}
