// Rows that print as a terminal table, CSV, JSON or Markdown.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace tracecost {

enum class Format : uint8_t { kTable, kCsv, kJson, kMarkdown };

// How a number reads in a terminal or Markdown. CSV and JSON keep the number itself.
enum class Unit : uint8_t { kNone, kCount, kMicroseconds, kBytes, kFlops, kShare, kRatio };

// Text that is JSON already, such as `input_dims`.
struct RawJson {
  std::string text;
};

// std::monostate is unknown: null in JSON, and an empty cell in CSV.
using Cell = std::variant<std::monostate, bool, int64_t, double, std::string, RawJson>;

template <typename Value>
Cell CellOf(const std::optional<Value>& value) {
  return value ? Cell(*value) : Cell();
}

struct TableColumn {
  std::string key;    // In CSV and JSON: `measured_us`.
  std::string title;  // For people: `measured`. Empty leaves the column to CSV and JSON.
  Unit unit = Unit::kNone;
};

struct Table {
  std::vector<TableColumn> columns;
  std::vector<std::vector<Cell>> rows;
};

// JSON is one object, with `"schema": 1` and `rows`.
std::string Render(const Table& table, Format format);

}  // namespace tracecost
