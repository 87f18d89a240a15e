#include "daemon/compiler/lower/functions.h"

#include "daemon/compiler/ir/simplify.h"
#include "daemon/compiler/lower/c_types.h"

#include <llvm-c/DebugInfo.h>
#include <sys/param.h>

/* A thread's word holds the level down to which it steps, and each call takes two levels. */
enum { MAX_CALL_DEPTH = WORD_LEVEL_MAX / 2 };

/* In unoptimised instructions, of which a statement has about eight. */
enum {
  ORDINARY_KERNEL = 6000, /* with all calls inlined */
  BIG_FUNCTION = 1500,
  SMALL_FUNCTION = 24, /* a call would be hardly smaller */
  MOST_COPIED = 1000,  /* by inlining one function at all its calls */
  MAX_INSTRUCTIONS = 1000000,
};

struct callee {
  LLVMValueRef function;
  bool open;
  unsigned height;    /* how deep its calls nest, counting itself; 0 until it has been visited */
  uint64_t calls;     /* places that call it */
  uint64_t full_size; /* with every call inlined, or a number past the limit */
  uint64_t size;      /* with the calls inlined that will be */
  bool uses_handles;  /* it, or something that it calls, takes an image or a sampler */
  bool kept;
};

struct call_graph {
  struct table callees;
  struct callee **order; /* each function comes after those that it calls */
  size_t count;
};

void isolate_kernel(struct lowering *lowering) {
  for (LLVMValueRef function = LLVMGetFirstFunction(lowering->module); function;
       function = LLVMGetNextFunction(function))
    if (!LLVMIsDeclaration(function))
      LLVMSetLinkage(function,
                     function == lowering->kernel ? LLVMExternalLinkage : LLVMInternalLinkage);
  run_passes(lowering->module, "globaldce");
}

static bool takes_handle(LLVMValueRef instruction) {
  const char *symbol = ir_callee_name(instruction);
  return strstr(symbol, "ocl_image") || strstr(symbol, "ocl_sampler") ||
         builtin_called(instruction)->lowering == LOWER_SAMPLER;
}

static struct callee *visit(struct lowering *lowering, struct call_graph *graph,
                            LLVMValueRef function, unsigned depth) {
  struct callee *own = table_at(&graph->callees, function);
  own->calls++;
  if (own->open)
    refuse(lowering, "%s is called recursively", plain_name(lowering, ir_name(function)));
  if (depth + own->height > MAX_CALL_DEPTH)
    refuse(lowering, "calls nest more than %d deep", MAX_CALL_DEPTH);
  if (!LLVMGetSubprogram(function))
    refuse(lowering, "%s is marked 'nodebug'", plain_name(lowering, ir_name(function)));
  if (lowering->refusal || own->height)
    return own;
  own->function = function;
  own->open = true;
  unsigned highest = 0;
  for (LLVMValueRef at = ir_first(function); at; at = ir_next(at)) {
    lowering->at = at;
    const struct callee *called =
        ir_defined_callee(at) ? visit(lowering, graph, ir_defined_callee(at), depth + 1) : NULL;
    highest = MAX(highest, called ? called->height : 0);
    own->full_size = MIN(own->full_size + (called ? called->full_size : 1), MAX_INSTRUCTIONS);
    own->uses_handles |= called ? called->uses_handles : takes_handle(at);
  }
  own->open = false;
  own->height = highest + 1;
  APPEND(lowering->arena, graph->order, graph->count, own);
  return own;
}

/* An image or a sampler can be named only as the kernel's own parameter. */
static bool can_be_kept(const struct callee *callee) {
  LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(callee->function));
  bool can =
      !callee->uses_handles && (LLVMGetTypeKind(result) == LLVMVoidTypeKind || is_c_type(result));
  for (unsigned i = 0; i < LLVMCountParams(callee->function); i++)
    can &= is_c_type(LLVMTypeOf(LLVMGetParam(callee->function, i)));
  return can;
}

static bool is_worth_keeping(const struct callee *callee) {
  return callee->size > BIG_FUNCTION ||
         (callee->size > SMALL_FUNCTION && callee->size * (callee->calls - 1) > MOST_COPIED);
}

