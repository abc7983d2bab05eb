// The views that group by what ran: op, shape, kernel and category.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <memory>

#include "tools/output/readable_inputs.h"
#include "tools/report/views/views.h"
#include "tracecost/trace/recorded_args.h"

namespace tracecost {
namespace {

using trace::StringId;

// Numbers the distinct dims and types. Args that differ only in strides or values share a number.
class Signatures {
 public:
  struct Signature {
    std::string dims;
    std::string types;
    std::string readable;
  };

  explicit Signatures(const trace::Trace& trace) : trace_(trace) {}

  uint32_t NumberOf(StringId args) {
    const auto [known, is_new] = number_of_args_.try_emplace(args);
    if (!is_new) return known->second;
    const trace::RecordedArgs decoded = trace::DecodeArgs(trace_[args]);
    const auto [numbered, is_first] = number_of_text_.try_emplace(
        decoded.input_dims_json + decoded.input_types_json, all_.size());
    if (is_first) {
      all_.push_back({decoded.input_dims_json, decoded.input_types_json, ReadableInputs(decoded)});
    }
    return known->second = numbered->second;
  }

  const Signature& operator[](uint32_t number) const { return all_[number]; }

 private:
  const trace::Trace& trace_;
  std::unordered_map<StringId, uint32_t> number_of_args_;
  std::unordered_map<std::string, uint32_t> number_of_text_;
  std::vector<Signature> all_;
};

// The op behind most of each kernel's time.
class LeadingOps {
 public:
  void Add(size_t row, const OpLabel& label, int64_t duration_ns) {
    if (label.kind != OpLabel::Kind::kOp && label.kind != OpLabel::Kind::kInferred) return;
    times_.try_emplace({row, label.Key()}, label, 0).first->second.second += duration_ns;
  }

  void AddAsDetail(const trace::Trace& trace, std::vector<Row>& rows) const {
    std::vector<int64_t> longest_ns(rows.size(), -1);
    for (Row& row : rows) row.details.emplace_back();
    for (const auto& [key, time] : times_) {
      const size_t row = key.first;
      Cell text = time.first.Text(trace);
      if (time.second < longest_ns[row]) continue;
      Cell& kept = rows[row].details.back();
      if (time.second == longest_ns[row] &&
          std::get<std::string>(kept) < std::get<std::string>(text)) {
        continue;
      }
      longest_ns[row] = time.second;
      kept = std::move(text);
    }
  }

 private:
  std::map<std::pair<size_t, uint64_t>, std::pair<OpLabel, int64_t>> times_;
};

}  // namespace

OpLabel::OpLabel(const Analysis& analysis, const Call& call) {
  if (call.is_inferred()) {
    kind = Kind::kInferred;
    name = call.inferred_op;
    args = call.inferred_args;
  } else if (launch = GraphLaunchOf(analysis, call); launch != StringId::kEmpty) {
    kind = Kind::kReplayedKernel;
    name = analysis.trace.gpu_events[analysis.EventsOf(call).front()].name;
  } else if (call.op != kNoRow) {
    kind = Kind::kOp;
    name = analysis.trace.ops[call.op].name;
    args = analysis.trace.ops[call.op].args;
  }
}

uint64_t OpLabel::Key() const {
  return KeyOf(static_cast<uint64_t>(launch) << 2 | static_cast<uint64_t>(kind), name);
}

std::string OpLabel::Text(const trace::Trace& trace) const {
  switch (kind) {
    case Kind::kOp:
      return std::string(trace[name]);
    case Kind::kInferred:
      return fmt::format("{} [inferred]", trace[name]);
    case Kind::kReplayedKernel:
      return fmt::format("{} > {}", trace[launch], trace[name]);
    case Kind::kUnattributed:
      break;
  }
  return "[unattributed]";
}

Grouping ByOp(const ViewContext& context) {
  return [context](std::span<const RowId> calls) {
    const Analysis& analysis = context.analysis;
    RowCollector rows = context.NewCollector();
    for (const RowId call : calls) {
      const OpLabel label(analysis, analysis.calls[call]);
      const auto describe = [&](Row& row) { row.name = label.Text(analysis.trace); };
      rows.Add(rows.RowFor(label.Key(), describe), call);
    }
    return Rows{.rows = rows.Finish()};
  };
}

Grouping ByShape(const ViewContext& context) {
  const auto signatures = std::make_shared<Signatures>(context.analysis.trace);
  return [context, signatures](std::span<const RowId> calls) {
    const Analysis& analysis = context.analysis;
    RowCollector rows = context.NewCollector();
    std::unordered_map<uint64_t, uint32_t> op_numbers;
    for (const RowId call : calls) {
      const OpLabel label(analysis, analysis.calls[call]);
      const uint32_t op = op_numbers.try_emplace(label.Key(), op_numbers.size()).first->second;
      const uint32_t signature = signatures->NumberOf(label.args);
      const auto describe = [&](Row& row) {
        row.name = label.Text(analysis.trace);
        row.variant = (*signatures)[signature].readable;
        row.input_dims = (*signatures)[signature].dims;
        row.input_types = (*signatures)[signature].types;
      };
      rows.Add(rows.RowFor(KeyOf(op, signature), describe), call);
    }
    return Rows{.rows = rows.Finish()};
  };
}

Grouping ByKernel(const ViewContext& context) {
  return [context](std::span<const RowId> calls) {
    const Analysis& analysis = context.analysis;
    RowCollector rows = context.NewCollector();
    LeadingOps ops;
    for (const RowId call : calls) {
      const OpLabel label(analysis, analysis.calls[call]);
      if (analysis.calls[call].event_count == 0) {
        rows.Add(rows.RowFor(KeyOf(1, 0), [](Row& row) { row.name = "[no kernel]"; }), call);
      }
      for (const RowId id : analysis.EventsOf(analysis.calls[call])) {
        const trace::GpuEvent& event = analysis.trace.gpu_events[id];
        const auto describe = [&](Row& row) { row.name = analysis.trace[event.name]; };
        const size_t row = rows.RowFor(KeyOf(0, event.name), describe);
        rows.Add(row, call, id);
        ops.Add(row, label, event.duration_ns());
      }
    }
    Rows result{.detail_columns = {{.key = "op", .title = "op", .drop_order = 7}},
                .rows = rows.Finish()};
    ops.AddAsDetail(analysis.trace, result.rows);
    return result;
  };
}

Grouping ByCategory(const ViewContext& context) {
  return [context](std::span<const RowId> calls) {
    const Analysis& analysis = context.analysis;
    RowCollector rows = context.NewCollector();
    for (const RowId call : calls) {
      const cost::Category category = analysis.costings[analysis.calls[call].costing].category;
      const auto describe = [&](Row& row) { row.name = cost::NameOf(category); };
      rows.Add(rows.RowFor(KeyOf(0, category), describe), call);
    }
    return Rows{.rows = rows.Finish()};
  };
}

}  // namespace tracecost
