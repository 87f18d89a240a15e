service_sources = files(
  'drain.c', 'exposition.c', 'health.c', 'http.c', 'metrics.c', 'monitor.c', 'notify.c', 'tally.c')
service_dependencies = []
if systemd.found()
  service_dependencies += declare_dependency(dependencies: systemd, compile_args: '-DHAVE_SYSTEMD')
endif
