#include "binary.h"

#include <stdio.h>

#define MAGIC_1 "heddle-program-1"
#define MAGIC_2 "heddle-program-2"

static cl_int write_numbers(struct strings *bytes, size_t first, size_t second, size_t third) {
  char numbers[64];
  snprintf(numbers, sizeof numbers, "%zu %zu %zu", first, second, third);
  return strings_add(bytes, numbers);
}

static cl_int write_words(struct strings *bytes, const char *const *words, size_t count) {
  for (size_t i = 0; i < count; i++)
    TRY(strings_add(bytes, words[i]));
  return CL_SUCCESS;
}

static cl_int write_part(struct strings *bytes, const heddle_build_options *part) {
  TRY(write_numbers(bytes, part->self_contained != 0, part->option_count, part->header_count));
  TRY(write_words(bytes, part->options, part->option_count));
  for (size_t i = 0; i < part->header_count; i++) {
    TRY(strings_add(bytes, part->headers[i].name));
    TRY(strings_add(bytes, part->headers[i].text));
  }
  return strings_add(bytes, part->source);
}

cl_int binary_write(const heddle_build_options *program, cl_program_binary_type type,
                    struct strings *bytes) {
  TRY(strings_add(bytes, MAGIC_2));
  TRY(write_numbers(bytes, type, 1 + program->linked_count, program->link_option_count));
  TRY(write_words(bytes, program->link_options, program->link_option_count));
  TRY(write_part(bytes, program));
  for (size_t i = 0; i < program->linked_count; i++)
    TRY(write_part(bytes, program->linked[i]));
  return CL_SUCCESS;
}

struct reader {
  const char **next; /* string */
  size_t left;
  heddle_header *free_header;
};

static cl_int read_words(struct reader *reader, size_t count, const char *const **words) {
  REQUIRE(count <= reader->left, CL_INVALID_BINARY);
  *words = reader->next;
  reader->next += count;
  reader->left -= count;
  return CL_SUCCESS;
}

static cl_int read_numbers(struct reader *reader, size_t numbers[3]) {
  const char *const *line;
  TRY(read_words(reader, 1, &line));
  char *end = (char *)*line;
  for (int i = 0; i < 3; i++)
    numbers[i] = strtoul(end, &end, 10);
  return *end ? CL_INVALID_BINARY : CL_SUCCESS;
}

static cl_int read_part(struct reader *reader, size_t option_count, size_t header_count,
                        heddle_build_options *part) {
  const char *const *words;
  *part = (heddle_build_options)HEDDLE_OPTIONS(heddle_build_options, .option_count = option_count,
                                               .headers = reader->free_header,
                                               .header_count = header_count);
  TRY(read_words(reader, option_count, &part->options));
  for (size_t i = 0; i < header_count; i++) {
    TRY(read_words(reader, 2, &words));
    *reader->free_header++ = (heddle_header){words[0], words[1]};
  }
  TRY(read_words(reader, 1, &words));
  part->source = *words;
  return CL_SUCCESS;
}

static cl_int make_parts(struct binary *binary, size_t count) {
  binary->parts = calloc(count, sizeof *binary->parts);
  binary->part_count = count;
  return binary->parts ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

static cl_int read_version_1(struct reader *reader, size_t options, size_t header_strings,
                             struct binary *binary) {
  REQUIRE(header_strings % 2 == 0, CL_INVALID_BINARY);
  TRY(make_parts(binary, 1));
  return read_part(reader, options, header_strings / 2, binary->parts);
}

static cl_int read_version_2(struct reader *reader, size_t parts, size_t link_options,
                             struct binary *binary) {
  REQUIRE(parts && parts <= reader->left / 2, CL_INVALID_BINARY);
  TRY(make_parts(binary, parts));
  binary->link_option_count = link_options;
  TRY(read_words(reader, link_options, &binary->link_options));
  for (size_t i = 0; i < parts; i++) {
    size_t numbers[3];
    TRY(read_numbers(reader, numbers));
    TRY(read_part(reader, numbers[1], numbers[2], &binary->parts[i]));
    binary->parts[i].self_contained = numbers[0] != 0;
  }
  return CL_SUCCESS;
}

cl_int binary_read(const struct strings *bytes, struct binary *binary) {
  *binary = (struct binary){0};
  REQUIRE(bytes->bytes > sizeof MAGIC_2 && !bytes->text[bytes->bytes - 1], CL_INVALID_BINARY);
  bool is_version_1 = strcmp(bytes->text, MAGIC_1) == 0;
  REQUIRE(is_version_1 || strcmp(bytes->text, MAGIC_2) == 0, CL_INVALID_BINARY);
  size_t count;
  binary->strings = strings_list(bytes, &count);
  binary->headers = calloc(count / 2, sizeof *binary->headers);
  REQUIRE(binary->strings && binary->headers, CL_OUT_OF_HOST_MEMORY);

  struct reader reader = {binary->strings + 1, count - 1, binary->headers};
  size_t numbers[3];
  TRY(read_numbers(&reader, numbers));
  REQUIRE(numbers[0] == CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT ||
              numbers[0] == CL_PROGRAM_BINARY_TYPE_LIBRARY ||
              numbers[0] == CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
          CL_INVALID_BINARY);
  binary->type = (cl_program_binary_type)numbers[0];
  TRY((is_version_1 ? read_version_1 : read_version_2)(&reader, numbers[1], numbers[2], binary));
  return reader.left ? CL_INVALID_BINARY : CL_SUCCESS;
}

void binary_free(struct binary *binary) {
  free(binary->parts);
  free(binary->headers);
  free(binary->strings);
}
