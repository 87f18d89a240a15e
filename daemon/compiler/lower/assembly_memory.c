#include "daemon/compiler/lower/assembly_memory.h"

#include "daemon/compiler/lower/access.h"
#include "daemon/compiler/lower/provenance.h"
#include "daemon/compiler/lower/spans.h"
#include "daemon/compiler/lower/targets.h"
#include "daemon/compiler/lower/values.h"

#include <inttypes.h>
#include <llvm-c/DebugInfo.h>
#include <stdlib.h>

#define NOTE "inline PTX accesses memory that its operands do not show, which is not checked, at "

enum { LONGEST_NOTE = 400 };

struct checked_access {
  struct ptx_access shown;
  LLVMValueRef pointer; /* NULL if the instruction makes no access that is checked */
  LLVMValueRef offset;  /* from the pointer: the operand, if it has only 32 bits */
  struct place place;
  bool is_announced;
};

struct assembly_memory {
  const struct ptx_statement *statement;
  struct checked_access *accesses; /* by instruction */
  bool needs_real_inputs;
};

static void note_unchecked(struct lowering *lowering) {
  unsigned length = 0;
  const char *file = LLVMGetDebugLocFilename(lowering->at, &length);
  const char *line =
      format(lowering, "%.*s:%u", (int)length, file, LLVMGetDebugLocLine(lowering->at));
  char **note = &lowering->map->note;
  if (!**note)
    *note = format(lowering, NOTE "%s", line);
  else if (strstr(format(lowering, "%s,", *note), format(lowering, " %s,", line)))
    return;
  else if (strlen(*note) < LONGEST_NOTE)
    *note = format(lowering, "%s, %s", *note, line);
  else if (!strstr(*note, ", and more"))
    *note = format(lowering, "%s, and more", *note);
}

static enum address_space space_named(const struct ptx_instruction *instruction, unsigned spaces) {
  if (ptx_has(instruction, "global") || spaces == SPACE_BIT(SPACE_GLOBAL))
    return SPACE_GLOBAL;
  return ptx_has(instruction, "shared*") ? SPACE_LOCAL : SPACE_GENERIC;
}

static LLVMValueRef as_pointer(struct lowering *lowering, LLVMValueRef integer,
                               enum address_space space) {
  if (ir_opcode(integer) == LLVMPtrToInt)
    return LLVMGetOperand(integer, 0);
  LLVMContextRef context = LLVMGetModuleContext(lowering->module);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderBefore(builder, lowering->at);
  LLVMValueRef pointer =
      LLVMBuildIntToPtr(builder, integer, LLVMPointerTypeInContext(context, space), "");
  LLVMDisposeBuilder(builder);
  return pointer;
}

/* A pointer's low 32 bits are its offset, and do not tell its object. */
static LLVMValueRef root_for_offset(struct lowering *lowering, struct provenance provenance) {
  if (!provenance.root || provenance.may_be_real)
    refuse(lowering, "its inline PTX has a 32-bit address that may lie in more than one variable");
  return provenance.root;
}

static void read_access(struct lowering *lowering, const struct ptx_statement *statement,
                        const struct ptx_instruction *instruction, struct checked_access *access) {
  if (!ptx_shows_access(statement, instruction, &access->shown))
    return;
  LLVMValueRef address = statement->operands[access->shown.operand].input;
  struct provenance provenance = provenance_of(lowering, address);
  if (provenance.may_be_real)
    return;
  if (ir_is_pointer(address)) {
    access->pointer = address;
  } else if (integer_bits(LLVMTypeOf(address)) == 64) {
    access->pointer = as_pointer(lowering, address, space_named(instruction, provenance.spaces));
  } else {
    access->pointer = root_for_offset(lowering, provenance);
    access->offset = address;
  }
}

