#include "daemon/compiler/lower/lower.h"

#include "daemon/compiler/lower/assembly.h"
#include "daemon/compiler/lower/body.h"
#include "daemon/compiler/lower/collectives.h"
#include "daemon/compiler/lower/functions.h"
#include "daemon/compiler/lower/instrument.h"
#include "daemon/compiler/lower/joins.h"
#include "daemon/compiler/lower/legalise.h"
#include "daemon/compiler/lower/lines.h"
#include "daemon/compiler/lower/live_values.h"
#include "daemon/compiler/lower/lockstep.h"
#include "daemon/compiler/lower/objects.h"
#include "daemon/compiler/lower/order.h"
#include "daemon/compiler/lower/outline.h"
#include "daemon/compiler/lower/points.h"
#include "daemon/compiler/lower/registers.h"
#include "daemon/compiler/lower/scopes.h"
#include "daemon/compiler/lower/signature.h"
#include "daemon/compiler/lower/spins.h"
#include "daemon/compiler/lower/targets.h"
#include "daemon/compiler/lower/temporaries.h"
#include "daemon/compiler/lower/variables.h"

#include <sys/param.h>

static void let_instruments_mark(struct lowering *lowering) {
  CALL_INSTRUMENTS(lowering, mark, lowering);
}

static void let_instruments_analyse(struct lowering *lowering) {
  CALL_INSTRUMENTS(lowering, analyse, lowering);
}

static void finish(struct lowering *lowering) {
  lowering->map->frame_bytes = roundup(lowering->map->frame_bytes, (uint64_t)FRAME_GRANULE);
  CALL_INSTRUMENTS(lowering, finish, lowering);
}

static void (*const passes[])(struct lowering *) = {
    keep_shared_globals,
    isolate_kernel,
    legalise,
    mark_points,
    inline_calls,
    promote_temporaries,
    read_assembly,
    cut_collectives,
    let_instruments_mark,
    mark_lockstep,
    mark_spins,
    mark_joins,
    number_instructions,
    find_objects,
    add_exchange,
    find_live_values,
    find_targets,
    add_carry,
    let_instruments_analyse,
    choose_outlined,
    name_variables,
    write_signature,
    write_registers,
    write_bodies,
    write_lockstep_order,
    write_outlined,
    finish,
};

static void open_instruments(struct lowering *lowering, const struct instrument *const *all) {
  for (; *all; all++) {
    struct open_instrument instrument = {*all, (*all)->open(lowering)};
    if (instrument.state)
      APPEND(lowering->arena, lowering->instruments, lowering->instrument_count, instrument);
  }
}

Hd__Resumable *lower(struct arena *arena, const struct lower_job *job, char **refusal) {
  Hd__Resumable *map = must(arena_alloc(arena, sizeof *map));
  hd__resumable__init(map);
  map->kernel = job->kernel->name;
  map->warps = job->request->warps;
  llvm_expose_declarations(job->module);
  struct lowering lowering = {
      .arena = arena,
      .request = job->request,
      .module = *job->module,
      .layout = LLVMGetModuleDataLayout(*job->module),
      .kernel = LLVMGetNamedFunction(*job->module, job->kernel->name),
      .signature = job->kernel,
      .source = job->text,
      .lines = lines_index(job->text),
      .facts.record_size = sizeof(struct facts),
      .types = types_begin(arena),
      .scopes.record_size = sizeof(struct known_scope),
      .site_numbers.record_size = sizeof(uint32_t),
      .map = map,
  };
  open_instruments(&lowering, job->instruments);
  if (LLVMPointerSize(lowering.layout) != sizeof(uint64_t))
    refuse(&lowering, "the device has 32-bit addresses");
  for (size_t i = 0; i < COUNT(passes) && !lowering.refusal; i++) {
    lowering.at = NULL;
    passes[i](&lowering);
  }
  CALL_INSTRUMENTS(&lowering, close, &lowering);
  types_link_pointers(&lowering.types);
  types_finish(&lowering.types, &map->types, &map->n_types);
  map->preamble = text_finish(&lowering.preamble, arena);
  for (size_t i = 0; i < lowering.function_count; i++)
    map->functions[i]->declarations = text_finish(&lowering.functions[i]->declarations, arena);
  outlines_free(&lowering);
  table_free(&lowering.facts);
  table_free(&lowering.scopes);
  table_free(&lowering.lines);
  table_free(&lowering.site_numbers);
  *refusal = lowering.refusal;
  return lowering.refusal ? NULL : map;
}
