#include "daemon/compiler/ir/ptx.h"

#include "proto/base/alloc.h"
#include "proto/base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>

#define SPACES " \t\r\n"
#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static const char *skip_spaces(const char *at) {
  return at + strspn(at, SPACES);
}

/* Reads the next string of printed IR, in which an odd byte is a backslash and two hex digits. */
static char *read_string(struct arena *arena, const char **at) {
  struct bytes text = {0};
  const char *next = strchr(*at, '"') + 1;
  while (*next != '"') {
    char byte = *next++;
    if (byte == '\\' && *next == '\\') {
      next++;
    } else if (byte == '\\') {
      byte = (char)strtoul((char[]){next[0], next[1], '\0'}, NULL, 16);
      next += 2;
    }
    text_append(&text, &byte, 1);
  }
  *at = next + 1;
  return text_finish(&text, arena);
}

static void add_output(struct ptx_statement *statement, LLVMValueRef call, char *constraint) {
  unsigned number = statement->operand_count++;
  LLVMTypeRef type = LLVMTypeOf(call);
  char *letters = constraint + (*constraint == '&');
  if (*letters && equal(letters + 1, "r")) /* see frontend/constraints.h */
    letters[1] = '\0';
  if (LLVMGetTypeKind(type) == LLVMStructTypeKind)
    type = LLVMStructGetTypeAtIndex(type, number);
  statement->operands[number] = (struct ptx_operand){constraint, type, NULL, number};
  statement->output_count++;
}

static void add_input(struct ptx_statement *statement, LLVMValueRef call, const char *constraint) {
  unsigned number = statement->operand_count++;
  LLVMValueRef value = LLVMGetOperand(call, number - statement->output_count);
  struct ptx_operand operand = {constraint, LLVMTypeOf(value), value, number};
  unsigned long tie = strtoul(constraint, NULL, 10);
  if (isdigit((unsigned char)*constraint) && tie < statement->output_count) {
    statement->operands[tie].input = value;
    operand = (struct ptx_operand){"", operand.type, NULL, (unsigned)tie};
  }
  statement->operands[number] = operand;
}

static void read_constraints(struct arena *arena, struct ptx_statement *statement,
                             LLVMValueRef call, char *list) {
  if (strchr(list, '*')) {
    statement->flaw = "has an operand that lies in memory";
    return;
  }
  statement->operands = must(arena_array(arena, strlen(list) + 1, sizeof *statement->operands));
  char *rest;
  for (char *each = strtok_r(list, ",", &rest); each; each = strtok_r(NULL, ",", &rest)) {
    if (*each == '~')
      statement->clobbers_memory |= equal(each, "~{memory}");
    else if (*each == '=')
      add_output(statement, call, each + 1);
    else
      add_input(statement, call, each);
  }
}

static void add_operand(struct bytes *text, const struct ptx_operand *operand) {
  if (matches(operand->constraint, "n i") && LLVMIsAConstantInt(operand->input))
    text_format(text, "%lld", LLVMConstIntGetSExtValue(operand->input));
  else
    text_format(text, "%%%u", operand->alias);
}

/* Adds what follows a dollar sign in LLVM's form of the text, and returns its end. */
static const char *add_escape(struct bytes *text, struct ptx_statement *statement, const char *at) {
  if (*at == '$') {
    text_add(text, "$");
    return at + 1;
  }
  if (starts_with(at, "{:uid}")) {
    text_add(text, "%=");
    return text_after(at, "{:uid}");
  }
  char *end;
  unsigned long number = strtoul(at, &end, 10);
  if (end != at && number < statement->operand_count)
    add_operand(text, &statement->operands[number]);
  else
    statement->flaw = "has an operand with a modifier";
  return end;
}

/* Undoes what clang has done to the text, and drops its comments. */
static const char *source_form(struct arena *arena, struct ptx_statement *statement,
                               const char *at) {
  struct bytes text = {0};
  while (*at) {
    if (starts_with(at, "//")) {
      at += strcspn(at, "\n");
    } else if (starts_with(at, "/*") && strstr(at + 2, "*/")) {
      text_add(&text, " ");
      at = strstr(at + 2, "*/") + 2;
    } else if (*at == '$') {
      at = add_escape(&text, statement, at + 1);
    } else {
      text_add(&text, *at == '%' ? "%" : "");
      text_append(&text, at++, 1);
    }
  }
  return text_finish(&text, arena);
}

/* Returns where the next opcode begins. `depth` counts the open braces. */
static const char *skip_lead(const char *at, int *depth) {
  for (;;) {
    at = skip_spaces(at);
    const char *word_end = at + strspn(at, WORD "$%=");
    if (*at == '{' || *at == '}')
      *depth += *at++ == '{' ? 1 : -1;
    else if (*at == '@')
      at += 1 + strspn(at + 1, WORD "$%=!");
    else if (*skip_spaces(word_end) == ':')
      at = skip_spaces(word_end) + 1;
    else
      return at;
  }
}

