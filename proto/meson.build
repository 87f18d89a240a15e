program_proto = custom_target(
  input: 'program.proto', output: ['program.pb-c.c', 'program.pb-c.h'], command: protoc)
image_proto = custom_target(
  input: 'image.proto', output: ['image.pb-c.c', 'image.pb-c.h'], command: protoc)
check_proto = custom_target(
  input: 'check.proto', output: ['check.pb-c.c', 'check.pb-c.h'], command: protoc)
inspect_proto = custom_target(
  input: 'inspect.proto', output: ['inspect.pb-c.c', 'inspect.pb-c.h'], command: protoc)
winner_proto = custom_target(
  input: 'winner.proto', output: ['winner.pb-c.c', 'winner.pb-c.h'], command: protoc)
heddle_proto = custom_target(
  input: 'heddle.proto', output: ['heddle.pb-c.c', 'heddle.pb-c.h'], command: protoc)
wire_headers = [program_proto[1], image_proto[1], check_proto[1], inspect_proto[1],
                winner_proto[1], heddle_proto[1]]

wire_messages = static_library(
  'wire-messages', program_proto, image_proto, check_proto, inspect_proto, winner_proto,
  heddle_proto,
  include_directories: root, dependencies: protobuf_c, gnu_symbol_visibility: 'hidden')

wire_library = static_library(
  'wire', wire_headers,
  'base/alloc.c', 'base/arena.c', 'base/bytes.c', 'base/duration.c', 'base/edit_distance.c',
  'base/parallel.c', 'base/real_text.c', 'base/scalar.c', 'base/text.c',
  'messages/device.c', 'messages/image.c', 'messages/lacking.c', 'messages/rules.c',
  'messages/source.c', 'messages/splitting.c', 'messages/value_tree.c',
  'transport/address.c', 'transport/descriptors.c', 'transport/frame.c', 'transport/memfd.c',
  c_args: strict, include_directories: root,
  dependencies: [protobuf_c, opencl.partial_dependency(compile_args: true)],
  gnu_symbol_visibility: 'hidden')

wire = declare_dependency(
  sources: wire_headers, link_with: [wire_library, wire_messages], include_directories: root,
  dependencies: [protobuf_c, threads])

subdir('transport')
