/* A file whose items are laid out like the buffer's is read straight into place. Any other is read
 * in chunks, and each number is converted and put where C order wants it. */
#include "data/npy.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "data/raw.h"
#include "data/scalar.h"
#include "data/stream.h"
#include "proto/base/alloc.h"
#include "support/failure.h"
#include "support/quantity.h"

enum { CHUNK_BYTES = 1 << 18 };

struct conversion {
  const struct npy_header *header;
  const struct element *element;
  size_t *sources; /* between structs: for each of the element's columns, the file's */
  unsigned char *data;
};

/* Visits a file's items in the order in which they are stored. */
struct walk {
  uint64_t position[HEDDLE_MAX_RANK + 1];
  uint64_t strides[HEDDLE_MAX_RANK + 1];
  uint64_t index; /* of the item in C order */
};

static bool in_c_order(const struct npy_header *header) {
  return !header->fortran_order || header->shape.rank < 2;
}

/* The axis that varies `nth` fastest in the file. */
static size_t stored_axis(const struct npy_header *header, size_t nth) {
  return header->fortran_order ? nth : header->shape.rank - 1 - nth;
}

static struct walk walk_start(const struct npy_header *header, uint64_t skipped) {
  const struct shape *shape = &header->shape;
  struct walk walk = {0};
  uint64_t stride = 1;
  for (size_t axis = shape->rank; axis-- > 0; stride *= shape->axes[axis])
    walk.strides[axis] = stride;
  for (size_t i = 0; i < shape->rank; i++) {
    size_t axis = stored_axis(header, i);
    walk.position[axis] = skipped % shape->axes[axis];
    walk.index += walk.position[axis] * walk.strides[axis];
    skipped /= shape->axes[axis];
  }
  return walk;
}

static void walk_step(struct walk *walk, const struct npy_header *header) {
  const struct shape *shape = &header->shape;
  for (size_t i = 0; i < shape->rank; i++) {
    size_t axis = stored_axis(header, i);
    walk->index += walk->strides[axis];
    if (++walk->position[axis] < shape->axes[axis])
      return;
    walk->index -= walk->position[axis] * walk->strides[axis];
    walk->position[axis] = 0;
  }
}

static bool convert_number(const struct column *from, const unsigned char *item,
                           const struct column *to, unsigned char *element) {
  const unsigned char *source = item + from->offset;
  size_t bytes = scalar_traits(from->scalar)->bytes;
  unsigned char swapped[LARGEST_SCALAR_BYTES];
  if (from->big_endian) {
    for (size_t i = 0; i < bytes; i++)
      swapped[i] = source[bytes - 1 - i];
    source = swapped;
  }
  if (from->scalar != to->scalar)
    return scalar_convert(to->scalar, scalar_load(from->scalar, source), element + to->offset);
  memcpy(element + to->offset, source, bytes);
  return true;
}

static bool convert_item(const struct conversion *conversion, const unsigned char *item,
                         uint64_t index) {
  const struct element *from = &conversion->header->item;
  const struct element *to = conversion->element;
  size_t count = conversion->sources ? to->column_count : from->column_count;
  for (size_t i = 0; i < count; i++) {
    uint64_t number = index * count + i;
    const struct column *source = &from->columns[conversion->sources ? conversion->sources[i] : i];
    if (!convert_number(source, item, &to->columns[number % to->column_count],
                        conversion->data + number / to->column_count * to->dtype.bytes))
      return element_is_struct(from) ? FAILED_IN("field %s", source->name) : false;
  }
  return true;
}

/* NumPy's default type into OpenCL's is the usual conversion, and worth a loop of its own. */
static bool narrows_doubles(const struct conversion *conversion) {
  const struct dtype *from = &conversion->header->item.dtype;
  const struct element *to = conversion->element;
  return in_c_order(conversion->header) && from->scalar == HEDDLE_DOUBLE && !from->big_endian &&
         !element_is_struct(to) && !element_has_padding(to) &&
         to->columns[0].scalar == HEDDLE_FLOAT;
}

