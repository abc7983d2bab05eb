#include <fmt/format.h>
#include <rapidjson/document.h>
#include <rapidjson/error/en.h>

#include <algorithm>
#include <cmath>

#include "tools/calibration/profile.h"
#include "tools/calibration/profile_keys.h"
#include "tracecost/trace/error.h"
#include "tracecost/trace/input.h"

namespace tracecost {
namespace {

constexpr size_t kMaxProfileBytes = size_t{32} << 20;
constexpr double kMaxFigure = 1e9;
constexpr double kMaxKnots = 256;
constexpr double kMaxResidual = 10;

// A JSON value that knows its place, for messages.
class Node {
 public:
  Node(const rapidjson::Value& value, std::string place)
      : value_(&value), place_(std::move(place)) {}

  [[noreturn]] void Fail(std::string_view cause) const {
    throw Error(fmt::format("{}: {}", place_, cause));
  }

  std::optional<Node> Find(const char* key) const {
    if (!value_->IsObject()) Fail("expected an object");
    const auto member = value_->FindMember(key);
    if (member == value_->MemberEnd() || member->value.IsNull()) return std::nullopt;
    return Node(member->value, fmt::format("{}/{}", place_, key));
  }

  Node operator[](const char* key) const {
    std::optional<Node> node = Find(key);
    if (!node) Fail(fmt::format("\"{}\" is missing", key));
    return *node;
  }

  std::vector<std::pair<std::string, Node>> Members() const {
    if (!value_->IsObject()) Fail("expected an object");
    std::vector<std::pair<std::string, Node>> members;
    for (const auto& member : value_->GetObject()) {
      const std::string key = member.name.GetString();
      members.emplace_back(key, Node(member.value, fmt::format("{}/{:.60}", place_, key)));
    }
    return members;
  }

  std::vector<Node> Items() const {
    if (!value_->IsArray()) Fail("expected an array");
    std::vector<Node> items;
    for (const auto& item : value_->GetArray()) {
      items.emplace_back(item, fmt::format("{}/{}", place_, items.size()));
    }
    return items;
  }

  std::string Text() const {
    if (!value_->IsString()) Fail("expected a string");
    return {value_->GetString(), value_->GetStringLength()};
  }

  bool Flag() const {
    if (!value_->IsBool()) Fail("expected true or false");
    return value_->GetBool();
  }

  double Number(double lowest, double highest) const {
    if (!value_->IsNumber() || value_->GetDouble() < lowest || value_->GetDouble() > highest) {
      Fail(fmt::format("expected a number from {} to {}", lowest, highest));
    }
    return value_->GetDouble();
  }

  int Integer(double lowest, double highest = kMaxFigure) const {
    const double number = Number(lowest, highest);
    if (number != std::floor(number)) Fail("expected a whole number");
    return static_cast<int>(number);
  }

  template <typename Value>
  Value Known(const std::optional<Value>& parsed, std::string_view what) const {
    if (!parsed) Fail(fmt::format("not a known {}", what));
    return *parsed;
  }

