/* Constants and checks that both ends of the protocol apply: the library to give a clear error at
 * once, and the daemon because it trusts no client. docs/reference/limits.md lists the limits. */
#pragma once

#include "proto/heddle.pb-c.h"

#include <stdbool.h>

enum {
  PROTOCOL_VERSION = 1,
  TICKET_BYTES = 16,
  MAX_TOKEN_BYTES = 1024,
  MAX_CHUNK_BYTES = 128 << 10, /* the most in one Chunk or Store */

  MAX_DEVICES = 64,
  MAX_SOURCE_BYTES = 16 << 20, /* a program with its headers */
  MAX_SOURCE_FILES = 1024,
  MAX_PARTS = 256,
  MAX_OPTIONS = 1024,
  MAX_OPTION_BYTES = 64 << 10,
  MAX_PATH_BYTES = 4096,
  MAX_VALUE_BYTES = 64 << 10, /* all of a launch's value arguments */
  MAX_PENDING_COMMANDS = 32768,
  MAX_WAIT_LIST = 4096,
  MAX_OBJECTS = 1 << 18,
  MAX_KEEPS = 256, /* in one launch */
  MAX_LABEL_BYTES = 64,
  MAX_LAYOUT_TEXT = 16 << 10,
  MAX_RANK = 8,
  MAX_PATTERN_BYTES = 128,
  MAX_PARTIAL_GROUP_SIZE = 4096, /* of a local size that does not divide the grid */
  MAX_VECTOR_WIDTH = 1024,
  MAX_BREAKPOINTS = 64,
  MAX_EXPRESSION_BYTES = 16 << 10, /* one expression, list of them, or breakpoint */
  MAX_THREAD_RANGES = 1 << 16,     /* in one selection */
  MAX_INSPECT_TEXT = 64 << 10,     /* all the text of one request, or of a launch's breakpoints */
  MAX_SUPPRESSIONS = 1024,
  MAX_SUPPRESSION_TEXT = 256 << 10, /* all of a launch's */
  MAX_FINDINGS = 256,               /* of one launch */
};

#define FINDING_KINDS (HD__FINDING_KIND__NOT_A_NUMBER + 1U)
#define KIND_BIT(name) (1U << HD__FINDING_KIND__##name)

/* Work items in a grid, and the end of its offset range on each axis. */
#define MAX_GRID_ITEMS (UINT64_C(1) << 48)
#define MAX_RESUMABLE_ITEMS (UINT64_C(1) << 40)
#define MAX_CHECKED_ITEMS (UINT64_C(1) << 31)

/* In a Welcome's features: the daemon obeys a Launch's `grouping`. */
#define FEATURE_GROUPING "grouping"

/* The side socket's path is the main socket's with this added. */
#define SIDE_SOCKET_SUFFIX ".fd"

/* Where the headers that a client holds only in memory appear among a Source's files. */
#define MEMORY_HEADER_DIRECTORY "<memory>"

/* By their numbers on the wire, which are the public ones. */
extern const char *const finding_kind_names[FINDING_KINDS];

bool label_valid(const char *label);
bool layout_valid(const Hd__Layout *layout);
bool fill_valid(uint64_t offset, uint64_t bytes, size_t pattern_bytes);

/* Leads the option that has a header included before the source: "-include common.h". */
#define INCLUDE_OPTION "-include "

/* The library adds this option when it has read one file by two paths, so that `#pragma once` in it
 * counts for both: "--same-file=inc/a.h//link/a.h". No File.path holds the separator. As an option,
 * the fact goes wherever the program does: into cache keys, binaries and captures. */
#define SAME_FILE_OPTION "--same-file="
#define SAME_FILE_SEPARATOR "//"

/* Whether a build option, as one word, is on the allow-list. The device's driver may still refuse
 * it. */
bool option_allowed(const char *option);

/* Whether it is on the part of that list which is not standard OpenCL. */
bool option_for_vendor(const char *option);

/* If a word of a command line takes the next as its value, what goes between them to make one
 * option: "" after -D, and " " after -include. Otherwise NULL. */
const char *option_joint(const char *word);

/* Whether an allowed option is about macros or headers, so that the driver never gets it. */
bool option_for_preprocessor(const char *option);

/* Whether an allowed option is a -D or a -U of the macro that `definition`, NAME[=VALUE], names. */
bool option_names_macro(const char *option, const char *definition);

/* Whether the tuning result is for a program with that fingerprint, with or without its macros. */
bool winner_names_program(const Hd__Winner *winner, const char *fingerprint);

/* Extents that round up to the same power of two share a tuning result. The class is above zero. */
static inline unsigned extent_class(uint64_t extent) {
  return extent > 1 ? 65 - (unsigned)__builtin_clzll(extent - 1) : 1;
}

static inline bool range_fits(uint64_t offset, uint64_t bytes, uint64_t total) {
  return offset <= total && bytes <= total - offset;
}

/* The bytes from a box's first to its last, or 0 if it is empty, overflows or overlaps itself. */
uint64_t box_span(uint64_t width, uint64_t height, uint64_t depth, uint64_t row_pitch,
                  uint64_t slice_pitch);

/* Whether every index in it is in range, so that it can be walked without further checks. */
bool reflection_valid(const Hd__Reflection *reflection);

/* Whether a kernel with these traits depends on how its items are grouped. */
static inline bool traits_use_groups(uint32_t traits) {
  return traits &
         (HD__TRAIT__BARRIER | HD__TRAIT__GROUP_ID | HD__TRAIT__LOCAL_ID | HD__TRAIT__UNTRACED);
}

/* Partial groups run in launches of their own, after the others, so none may wait for them. */
static inline bool traits_allow_partial_groups(uint32_t traits) {
  return !traits_use_groups(traits) && !(traits & HD__TRAIT__MAY_WAIT);
}

static inline bool argument_is_buffer(const Hd__Argument *argument) {
  return argument->kind == HD__ARGUMENT__KIND__GLOBAL ||
         argument->kind == HD__ARGUMENT__KIND__CONSTANT;
}
