icd_sources = files(
  'build.c', 'command.c', 'context.c', 'debugging.c', 'device.c', 'dispatch.c', 'event.c',
  'image.c', 'image_transfer.c', 'kernel.c', 'kernel_info.c', 'launch.c', 'map.c', 'memory.c',
  'objects.c', 'platform.c', 'program.c', 'queue.c', 'sampler.c', 'transfer.c', 'binary.c', 'options.c')
icd_sources += files('capture.c', 'capture_inputs.c', 'capture_line.c', 'checking.c')
icd_exports = meson.current_source_dir() / 'exports.map'
icd_sources += files('callbacks.c', 'host_memory.c', 'host_overlap.c', 'host_sync.c')
