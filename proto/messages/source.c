#include "proto/messages/source.h"

#include "proto/messages/rules.h"

#include <string.h>

size_t source_part_count(const Hd__Source *source) {
  return 1 + source->n_linked;
}

Hd__Part source_part(const Hd__Source *source, size_t index) {
  if (index)
    return *source->linked[index - 1];
  Hd__Part first = HD__PART__INIT;
  first.n_files = source->n_files;
  first.files = source->files;
  first.n_options = source->n_options;
  first.options = source->options;
  return first;
}

bool source_is_linked(const Hd__Source *source) {
  return source->n_linked || source->n_link_options || source->compile_only;
}

bool options_name_opencl_2(const char *const *options, size_t count) {
  static const char standard[] = "-cl-std=CL";
  while (count--)
    if (strncmp(options[count], standard, strlen(standard)) == 0)
      return options[count][strlen(standard)] != '1';
  return false;
}

bool options_allow_non_uniform_groups(const char *const *options, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (strcmp(options[i], "-cl-uniform-work-group-size") == 0)
      return false;
  return options_name_opencl_2(options, count);
}

static bool same_text(const Hd__File *a, const Hd__File *b) {
  return a->text.len == b->text.len &&
         (!a->text.len || memcmp(a->text.data, b->text.data, a->text.len) == 0);
}

bool source_file_is_namesake(const Hd__Source *source, size_t part, const Hd__File *file) {
  for (size_t earlier = 0; earlier < part; earlier++) {
    Hd__Part other = source_part(source, earlier);
    for (size_t i = 0; i < other.n_files; i++)
      if (strcmp(other.files[i]->path, file->path) == 0)
        return !same_text(other.files[i], file);
  }
  return false;
}

bool link_option_allowed(const char *option) {
  static const char *const allowed[] = {"-cl-denorms-are-zero",
                                        "-cl-no-signed-zeros",
                                        "-cl-unsafe-math-optimizations",
                                        "-cl-finite-math-only",
                                        "-cl-fast-relaxed-math",
                                        "-cl-no-subgroup-ifp",
                                        "-g"};
  for (size_t i = 0; i < sizeof allowed / sizeof *allowed; i++)
    if (strcmp(option, allowed[i]) == 0)
      return true;
  return option_for_vendor(option);
}
