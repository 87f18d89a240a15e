compiler_proto = custom_target(
  input: 'compiler.proto', output: ['compiler.pb-c.c', 'compiler.pb-c.h'], command: protoc)
compiler_messages = declare_dependency(
  sources: compiler_proto[1],
  link_with: static_library('compiler-messages', compiler_proto, dependencies: wire),
  dependencies: wire)
