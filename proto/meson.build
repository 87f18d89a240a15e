program_proto = custom_target(
  input: 'program.proto', output: ['program.pb-c.c', 'program.pb-c.h'], command: protoc)
wire_headers = [program_proto[1]]

wire_messages = static_library(
  'wire-messages', program_proto,
  include_directories: root, dependencies: protobuf_c, gnu_symbol_visibility: 'hidden')

wire_library = static_library(
  'wire', wire_headers, 'arena.c', 'bytes.c', 'descriptors.c', 'frame.c',
  c_args: strict, include_directories: root, dependencies: protobuf_c,
  gnu_symbol_visibility: 'hidden')

wire = declare_dependency(
  sources: wire_headers, link_with: [wire_library, wire_messages], include_directories: root,
  dependencies: [protobuf_c, threads])
