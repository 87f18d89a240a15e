/* A program binary, as clCreateProgramWithBinary is given it. What is read must survive being
 * written and read again. */
#include "tests/fuzz/target.h"
#undef REQUIRE

#include "client/icd/binary.h"

#define EXPECT(condition) ((condition) ? (void)0 : require_failed(__FILE__, __LINE__, #condition))

static struct strings write_again(struct binary *binary) {
  const heddle_build_options **parts = calloc(binary->part_count, sizeof(heddle_build_options *));
  for (size_t i = 0; i < binary->part_count; i++)
    parts[i] = &binary->parts[i];
  heddle_build_options program = binary->parts[0];
  program.linked = parts + 1;
  program.linked_count = binary->part_count - 1;
  program.link_options = binary->link_options;
  program.link_option_count = binary->link_option_count;
  struct strings bytes = {0};
  EXPECT(binary_write(&program, binary->type, &bytes) == CL_SUCCESS);
  free(parts);
  return bytes;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct binary first;
  struct binary second;
  if (binary_read(&(struct strings){(char *)data, size}, &first) == CL_SUCCESS) {
    struct strings once = write_again(&first);
    EXPECT(binary_read(&once, &second) == CL_SUCCESS && second.part_count == first.part_count);
    struct strings twice = write_again(&second);
    EXPECT(once.bytes == twice.bytes && memcmp(once.text, twice.text, once.bytes) == 0);
    binary_free(&second);
    strings_free(&once);
    strings_free(&twice);
  }
  binary_free(&first);
  return 0;
}
