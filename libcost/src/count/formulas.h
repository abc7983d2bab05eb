// The table of built-in formulas. Each family of ops adds its rows in a file of its own.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "count/inputs.h"
#include "count/refusal.h"
#include "count/traffic.h"
#include "tracecost/cost/count.h"

namespace tracecost::cost {

// It may leave Work::category alone: the row's is filled in.
using Formula = std::function<Work(const Inputs&)>;

class FormulaTable {
 public:
  struct Row {
    OpTraits traits;
    Formula formula;
  };

  // `names` are separated by spaces, and are in `aten::` unless they name a namespace. A row
  // serves the op's in-place form too.
  void Add(std::string_view names, Category category, const Formula& formula);
  void AddComposite(std::string_view names, Category category, const Formula& formula);
  // For ops whose work depends on what no trace records.
  void AddUnknown(std::string_view names, Category category, const char* reason);

  const std::map<std::string, Row, std::less<>>& rows() const { return rows_; }

 private:
  void AddRows(std::string_view names, const Row& row);

  std::map<std::string, Row, std::less<>> rows_;
};

const FormulaTable& BuiltInFormulas();

void AddAttention(FormulaTable& table);
void AddCollectives(FormulaTable& table);
void AddConvolutions(FormulaTable& table);
void AddCopies(FormulaTable& table);
void AddEmbeddings(FormulaTable& table);
void AddExtensions(FormulaTable& table);
void AddGemms(FormulaTable& table);
void AddIndexing(FormulaTable& table);
void AddLosses(FormulaTable& table);
void AddNorms(FormulaTable& table);
void AddOptimizers(FormulaTable& table);
void AddPointwise(FormulaTable& table);
void AddPooling(FormulaTable& table);
void AddReductions(FormulaTable& table);
void AddViews(FormulaTable& table);

Work TritonWork(const Inputs& in);

}  // namespace tracecost::cost
