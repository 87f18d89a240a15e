#include "data/npy_header.h"

#include <string.h>

#include "data/scalar.h"
#include "data/stream.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "support/failure.h"
#include "support/quantity.h"

#define MAGIC "\x93NUMPY"

enum { MAGIC_BYTES = 6, VERSION_BYTES = 2, MAX_HEADER_BYTES = 1 << 20, DATA_ALIGNMENT = 64 };

static size_t length_field_bytes(unsigned version) {
  return version == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
}

static bool read_length(FILE *stream, uint32_t *length) {
  char start[MAGIC_BYTES + VERSION_BYTES + 1] = {0};
  size_t got = fread(start, 1, sizeof start - 1, stream);
  if (got == 0)
    return REFUSE("the file is empty");
  if (text_after(start, "PK"))
    return REFUSE("it is a zip or .npz archive; save one array with numpy.save");
  if (!text_after(start, MAGIC))
    return REFUSE("it is not a .npy file: it does not start with \\x93NUMPY");
  if (got < sizeof start - 1)
    return REFUSE("the file is cut short");
  unsigned version = (unsigned char)start[MAGIC_BYTES];
  if (version < 1 || version > 3)
    return REFUSE("it is in .npy version %u; versions 1 to 3 can be read", version);
  if (!stream_read(stream, length, length_field_bytes(version)))
    return false;
  return *length <= MAX_HEADER_BYTES ||
         REFUSE("its header claims %u bytes; the limit is %d", *length, MAX_HEADER_BYTES);
}

static bool read_shape(const struct literal *tuple, struct shape *shape) {
  if (tuple->count > COUNT(shape->axes))
    return REFUSE("it has %zu axes; a buffer has at most %d", tuple->count, HEDDLE_MAX_RANK);
  for (; shape->rank < tuple->count; shape->rank++) {
    if (tuple->items[shape->rank].kind != LITERAL_INTEGER)
      return REFUSE("its header is damaged: the shape is not made of whole numbers");
    shape->axes[shape->rank] = tuple->items[shape->rank].number;
  }
  return true;
}

bool npy_header_read(FILE *stream, struct npy_header *header) {
  *header = (struct npy_header){0};
  uint32_t length = 0;
  if (!read_length(stream, &length))
    return false;
  AUTO_FREE char *text = xalloc((size_t)length + 1, 1);
  if (!stream_read(stream, text, length))
    return false;
  AUTO(literal_clear) struct literal dict = {0};
  if (!literal_parse(text, &dict))
    return FAILED_IN("its header is damaged");
  const struct literal *descr = literal_get(&dict, "descr");
  const struct literal *order = literal_get(&dict, "fortran_order");
  const struct literal *shape = literal_get(&dict, "shape");
  if (!descr || !order || order->kind != LITERAL_BOOLEAN || !shape ||
      shape->kind != LITERAL_SEQUENCE)
    return REFUSE("its header is damaged: it needs 'descr', 'fortran_order' and 'shape'");
  header->fortran_order = order->number;
  return read_shape(shape, &header->shape) && element_from_descr(descr, &header->item);
}

void npy_header_clear(struct npy_header *header) {
  element_clear(&header->item);
}

static char *describe(const struct element *element) {
  if (element->fields)
    return xstrdup(element->fields);
  const struct scalar_traits *traits = scalar_traits(element->columns[0].scalar);
  return xformat("'%c%c%zu'", traits->bytes > 1 ? '<' : '|', traits->kind, traits->bytes);
}

/* Version 1 is what every reader knows; 3 adds long headers and UTF-8 names. */
static unsigned version_for(const char *dict) {
  for (const char *at = dict; *at; at++)
    if ((unsigned char)*at > '~')
      return 3;
  return strlen(dict) + DATA_ALIGNMENT > UINT16_MAX ? 3 : 1;
}

void npy_header_write(FILE *stream, const struct element *element, struct shape shape) {
  if (element_is_vector(element))
    shape.axes[shape.rank++] = element->column_count;
  AUTO_FREE char *descr = describe(element);
  AUTO_FREE char *axes = count_list_format(shape.axes, shape.rank, ", ");
  AUTO_FREE char *dict = xformat("{'descr': %s, 'fortran_order': False, 'shape': (%s%s), }", descr,
                                 axes, shape.rank == 1 ? "," : "");
  unsigned version = version_for(dict);
  size_t before = MAGIC_BYTES + VERSION_BYTES + length_field_bytes(version);
  size_t total = (before + strlen(dict)) / DATA_ALIGNMENT * DATA_ALIGNMENT + DATA_ALIGNMENT;
  uint32_t length = (uint32_t)(total - before);
  fprintf(stream, MAGIC "%c%c", version, 0);
  fwrite(&length, length_field_bytes(version), 1, stream);
  fprintf(stream, "%-*s\n", (int)length - 1, dict);
}
