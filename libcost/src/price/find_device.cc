#include <algorithm>
#include <cctype>
#include <cmath>

#include "tracecost/cost/device.h"

namespace tracecost::cost {
namespace {

using Words = std::vector<std::string>;

struct Spelling {
  std::string_view words;
  std::string_view key;  // Empty for a part that only sounds like one in the table.
};

// The first row whose words all occur in a name wins.
constexpr Spelling kSpellings[] = {
    {"mig", ""},
    {"laptop", ""},
    {"v100", "v100"},
    {"t4", "t4"},
    {"a10", "a10"},
    {"a40", "a40"},
    {"a100 pcie 40gb", "a100-pcie-40gb"},
    {"a100 pcie", "a100-pcie-80gb"},
    {"a100 40gb", "a100-sxm-40gb"},
    {"a100 pg509 200", "a100-sxm-40gb"},
    {"a100", "a100-sxm-80gb"},
    {"l4", "l4"},
    {"l40s", "l40s"},
    {"3090", "rtx-3090"},
    {"4090", "rtx-4090"},
    {"5090", "rtx-5090"},
    {"rtx pro 6000", "rtx-pro-6000"},
    {"h100 pcie", "h100-pcie"},
    {"h100 nvl", "h100-nvl"},
    {"h100", "h100-sxm"},
    {"h800 pcie", "h100-pcie"},
    {"h800", "h800"},
    {"h20", "h20"},
    {"h200", "h200"},
    {"gh200 144g", "gh200-144gb"},
    {"gh200", "gh200"},
    {"b200", "b200"},
    {"gb200", "gb200"},
    {"mi210", "mi210"},
    {"mi250x", "mi250x"},
    {"mi250", "mi210"},  // One of its two dies.
    {"mi300x", "mi300x"},
    {"mi325x", "mi325x"},
    {"mi355x", "mi355x"},
};

// Words that a typed name may have beside those of the device's own name and key.
constexpr std::string_view kNeutralWords[] = {"nvidia", "amd",  "sxm", "sxm5", "pg509",
                                              "200",    "16gb", "vf",  "dgxs", "oam"};

Words WordsOf(std::string_view text) {
  Words words(1);
  for (const unsigned char c : text) {
    if (std::isalnum(c) != 0) {
      words.back() += static_cast<char>(std::tolower(c));
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

bool Has(const auto& words, const std::string& word) {
  return std::ranges::find(words, word) != std::end(words);
}

const Spelling* SpellingIn(const Words& name) {
  for (const Spelling& spelling : kSpellings) {
    const auto in_name = [&](const std::string& word) { return Has(name, word); };
    if (std::ranges::all_of(WordsOf(spelling.words), in_name)) return &spelling;
  }
  return nullptr;
}

const Device* WithKey(std::string_view key) {
  const auto found = std::ranges::find(BuiltInDevices(), key, &Device::key);
  return found == BuiltInDevices().end() ? nullptr : &*found;
}

const Device* ByArchitecture(const DeviceClues& clues) {
  const auto memory_gap = [&](const Device* device) {
    const auto bytes = static_cast<double>(clues.memory_bytes);
    return bytes > 0 ? std::abs(device->memory_bytes - bytes) : 0;
  };
  const Device* best = nullptr;
  for (const Device& device : BuiltInDevices()) {
    const bool alike = device.compute_major == clues.compute_major &&
                       device.compute_minor == clues.compute_minor &&
                       device.multiprocessors == clues.multiprocessors &&
                       (clues.warp_size != 64 || device.architecture == Architecture::kCdna);
    if (alike && (best == nullptr || memory_gap(&device) < memory_gap(best))) best = &device;
  }
  return best;
}

}  // namespace

const Device* FindDevice(std::string_view key_or_name) {
  if (const Device* device = WithKey(key_or_name)) return device;
  const Words words = WordsOf(key_or_name);
  for (const Device& device : BuiltInDevices()) {
    if (WordsOf(device.key) == words) return &device;
  }
  const Spelling* spelling = SpellingIn(words);
  const Device* device = spelling != nullptr ? WithKey(spelling->key) : nullptr;
  if (device == nullptr) return nullptr;

  // A stray word is a typing error or another part, as in `h100-pice` or `my-h100.json`.
  const Words known =
      WordsOf(device->name + ' ' + device->key + ' ' + std::string(spelling->words));
  const auto belongs = [&](const std::string& word) {
    return Has(known, word) || Has(kNeutralWords, word);
  };
  return std::ranges::all_of(words, belongs) ? device : nullptr;
}

const Device* IdentifyDevice(const DeviceClues& clues) {
  const Spelling* spelling = SpellingIn(WordsOf(clues.name));
  if (spelling == nullptr) return ByArchitecture(clues);
  const Device* device = WithKey(spelling->key);
  const bool is_slice = device != nullptr && clues.multiprocessors > 0 &&
                        clues.multiprocessors <= device->multiprocessors / 2;
  return is_slice ? nullptr : device;
}

}  // namespace tracecost::cost
