#include <stdexcept>
#include <utility>

#include "count/expression.h"
#include "count/formulas.h"
#include "count/kernel_names.h"
#include "count/shapes.h"

namespace tracecost::cost {
namespace {

Expression ParseField(std::string_view field, const std::string& text) {
  try {
    return text.empty() ? nullptr : ParseExpression(text);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(std::string(field) + ", " + error.what());
  }
}

DType FirstType(const Inputs& in) {
  for (const Argument& argument : in.op().inputs) {
    if (!argument.tensors.empty()) return in.MatrixType(argument.tensors.front().dtype);
  }
  return DType::kUnknown;
}

}  // namespace

void OpMapping::Add(std::string name, Category category, Formula formula) {
  entries_[std::move(name)] = {category, std::move(formula)};
}

void OpMapping::AddLike(std::string name, const std::string& like, std::vector<int> positions) {
  const std::string built_in = Contains(like, "::") || FindOp(like) ? like : "aten::" + like;
  const auto traits = FindOp(built_in);
  if (!traits) throw std::invalid_argument("`" + like + "` has no built-in formula");
  Add(std::move(name), traits->category,
      [built_in, positions = std::move(positions)](const Op& op) {
        Op renamed = op;
        renamed.name = built_in;
        renamed.triton.reset();
        if (!positions.empty() && !op.inputs.empty()) renamed.inputs.clear();
        for (const int position : op.inputs.empty() ? std::vector<int>() : positions) {
          const bool exists = position >= 0 && position < std::ssize(op.inputs);
          renamed.inputs.push_back(exists ? op.inputs[position] : Argument{});
        }
        return CountWork(renamed);
      });
}

void OpMapping::AddExpressions(std::string name, const Expressions& expressions) {
  const Expression flops = ParseField("flops", expressions.flops);
  const Expression bytes = ParseField("bytes", expressions.bytes);
  Add(std::move(name), expressions.category, [=](const Op& op) {
    return Answered([&] {
      const Inputs in(op, false);
      Work work = {.flops = flops ? std::optional(flops(in)) : std::nullopt,
                   .bytes = bytes ? bytes(in) : InputBytes(in),
                   .dtype = expressions.dtype.value_or(FirstType(in)),
                   .upper_bound = expressions.upper_bound,
                   .inferred = in.inferred()};
      if (work.bytes > 0 || work.flops > 0) work.shape = StreamShape{};
      // No op but a matrix product does this much for each byte.
      constexpr double kProductIntensity = 16;
      if (work.flops > kProductIntensity * work.bytes) ShapeAsProduct(work);
      return work;
    });
  });
}

const OpMapping::Entry* OpMapping::Find(std::string_view name) const {
  const auto found = entries_.find(name);
  return found == entries_.end() ? nullptr : &found->second;
}

}  // namespace tracecost::cost
