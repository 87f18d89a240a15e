#include "client/lib/launch/bundled.h"

#include "client/lib/link/error.h"

#include <string.h>

static const heddle_header kernels[] = {
#include "kernels/kernels.inc"
    {0}};

static const heddle_header headers[] = {
#include "kernels/headers.inc"
    {0}};

static const char *find(const heddle_header *file, const char *name) {
  while (file->name && strcmp(file->name, name) != 0)
    file++;
  return file->text;
}

const char *bundled_kernel(const char *name) {
  return find(kernels, name);
}

const char *bundled_header(const char *name) {
  return find(headers, name);
}

void bundled_list_kernels(void) {
  for (const heddle_header *file = kernels; file->name; file++)
    error_set("%s%s%s", heddle_error(), file == kernels ? "\nthe bundled kernels are " : ", ",
              file->name);
}

heddle_status heddle_bundled_source(const char *name, const char **source) {
  REQUIRE(name);
  REQUIRE(source);
  const char *text = bundled_kernel(name);
  if (!text) {
    error_set("there is no bundled kernel '%s'", name);
    bundled_list_kernels();
    return HEDDLE_NOT_FOUND;
  }
  *source = text;
  return HEDDLE_OK;
}
