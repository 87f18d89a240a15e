library_sources = files(
  'autostart.c', 'buffer.c', 'connection.c', 'device.c', 'error.c', 'event.c', 'grid.c', 'job.c',
  'image.c', 'image_argument.c', 'image_format.c', 'image_transfer.c',
  'kept.c', 'kernel.c', 'launch.c', 'map.c', 'object.c', 'program.c', 'queue.c', 'receiver.c',
  'reflection.c', 'reports.c', 'request.c', 'result.c', 'scalar.c', 'part.c', 'sources.c', 'transfer.c')
library_sources += files('default_local.c', 'dispatch.c', 'group_size.c')
library_sources += files(
  'breakpoints.c', 'inspect.c', 'job_kernel.c', 'picture.c', 'table.c', 'thread.c', 'threads.c')
library_sources += [bundled_tables, files('bundled.c', 'conversion.c', 'tensor.c')]
library_sources += files('check_options.c', 'check_report.c')
library_sources += files('figures.c', 'occupancy.c', 'resources.c')
library_sources += files(
  'tune/compare.c', 'tune/forms.c', 'tune/search.c', 'tune/sizes.c', 'tune/stage.c', 'tune/trial.c',
  'tune/tune.c', 'winners.c')
library_sources += files('mirror.c', 'remote.c')
library_sources += files('mappings.c', 'usage.c')
