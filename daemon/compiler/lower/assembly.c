#include "daemon/compiler/lower/assembly.h"

#include "daemon/compiler/lower/assembly_memory.h"
#include "daemon/compiler/lower/registers.h"
#include "daemon/compiler/lower/spans.h"
#include "daemon/compiler/lower/values.h"

#include <ctype.h>
#include <llvm-c/DebugInfo.h>
#include <stdlib.h>

enum { LOCAL_AND_GLOBAL_FENCE = 3 };

/* A statement as it is written. */
struct writer {
  struct lowering *lowering;
  const struct assembly *assembly;
  struct bytes text;
  const char **inputs; /* each with its constraint */
  size_t input_count;
  unsigned output_count;
};

static bool is_exchange(const struct ptx_instruction *instruction) {
  return ptx_has(instruction, "sync") &&
         (ptx_is(instruction, "shfl vote match redux elect") || ptx_has(instruction, "warp"));
}

static bool reads_carry(const struct ptx_instruction *instruction) {
  return ptx_is(instruction, "addc subc madc");
}

static bool sets_carry(const struct ptx_instruction *instruction) {
  return ptx_has(instruction, "cc");
}

static bool any_instruction(const struct ptx_statement *statement,
                            bool (*test)(const struct ptx_instruction *)) {
  for (unsigned i = 0; i < statement->count; i++)
    if (test(&statement->instructions[i]))
      return true;
  return false;
}

/* Whether it may read the flag that it finds, or leave that as the one to be saved. */
static bool needs_carry(const struct ptx_statement *statement) {
  for (unsigned i = 0; i < statement->count; i++) {
    const struct ptx_instruction *instruction = &statement->instructions[i];
    if (reads_carry(instruction) || sets_carry(instruction))
      return reads_carry(instruction) || instruction->is_conditional;
  }
  return false;
}

/* The statement's one instruction, if it has no other and always runs. */
static const struct ptx_instruction *lone_instruction(const struct ptx_statement *statement) {
  return statement->count == 1 && !statement->instructions->is_conditional ? statement->instructions
                                                                           : NULL;
}

/* A second operand would count the threads that take part. */
static bool is_barrier(const struct ptx_statement *statement) {
  const struct ptx_instruction *lone = lone_instruction(statement);
  return lone && ptx_is(lone, "bar barrier") && ptx_has(lone, "sync") && !is_exchange(lone) &&
         !strchr(lone->rest, ',');
}

static bool is_exit(const struct ptx_statement *statement) {
  return lone_instruction(statement) && ptx_is(statement->instructions, "exit");
}

static void replace_with_barrier(struct lowering *lowering, LLVMValueRef call) {
  static const char symbol[] = "_Z7barrierj";
  LLVMContextRef context = LLVMGetModuleContext(lowering->module);
  LLVMTypeRef integer = LLVMInt32TypeInContext(context);
  LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(context), &integer, 1, false);
  LLVMValueRef barrier = LLVMGetNamedFunction(lowering->module, symbol);
  LLVMValueRef flags = LLVMConstInt(integer, LOCAL_AND_GLOBAL_FENCE, false);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderBefore(builder, call);
  LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(call));
  LLVMBuildCall2(builder, type, barrier ? barrier : LLVMAddFunction(lowering->module, symbol, type),
                 &flags, 1, "");
  LLVMDisposeBuilder(builder);
  LLVMInstructionEraseFromParent(call);
}

/* A thread cannot stop within a statement, and a stop would lose a copy that is under way. */
static void refuse_waiting_and_leaving(struct lowering *lowering,
                                       const struct ptx_statement *statement) {
  for (unsigned i = 0; i < statement->count; i++) {
    const struct ptx_instruction *instruction = &statement->instructions[i];
    if (ptx_is(instruction, "bar barrier") && !is_exchange(instruction))
      refuse(lowering, "its inline PTX has %s for part of a group, or among other instructions",
             instruction->opcode);
    else if (ptx_is(instruction, "exit") && !is_exit(statement))
      refuse(lowering, "its inline PTX has exit with a condition, or among other instructions");
    else if (ptx_is(instruction, "ret call mbarrier cp wgmma"))
      refuse(lowering, "its inline PTX has %s", instruction->opcode);
  }
}

/* The value of a variable that is only ever given one, as an inlined function's parameter is. */
static LLVMValueRef only_value(LLVMValueRef variable) {
  LLVMValueRef value = NULL;
  for (LLVMUseRef use = LLVMGetFirstUse(variable); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsALoadInst(user))
      continue;
    if (value || !LLVMIsAStoreInst(user))
      return NULL;
    value = LLVMGetOperand(user, 0);
  }
  return value;
}