/* False if a value overflowed. */
static bool narrow_doubles(const double *from, float *to, uint64_t count) {
  bool overflowed = false;
  for (uint64_t i = 0; i < count; i++) {
    to[i] = (float)from[i];
    overflowed |= isinf(to[i]) && !isinf(from[i]);
  }
  return !overflowed;
}

static bool convert_chunk(const struct conversion *conversion, const unsigned char *chunk,
                          uint64_t first, uint64_t items) {
  const struct npy_header *header = conversion->header;
  if (narrows_doubles(conversion) &&
      narrow_doubles((const double *)chunk, (float *)conversion->data + first, items))
    return true;
  struct walk walk = walk_start(header, first);
  for (uint64_t i = 0; i < items; i++, walk_step(&walk, header)) {
    if (!convert_item(conversion, chunk + i * header->item.dtype.bytes, walk.index)) {
      AUTO_FREE char *position = count_list_format(walk.position, header->shape.rank, ", ");
      return FAILED_IN("element [%s]", position);
    }
  }
  return true;
}

static bool convert_all(FILE *stream, const struct conversion *conversion) {
  const struct npy_header *header = conversion->header;
  uint64_t item_bytes = header->item.dtype.bytes;
  uint64_t chunk_items = CHUNK_BYTES / item_bytes + 1;
  AUTO_FREE unsigned char *chunk = xresize(NULL, chunk_items, item_bytes);
  uint64_t count = shape_count(&header->shape);
  for (uint64_t first = 0; first < count; first += chunk_items) {
    uint64_t items = MIN(count - first, chunk_items);
    if (!stream_read(stream, chunk, items * item_bytes) ||
        !convert_chunk(conversion, chunk, first, items))
      return false;
  }
  return true;
}

/* Each search starts after the last match, so fields in the same order cost one step each. */
static bool match_fields(struct conversion *conversion) {
  const struct element *from = &conversion->header->item;
  const struct element *to = conversion->element;
  conversion->sources = xalloc(to->column_count, sizeof *conversion->sources);
  size_t next = 0;
  for (size_t i = 0; i < to->column_count; i++) {
    for (size_t tried = 0; strcmp(from->columns[next].name, to->columns[i].name) != 0; tried++) {
      if (tried == from->column_count)
        return REFUSE("it has no field for member %s of %s", to->columns[i].name, to->type_name);
      next = (next + 1) % from->column_count;
    }
    conversion->sources[i] = next;
  }
  if (from->column_count > to->column_count)
    note("%zu of the %zu numbers in each record of the file are not members of %s, and are unused",
         from->column_count - to->column_count, from->column_count, to->type_name);
  return true;
}

/* Records fill a vector in order, unless their fields are its x, y, z and w. */
static bool names_lanes(const struct element *from, const struct element *to) {
  size_t named = 0;
  for (size_t i = 0; element_is_vector(to) && i < to->column_count; i++)
    for (size_t at = 0; at < from->column_count; at++)
      named += strcmp(from->columns[at].name, to->columns[i].name) == 0;
  return named == to->column_count && named == from->column_count;
}

/* Decides which number goes where, and the buffer's shape. */
static bool plan(struct conversion *conversion, struct shape *shape) {
  const struct element *from = &conversion->header->item;
  const struct element *to = conversion->element;
  *shape = conversion->header->shape;
  if (element_is_struct(from) && (element_is_struct(to) || names_lanes(from, to)))
    return match_fields(conversion);
  if (from->column_count == 1)
    return shape_group(shape, to);
  if (element_is_vector(from) && !from->dtype.is_complex && to->column_count == 1 &&
      !element_is_struct(to) && shape->rank <= HEDDLE_MAX_RANK) {
    shape->axes[shape->rank++] = from->column_count;
    return true;
  }
  return from->column_count == to->column_count ||
         REFUSE("each of its items (%s) has %zu numbers, but one %s has %zu", from->type_name,
                from->column_count, to->type_name, to->column_count);
}

