subdir('expr')
subdir('query')

# The tests of queries also use the engine's description of a fault.
inspect_queries = declare_dependency(
  link_with: static_library(
    'inspect-queries', expr_sources, query_sources, 'engine/access_text.c', 'engine/fault.c',
    c_args: [strict, '-ftree-vectorize'], dependencies: [common, resumable_messages, libm]),
  dependencies: [common, resumable_messages, libm])

# Whoever links this provides the device: the worker a real one, and the unit tests a fake.
engine_dependencies = [inspect_queries, worker_messages,
                       opencl.partial_dependency(compile_args: true)]
engine = declare_dependency(
  link_with: static_library(
    'engine',
    'engine/advance.c', 'engine/arguments.c', 'engine/breakpoints.c', 'engine/builds.c',
    'engine/engine.c', 'engine/host_view.c', 'engine/inspection.c', 'engine/jobs.c',
    'engine/launch.c', 'engine/layout.c', 'engine/locations.c', 'engine/moves.c', 'engine/pages.c',
    'engine/resume.c', 'engine/run_state.c', 'engine/slots.c', 'engine/specialise.c', 'engine/stop.c',
    'engine/variables.c', 'engine/warp_width.c',
    embed_without_comments.process(
      '../common/frame_layout.h', 'engine/builtins.cl', 'engine/collectives.cl', 'engine/cpu_form.cl',
      'engine/functions.cl', 'engine/gpu_form.cl',
      'engine/kept_function.cl', 'engine/lockstep.cl', 'engine/runtime.cl', 'engine/warps.cl'),
    c_args: strict, dependencies: engine_dependencies),
  dependencies: engine_dependencies)

worker_sources = files(
  'device/delta.c', 'device/device.c', 'device/discovery.c', 'device/driver_build.c',
  'device/image_support.c', 'device/images.c', 'device/last_error.c', 'device/memory.c',
  'device/merge.c', 'device/operations.c', 'device/programs.c', 'device/properties.c', 'device/rescue.c', 'device/run.c',
  'device/rusticl.c',
  'device/probe.c', 'device/signatures.c', 'device/staging.c', 'device/sub_groups.c',
  'device/transfer.c', 'device/usage_log.c',
  'main.c',
)
subdir('instruments/check')
worker_dependencies = [engine, sandbox, opencl]