struct assembly_memory *assembly_memory_read(struct lowering *lowering,
                                             const struct ptx_statement *statement) {
  struct assembly_memory memory = {
      statement, must(arena_array(lowering->arena, statement->count + 1, sizeof *memory.accesses)),
      ptx_may_give_address(statement)};
  for (unsigned i = 0; memory.needs_real_inputs && i < statement->output_count; i++)
    if (llvm_is_pointer(statement->operands[i].type))
      refuse(lowering, "its inline PTX computes a pointer from an address");
  bool is_needed = memory.needs_real_inputs;
  for (unsigned i = 0; i < statement->count; i++) {
    if (!ptx_touches_memory(&statement->instructions[i]))
      continue;
    is_needed = true;
    read_access(lowering, statement, &statement->instructions[i], &memory.accesses[i]);
    if (!memory.accesses[i].pointer) {
      memory.needs_real_inputs = true;
      note_unchecked(lowering);
    }
  }
  return is_needed ? must(arena_copy(lowering->arena, &memory, sizeof memory)) : NULL;
}

static bool is_atomic(const struct ptx_instruction *instruction) {
  return ptx_is(instruction, "atom red") || ptx_has(instruction, "relaxed acquire release");
}

static uint32_t action_of(const struct ptx_instruction *instruction) {
  return ptx_is(instruction, "ld ldu") ? ACTION_READ
         : is_atomic(instruction)      ? ACTION_ATOMIC
                                       : ACTION_WRITE;
}

static LLVMTypeRef type_of(struct lowering *lowering, const struct checked_access *access) {
  return integer_type(lowering, access->shown.lane_bytes, access->shown.lanes);
}

/* What a store writes, if each lane is an input or a whole number. Otherwise NULL. */
static const char *stored_value(struct lowering *lowering, const struct ptx_statement *statement,
                                const struct ptx_instruction *store, LLVMTypeRef type) {
  const char *lanes[MAX_LANES] = {0};
  const char *at = strchr(store->rest, ']') + 1;
  for (unsigned i = 0; i < lanes_of(type) && i < MAX_LANES; i++) {
    at += strspn(at, " \t\n,{");
    char *end;
    uint64_t number = strtoull(at + (*at == '%'), &end, 0);
    const char *bits = format(lowering, "%" PRIu64 "UL", number);
    if (end <= at + (*at == '%') || !strchr(" \t\n,}", *end))
      return NULL;
    if (*at == '%') {
      if (number < statement->output_count || number >= statement->operand_count ||
          lanes_of(statement->operands[number].type) > 1)
        return NULL;
      const struct ptx_operand *operand = &statement->operands[number];
      bits = lane_bits(lowering, value_text(lowering, operand->input), operand->type, 0);
    }
    lanes[i] = format(lowering, "((%s)%s)", c_type(lowering, lane_type(type)), bits);
    at = end;
  }
  return join_lanes(lowering, type, lanes);
}

/* Instruments see a store before it is made only if its value is known. Any other is shown
 * afterwards, with what the memory then holds. */
static void announce(struct lowering *lowering, const struct assembly_memory *memory,
                     unsigned index, bool is_made) {
  const struct ptx_instruction *instruction = &memory->statement->instructions[index];
  struct checked_access *access = &memory->accesses[index];
  LLVMTypeRef type = type_of(lowering, access);
  if (is_atomic(instruction)) {
    enum atomic_use use = ptx_is(instruction, "ld") ? ATOMIC_ONLY_READS
                          : ptx_is(instruction, "st") || ptx_has(instruction, "exch")
                              ? ATOMIC_ONLY_REPLACES
                              : ATOMIC_UPDATES;
    for (unsigned lane = 0; lane < lanes_of(type); lane++)
      access_atomic(lowering, place_of_lane(lowering, access->place, type, lane), lane_type(type),
                    use);
  } else if (action_of(instruction) == ACTION_READ) {
    access_load(lowering, access->place, type, all_lanes(type));
  } else {
    const char *value = is_made ? place_load(lowering, access->place, type)
                                : stored_value(lowering, memory->statement, instruction, type);
    if (!value)
      return;
    access_announce_store(lowering, access->place, type,
                          let(lowering, c_type(lowering, type), value));
  }
  access->is_announced = true;
}

static void resolve(struct lowering *lowering, const struct ptx_instruction *instruction,
                    struct checked_access *access) {
  uint64_t bytes = (uint64_t)access->shown.lanes * access->shown.lane_bytes;
  const char *index = format(lowering, "%" PRId64 "L", access->shown.displacement);
  if (access->offset)
    index = format(lowering, "%s + %s", signed_text(lowering, access->offset), index);
  access->place = place_resolve(
      lowering,
      (struct reference){.pointer = access->pointer,
                         .index = access->offset || access->shown.displacement ? index : NULL,
                         .stride = 1,
                         .bytes = bytes,
                         .alignment = bytes,
                         .action = action_of(instruction)});
  if (bytes > FRAME_GRANULE && (access->place.space == IN_FRAME || access->place.space == ANYWHERE))
    refuse(lowering, "its inline PTX moves more than %d bytes of memory that may be private",
           FRAME_GRANULE);
}

