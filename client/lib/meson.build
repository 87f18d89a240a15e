library_sources = files(
  'link/autostart.c', 'link/connection.c', 'link/device.c', 'link/error.c', 'link/event.c',
  'link/object.c', 'link/queue.c', 'link/receiver.c', 'link/remote.c', 'link/reports.c',
  'link/request.c', 'link/result.c',
  'memory/buffer.c', 'memory/image.c', 'memory/image_format.c', 'memory/image_transfer.c',
  'memory/kept.c', 'memory/map.c', 'memory/mappings.c', 'memory/remote_pages.c',
  'memory/transfer.c', 'memory/usage.c',
  'launch/bundled.c', 'launch/check_options.c', 'launch/check_report.c', 'launch/conversion.c',
  'launch/default_local.c', 'launch/dispatch.c', 'launch/grid.c', 'launch/group_size.c',
  'launch/image_argument.c', 'launch/job.c', 'launch/kernel.c', 'launch/launch.c', 'launch/part.c',
  'launch/program.c', 'launch/reflection.c', 'launch/sources.c', 'launch/sub_groups.c',
  'launch/tensor.c', 'launch/tuning_results.c',
  'resources/figures.c', 'resources/occupancy.c', 'resources/resources.c',
  'tune/candidates.c', 'tune/compare.c', 'tune/search.c', 'tune/sizes.c', 'tune/stored.c',
  'tune/testbed.c', 'tune/trial.c', 'tune/tune.c',
)
library_sources += bundled_tables
subdir('inspect')
