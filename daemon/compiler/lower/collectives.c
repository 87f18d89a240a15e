#include "daemon/compiler/lower/collectives.h"

#include "daemon/compiler/ir/collective_forms.h"
#include "daemon/compiler/lower/objects.h"
#include "daemon/compiler/lower/places.h"
#include "daemon/compiler/lower/points.h"
#include "daemon/compiler/lower/values.h"

#include <inttypes.h>
#include <llvm-c/DebugInfo.h>
#include <sys/param.h>

/* A step is a call to a function whose name is one of these, and then the collective's symbol. */
enum step { STEP_ALONE, STEP_OFFER, STEP_SERVE, STEP_TAKE, STEP_OPEN, NO_STEP };
static const char *const step_prefixes[] = {"__collective.alone.", "__collective.offer.",
                                            "__collective.serve.", "__collective.take.",
                                            "__collective.open."};

/* ---- Cutting calls into steps ---- */

struct cutter {
  struct lowering *lowering;
  LLVMBuilderRef builder; /* it stands before the call */
  LLVMValueRef call;
  LLVMTypeRef nothing; /* void */
  LLVMTypeRef word;    /* uint */
};

static LLVMValueRef plant_call(const struct cutter *cutter, const char *symbol, LLVMTypeRef result,
                               LLVMValueRef *arguments, unsigned count) {
  LLVMTypeRef types[MAX_BUILTIN_PARAMETERS];
  for (unsigned i = 0; i < count; i++)
    types[i] = LLVMTypeOf(arguments[i]);
  LLVMTypeRef type = LLVMFunctionType(result, types, count, false);
  LLVMValueRef function = LLVMGetNamedFunction(cutter->lowering->module, symbol);
  if (!function)
    function = LLVMAddFunction(cutter->lowering->module, symbol, type);
  return LLVMBuildCall2(cutter->builder, type, function, arguments, count, "");
}

static LLVMValueRef plant_step(const struct cutter *cutter, enum step step, const char *symbol,
                               LLVMTypeRef result, unsigned count) {
  LLVMValueRef arguments[MAX_BUILTIN_PARAMETERS];
  for (unsigned i = 0; i < count; i++)
    arguments[i] = LLVMGetOperand(cutter->call, i);
  return plant_call(cutter, format(cutter->lowering, "%s%s", step_prefixes[step], symbol), result,
                    arguments, count);
}

/* It has no flags, since a work-group function is no fence. */
static void plant_barrier(const struct cutter *cutter) {
  plant_call(cutter, "_Z7barrierj", cutter->nothing, &(LLVMValueRef){LLVMConstNull(cutter->word)},
             1);
}

/* A sub-group's barrier exchanges nothing, and then remains as a fence. */
static LLVMValueRef plant_exchange(const struct cutter *cutter,
                                   const struct collective *collective) {
  const char *symbol = ir_callee_name(cutter->call);
  bool is_barrier = collective->kind == COLLECTIVE_BARRIER;
  plant_step(cutter, STEP_OFFER, symbol, cutter->nothing,
             is_barrier ? 0 : collective->prototype.count);
  if (collective->of_work_group)
    plant_barrier(cutter);
  else if (cutter->lowering->map->warps == HD__WARPS__SIMULATED_WARPS)
    point_plant(cutter->lowering, cutter->call, LLVMInstructionGetDebugLoc(cutter->call),
                HD__POINT__KIND__LOCKSTEP);
  plant_step(cutter, STEP_SERVE, symbol, cutter->nothing, 0);
  if (collective->of_work_group)
    plant_barrier(cutter);
  if (is_barrier)
    return plant_call(cutter, "_Z17sub_group_barrierj", cutter->nothing,
                      &(LLVMValueRef){LLVMGetOperand(cutter->call, 0)}, 1);
  return plant_step(cutter, STEP_TAKE, symbol, LLVMTypeOf(cutter->call), 0);
}

/* These become plain loads and stores, which are then checked like any other. */
static LLVMValueRef plant_block_move(const struct cutter *cutter, bool writes) {
  LLVMBuilderRef builder = cutter->builder;
  LLVMValueRef data =
      writes ? LLVMGetOperand(cutter->call, 1) : LLVMGetUndef(LLVMTypeOf(cutter->call));
  LLVMTypeRef type = LLVMTypeOf(data);
  LLVMValueRef index =
      plant_step(cutter, STEP_ALONE, "_Z22get_sub_group_local_idv", cutter->word, 0);
  LLVMValueRef stride =
      plant_step(cutter, STEP_ALONE, "_Z22get_max_sub_group_sizev", cutter->word, 0);
  for (unsigned i = 0; i < lanes_of(type); i++) {
    LLVMValueRef nth = LLVMConstInt(cutter->word, i, false);
    index = i ? LLVMBuildAdd(builder, index, stride, "") : index;
    LLVMValueRef wide = LLVMBuildZExt(builder, index, integer_type(cutter->lowering, 8, 1), "");
    LLVMValueRef pointer =
        LLVMBuildGEP2(builder, lane_type(type), LLVMGetOperand(cutter->call, 0), &wide, 1, "");
    if (writes) {
      LLVMBuildStore(builder,
                     lanes_of(type) > 1 ? LLVMBuildExtractElement(builder, data, nth, "") : data,
                     pointer);
    } else {
      LLVMValueRef loaded = LLVMBuildLoad2(builder, lane_type(type), pointer, "");
      data = lanes_of(type) > 1 ? LLVMBuildInsertElement(builder, data, loaded, nth, "") : loaded;
    }
  }
  return data;
}

