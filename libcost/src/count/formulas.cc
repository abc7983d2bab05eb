#include "count/formulas.h"

#include <algorithm>

#include "count/kernel_names.h"

namespace tracecost::cost {

void FormulaTable::AddRows(std::string_view names, const Row& row) {
  while (!names.empty()) {
    const std::string name(names.substr(0, names.find(' ')));
    names.remove_prefix(std::min(names.size(), name.size() + 1));
    rows_.emplace(Contains(name, "::") ? name : "aten::" + name, row);
  }
}

void FormulaTable::Add(std::string_view names, Category category, const Formula& formula) {
  AddRows(names, {{category, false}, formula});
}

void FormulaTable::AddComposite(std::string_view names, Category category, const Formula& formula) {
  AddRows(names, {{category, true}, formula});
}

void FormulaTable::AddUnknown(std::string_view names, Category category, const char* reason) {
  Add(names, category, [reason](const Inputs&) -> Work { Refuse(reason); });
}

const FormulaTable& BuiltInFormulas() {
  static const FormulaTable kTable = [] {
    FormulaTable table;
    for (const auto add : {AddAttention, AddCollectives, AddConvolutions, AddCopies, AddEmbeddings,
                           AddExtensions, AddGemms, AddIndexing, AddLosses, AddNorms, AddOptimizers,
                           AddPointwise, AddPooling, AddReductions, AddViews}) {
      add(table);
    }
    return table;
  }();
  return kTable;
}

}  // namespace tracecost::cost
