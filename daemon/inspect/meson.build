resumable_proto = custom_target(
  input: 'resumable.proto', output: ['resumable.pb-c.c', 'resumable.pb-c.h'], command: protoc)
resumable_messages = declare_dependency(
  sources: resumable_proto[1],
  link_with: static_library('resumable-messages', resumable_proto, dependencies: wire),
  dependencies: wire)

# queries.h and condition.h. Whoever links this provides machine.h.
inspect_queries = declare_dependency(
  link_with: static_library(
    'inspect-queries',
    'check/wording.c',
    'expr/access.c', 'expr/arithmetic.c', 'expr/batch.c', 'expr/bind.c', 'expr/calls.c',
    'expr/columns.c', 'expr/complaint.c', 'expr/condition.c', 'expr/evaluate.c', 'expr/lexer.c',
    'expr/memory.c', 'expr/names.c', 'expr/operands.c', 'expr/operators.c', 'expr/parser.c',
    'expr/routine.c', 'expr/symbols.c', 'expr/syntax.c', 'expr/tensors.c', 'expr/types.c',
    'expr/verdict.c',
    'query/aggregate.c', 'query/assign.c', 'query/chosen.c', 'query/fault.c', 'query/format.c',
    'query/legend.c', 'query/mark.c', 'query/page.c', 'query/paint.c', 'query/plan.c',
    'query/prepare.c', 'query/queries.c', 'query/records.c', 'query/scan.c', 'query/summary.c',
    'query/table.c', 'query/tensor.c', 'query/thread.c',
    c_args: [strict, '-ftree-vectorize'], dependencies: [daemon_logic, resumable_messages, libm]),
  dependencies: [daemon_logic, resumable_messages, libm])

engine_sources = [
  embed.process('layout.h', 'engine/runtime.cl', 'engine/cpu_form.cl', 'engine/gpu_form.cl',
                'check/ledger.h', 'check/sightings.cl', 'check/cells.cl'),
  files(
    'check/checker.c', 'check/findings.c', 'check/shadows.c', 'check/unset_cells.c',
    'engine/advance.c', 'engine/breakpoints.c', 'engine/builds.c', 'engine/launch.c',
    'engine/machine.c', 'engine/mirror.c', 'engine/moves.c', 'engine/orders.c', 'engine/slots.c',
    'engine/specialise.c', 'engine/stop.c', 'engine/view.c'),
]