static void read_instructions(struct arena *arena, struct ptx_statement *statement,
                              const char *at) {
  size_t most = 1;
  for (const char *end = at; (end = strchr(end, ';')); end++)
    most++;
  statement->instructions = must(arena_array(arena, most, sizeof *statement->instructions));
  int depth = 0;
  bool has_branched = false;
  bool only_declares = true;
  const char *opcode;
  for (const char *end; (end = strchr(opcode = skip_lead(at, &depth), ';')); at = end + 1) {
    const char *rest = opcode + strspn(opcode, WORD ".:");
    struct ptx_instruction *instruction = &statement->instructions[statement->count++];
    instruction->lead = text_slice(arena, at, (size_t)(opcode - at));
    instruction->opcode = text_slice(arena, opcode, (size_t)(rest - opcode));
    instruction->rest = text_slice(arena, rest, (size_t)(end - rest));
    instruction->is_conditional = has_branched || strchr(instruction->lead, '@');
    has_branched |= ptx_is(instruction, "bra brx");
    only_declares &= starts_with(opcode, ".reg");
  }
  statement->tail = at;
  if (depth || *opcode || (statement->count && only_declares))
    statement->flaw = "shares registers or braces with another statement";
}

/* LLVM-C has calls for the parts of inline assembly only from version 18, so this reads its print:
 *
 *   ptr asm sideeffect "mov.u32 $0, %laneid;", "=r" */
struct ptx_statement ptx_read(struct arena *arena, LLVMValueRef call) {
  struct ptx_statement statement = {0};
  char *printed = LLVMPrintValueToString(LLVMGetCalledValue(call));
  const char *at = printed;
  statement.is_volatile = memmem(at, strcspn(at, "\""), "sideeffect", strlen("sideeffect"));
  const char *text = read_string(arena, &at);
  read_constraints(arena, &statement, call, read_string(arena, &at));
  LLVMDisposeMessage(printed);
  if (!statement.flaw)
    read_instructions(arena, &statement, source_form(arena, &statement, text));
  return statement;
}

static bool part_matches(const char *part, const char *patterns) {
  AUTO_FREE char *word = xstrndup(part, strcspn(part, "."));
  return matches(word, patterns);
}

bool ptx_is(const struct ptx_instruction *instruction, const char *names) {
  return part_matches(instruction->opcode, names);
}

bool ptx_has(const struct ptx_instruction *instruction, const char *modifiers) {
  for (const char *dot = instruction->opcode; (dot = strchr(dot, '.')); dot++)
    if (part_matches(dot + 1, modifiers))
      return true;
  return false;
}

/* Reads modifiers such as v4, u32 and bf16x2. */
static bool read_size(const char *opcode, struct ptx_access *access) {
  access->lanes = 1;
  access->lane_bytes = 0;
  for (const char *dot = opcode; (dot = strchr(dot, '.')); dot++) {
    const char *digits = dot + 1 + strspn(dot + 1, "bsufv");
    char *end;
    unsigned number = (unsigned)strtoul(digits, &end, 10);
    if (number && dot[1] == 'v')
      access->lanes = number;
    else if (number)
      access->lane_bytes = number / 8 * (starts_with(end, "x2") ? 2 : 1);
  }
  return access->lanes <= 8 && powerof2(access->lanes) && access->lane_bytes &&
         access->lane_bytes <= sizeof(uint64_t) && powerof2(access->lane_bytes);
}

/* Reads what follows the bracket of [%1] or [%1 + 16]. */
static bool read_address(const char *at, struct ptx_access *access) {
  at = skip_spaces(at);
  if (*at != '%' || !isdigit((unsigned char)at[1]))
    return false;
  char *end;
  access->operand = (unsigned)strtoul(at + 1, &end, 10);
  at = skip_spaces(end);
  access->displacement = strtoll(at + (*at == '+'), &end, 0);
  return *skip_spaces(end) == ']';
}

bool ptx_shows_access(const struct ptx_statement *statement,
                      const struct ptx_instruction *instruction, struct ptx_access *access) {
  const char *bracket = strchr(instruction->rest, '[');
  return bracket && ptx_is(instruction, "ld ldu st atom red") &&
         !ptx_has(instruction, "async bulk param") && !instruction->is_conditional &&
         read_size(instruction->opcode, access) && read_address(bracket + 1, access) &&
         access->operand >= statement->output_count && access->operand < statement->operand_count &&
         statement->operands[access->operand].input;
}

bool ptx_is_prefetch(const struct ptx_instruction *instruction) {
  return ptx_is(instruction, "prefetch prefetchu");
}

bool ptx_touches_memory(const struct ptx_instruction *instruction) {
  return *instruction->opcode != '.' && strchr(instruction->rest, '[') &&
         !ptx_is_prefetch(instruction);
}

bool ptx_may_give_address(const struct ptx_statement *statement) {
  bool updates_operand = false;
  for (unsigned i = 0; i < statement->output_count; i++)
    updates_operand |= statement->operands[i].input != NULL;
  for (unsigned i = 0; i < statement->count; i++) {
    const struct ptx_instruction *instruction = &statement->instructions[i];
    struct ptx_access access;
    if (ptx_is(instruction, "cvta isspacep") ||
        (updates_operand && ptx_touches_memory(instruction) &&
         !ptx_shows_access(statement, instruction, &access)))
      return true;
  }
  return false;
}