/* A driver finds the constant for an immediate operand when it has inlined and optimised. */
static void fold_immediates(const struct ptx_statement *statement, LLVMValueRef call) {
  enum { MOST_COPIES = 64 };
  for (unsigned i = statement->output_count; i < statement->operand_count; i++) {
    const struct ptx_operand *operand = &statement->operands[i];
    LLVMValueRef value = matches(operand->constraint, "n i") ? operand->input : NULL;
    for (unsigned copies = 0; copies < MOST_COPIES && LLVMIsALoadInst(value); copies++)
      value =
          LLVMIsAAllocaInst(LLVMGetOperand(value, 0)) ? only_value(LLVMGetOperand(value, 0)) : NULL;
    if (LLVMIsAConstantInt(value) && LLVMTypeOf(value) == operand->type)
      LLVMSetOperand(call, i - statement->output_count, value);
  }
}

/* Returns whether the lanes of a warp exchange values in it. */
static bool read_statement(struct lowering *lowering, LLVMValueRef call) {
  struct ptx_statement statement = ptx_read(lowering->arena, call);
  if (!strstr(lowering->request->extensions, "cl_nv_"))
    refuse(lowering, "it has inline assembly that is not NVIDIA's PTX");
  else if (statement.flaw)
    refuse(lowering, "its inline PTX %s", statement.flaw);
  if (lowering->refusal)
    return false;
  if (is_barrier(&statement) && !statement.output_count) {
    replace_with_barrier(lowering, call);
    return false;
  }
  refuse_waiting_and_leaving(lowering, &statement);
  fold_immediates(&statement, call);
  struct assembly *assembly = must(arena_alloc(lowering->arena, sizeof *assembly));
  assembly->statement = ptx_read(lowering->arena, call);
  assembly->memory = assembly_memory_read(lowering, &assembly->statement);
  facts_of(lowering, call)->assembly = assembly;
  return any_instruction(&statement, is_exchange);
}

void read_assembly(struct lowering *lowering) {
  bool exchanges = false;
  for (LLVMValueRef at = first_instruction(lowering), next; at && !lowering->refusal; at = next) {
    next = next_instruction(lowering, at);
    lowering->at = at;
    if (builtin_called(at)->lowering == LOWER_ASSEMBLY)
      exchanges |= read_statement(lowering, at);
  }
  if (exchanges)
    text_add(&lowering->preamble, "#define PTX_EXCHANGES 1\n");
}

void add_carry(struct lowering *lowering) {
  struct live_value *carry = NULL;
  FOR_EACH_INSTRUCTION (at, lowering) {
    const struct assembly *assembly = facts_of(lowering, at)->assembly;
    if (!carry && assembly && needs_carry(&assembly->statement))
      carry = add_counter(lowering, lowering->function_count == 1 ? *lowering->functions : NULL);
  }
  if (carry)
    FOR_EACH_INSTRUCTION (at, lowering)
      if (facts_of(lowering, at)->assembly)
        facts_of(lowering, at)->assembly->carry = carry;
}

/* Returns the text by which the statement names the input. */
static const char *add_input(struct writer *writer, const char *constraint, const char *value) {
  struct lowering *lowering = writer->lowering;
  const char *input = format(lowering, "\"%s\"(%s)", constraint, value);
  size_t i = 0;
  while (i < writer->input_count && !equal(writer->inputs[i], input))
    i++;
  if (i == writer->input_count)
    APPEND(lowering->arena, writer->inputs, writer->input_count, input);
  return format(lowering, "%%%zu", writer->output_count + i);
}

static const char *input_text(const struct writer *writer, unsigned number) {
  struct lowering *lowering = writer->lowering;
  const struct assembly *assembly = writer->assembly;
  const struct ptx_operand *operand = &assembly->statement.operands[number];
  return format(lowering, "(%s)%s", c_type(lowering, operand->type),
                assembly_memory_input(lowering, assembly->memory, operand));
}

/* An immediate that is not constant here goes in a register, as most instructions allow. */
static const char *input_constraint(const struct ptx_operand *operand) {
  if (!matches(operand->constraint, "n i"))
    return operand->constraint;
  bool is_wide = lane_bytes(operand->type) == sizeof(uint64_t);
  return is_real(operand->type) ? (is_wide ? "d" : "f") : (is_wide ? "l" : "r");
}