/* Returns what stands for the call's result. */
static LLVMValueRef plant_steps(const struct cutter *cutter, const struct collective *collective) {
  switch (collective->kind) {
  case COLLECTIVE_ALONE:
    return plant_step(cutter, STEP_ALONE, ir_callee_name(cutter->call), LLVMTypeOf(cutter->call),
                      collective->prototype.count);
  case COLLECTIVE_BLOCK_READ:
  case COLLECTIVE_BLOCK_WRITE:
    return plant_block_move(cutter, collective->kind == COLLECTIVE_BLOCK_WRITE);
  default:
    return plant_exchange(cutter, collective);
  }
}

static bool calls_collective(LLVMValueRef instruction, struct collective *collective) {
  enum builtin_lowering how = builtin_called(instruction)->lowering;
  return (how == LOWER_COLLECTIVE || how == LOWER_SUB_GROUP_BARRIER) &&
         !ir_defined_callee(instruction) &&
         collective_named(ir_callee_name(instruction), collective) &&
         collective->prototype.count == LLVMGetNumArgOperands(instruction);
}

/* The first call of a sub-group's function also adds a step to the kernel's entry. */
static void open_sub_groups(const struct cutter *cutter) {
  struct lowering *lowering = cutter->lowering;
  static const char attribute[] = "intel_reqd_sub_group_size";
  Hd__Resumable *map = lowering->map;
  map->has_sub_groups = true;
  map->warps = map->warps ? map->warps : HD__WARPS__SIMULATED_WARPS;
  if (kernel_metadata_value(lowering->arena, lowering->kernel, attribute, 0))
    map->required_sub_group_size =
        (uint32_t)kernel_metadata_number(lowering->arena, lowering->kernel, attribute, 0);
  LLVMPositionBuilderBefore(cutter->builder, first_instruction(lowering));
  LLVMSetCurrentDebugLocation2(cutter->builder, NULL);
  plant_step(cutter, STEP_OPEN, ir_callee_name(cutter->call), cutter->nothing, 0);
}

void cut_collectives(struct lowering *lowering) {
  LLVMContextRef context = LLVMGetModuleContext(lowering->module);
  struct cutter cutter = {.lowering = lowering,
                          .builder = LLVMCreateBuilderInContext(context),
                          .nothing = LLVMVoidTypeInContext(context),
                          .word = LLVMInt32TypeInContext(context)};
  for (LLVMValueRef at = first_instruction(lowering), next; at; at = next) {
    struct collective collective;
    next = next_instruction(lowering, at);
    if (!calls_collective(at, &collective))
      continue;
    lowering->map->has_collectives = true;
    cutter.call = at;
    if (!collective.of_work_group && !lowering->map->has_sub_groups)
      open_sub_groups(&cutter);
    LLVMPositionBuilderBefore(cutter.builder, at);
    LLVMSetCurrentDebugLocation2(cutter.builder, LLVMInstructionGetDebugLoc(at));
    LLVMValueRef result = plant_steps(&cutter, &collective);
    if (LLVMGetFirstUse(at))
      LLVMReplaceAllUsesWith(at, result);
    LLVMInstructionEraseFromParent(at);
  }
  LLVMDisposeBuilder(cutter.builder);
}

/* ---- The exchange ---- */

static enum step step_of(LLVMValueRef function, struct collective *collective) {
  for (enum step step = 0; function && step < NO_STEP; step++) {
    const char *symbol = text_after(ir_name(function), step_prefixes[step]);
    if (symbol && collective_named(symbol, collective))
      return step;
  }
  return NO_STEP;
}

/* Only comparisons need to know the sign. Without it, arithmetic wraps. */
static const char *offered_type(struct lowering *lowering, const struct collective *collective) {
  const struct parameter *value = &collective->prototype.parameters[0];
  return collective->operation && matches(collective->operation, "min max")
             ? parameter_c_type(lowering, value)
             : c_type(lowering, parameter_type(lowering, value));
}

static uint64_t offered_bytes(struct lowering *lowering, const struct collective *collective) {
  if (!collective->offers)
    return 0;
  LLVMTypeRef type = parameter_type(lowering, &collective->prototype.parameters[0]);
  return roundup(size_of(lowering, type), (uint64_t)FRAME_GRANULE);
}

