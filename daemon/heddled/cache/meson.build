cache_proto = custom_target(
  input: 'cache.proto', output: ['cache.pb-c.c', 'cache.pb-c.h'], command: protoc)
cache_messages = declare_dependency(
  sources: cache_proto[1],
  link_with: static_library('cache-messages', cache_proto, dependencies: wire),
  dependencies: wire)
