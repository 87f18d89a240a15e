support = declare_dependency(
  link_with: static_library('support', 'daemon_process.c', 'places.c', include_directories: root),
  include_directories: root)