/* OpenCL C has no templates, so the runtime is told which of its servers to define. */
static const char *with_server(struct lowering *lowering, const char *servers,
                               const struct collective *collective) {
  const char *server = "";
  if (collective->kind == COLLECTIVE_FOLD)
    server = format(lowering, " DEFINE_FOLD(%s, %s)", collective->operation,
                    offered_type(lowering, collective));
  else if (collective->kind == COLLECTIVE_ALL_EQUAL)
    server = format(lowering, " DEFINE_ALL_EQUAL(%s)", offered_type(lowering, collective));
  return strstr(servers, server) ? servers : format(lowering, "%s%s", servers, server);
}

/* An exchange has a granule for the runtime, and then room for a result and for the offers. */
void add_exchange(struct lowering *lowering) {
  if (!lowering->map->has_collectives)
    return;
  const char *servers = "";
  uint64_t result_bytes = FRAME_GRANULE;
  uint64_t offer_bytes = 0;
  for (LLVMValueRef function = LLVMGetFirstFunction(lowering->module); function;
       function = LLVMGetNextFunction(function)) {
    struct collective collective;
    if (step_of(function, &collective) != STEP_TAKE)
      continue;
    LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(function));
    uint64_t offered = offered_bytes(lowering, &collective);
    result_bytes =
        MAX(MAX(result_bytes, offered), is_c_type(result) ? size_of(lowering, result) : 0);
    offer_bytes = MAX(offer_bytes, collective.offers * offered);
    servers = with_server(lowering, servers, &collective);
  }
  uint32_t exchange =
      add_private(lowering, FRAME_GRANULE + result_bytes + offer_bytes, FRAME_GRANULE);
  uint64_t at = object_at(lowering, exchange)->offset;
  text_format(&lowering->preamble,
              "#define EXCHANGE_AT %" PRIu64 "\n#define RESULT_AT %" PRIu64
              "\n#define OFFER_AT %" PRIu64 "\n#define DEFINE_SERVERS%s\n",
              at, at + FRAME_GRANULE, at + FRAME_GRANULE + result_bytes, servers);
}

/* ---- Writing the steps ---- */

static struct place in_exchange(const char *offset) {
  return (struct place){
      .space = IN_FRAME, .offset = offset, .alignment = FRAME_GRANULE, .is_volatile = true};
}

/* The collective's macro, with the arguments that are not offered. */
static const char *macro_text(struct lowering *lowering, LLVMValueRef call,
                              const struct collective *collective) {
  const struct prototype *prototype = &collective->prototype;
  return format(lowering, "%s(%s)", collective->text,
                arguments_text(lowering, call, prototype, collective->offers, prototype->count));
}

static void write_offer(struct lowering *lowering, LLVMValueRef call,
                        const struct collective *collective) {
  for (unsigned i = 0; i < collective->offers; i++) {
    const char *value = operand_text(lowering, call, i);
    if (collective->operation && starts_with(collective->operation, "logical_"))
      value = format(lowering, "(%s != 0)", value);
    const char *offset =
        format(lowering, "OFFER_AT + %" PRIu64, i * offered_bytes(lowering, collective));
    text_add(&lowering->body, place_store(lowering, in_exchange(offset),
                                          LLVMTypeOf(LLVMGetOperand(call, i)), value));
  }
  const char *detail = "0";
  if (collective->kind == COLLECTIVE_FETCH)
    detail = macro_text(lowering, call, collective);
  else if (collective->kind == COLLECTIVE_FOLD && collective->prototype.count > 1)
    detail = operand_text(lowering, call, 1);
  emit(lowering, "OFFER_TO_%s(%s);", collective->of_work_group ? "GROUP" : "WARP", detail);
}

static const char *server_text(struct lowering *lowering, const struct collective *collective) {
  switch (collective->kind) {
  case COLLECTIVE_FOLD:
    return format(lowering, "serve_%s_%s(&party, %s)", collective->operation,
                  offered_type(lowering, collective), collective->text);
  case COLLECTIVE_FETCH:
    return format(lowering, "serve_fetch(&party, %" PRIu64 ", %u)",
                  offered_bytes(lowering, collective), collective->offers);
  case COLLECTIVE_ALL_EQUAL:
    return format(lowering, "serve_all_equal_%s(&party)", offered_type(lowering, collective));
  case COLLECTIVE_VOTE:
    return format(lowering, "%s(&party)", collective->text);
  default:
    return "(void)0";
  }
}

const char *write_collective(struct lowering *lowering, LLVMValueRef call) {
  struct collective collective;
  switch (step_of(LLVMGetCalledValue(call), &collective)) {
  case STEP_ALONE:
    return macro_text(lowering, call, &collective);
  case STEP_OFFER:
    write_offer(lowering, call, &collective);
    break;
  case STEP_SERVE:
    emit(lowering, "SERVE_%s(%s);", collective.of_work_group ? "GROUP" : "WARP",
         server_text(lowering, &collective));
    break;
  case STEP_TAKE:
    return place_load(lowering, in_exchange("RESULT_AT"), LLVMTypeOf(call));
  case STEP_OPEN:
    emit(lowering, "OPEN_EXCHANGE;");
    break;
  case NO_STEP:
    refuse(lowering, "it calls %s, which only a plain build can run", called_name(lowering, call));
    break;
  }
  return NULL;
}
