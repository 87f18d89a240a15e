#include "proto/messages/device.h"

#include <string.h>

static const ProtobufCBinaryData *find(Hd__Property *const *list, size_t count, uint32_t name) {
  for (size_t i = 0; i < count; i++)
    if (list[i]->name == name)
      return &list[i]->value;
  return NULL;
}

const ProtobufCBinaryData *device_property(const Hd__Device *device, uint32_t name) {
  return find(device->properties, device->n_properties, name);
}

const ProtobufCBinaryData *platform_property(const Hd__Platform *platform, uint32_t name) {
  return find(platform->properties, platform->n_properties, name);
}

/* Hosts are little-endian, so a narrower integer widens by itself. */
uint64_t device_property_number(const Hd__Device *device, uint32_t name) {
  const ProtobufCBinaryData *value = device_property(device, name);
  uint64_t number = 0;
  if (value && value->len && value->len <= sizeof number)
    memcpy(&number, value->data, value->len);
  return number;
}