static bool needs_no_conversion(const struct conversion *conversion) {
  const struct element *from = &conversion->header->item;
  const struct element *to = conversion->element;
  for (size_t i = 0; conversion->sources && i < to->column_count; i++)
    if (conversion->sources[i] != i)
      return false;
  bool fills_lanes = element_is_vector(to) && !element_has_padding(to) &&
                     from->dtype.kind == DTYPE_SCALAR && !from->dtype.big_endian &&
                     from->dtype.scalar == to->columns[0].scalar;
  return in_c_order(conversion->header) && (fills_lanes || element_same_memory(from, to));
}

static bool read_typed(FILE *stream, struct conversion *conversion, const struct array_sink *sink) {
  struct shape shape;
  uint64_t bytes = 0;
  void *data = NULL;
  if (!plan(conversion, &shape) || !shape_bytes(&shape, conversion->element->dtype.bytes, &bytes))
    return false;
  if (shape.rank > HEDDLE_MAX_RANK)
    return REFUSE("it has %zu axes; a buffer has at most %d", shape.rank, HEDDLE_MAX_RANK);
  if (!sink->reserve(sink->context, &shape, bytes, &data))
    return false;
  if (needs_no_conversion(conversion))
    return stream_read(stream, data, bytes);
  if (element_has_padding(conversion->element))
    memset(data, 0, bytes);
  conversion->data = data;
  return convert_all(stream, conversion);
}

/* With no type to convert to, the kernel gets the file's own bytes. */
static bool read_untyped(FILE *stream, const struct npy_header *header, uint64_t bytes,
                         const struct array_sink *sink) {
  bool native = in_c_order(header);
  for (size_t i = 0; i < header->item.column_count; i++)
    native = native && !header->item.columns[i].big_endian;
  if (!native)
    return REFUSE("an argument of unknown type needs a little-endian file in C order");
  struct shape shape = {1, {bytes}};
  void *data = NULL;
  return sink->reserve(sink->context, &shape, bytes, &data) && stream_read(stream, data, bytes);
}

bool npy_read_data(FILE *stream, const struct npy_header *header, const struct element *element,
                   const struct array_sink *sink) {
  uint64_t promised = 0;
  uint64_t present = 0;
  if (!shape_bytes(&header->shape, header->item.dtype.bytes, &promised))
    return false;
  if (stream_remaining(stream, &present) && present != promised)
    return REFUSE("the file is %s: its header promises %" PRIu64 " bytes of data, and %" PRIu64
                  " follow",
                  present < promised ? "cut short" : "too long", promised, present);

  struct conversion conversion = {.header = header, .element = element};
  bool read = element->untyped ? read_untyped(stream, header, promised, sink)
                               : read_typed(stream, &conversion, sink);
  free(conversion.sources);
  return read && (fgetc(stream) == EOF ||
                  REFUSE("the file is too long: more follows the data that its header promises"));
}

bool npy_read(FILE *stream, const struct element *element, const struct array_sink *sink) {
  AUTO(npy_header_clear) struct npy_header header = {0};
  return npy_header_read(stream, &header) && npy_read_data(stream, &header, element, sink);
}

void npy_write(FILE *stream, const struct array *array) {
  const struct element *element = array->element;
  npy_header_write(stream, element, array->shape);
  if (element_is_struct(element) || !element_has_padding(element)) {
    raw_write(stream, array);
    return;
  }
  size_t used = element->column_count * scalar_traits(element->columns[0].scalar)->bytes;
  uint64_t count = shape_count(&array->shape);
  for (uint64_t i = 0; i < count && !ferror_unlocked(stream); i++)
    fwrite_unlocked(array->data + i * element->dtype.bytes, 1, used, stream);
}
