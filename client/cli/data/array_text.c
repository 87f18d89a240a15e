#include "data/array_text.h"

#include <math.h>

#include "data/scalar.h"
#include "support/document.h"
#include "support/escape.h"

static void write_heading(FILE *stream, const struct element *element, char separator) {
  for (size_t i = 0; i < element->column_count; i++) {
    text_write_field(stream, element->columns[i].name, separator);
    fputc(i + 1 < element->column_count ? separator : '\n', stream);
  }
}

void array_write_delimited(FILE *stream, const struct array *array, char separator) {
  const struct element *element = array->element;
  uint64_t per_line = 1;
  if (element_is_struct(element))
    write_heading(stream, element, separator);
  else if (array->shape.rank > 1)
    per_line = array->shape.axes[array->shape.rank - 1];

  uint64_t count = shape_count(&array->shape);
  for (uint64_t index = 0; index < count && !ferror(stream); index++) {
    const unsigned char *data = array->data + index * element->dtype.bytes;
    for (size_t i = 0; i < element->column_count; i++) {
      char text[SCALAR_TEXT_BYTES];
      scalar_format(element->columns[i].scalar, data + element->columns[i].offset, text);
      bool ends_line = i + 1 == element->column_count && (index + 1) % per_line == 0;
      fputs(text, stream);
      fputc(ends_line ? '\n' : separator, stream);
    }
  }
}

static void write_json_number(FILE *stream, heddle_scalar scalar, const unsigned char *data) {
  long double value = scalar_load(scalar, data);
  char text[SCALAR_TEXT_BYTES];
  scalar_format(scalar, data, text);
  if (isnan(value))
    fputs("\"NaN\"", stream);
  else if (isinf(value))
    fputs(value < 0 ? "\"-Infinity\"" : "\"Infinity\"", stream);
  else if (scalar == HEDDLE_BOOL)
    fputs(value != 0 ? "true" : "false", stream);
  else if (scalar_traits(scalar)->kind != SCALAR_REAL && fabsl(value) > LARGEST_JSON_INTEGER)
    fprintf(stream, "\"%s\"", text);
  else
    fputs(text, stream);
}

static void write_json_item(FILE *stream, const struct dtype *dtype, const unsigned char *data) {
  if (dtype->kind == DTYPE_SCALAR) {
    write_json_number(stream, dtype->scalar, data);
    return;
  }
  bool is_array = dtype->kind == DTYPE_ARRAY;
  fputc(is_array ? '[' : '{', stream);
  for (uint64_t i = 0; i < dtype->count; i++) {
    const struct dtype *part = &dtype->parts[is_array ? 0 : i];
    if (i > 0)
      fputs(", ", stream);
    if (!is_array)
      document_write_key(stream, part->name);
    write_json_item(stream, part, data + (is_array ? i * part->bytes : part->offset));
  }
  fputc(is_array ? ']' : '}', stream);
}

/* Returns where the next element lies. */
static const unsigned char *write_json_axis(FILE *stream, const struct array *array, size_t axis,
                                            const unsigned char *data) {
  if (axis == array->shape.rank) {
    write_json_item(stream, &array->element->dtype, data);
    return data + array->element->dtype.bytes;
  }
  fputc('[', stream);
  for (uint64_t i = 0; i < array->shape.axes[axis] && !ferror(stream); i++) {
    if (i > 0)
      fputs(", ", stream);
    data = write_json_axis(stream, array, axis + 1, data);
  }
  fputc(']', stream);
  return data;
}

void array_write_json(FILE *stream, const struct array *array) {
  write_json_axis(stream, array, 0, array->data);
}