/* These two add what begins at a percent sign, and return its end. */
static const char *add_operand(struct writer *writer, const char *at) {
  const struct ptx_statement *statement = &writer->assembly->statement;
  char *end;
  unsigned number = (unsigned)strtoul(at + 1, &end, 10);
  if (number >= statement->operand_count)
    refuse(writer->lowering, "its inline PTX has no operand %u", number);
  else if (number < statement->output_count)
    text_format(&writer->text, "%%%u", number);
  else
    text_add(&writer->text, add_input(writer, input_constraint(&statement->operands[number]),
                                      input_text(writer, number)));
  return end;
}

static const char *add_register(struct writer *writer, const char *at, bool is_narrow) {
  static const struct {
    const char *name;
    const char *macro;
  } coordinates[] = {{"%%tid.", "LOCAL_ID"},
                     {"%%ntid.", "LOCAL_SIZE"},
                     {"%%ctaid.", "GROUP_ID"},
                     {"%%nctaid.", "GROUP_COUNT"}};
  struct lowering *lowering = writer->lowering;
  for (size_t i = 0; i < COUNT(coordinates); i++) {
    const char *axis = text_after(at, coordinates[i].name);
    if (!axis || *axis < 'x' || *axis > 'z')
      continue;
    text_add(&writer->text, add_input(writer, is_narrow ? "h" : "r",
                                      format(lowering, "(%s)%s(%d)", is_narrow ? "ushort" : "uint",
                                             coordinates[i].macro, *axis - 'x')));
    return axis + 1;
  }
  const char *name = text_slice(lowering->arena, at + 2, strcspn(at + 2, " \t\n,.}"));
  if (matches(name, "tid ntid ctaid nctaid envreg* cluster* ncluster*"))
    refuse(lowering, "its inline PTX reads %%%s, which describes another grid here", name);
  text_append(&writer->text, at, 2);
  return at + 2;
}

static void add_piece(struct writer *writer, const char *at, const char *end, bool is_narrow) {
  while (at < end) {
    if (*at == '%' && isdigit((unsigned char)at[1]))
      at = add_operand(writer, at);
    else if (starts_with(at, "%%"))
      at = add_register(writer, at, is_narrow);
    else
      text_append(&writer->text, at++, 1);
  }
}

static void add_text(struct writer *writer, const char *text, bool is_narrow) {
  add_piece(writer, text, text + strlen(text), is_narrow);
}

/* The mask of lanes is the last operand. */
static void add_exchange(struct writer *writer, const struct ptx_instruction *instruction,
                         const char *lanes) {
  const char *comma = strrchr(instruction->rest, ',');
  const char *mask = comma ? comma + 1 : instruction->rest;
  const char *predicate = instruction->lead + strcspn(instruction->lead, "@");
  add_piece(writer, instruction->lead, predicate, false);
  text_format(&writer->text, "and.b32 heddle_t, %s,", add_input(writer, "r", lanes));
  add_text(writer, mask, false);
  text_add(&writer->text, "; ");
  add_text(writer, predicate, false);
  text_add(&writer->text, instruction->opcode);
  add_piece(writer, instruction->rest, mask, false);
  text_add(&writer->text, " heddle_t;");
}

/* A generic address serves every space, wherever the runtime has put the memory. */
static void add_checked_access(struct writer *writer, const struct ptx_instruction *instruction,
                               const char *address) {
  add_text(writer, instruction->lead, false);
  for (const char *part = instruction->opcode; *part;) {
    const char *word = text_slice(writer->lowering->arena, part, 1 + strcspn(part + 1, "."));
    text_add(&writer->text, matches(word, ".shared* .local .const") ? "" : word);
    part += strlen(word);
  }
  const char *bracket = strchr(instruction->rest, '[');
  add_piece(writer, instruction->rest, bracket + 1, false);
  text_add(&writer->text, add_input(writer, "l", address));
  add_text(writer, strchr(bracket, ']'), false);
  text_add(&writer->text, ";");
}

