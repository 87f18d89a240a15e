#include "daemon/compiler/lower/points.h"

#include "daemon/compiler/lower/lines.h"

#include <llvm-c/DebugInfo.h>

/* Its argument is the kind of point. */
#define POINT_MARKER MARKER_PREFIX "point"

enum { UNREACHED = 0, SEVERAL_LINES = INT32_MAX };

struct block {
  unsigned number;
  unsigned entry_line; /* of the statement that has run last */
  unsigned last_line;  /* 0 if it has no code of its own */
  unsigned statements; /* marked in earlier blocks */
  bool burns_fuel;
};

struct marking {
  struct lowering *lowering;
  const struct table *lines;
  struct table blocks;
  LLVMContextRef context;
  LLVMValueRef function;
  unsigned statements;
};

bool is_point(LLVMValueRef instruction, Hd__Point__Kind *kind) {
  if (equal(ir_callee_name(instruction), POINT_MARKER)) {
    *kind = (Hd__Point__Kind)LLVMConstIntGetZExtValue(LLVMGetOperand(instruction, 0));
    return true;
  }
  *kind = ir_defined_callee(instruction) ? HD__POINT__KIND__CALL : HD__POINT__KIND__BARRIER;
  return ir_defined_callee(instruction) || builtin_called(instruction)->lowering == LOWER_BARRIER;
}

static LLVMValueRef kind_operand(LLVMValueRef within, Hd__Point__Kind kind) {
  return LLVMConstInt(LLVMInt32TypeInContext(LLVMGetTypeContext(LLVMTypeOf(within))), kind, false);
}

void point_change_kind(LLVMValueRef marker, Hd__Point__Kind kind) {
  LLVMSetOperand(marker, 0, kind_operand(marker, kind));
}

void point_plant(struct lowering *lowering, LLVMValueRef before, LLVMMetadataRef location,
                 Hd__Point__Kind kind) {
  LLVMValueRef marker = LLVMGetNamedFunction(lowering->module, POINT_MARKER);
  LLVMValueRef argument = kind_operand(before, kind);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(lowering->module));
  LLVMPositionBuilderBefore(builder, before);
  LLVMSetCurrentDebugLocation2(builder, location);
  LLVMBuildCall2(builder, LLVMGlobalGetValueType(marker), marker, &argument, 1, "");
  LLVMDisposeBuilder(builder);
}

/* The first line of an instruction's statement, or 0 if it says nothing of where the thread is. */
static unsigned line_of(const struct marking *marking, LLVMValueRef instruction) {
  bool plain_branch = LLVMIsABranchInst(instruction) && !LLVMIsConditional(instruction);
  if (LLVMIsAPHINode(instruction) || builtin_called(instruction)->is_implicit ||
      (plain_branch && !lines_jump(marking->lines, instruction)))
    return 0;
  return lines_statement(marking->lines, instruction);
}

static void mark(struct marking *marking, LLVMValueRef before, LLVMValueRef located,
                 Hd__Point__Kind kind) {
  LLVMMetadataRef location = LLVMInstructionGetDebugLoc(located);
  LLVMMetadataRef subprogram = LLVMGetSubprogram(marking->function);
  unsigned line = lines_statement(marking->lines, located);
  point_plant(marking->lowering, before,
              LLVMDIBuilderCreateDebugLocation(
                  marking->context, line ? line : LLVMDISubprogramGetLine(subprogram), 0,
                  line ? LLVMDILocationGetScope(location) : subprogram, NULL),
              kind);
  marking->statements += kind == HD__POINT__KIND__STATEMENT;
}

/* A statement's own variables are not in scope until it has run, so its point goes before their
 * declarations. Returns the instruction before which it goes. */
static LLVMValueRef before_declarations(const struct marking *marking, LLVMValueRef first,
                                        unsigned line) {
  for (LLVMValueRef previous; (previous = LLVMGetPreviousInstruction(first)); first = previous)
    if (!llvm_is_declaration(previous) || lines_statement(marking->lines, previous) != line ||
        debug_is_parameter(LLVMGetOperand(previous, 1)))
      break;
  return first;
}