const char *assembly_memory_before(struct lowering *lowering, struct assembly_memory *memory) {
  const char *guard = NULL;
  for (unsigned i = 0; memory && i < memory->statement->count; i++) {
    struct checked_access *access = &memory->accesses[i];
    if (!access->pointer)
      continue;
    span_open(lowering);
    resolve(lowering, &memory->statement->instructions[i], access);
    if (memory->statement->count == 1)
      announce(lowering, memory, i, false);
    if (access->place.guard)
      guard =
          guard ? format(lowering, "%s && %s", guard, access->place.guard) : access->place.guard;
  }
  return guard;
}

void assembly_memory_after(struct lowering *lowering, const struct assembly_memory *memory) {
  for (unsigned i = 0; memory && lowering->instrument_count && i < memory->statement->count; i++) {
    if (!memory->accesses[i].pointer || memory->accesses[i].is_announced)
      continue;
    span_open(lowering);
    announce(lowering, memory, i, true);
  }
}

const char *assembly_memory_address(struct lowering *lowering, const struct assembly_memory *memory,
                                    unsigned instruction) {
  if (!memory || !memory->accesses[instruction].pointer)
    return NULL;
  struct real_address address = real_address_of(lowering, memory->accesses[instruction].place);
  const char *local = address.local ? format(lowering, "GENERIC_ADDRESS(%s)", address.local) : NULL;
  const char *global = address.global ? format(lowering, "(ulong)(%s)", address.global) : NULL;
  if (local && global)
    return format(lowering, "%s ? %s : %s", address.is_local, local, global);
  return local ? local : global;
}

static const char *real_local_input(struct lowering *lowering, LLVMValueRef input,
                                    struct provenance provenance) {
  const char *value = value_text(lowering, input);
  LLVMValueRef root = lane_bytes(LLVMTypeOf(input)) < sizeof(uint64_t)
                          ? root_for_offset(lowering, provenance)
                          : NULL;
  if (root)
    value = format(lowering, "(%s + %s)", value_text(lowering, root), signed_text(lowering, input));
  emit(lowering, "#if !REAL_LOCAL_MEMORY\n"
                 "#error inline PTX needs local memory, for which this build has no room\n#endif");
  return format(lowering, "REAL_LOCAL_ADDRESS(%s, %s)", value,
                provenance.spaces & SPACE_BIT(SPACE_GENERIC) ? "GENERIC_ADDRESS" : "(ulong)");
}

const char *assembly_memory_input(struct lowering *lowering, const struct assembly_memory *memory,
                                  const struct ptx_operand *operand) {
  const char *value = value_text(lowering, operand->input);
  if (!memory || !memory->needs_real_inputs || is_real(operand->type))
    return value;
  struct provenance provenance = provenance_of(lowering, operand->input);
  unsigned spaces = provenance.spaces & ~SPACE_BIT(SPACE_GENERIC);
  uint32_t target = provenance.root ? target_of(lowering, provenance.root) : 0;
  if (target && object_at(lowering, target)->space == HD__OBJECT__SPACE__NOWHERE)
    refuse(lowering, "its inline PTX takes an image or a sampler");
  if (spaces == SPACE_BIT(SPACE_LOCAL))
    return real_local_input(lowering, operand->input, provenance);
  if (provenance.spaces && spaces != SPACE_BIT(SPACE_GLOBAL))
    refuse(lowering, "its inline PTX computes with an address that is neither global nor local");
  if (!spaces || lane_bytes(operand->type) < sizeof(uint64_t))
    return value;
  if (!ir_is_pointer(operand->input))
    value =
        let(lowering, "ulong", format(lowering, "pointer_at(objects, %s, 1, ACTION_READ)", value));
  return format(lowering, "REAL_GLOBAL_ADDRESS(%s)", value);
}
