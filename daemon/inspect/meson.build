resumable_proto = custom_target(
  input: 'resumable.proto', output: ['resumable.pb-c.c', 'resumable.pb-c.h'], command: protoc)
resumable_messages = declare_dependency(
  sources: resumable_proto[1],
  link_with: static_library('resumable-messages', resumable_proto, dependencies: wire),
  dependencies: wire)
