#include "daemon/worker/device/images.h"

#include "daemon/worker/device/image_support.h"
#include "daemon/worker/device/memory.h"
#include "proto/base/alloc.h"

#include <utlist.h>

/* Beside those of the latest launch, a memory keeps images of up to twice its own size. */
enum { MAX_VIEWS = 1024, VIEW_BYTES_PER_BYTE = 2 };

static const size_t origin[3];

static const Hd__ImageArgument *find_argument(const Hd__Run *run, size_t index) {
  for (size_t i = 0; i < run->n_images; i++)
    if (run->images[i]->argument == index)
      return run->images[i];
  return NULL;
}

static const uint64_t *words_of(const Hd__Run *run, size_t index) {
  return &run->arguments[3 * index];
}

bool images_has_argument(const Hd__Run *run, size_t index) {
  return words_of(run, index)[0] == HD__WORD__SAMPLER_WORD || find_argument(run, index);
}

static bool get_sampler(const struct device *device, uint64_t word, void **handle) {
  static const cl_addressing_mode modes[] = {CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_CLAMP,
                                             CL_ADDRESS_NONE, CL_ADDRESS_REPEAT,
                                             CL_ADDRESS_MIRRORED_REPEAT};
  static cl_sampler samplers[SAMPLER_WORD_COUNT];
  cl_int error = CL_SUCCESS;
  if (!samplers[word])
    samplers[word] = clCreateSampler(
        device->context, (word & HD__SAMPLER_BIT__NORMALIZED) != 0,
        modes[word / HD__SAMPLER_BIT__ADDRESSING],
        word & HD__SAMPLER_BIT__LINEAR ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, &error);
  *handle = samplers[word];
  return device_succeeded(error, "make a sampler");
}

static struct image_view *find_view(const struct memory *memory, uint64_t offset,
                                    const Hd__Image *image) {
  struct image_view *view;
  DL_FOREACH (memory->views, view)
    if (view->offset == offset && image_equal(&view->description, image))
      break;
  return view;
}

static cl_int create_image(const struct device *device, struct image_view *view, void *pages) {
  const Hd__Image *image = &view->description;
  cl_mem_flags flags = pages ? CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR : CL_MEM_READ_WRITE;
  cl_int error = CL_SUCCESS;
  if (image->type == HD__IMAGE__TYPE__IMAGE_1D_BUFFER) {
    view->backing = clCreateBuffer(device->context, flags, view->bytes, pages, &error);
    flags = CL_MEM_READ_WRITE;
    pages = NULL;
  }
  if (error)
    return error;
  const struct image_type *type = &image_types[image->type];
  cl_image_desc description = {
      .image_type = image_object_type(image->type),
      .image_width = image->extent[0],
      .image_height = type->axes - type->layered > 1 ? image->extent[1] : 0,
      .image_depth = type->axes - type->layered > 2 ? image->extent[2] : 0,
      .image_array_size = type->layered ? image->extent[type->axes - 1] : 0,
      .buffer = view->backing};
  view->image =
      clCreateImage(device->context, flags, &(cl_image_format){image->order, image->channel_type},
                    &description, pages, &error);
  return error;
}

static bool add_view(const struct device *device, struct memory *memory, uint64_t offset,
                     const Hd__Image *image, struct image_view **added) {
  struct image_view *view = xalloc(1, sizeof *view);
  *view = (struct image_view){.offset = offset,
                              .bytes = image_bytes(image),
                              .description = *image,
                              .extent = {image->extent[0], image->extent[1], image->extent[2]},
                              .in_place = memory->in_place && images_work_in_place(device)};
  view->description.extent = view->extent;
  DL_PREPEND(memory->views, view);
  cl_int error = create_image(device, view, view->in_place ? memory->host + offset : NULL);
  if (!device_succeeded(error, "make an image on the device")) {
    memory_drop_view(memory, view);
    return false;
  }
  *added = view;
  return true;
}

/* NVIDIA's driver copies only the first layer between a buffer and an array of 1D images. */
static bool goes_through_host(const struct device *device, const struct image_view *view) {
  return view->description.type == HD__IMAGE__TYPE__IMAGE_1D_ARRAY ||
         (device->misplaces_pixels && view->offset && !view->backing);
}

static cl_int copy_through_host(cl_command_queue queue, const struct memory *memory,
                                const struct image_view *view, bool to_image, cl_event *event) {
  cl_int error;
  void *pixels =
      clEnqueueMapBuffer(queue, memory->buffer, CL_TRUE, to_image ? CL_MAP_READ : CL_MAP_WRITE,
                         view->offset, view->bytes, 0, NULL, NULL, &error);
  if (error)
    return error;
  error = to_image ? clEnqueueWriteImage(queue, view->image, CL_TRUE, origin, view->extent, 0, 0,
                                         pixels, 0, NULL, NULL)
                   : clEnqueueReadImage(queue, view->image, CL_TRUE, origin, view->extent, 0, 0,
                                        pixels, 0, NULL, NULL);
  cl_int unmapped = clEnqueueUnmapMemObject(queue, memory->buffer, pixels, 0, NULL, event);
  return error ? error : unmapped;
}

