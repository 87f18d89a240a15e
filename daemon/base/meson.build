base = declare_dependency(
  link_with: static_library('base', 'alloc.c', 'uplink.c', c_args: strict, dependencies: wire),
  dependencies: wire)
