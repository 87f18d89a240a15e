subdir('expr')
subdir('query')

inspect_queries = declare_dependency(
  link_with: static_library(
    'inspect-queries', expr_sources, query_sources,
    'engine/fault.c', 'instruments/check/hit_text.c',
    c_args: [strict, '-ftree-vectorize'], dependencies: [common, resumable_messages, libm]),
  dependencies: [common, resumable_messages, libm])

worker_sources = files(
  'device/delta.c', 'device/driver_build.c', 'device/image_support.c', 'device/images.c',
  'device/memory.c', 'device/merge.c', 'device/discovery.c', 'device/programs.c', 'device/last_error.c',
  'device/rescue.c', 'device/run.c', 'device/signatures.c', 'device/staging.c', 'device/operations.c',
  'device/transfer.c', 'device/usage_log.c',
  'engine/advance.c', 'engine/breakpoints.c', 'engine/builds.c', 'engine/launch.c',
  'engine/engine.c', 'engine/host_view.c', 'engine/moves.c', 'engine/jobs.c', 'engine/slots.c',
  'engine/specialise.c', 'engine/stop.c', 'engine/inspection.c',
  'instruments/check/checker.c', 'instruments/check/findings.c', 'instruments/check/shadows.c',
  'instruments/check/unset_cells.c',
  'main.c',
)
worker_sources += embed.process(
  '../common/frame_layout.h', 'engine/runtime.cl', 'engine/cpu_form.cl', 'engine/gpu_form.cl',
  'instruments/check/check_buffer.h', 'instruments/check/hits.cl', 'instruments/check/cells.cl')
worker_dependencies = [inspect_queries, sandbox, worker_messages, opencl]
