seccomp = dependency('libseccomp')
sandbox = declare_dependency(
  link_with: static_library(
    'sandbox', 'sandbox.c', 'connect_broker.c', 'landlock.c', 'paths.c', 'syscalls.c',
    c_args: strict, dependencies: [common, seccomp]),
  dependencies: [common, seccomp])
