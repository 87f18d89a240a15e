base = declare_dependency(
  link_with: static_library('base', 'alloc.c', 'problem.c', 'text.c', 'uplink.c', c_args: strict,
                            dependencies: wire),
  dependencies: wire)

# With embed.process('x.cl') among a target's sources, "x.cl.h" defines `const char x_cl[]`.
embed = generator(
  python, output: '@PLAINNAME@.h',
  arguments: [meson.current_source_dir() / 'embed.py', '@INPUT@', '@OUTPUT@'])
