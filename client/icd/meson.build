icd_sources = files(
  'binary.c', 'build.c', 'callbacks.c', 'capture.c', 'capture_inputs.c', 'capture_line.c',
  'checking.c', 'command.c', 'context.c', 'debugging.c', 'device.c', 'discovery.c', 'dispatch.c',
  'event.c', 'extensions.c', 'gates.c', 'group_size.c', 'host_memory.c', 'host_overlap.c',
  'host_sync.c', 'image.c', 'image_transfer.c', 'kernel.c', 'kernel_info.c', 'launch.c', 'map.c',
  'memory.c', 'native_rules.c', 'objects.c', 'options.c', 'platform.c', 'program.c', 'queue.c',
  'real_answers.c', 'sampler.c', 'subqueues.c', 'transfer.c')
icd_exports = meson.current_source_dir() / 'exports.map'
