#include "read/metadata_reader.h"

#include "read/json_values.h"

namespace tracecost::trace {
namespace {

DeviceProperties ReadDevice(std::string_view object, int index) {
  DeviceProperties device{.id = index};
  ForEachMember(object, [&](std::string_view key, std::string_view value) {
    if (key == "id") device.id = ParseInt(value).value_or(index);
    if (key == "name") device.name = TextOf(value);
    if (key == "computeMajor") device.compute_major = ParseInt(value).value_or(0);
    if (key == "computeMinor") device.compute_minor = ParseInt(value).value_or(0);
    if (key == "numSms") device.multiprocessors = ParseInt(value).value_or(0);
    if (key == "warpSize") device.warp_size = ParseInt(value).value_or(0);
    if (key == "totalGlobalMem") device.memory_bytes = ParseInteger(value).value_or(0);
  });
  return device;
}

ProcessGroup ReadGroup(std::string_view object) {
  ProcessGroup group;
  ForEachMember(object, [&](std::string_view key, std::string_view value) {
    if (key == "pg_name") group.name = TextOf(value);
    if (key == "pg_desc") group.description = TextOf(value);
    if (key == "pg_size") group.size = ParseInt(value).value_or(0);
    if (key == "ranks") group.ranks = ParseRanks(value);
  });
  return group;
}

void ReadDistributedInfo(std::string_view object, Metadata& metadata) {
  ForEachMember(object, [&](std::string_view key, std::string_view value) {
    if (key == "rank" && ParseInt(value) >= 0) metadata.rank = ParseInt(value);
    if (key == "world_size" && ParseInt(value) > 0) metadata.world_size = ParseInt(value);
    if (key == "backend") metadata.backend = TextOf(value);
    if (key != "pg_config") return;
    metadata.process_groups.clear();
    ForEachItem(value,
                [&](std::string_view item) { metadata.process_groups.push_back(ReadGroup(item)); });
  });
}

}  // namespace

Metadata ReadMetadata(std::string_view document) {
  Metadata metadata;
  ForEachMember(document, [&](std::string_view key, std::string_view value) {
    if (key == "distributedInfo") ReadDistributedInfo(value, metadata);
    if (key == "baseTimeNanoseconds") metadata.base_time_ns = ParseInteger(value).value_or(0);
    if (key == "host_name") metadata.host_name = TextOf(value);
    if (key != "deviceProperties") return;
    ForEachItem(value, [&](std::string_view item) {
      if (!item.starts_with('{')) return;
      metadata.devices.push_back(ReadDevice(item, static_cast<int>(metadata.devices.size())));
    });
  });
  return metadata;
}

}  // namespace tracecost::trace
