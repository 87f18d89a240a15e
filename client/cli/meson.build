# The core is what works without a daemon, and so without libheddle. Unit tests and fuzzers link it.
cli_core_sources = files(
  'command_line.c',
  'arguments/local_size.c', 'arguments/sampler_value.c', 'arguments/value.c',
  'data/ambiguity.c', 'data/array.c', 'data/array_text.c', 'data/data_file.c',
  'data/decimal_mark.c', 'data/delimited.c', 'data/dtype.c', 'data/element.c', 'data/fields.c',
  'data/generate.c', 'data/heading.c', 'data/image_file.c', 'data/literal.c', 'data/npy.c',
  'data/npy_header.c', 'data/picture_array.c', 'data/picture_read.c', 'data/picture_write.c',
  'data/raw.c', 'data/rows.c', 'data/scalar.c', 'data/stream.c', 'data/table_options.c',
  'inspect/entry.c', 'inspect/source_lines.c', 'inspect/thread.c',
  'map/font.c', 'map/palette.c', 'map/png.c', 'map/terminal.c',
  'prompt/words.c',
  'support/document.c', 'support/escape.c', 'support/failure.c', 'support/output_file.c',
  'support/overwrite_guard.c', 'support/path.c', 'support/quantity.c', 'support/signals.c',
  'support/suggest.c', 'support/table.c', 'support/writer.c',
)

cli_sources = files(
  'main.c', 'session.c', 'state_file.c', 'verb.c',
  'arguments/arguments.c', 'arguments/buffer_value.c', 'arguments/image_value.c',
  'arguments/tensor_value.c',
  'check/finding.c', 'check/kinds.c', 'check/options.c', 'check/summary.c', 'check/suppressions.c',
  'exec/child.c', 'exec/link.c', 'exec/loader.c', 'exec/monitor.c',
  'info/report.c',
  'inspect/inspection.c', 'inspect/rows.c',
  'job/follow.c', 'job/interrupt.c', 'job/job_record.c', 'job/launch.c', 'job/progress.c',
  'job/report.c', 'job/request.c', 'job/results.c', 'job/stop.c', 'job/trace.c',
  'job/tuning_result.c', 'job/variants.c',
  'prompt/commands.c', 'prompt/complete.c', 'prompt/editor.c', 'prompt/frames.c', 'prompt/prompt.c',
  'tune/ranking.c', 'tune/settings.c', 'tune/stored.c',
  'verbs/breakpoints.c', 'verbs/buffers.c', 'verbs/cache.c', 'verbs/cancel.c', 'verbs/check.c',
  'verbs/debug.c', 'verbs/devices.c', 'verbs/exec.c', 'verbs/group_size.c', 'verbs/info.c',
  'verbs/jobs.c', 'verbs/kernel.c', 'verbs/list.c', 'verbs/map.c', 'verbs/marks.c', 'verbs/moves.c',
  'verbs/run.c', 'verbs/shutdown.c', 'verbs/status.c', 'verbs/thread.c', 'verbs/threads.c',
  'verbs/token.c', 'verbs/tune.c', 'verbs/values.c',
)

cli_includes = [include_directories('.'), public_headers]
cli_libraries = [wire, dependency('jansson'), cc.find_library('csv', has_headers: 'csv.h'),
                 dependency('libpng', include_type: 'system'), libm, threads]
cli_core_dep = declare_dependency(
  link_with: static_library('cli_core', cli_core_sources, c_args: strict,
                            include_directories: cli_includes, dependencies: cli_libraries),
  include_directories: cli_includes, dependencies: cli_libraries)
