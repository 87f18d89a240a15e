cli_includes = [include_directories('.'), public_headers]
cli_libraries = [wire, dependency('jansson'), cc.find_library('csv', has_headers: 'csv.h'),
                 dependency('libpng', include_type: 'system'), libm, threads]

# What works without a daemon, and so without libheddle.
cli_core = static_library(
  'cli_core',
  files(
    'arguments/local_size.c', 'arguments/sampler_value.c', 'arguments/value.c',
    'command_line.c',
    'data/array.c', 'data/array_text.c', 'data/data_file.c', 'data/decimal_mark.c',
    'data/delimited.c', 'data/dtype.c', 'data/element.c', 'data/fields.c', 'data/generate.c',
    'data/literal.c', 'data/npy.c', 'data/npy_header.c', 'data/raw.c', 'data/rows.c',
    'data/image_file.c', 'data/picture_array.c', 'data/picture_read.c', 'data/picture_write.c',
    'data/ambiguity.c', 'data/heading.c',
    'data/scalar.c', 'data/stream.c', 'data/table_options.c',
    'inspect/cell.c', 'inspect/source_lines.c', 'inspect/thread.c',
    'map/font.c', 'map/palette.c', 'map/png.c', 'map/terminal.c',
    'prompt/words.c',
    'support/claims.c', 'support/sink.c',
    'support/alloc.c', 'support/document.c', 'support/failure.c', 'support/output_file.c',
    'support/quantity.c', 'support/suggest.c', 'support/table.c', 'support/text.c',
  ),
  c_args: strict,
  include_directories: cli_includes,
  dependencies: cli_libraries,
)
cli_core_dep = declare_dependency(
  link_with: cli_core,
  include_directories: cli_includes,
  dependencies: cli_libraries,
)

cli_sources = files(
  'arguments/arguments.c', 'arguments/buffer_value.c', 'arguments/image_value.c',
  'arguments/tensor_value.c',
  'job/follow.c', 'job/interrupt.c', 'job/progress.c', 'job/report.c', 'job/request.c',
  'job/results.c', 'job/trace.c',
  'main.c', 'session.c',
  'verbs/buffers.c', 'verbs/cache.c', 'verbs/cancel.c', 'verbs/devices.c', 'verbs/jobs.c',
  'verbs/run.c', 'verbs/shutdown.c', 'verbs/status.c', 'verbs/moves.c',
)
cli_sources += files('job/variants.c', 'verbs/group_size.c')
cli_sources += files(
  'inspect/inspection.c', 'inspect/rows.c',
  'job/launch.c', 'job/stop.c',
  'prompt/commands.c', 'prompt/complete.c', 'prompt/editor.c', 'prompt/frames.c',
  'prompt/prompt.c',
  'verb.c',
  'verbs/breakpoints.c', 'verbs/debug.c', 'verbs/kernel.c', 'verbs/list.c', 'verbs/map.c',
  'verbs/marks.c', 'verbs/thread.c', 'verbs/threads.c', 'verbs/values.c',
)
cli_sources += files('info/report.c', 'verbs/info.c')
suppression_sources = files('check/kinds.c', 'check/suppressions.c')
cli_sources += suppression_sources
cli_sources += files('check/finding.c', 'check/options.c', 'check/tally.c', 'verbs/check.c')
cli_sources += files(
  'exec/child.c', 'exec/link.c', 'exec/loader.c', 'exec/monitor.c', 'verbs/exec.c')
cli_sources += files(
  'job/winner.c', 'tune/ranking.c', 'tune/settings.c', 'tune/stored.c', 'verbs/tune.c')
cli_sources += files('verbs/token.c')
cli_sources += files('job/handover.c', 'state_file.c')
