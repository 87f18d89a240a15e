worker_sources += files(
  'checker.c', 'device_text.c', 'findings.c', 'hit_text.c', 'shadows.c', 'unset_cells.c')
worker_sources += embed_without_comments.process(
  'cells.cl', 'check_buffer.h', 'hits.cl', 'lanes.cl', 'visits.cl')
