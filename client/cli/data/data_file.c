#include "data/data_file.h"

#include <errno.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "data/array_text.h"
#include "data/delimited.h"
#include "data/npy.h"
#include "data/picture_array.h"
#include "data/raw.h"
#include "data/stream.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "support/failure.h"

static const struct {
  const char *extension;
  char separator;
} formats[] = {[DATA_NPY] = {"npy", 0},    [DATA_BIN] = {"bin", 0},   [DATA_CSV] = {"csv", ','},
               [DATA_TSV] = {"tsv", '\t'}, [DATA_TXT] = {"txt", ' '}, [DATA_PNG] = {"png", 0}};

bool data_file_name(const char *name, struct data_file *file) {
  const char *dot = strrchr(name, '.');
  *file = (struct data_file){.path = name, .format = DATA_UNNAMED};
  for (size_t i = DATA_NPY; i < COUNT(formats); i++) {
    const char *rest = text_after(name, formats[i].extension);
    if (rest && *rest == ':') {
      *file = (struct data_file){.path = rest + 1, .format = (enum data_format)i};
      return true;
    }
    if (dot && strcasecmp(dot + 1, formats[i].extension) == 0)
      file->format = (enum data_format)i;
  }
  return *name || REFUSE("the file's name is missing");
}

bool data_file_settle(struct data_file *file, bool is_stream) {
  if (file->format == DATA_UNNAMED && !is_stream)
    return REFUSE("%s: the name does not end in .npy, .csv, .tsv, .txt, .png or .bin\n"
                  "only those formats are known; a prefix can name one, as in bin:%s",
                  file->path, file->path);
  if (file->format == DATA_UNNAMED)
    file->format = DATA_CSV;
  return true;
}

bool data_file_parse(FILE *stream, const struct data_file *file, const struct element *element,
                     const struct array_sink *sink) {
  if (file->format == DATA_NPY)
    return npy_read(stream, element, sink);
  if (file->format == DATA_BIN)
    return raw_read(stream, element, sink);
  if (file->format == DATA_PNG)
    return picture_read_array(stream, element, sink);
  AUTO_FREE char *text = NULL;
  size_t length = 0;
  return stream_slurp(stream, &text, &length) &&
         delimited_read(file->path, text, length, &file->table, element, sink);
}

static bool read_opened(FILE *stream, struct data_file *file, data_reader *reader, void *context) {
  struct stat status;
  if (fstat(fileno(stream), &status) != 0)
    return REFUSE("cannot read %s: %s", file->path, strerror(errno));
  if (S_ISDIR(status.st_mode))
    return REFUSE("cannot read %s: %s", file->path, strerror(EISDIR));
  return data_file_settle(file, stream == stdin || !S_ISREG(status.st_mode)) &&
         (reader(stream, file, context) || FAILED_IN("%s", file->path));
}

bool data_file_open(const char *name, const struct table_options *table, data_reader *reader,
                    void *context) {
  struct data_file file;
  if (!data_file_name(name, &file))
    return false;
  file.table = *table;
  if (strcmp(file.path, "-") == 0 || strcmp(file.path, "/dev/stdin") == 0)
    return read_opened(stdin, &file, reader, context);
  FILE *stream = fopen(file.path, "re");
  if (!stream)
    return REFUSE("cannot read %s: %s", file.path, strerror(errno));
  bool read = read_opened(stream, &file, reader, context);
  fclose(stream);
  return read;
}

struct array_request {
  const struct element *element;
  const struct array_sink *sink;
};

static bool read_array(FILE *stream, const struct data_file *file, void *context) {
  const struct array_request *request = context;
  return data_file_parse(stream, file, request->element, request->sink);
}

bool data_file_read(const char *name, const struct table_options *table,
                    const struct element *element, const struct array_sink *sink) {
  return data_file_open(name, table, read_array, &(struct array_request){element, sink});
}

void data_file_write(FILE *stream, enum data_format format, const struct array *array) {
  if (format == DATA_NPY)
    npy_write(stream, array);
  else if (format == DATA_BIN)
    raw_write(stream, array);
  else
    array_write_delimited(stream, array, formats[format].separator);
}