/* The host, and other workers, change a memory that is in place without this worker's knowledge. */
static bool refresh(const struct device *device, const struct memory *memory,
                    struct image_view *view) {
  cl_command_queue queue = device->queue;
  if (view->in_place || (view->current && !memory->in_place))
    return true;
  cl_int error =
      goes_through_host(device, view) ? copy_through_host(queue, memory, view, true, NULL)
      : view->backing ? clEnqueueCopyBuffer(queue, memory->buffer, view->backing, view->offset, 0,
                                            view->bytes, 0, NULL, NULL)
                      : clEnqueueCopyBufferToImage(queue, memory->buffer, view->image, view->offset,
                                                   origin, view->extent, 0, NULL, NULL);
  view->current = !error;
  return device_succeeded(error, "copy pixels into an image");
}

bool images_argument(const struct device *device, const Hd__Run *run, size_t index, void **handle) {
  const uint64_t *words = words_of(run, index);
  const Hd__ImageArgument *argument = find_argument(run, index);
  if (!argument)
    return get_sampler(device, words[1], handle);

  struct memory *memory;
  if (!memory_to_read(device, words[0], words[1], words[2], &memory))
    return false;
  struct image_view *view = find_view(memory, words[1], argument->image);
  if (view) {
    DL_DELETE(memory->views, view);
    DL_PREPEND(memory->views, view);
  } else if (!add_view(device, memory, words[1], argument->image, &view)) {
    return false;
  }
  view->bound = true;
  *handle = view->image;
  return refresh(device, memory, view);
}

static cl_int copy_back(const struct device *device, struct memory *memory, struct image_view *view,
                        cl_event *last) {
  cl_command_queue queue = device->queue;
  cl_event event = NULL;
  cl_int error =
      goes_through_host(device, view)
          ? copy_through_host(queue, memory, view, false, last ? &event : NULL)
      : view->backing
          ? clEnqueueCopyBuffer(queue, view->backing, memory->buffer, 0, view->offset, view->bytes,
                                0, NULL, last ? &event : NULL)
          : clEnqueueCopyImageToBuffer(queue, view->image, memory->buffer, origin, view->extent,
                                       view->offset, 0, NULL, last ? &event : NULL);
  memory_changed(memory, view->offset, view->bytes);
  view->current = !error;
  if (event && *last)
    clReleaseEvent(*last);
  if (event)
    *last = event;
  return error;
}

static void trim_views(struct memory *memory) {
  uint64_t bytes = 0;
  size_t count = 0;
  struct image_view *view;
  struct image_view *next;
  DL_FOREACH_SAFE (memory->views, view, next) {
    bytes += view->bytes;
    bool surplus = ++count > MAX_VIEWS || bytes > VIEW_BYTES_PER_BYTE * memory->bytes;
    if (surplus && !view->bound)
      memory_drop_view(memory, view);
  }
}

/* NULL unless the argument is a range of a memory. */
static struct memory *memory_of(const Hd__Run *run, size_t index) {
  const uint64_t *words = words_of(run, index);
  struct memory *memory;
  return words[0] >= HD__WORD__FIRST_MEMORY && memory_find(words[0], words[1], words[2], &memory)
             ? memory
             : NULL;
}

static struct image_view *view_of(const Hd__Run *run, const Hd__ImageArgument *argument,
                                  struct memory **memory) {
  *memory = memory_of(run, argument->argument);
  return *memory ? find_view(*memory, words_of(run, argument->argument)[1], argument->image) : NULL;
}

device_error images_write_back(const struct device *device, const Hd__Run *run,
                               device_event *last) {
  struct memory *memory;
  /* A buffer argument may have been written since an image on its bytes was refreshed. */
  for (size_t i = 0; run->n_images && i < run->n_arguments / 3; i++) {
    memory = find_argument(run, i) ? NULL : memory_of(run, i);
    if (memory)
      memory_changed(memory, words_of(run, i)[1], words_of(run, i)[2]);
  }

  cl_int error = CL_SUCCESS;
  for (size_t i = 0; i < run->n_images && !error; i++) {
    struct image_view *view = view_of(run, run->images[i], &memory);
    if (view && run->images[i]->writes && !view->in_place)
      error = copy_back(device, memory, view, last);
    if (view)
      trim_views(memory);
  }
  for (size_t i = 0; i < run->n_images; i++) {
    struct image_view *view = view_of(run, run->images[i], &memory);
    if (view)
      view->bound = false;
  }
  return error;
}
