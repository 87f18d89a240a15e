#include "fake_machine.h"

#include "daemon/worker/engine/fault.h"
#include "tests/unit/support.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define MESSAGE(type, name, ...)                                                                   \
  &(type) {                                                                                        \
    PROTOBUF_C_MESSAGE_INIT(&hd__##name##__descriptor), __VA_ARGS__                                \
  }
#define TYPE(of, text, bytes, ...)                                                                 \
  MESSAGE(Hd__Type, type, .kind = HD__TYPE__KIND__##of, .name = (text), .size = (bytes),           \
          __VA_ARGS__)
#define SCALAR(of, text, bytes) TYPE(SCALAR, text, bytes, .scalar = HD__SCALAR__##of, .count = 1)
#define MEMBER(...) MESSAGE(Hd__Member, member, __VA_ARGS__)

enum {
  CHAR,
  UCHAR,
  SHORT,
  INT,
  UINT,
  LONG,
  HALF,
  FLOAT,
  DOUBLE,
  BOOL,
  FLOAT4,
  SHORTS,
  INTS,
  UNION,
  ITEM,
  TO_FLOAT,
  TO_INT
};

static Hd__Member *union_members[] = {MEMBER("weight", FLOAT, 0), MEMBER("bits", UINT, 0)};
static Hd__Member *item_members[] = {MEMBER("tag", CHAR, 0), MEMBER("", UNION, 4),
                                     MEMBER("wide", DOUBLE, 8)};
static Hd__Type *types[] = {
    SCALAR(CHAR, "char", 1),
    SCALAR(UCHAR, "uchar", 1),
    SCALAR(SHORT, "short", 2),
    SCALAR(INT, "int", 4),
    SCALAR(UINT, "uint", 4),
    SCALAR(LONG, "long", 8),
    SCALAR(HALF, "half", 2),
    SCALAR(FLOAT, "float", 4),
    SCALAR(DOUBLE, "double", 8),
    SCALAR(BOOL, "bool", 1),
    TYPE(VECTOR, "float4", 16, .scalar = HD__SCALAR__FLOAT, .count = 4),
    TYPE(ARRAY, "short[70]", 140, .count = 70, .element = SHORT),
    TYPE(ARRAY, "int[4]", 16, .count = 4, .element = INT),
    TYPE(UNION, "union (anonymous)", 4, .n_members = 2, .members = union_members),
    TYPE(STRUCT, "struct item", 16, .n_members = 3, .members = item_members),
    TYPE(OPAQUE, "float *", 8, .pointee = FLOAT + 1),
    TYPE(OPAQUE, "int *", 8, .pointee = INT + 1),
};

#define OBJECT(space, name, type, offset, size)                                                    \
  MESSAGE(Hd__Object, object, HD__OBJECT__SPACE__##space, name, (type) + 1, offset, size, "")
#define PRIVATE(name, type)                                                                        \
  OBJECT(PRIVATE, #name, type, offsetof(struct frame, name), sizeof((struct frame *)0)->name)

static const int32_t constants[] = {2, 3, 5, 7, LAUNCHED_N};
static Hd__Object *objects[] = {
    OBJECT(NOWHERE, "", -1, 0, 0),
    OBJECT(BUFFER, "out", FLOAT, 0, sizeof(float[OUT_FLOATS])),
    OBJECT(LOCAL, "tile", INT, 0, sizeof(int32_t[TILE_INTS])),
    OBJECT(CONSTANT, "primes", INT, 0, 16),
    OBJECT(CONSTANT, "n", INT, 16, 4),
    PRIVATE(n, INT),
    PRIVATE(i, INT),
    PRIVATE(sum, FLOAT),
    PRIVATE(v, FLOAT4),
    PRIVATE(s, ITEM),
    PRIVATE(a, SHORT),
    PRIVATE(p, TO_FLOAT),
    PRIVATE(h, HALF),
    PRIVATE(flag, BOOL),
    PRIVATE(byte, UCHAR),
    PRIVATE(j, LONG),
    PRIVATE(helper_i, FLOAT),
    PRIVATE(helper_v, INT),
};

#define SCOPE(...) MESSAGE(Hd__Scope, scope, __VA_ARGS__)
static Hd__Scope *scopes[] = {SCOPE(.function = ""), SCOPE(.function = "k"),
                              SCOPE(.parent = 1, .function = ""), SCOPE(2, "helper", 0, 12, 21)};

#define VARIABLE(text, of, in, rank, ...)                                                          \
  MESSAGE(Hd__Variable, variable, text, of, in, rank, .object = __VA_ARGS__)
static Hd__Variable *variables[] = {
    VARIABLE("primes", INTS, 0, 0, 3),
    VARIABLE("out", TO_FLOAT, 0, 0, 1, true, true),
    VARIABLE("n", INT, 0, 0, 4, false, true),
    VARIABLE("tile", TO_INT, 0, 0, 2, true, true),
    VARIABLE("n", INT, 1, 1, 5, false, true),
    VARIABLE("i", INT, 1, 3, 6),
    VARIABLE("sum", FLOAT, 1, 4, 7),
    VARIABLE("v", FLOAT4, 1, 5, 8),
    VARIABLE("s", ITEM, 1, 6, 9),
    VARIABLE("a", SHORTS, 1, 7, 10),
    VARIABLE("p", TO_FLOAT, 1, 8, 11),
    VARIABLE("h", HALF, 1, 9, 12),
    VARIABLE("flag", BOOL, 1, 10, 13),
    VARIABLE("byte", UCHAR, 1, 11, 14),
    VARIABLE("j", LONG, 2, 19, 15),
    VARIABLE("i", FLOAT, 3, 22, 16, false, true),
    VARIABLE("v", INT, 3, 23, 17),
};

#define POINT(of, ...) MESSAGE(Hd__Point, point, HD__POINT__KIND__##of, __VA_ARGS__)
static Hd__Point *points[] = {
    POINT(ENTRY, .line = 8, .scope = 1),
    POINT(STATEMENT, .line = 9, .scope = 1, .order = 2),
    POINT(STATEMENT, .line = 11, .scope = 2, .order = 20),
    POINT(STATEMENT, .file = 1, .line = 3, .scope = 3, .order = 24),
    POINT(BARRIER, .line = 13, .scope = 1, .order = 30),
    POINT(ACCESS, .line = 14, .scope = 1, .order = 31),
};

static Hd__CheckSite *check_sites[] = {MESSAGE(
    Hd__CheckSite, check_site, HD__CHECK_SITE__CAUSE__STRAY, .action = ACTION_WRITE, .size = 4)};

#define LIST(name) .n_##name = COUNT(name), .name = (name)
static char *files[] = {"src/k.cl", "lib/help.h"};
static const Hd__Resumable map = {
    LIST(files),     LIST(types),  LIST(objects),     LIST(scopes),
    LIST(variables), LIST(points), LIST(check_sites), .frame_bytes = sizeof(struct frame)};

static enum group_phase group_phase(struct debuggee *debuggee, uint64_t group, uint32_t *slot) {
  struct machine *machine = (struct machine *)debuggee;
  if (group < machine->active.start)
    return GROUP_COMPLETED;
  if (group >= machine->active.end)
    return GROUP_NOT_STARTED;
  *slot = group - machine->active.start;
  return GROUP_ACTIVE;
}

static uint64_t phase_end(struct debuggee *debuggee, uint64_t group) {
  struct machine *machine = (struct machine *)debuggee;
  return group < machine->active.start ? machine->active.start : machine->facts.groups;
}

static const uint32_t *words(struct debuggee *debuggee, uint32_t slot) {
  struct machine *machine = (struct machine *)debuggee;
  return &machine->words[(size_t)slot * machine->facts.group_size];
}

static struct frame_column frame_column(struct debuggee *debuggee, uint32_t slot, uint64_t offset) {
  struct machine *machine = (struct machine *)debuggee;
  return (struct frame_column){
      (uint8_t *)&machine->frames[(size_t)slot * machine->facts.group_size] + offset,
      sizeof(struct frame)};
}

static uint64_t object_size(struct debuggee *debuggee, uint64_t object) {
  struct machine *machine = (struct machine *)debuggee;
  return object < machine->facts.map->n_objects ? objects[object]->size : 0;
}

static const uint8_t *read_object(struct debuggee *debuggee, uint32_t slot, uint32_t object,
                                  struct range wanted) {
  struct machine *machine = (struct machine *)debuggee;
  if (wanted.start > wanted.end || wanted.end > objects[object]->size)
    abort();
  if (objects[object]->space == HD__OBJECT__SPACE__CONSTANT)
    return (const uint8_t *)constants + objects[object]->offset;
  return object == OUT_OBJECT ? (uint8_t *)machine->out : (uint8_t *)machine->tiles[slot];
}

static enum readiness write_object(struct debuggee *debuggee, uint32_t slot, uint32_t thread,
                                   uint32_t object, uint64_t offset, const void *data, size_t size,
                                   struct problem *problem) {
  struct machine *machine = (struct machine *)debuggee;
  if (objects[object]->space == HD__OBJECT__SPACE__CONSTANT ||
      (object == OUT_OBJECT && machine->out_is_busy))
    return problem_set(problem, HD__STATUS__INVALID, "it is read-only");
  const uint8_t *start =
      objects[object]->space == HD__OBJECT__SPACE__PRIVATE
          ? frame_column(debuggee, slot, objects[object]->offset).base +
                thread * sizeof(struct frame)
          : read_object(debuggee, slot, object, (struct range){offset, offset + size});
  memcpy((uint8_t *)start + offset, data, size);
  return READY;
}

static uint8_t *marks(struct debuggee *debuggee) {
  struct machine *machine = (struct machine *)debuggee;
  return machine->marks;
}

struct machine *fake_machine(struct grid grid, struct range active) {
  struct machine *machine = calloc(1, sizeof *machine);
  uint32_t size = grid_group_size(&grid);
  machine->facts =
      (struct launch_facts){&map, grid, grid_groups(&grid), size, .vector_width = 8, .device = 2};
  machine->active = active;
  size_t threads = range_size(active) * size;
  machine->words = calloc(threads + 1, sizeof *machine->words);
  machine->frames = calloc(threads + 1, sizeof *machine->frames);
  machine->tiles = calloc(range_size(active) + 1, sizeof *machine->tiles);
  machine->marks = mmap(NULL, machine->facts.groups * size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  assert_true(machine->marks != MAP_FAILED);
  for (size_t t = 0; t < threads; t++) {
    machine->words[t] = word_at(AT_MIDDLE, WORD_ACTIVE);
    machine->frames[t].n = LAUNCHED_N;
    machine->frames[t].i = (int32_t)(active.start * size + t);
  }
  for (int k = 0; k < OUT_FLOATS; k++)
    machine->out[k] = (float)k / 2;
  machine->debuggee =
      (struct debuggee){&machine->facts, group_phase, phase_end,    words, frame_column,
                        object_size,     read_object, write_object, marks, fault_describe};
  machine->queries = queries_create(&machine->debuggee);
  return machine;
}

void fake_machine_free(struct machine *machine) {
  queries_free(machine->queries);
  munmap(machine->marks, machine->facts.groups * machine->facts.group_size);
  free(machine->words);
  free(machine->frames);
  free(machine->tiles);
  free(machine);
}