static void add_instructions(struct writer *writer) {
  struct lowering *lowering = writer->lowering;
  const struct ptx_statement *statement = &writer->assembly->statement;
  const char *lanes = NULL;
  for (unsigned i = 0; i < statement->count; i++) {
    const struct ptx_instruction *instruction = &statement->instructions[i];
    const char *address = assembly_memory_address(lowering, writer->assembly->memory, i);
    if (is_exchange(instruction)) {
      lanes = lanes ? lanes : let(lowering, "uint", "RUNNING_LANES");
      add_exchange(writer, instruction, lanes);
    } else if (address) {
      add_checked_access(writer, instruction, address);
    } else if (ptx_is_prefetch(instruction)) {
      add_piece(writer, instruction->lead, instruction->lead + strcspn(instruction->lead, "@"),
                false);
    } else {
      add_text(writer, instruction->lead, false);
      text_add(&writer->text, instruction->opcode);
      add_text(writer, instruction->rest, ptx_has(instruction, "u16 s16 b16"));
      text_add(&writer->text, ";");
    }
  }
  add_text(writer, statement->tail, false);
}

/* Adding all ones carries unless the saved flag is 0. */
static const char *statement_text(struct writer *writer, bool saves_carry) {
  struct lowering *lowering = writer->lowering;
  const struct assembly *assembly = writer->assembly;
  bool restores_carry = needs_carry(&assembly->statement);
  bool is_wrapped =
      restores_carry || saves_carry || any_instruction(&assembly->statement, is_exchange);
  text_add(&writer->text, is_wrapped ? "{ .reg .b32 heddle_t; " : "");
  if (restores_carry)
    text_format(
        &writer->text, "add.cc.u32 heddle_t, %s, 0xffffffff; ",
        add_input(writer, "r", live_load(lowering, assembly->carry, assembly->carry->type)));
  text_add(&writer->text, "{");
  add_instructions(writer);
  text_add(&writer->text, "}");
  if (saves_carry)
    text_format(&writer->text, " addc.u32 %%%u, 0, 0;", assembly->statement.output_count);
  text_add(&writer->text, is_wrapped ? " }" : "");
  return text_finish(&writer->text, lowering->arena);
}

/* `outputs` has a variable for each, and then one for the carry if that is saved. */
static void write_statement(struct writer *writer, const char *const *outputs) {
  const struct ptx_statement *statement = &writer->assembly->statement;
  const char *text = statement_text(writer, writer->output_count > statement->output_count);
  bool touches_memory = any_instruction(statement, ptx_touches_memory);
  struct bytes *body = &writer->lowering->body;
  text_format(body, "__asm__%s(",
              statement->is_volatile || touches_memory || any_instruction(statement, is_exchange)
                  ? " volatile"
                  : "");
  text_add_quoted(body, text);
  text_add(body, " :");
  for (unsigned i = 0; i < writer->output_count; i++) {
    const struct ptx_operand *own = i < statement->output_count ? &statement->operands[i] : NULL;
    text_format(body, "%s \"%c%s\"(%s)", i ? "," : "", own && own->input ? '+' : '=',
                own ? own->constraint : "r", outputs[i]);
  }
  text_add(body, " :");
  for (size_t i = 0; i < writer->input_count; i++)
    text_format(body, "%s %s", i ? "," : "", writer->inputs[i]);
  text_add(body, statement->clobbers_memory || touches_memory ? " : \"memory\");\n" : ");\n");
}

const char *write_assembly(struct lowering *lowering, LLVMValueRef call) {
  const struct assembly *assembly = facts_of(lowering, call)->assembly;
  const struct ptx_statement *statement = &assembly->statement;
  unsigned count = statement->output_count;
  bool saves_carry = assembly->carry && any_instruction(statement, sets_carry);
  struct writer writer = {lowering, assembly, .output_count = count + saves_carry};
  const char *guard = assembly_memory_before(lowering, assembly->memory);
  span_close(lowering);

  const char **outputs = must(arena_array(lowering->arena, count + 1, sizeof *outputs));
  for (unsigned i = 0; i < count; i++)
    outputs[i] = let(lowering, c_type(lowering, statement->operands[i].type),
                     statement->operands[i].input ? input_text(&writer, i) : "0");
  if (saves_carry)
    outputs[count] = let(lowering, "uint", "0");
  if (guard)
    emit(lowering, "if (%s) {", guard);
  if (is_exit(statement))
    emit(lowering, "LEAVE(0, WORD_COMPLETED);");
  else
    write_statement(&writer, outputs);
  if (guard)
    emit(lowering, "}");
  if (saves_carry)
    live_store(lowering, assembly->carry, assembly->carry->type, outputs[count]);
  assembly_memory_after(lowering, assembly->memory);

  for (unsigned i = 0; count > 1 && i < count; i++)
    define_member(lowering, call, i, outputs[i]);
  return count == 1 ? outputs[0] : NULL;
}