static void pass_line_on(struct marking *marking, LLVMBasicBlockRef block, unsigned line) {
  LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
  for (unsigned i = 0; line != UNREACHED && i < LLVMGetNumSuccessors(end); i++) {
    struct block *next = table_at(&marking->blocks, LLVMGetSuccessor(end, i));
    next->entry_line =
        next->entry_line == UNREACHED || next->entry_line == line ? line : SEVERAL_LINES;
  }
}

static void mark_statements(struct marking *marking, LLVMBasicBlockRef block) {
  struct block *known = table_at(&marking->blocks, block);
  unsigned current = known->entry_line;
  known->statements = marking->statements;
  LLVMValueRef call = NULL;
  for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
    unsigned line = line_of(marking, at);
    if (line && line != current)
      mark(marking, before_declarations(marking, at, line), at, HD__POINT__KIND__STATEMENT);
    else if (call && (line || LLVMIsATerminatorInst(at)))
      mark(marking, LLVMGetNextInstruction(call), call, HD__POINT__KIND__RETURNED);
    current = line ? line : current;
    call = ir_defined_callee(at) ? at : line ? NULL : call;
  }
  if (!known->last_line)
    pass_line_on(marking, block, current);
}

static void mark_loop(struct marking *marking, LLVMBasicBlockRef head, bool has_statement) {
  LLVMValueRef first = LLVMGetFirstInstruction(head);
  while (LLVMIsAPHINode(first))
    first = LLVMGetNextInstruction(first);
  LLVMValueRef located = first;
  while (!line_of(marking, located) && !LLVMIsATerminatorInst(located))
    located = LLVMGetNextInstruction(located);
  mark(marking, first, located, HD__POINT__KIND__LOOP);
  if (!has_statement)
    mark(marking, first, located, HD__POINT__KIND__STATEMENT);
}

static void mark_back_edges(struct marking *marking, LLVMBasicBlockRef block) {
  const struct block *source = table_at(&marking->blocks, block);
  LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
  for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++) {
    struct block *target = table_at(&marking->blocks, LLVMGetSuccessor(end, i));
    if (target->number > source->number || target->burns_fuel)
      continue;
    target->burns_fuel = true;
    mark_loop(marking, LLVMGetSuccessor(end, i), marking->statements > target->statements);
  }
}

static void mark_function(struct marking *marking) {
  unsigned count = 0;
  FOR_EACH_BLOCK (block, marking->function) {
    struct block *known = table_at(&marking->blocks, block);
    known->number = count++;
    for (LLVMValueRef at = LLVMGetLastInstruction(block); at && !known->last_line;
         at = LLVMGetPreviousInstruction(at))
      known->last_line = line_of(marking, at);
    pass_line_on(marking, block, known->last_line);
  }
  FOR_EACH_BLOCK (block, marking->function) {
    mark_statements(marking, block);
    mark_back_edges(marking, block);
  }
}

void mark_points(struct lowering *lowering) {
  LLVMContextRef context = LLVMGetModuleContext(lowering->module);
  LLVMTypeRef kind = LLVMInt32TypeInContext(context);
  struct marking marking = {
      .lowering = lowering,
      .lines = &lowering->lines,
      .blocks.record_size = sizeof(struct block),
      .context = context,
  };
  LLVMAddFunction(lowering->module, POINT_MARKER,
                  LLVMFunctionType(LLVMVoidTypeInContext(context), &kind, 1, false));
  for (marking.function = LLVMGetFirstFunction(lowering->module); marking.function;
       marking.function = LLVMGetNextFunction(marking.function))
    if (!LLVMIsDeclaration(marking.function) && LLVMGetSubprogram(marking.function))
      mark_function(&marking);
  table_free(&marking.blocks);
}