/* Returns the size of all that will be left. */
static uint64_t choose_kept(const struct call_graph *graph) {
  const struct callee *kernel = graph->order[graph->count - 1];
  uint64_t total = 0;
  for (size_t i = 0; i < graph->count; i++) {
    struct callee *own = graph->order[i];
    for (LLVMValueRef at = ir_first(own->function); at; at = ir_next(at)) {
      const struct callee *called =
          ir_defined_callee(at) ? table_find(&graph->callees, ir_defined_callee(at)) : NULL;
      own->size = MIN(own->size + (called && !called->kept ? called->size : 1), MAX_INSTRUCTIONS);
    }
    own->kept = own == kernel ||
                (kernel->full_size > ORDINARY_KERNEL && can_be_kept(own) && is_worth_keeping(own));
    total += own->kept ? own->size : 0;
  }
  return total;
}

/* A parameter becomes an instruction at the entry, which can be carried across points like any
 * other. A struct that is passed by value gets its copy. */
static void receive_parameters(struct lowering *lowering, LLVMValueRef function) {
  LLVMContextRef context = LLVMGetModuleContext(lowering->module);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderBefore(builder, ir_first(function));
  LLVMSetCurrentDebugLocation2(builder, NULL);
  for (unsigned i = 0; i < LLVMCountParams(function); i++) {
    LLVMValueRef parameter = LLVMGetParam(function, i);
    LLVMTypeRef type = ir_parameter_type(function, i);
    if (type == LLVMTypeOf(parameter)) {
      LLVMValueRef received = LLVMBuildFreeze(builder, parameter, "");
      LLVMReplaceAllUsesWith(parameter, received);
      LLVMSetOperand(received, 0, parameter);
    } else {
      LLVMValueRef copy = LLVMBuildAlloca(builder, type, "");
      unsigned alignment = LLVMABIAlignmentOfType(lowering->layout, type);
      LLVMReplaceAllUsesWith(parameter, copy);
      LLVMBuildMemCpy(builder, copy, alignment, parameter, alignment,
                      LLVMConstInt(LLVMInt64TypeInContext(context), size_of(lowering, type), 0));
    }
  }
  LLVMDisposeBuilder(builder);
}

static void add_function(struct lowering *lowering, LLVMValueRef value) {
  struct function *function = must(arena_alloc(lowering->arena, sizeof *function));
  function->value = value;
  function->index = (uint32_t)lowering->function_count;
  function->map = must(arena_alloc(lowering->arena, sizeof *function->map));
  hd__function__init(function->map);
  facts_of(lowering, value)->function = function;
  APPEND(lowering->arena, lowering->functions, lowering->function_count, function);
  APPEND(lowering->arena, lowering->map->functions, lowering->map->n_functions, function->map);
  if (value != lowering->kernel)
    receive_parameters(lowering, value);
}

static void inline_all_but_kept(struct lowering *lowering, const struct call_graph *graph) {
  for (size_t i = 0; i < graph->count; i++)
    set_inlining(graph->order[i]->function, !graph->order[i]->kept);
  inline_marked(lowering->module);
  for (size_t i = graph->count; i--;)
    if (graph->order[i]->kept &&
        (i + 1 == graph->count || LLVMGetFirstUse(graph->order[i]->function)))
      add_function(lowering, graph->order[i]->function);
}

/* clang declares every parameter, so a kernel with fewer declarations than parameters shows that
 * this LLVM keeps them where llvm_versions.c does not look. To go on would give a kernel that runs,
 * but that has no variables to inspect and none that could be found unset. */
static void require_declarations(struct lowering *lowering) {
  unsigned declarations = 0;
  for (LLVMValueRef at = ir_first(lowering->kernel); at; at = ir_next(at))
    declarations += llvm_is_declaration(at) && debug_declared_address(at);
  if (declarations < LLVMCountParams(lowering->kernel))
    refuse(lowering, "its variables cannot be found in the output of " CLANG_PROGRAM
                     "; build Heddle with another version of LLVM (-Dllvm=N)");
}

void inline_calls(struct lowering *lowering) {
  struct call_graph graph = {.callees.record_size = sizeof(struct callee)};
  visit(lowering, &graph, lowering->kernel, 0);
  lowering->at = NULL;
  require_declarations(lowering);
  if (!lowering->refusal && choose_kept(&graph) >= MAX_INSTRUCTIONS)
    refuse(lowering, "it has more than %d instructions", MAX_INSTRUCTIONS);
  if (!lowering->refusal)
    inline_all_but_kept(lowering, &graph);
  table_free(&graph.callees);
}