 private:
  const rapidjson::Value* value_;
  std::string place_;
};

cost::ResidualGrid ReadGrid(const Node& node, cost::Family family) {
  const auto features = cost::FeatureNamesOf(family);
  cost::ResidualGrid grid;
  size_t size = 1;
  for (const Node& axis : node["axes"].Items()) {
    if (grid.axes.size() == cost::ResidualGrid::kMaxAxes) axis.Fail("too many axes");
    const auto feature = std::ranges::find(features, axis["feature"].Text());
    if (feature == features.end()) axis["feature"].Fail("not a known feature");
    grid.axes.push_back({static_cast<size_t>(feature - features.begin()),
                         axis["first"].Number(-kMaxFigure, kMaxFigure),
                         axis["step"].Number(1e-3, kMaxFigure),
                         static_cast<size_t>(axis["knots"].Integer(1, kMaxKnots))});
    size *= grid.axes.back().knots;
  }
  for (const Node& value : node["values"].Items()) {
    grid.values.push_back(value.Number(-kMaxResidual, kMaxResidual));
  }
  if (grid.values.size() != size) node["values"].Fail(fmt::format("expected {} values", size));
  return grid;
}

cost::Fit ReadFit(const Node& node, cost::Family family, const std::string& key) {
  cost::Fit fit = cost::Device().FitOf(family);
  fit.device = key;
  if (const auto device = node.Find("fitted_on")) fit.device = device->Text();
  if (const auto name = node.Find("fitted_as")) {
    fit.family = name->Known(cost::ParseFamily(name->Text()), "family");
  }
  if (const auto samples = node.Find("samples")) fit.samples = samples->Integer(0);

  const auto constants = cost::ConstantsOf(family);
  for (const auto& [name, value] : node["constants"].Members()) {
    const auto constant = std::ranges::find(constants, name, &cost::Constant::name);
    if (constant == constants.end()) value.Fail("not a known constant");
    fit.constants[constant - constants.begin()] = value.Number(constant->lowest, constant->highest);
  }
  if (const auto grids = node.Find("residuals")) {
    for (const Node& grid : grids->Items()) fit.residuals.push_back(ReadGrid(grid, family));
  }
  return fit;
}

cost::Device ReadSheet(const Node& node) {
  cost::Device device{.key = node["key"].Text()};
  if (device.key.empty()) node["key"].Fail("expected a name");
  device.name = node.Find("name") ? node["name"].Text() : device.key;
  if (const auto name = node.Find("architecture")) {
    device.architecture = name->Known(cost::ParseArchitecture(name->Text()), "architecture");
  }
  if (const auto relative = node.Find("relative")) device.relative = relative->Text();
  if (const auto inferred = node.Find("sheet_inferred")) device.sheet_inferred = inferred->Flag();
  if (const auto size = node.Find("gpus_per_node")) device.gpus_per_node = size->Integer(1);
  device.multiprocessors = node["multiprocessors"].Integer(1);
  for (const SheetFigure& figure : kSheetFigures) {
    const auto value = node.Find(figure.key);
    if (value) device.*figure.member = value->Number(0, kMaxFigure) * figure.unit;
  }
  node["memory_gbps"].Number(device.sheet_inferred ? 0 : 1e-6, kMaxFigure);
  for (const auto& [name, tflops] : node["peak_tflops"].Members()) {
    device.peak_flops_per_second[tflops.Known(cost::ParseDType(name), "dtype")] =
        tflops.Number(1e-12, kMaxFigure) * 1e12;
  }
  return device;
}

cost::Device ReadDevice(const Node& node) {
  cost::Device device = ReadSheet(node);
  const cost::Device* relative = cost::FindDevice(device.relative);
  if (relative == nullptr && !device.relative.empty())
    node["relative"].Fail("not a built-in device");
  if (const auto families = node.Find("families")) {
    for (const auto& [name, fit] : families->Members()) {
      const cost::Family family = fit.Known(cost::ParseFamily(name), "family");
      device.fits[static_cast<size_t>(family)] =
          std::make_shared<const cost::Fit>(ReadFit(fit, family, device.key));
    }
  }
  cost::Device borrowing = device;
  borrowing.Borrow(relative);
  for (size_t i = 0; i < device.fits.size(); ++i) {
    if (!device.fits[i]) device.fits[i] = borrowing.fits[i];
  }
  return device;
}

}  // namespace

std::vector<cost::Device> LoadProfile(const std::string& path) {
  const std::string name = trace::DisplayName(path);
  const std::string text = trace::ReadText(path, kMaxProfileBytes);
  rapidjson::Document document;
  document.Parse<rapidjson::kParseIterativeFlag | rapidjson::kParseFullPrecisionFlag>(text.data(),
                                                                                      text.size());
  if (document.HasParseError()) {
    const auto line = std::count(text.begin(), text.begin() + document.GetErrorOffset(), '\n') + 1;
    throw Error(fmt::format("{}:{}: not a device profile: {}", name, line,
                            rapidjson::GetParseError_En(document.GetParseError())));
  }
  if (!document.IsObject() || !document.HasMember("schema")) {
    throw Error(fmt::format("{}: not a device profile: it has no \"schema\"", name));
  }
  const Node root(document, name + ": #");
  if (const int schema = root["schema"].Integer(1); schema > kProfileSchema) {
    throw Error(
        fmt::format("{}: the profile has schema version {}, and this tracecost reads up to "
                    "{}; upgrade it",
                    name, schema, kProfileSchema));
  }
  std::vector<cost::Device> devices;
  for (const Node& device : root["devices"].Items()) devices.push_back(ReadDevice(device));
  if (devices.empty()) root["devices"].Fail("expected at least one device");
  return devices;
}

}  // namespace tracecost
