#include "tools/analysis/costing/ledger.h"

#include <algorithm>

namespace tracecost {
namespace {

using cost::Answer;
using cost::Category;
using cost::Work;
using trace::GpuKind;

constexpr std::string_view kCollectiveRecord = "record_param_comms";

// Keeps the fingerprints of different questions apart.
enum class Question : uint8_t { kOp, kEvents, kUnknown };

bool IsCollectiveAnnotation(std::string_view name) {
  return name.starts_with("nccl:") || name.starts_with("rccl:");
}

}  // namespace

Ledger::Ledger(Analysis& analysis, const AnalysisOptions& options)
    : analysis_(analysis),
      trace_(analysis.trace),
      mapping_(options.ops),
      collectives_(analysis, options),
      clues_(analysis.trace) {}

std::optional<cost::OpTraits> Ledger::TraitsOf(trace::StringId name) {
  const auto [entry, is_new] = traits_.try_emplace(name);
  if (is_new) {
    const bool is_record = trace_[name] == kCollectiveRecord;
    entry->second =
        is_record ? cost::OpTraits{Category::kCollective} : cost::FindOp(trace_[name], mapping_);
  }
  return entry->second;
}

Fingerprint Ledger::FingerprintOf(const OpCall& call) const {
  Fingerprint fingerprint;
  fingerprint.Add(call.name).Add(call.args).Add(call.source);
  for (const RowId row : call.events) {
    const trace::GpuEvent& event = trace_.gpu_events[row];
    fingerprint.Add(event.name).Add(event.is_graph_replay);
    if (event.kind == GpuKind::kKernel && !event.is_communication) continue;
    fingerprint.Add(event.kind).Add(event.args);
    if (event.launch != kNoRow) fingerprint.Add(trace_.runtime_calls[event.launch].args);
  }
  return fingerprint;
}

RowId Ledger::OfOp(const OpCall& call) {
  Fingerprint fingerprint = FingerprintOf(call).Add(Question::kOp);
  Entry& plain = entries_[fingerprint.value()];
  if (plain.costing == kNoRow) plain = Count(call, {});
  if (plain.gap == Gap::kNone) return plain.costing;

  const Clues clues = clues_.Find(call, plain.gap);
  if (clues.note.empty()) return plain.costing;
  clues.AddTo(fingerprint);
  Entry& informed = entries_[fingerprint.value()];
  if (informed.costing == kNoRow) informed = Count(call, clues);
  return informed.costing;
}

Ledger::Entry Ledger::Count(const OpCall& call, const Clues& clues) {
  const trace::RecordedArgs args = trace::DecodeArgs(trace_[call.args]);
  cost::Op op = ToOp(analysis_, call, args);
  op.group_size = collectives_.world_size();
  clues.ApplyTo(op);
  Answer<Work> work = CountOp(call, op, args);
  if (work) {
    work.value->NoteInferred(clues.note);
    work.value->upper_bound |= clues.upper_bound;
    AssumeDefaults(*work.value);
  }
  const Gap gap = GapOf(op);
  const bool may_improve = !work || gap == Gap::kIndexed;
  const auto traits = TraitsOf(call.name);
  const Category category = traits      ? traits->category
                            : op.triton ? Category::kTriton
                                        : Category::kOther;
  return {Add(category, std::move(work)), may_improve ? gap : Gap::kNone};
}

Answer<Work> Ledger::CountOp(const OpCall& call, const cost::Op& op,
                             const trace::RecordedArgs& args) const {
  if (args.collective && mapping_.Find(op.name) == nullptr) {
    return collectives_.OfRecord(*args.collective,
                                 op.kernel_names.empty() ? "" : op.kernel_names[0]);
  }
  if (op.name == kCollectiveRecord) return {.reason = "its size was not recorded"};

  Answer<Work> work = cost::CountWork(op, mapping_);
  const auto traits = cost::FindOp(op.name, mapping_);
  if (!traits || call.events.empty()) return work;
  if (traits->category == Category::kView) return {.reason = "the op has no formula for a copy"};
  const bool copies = traits->category == Category::kCopy || traits->category == Category::kMemcpy;
  const auto link = copies ? LinkOf(trace_, call.events) : std::nullopt;
  if (!link) return work;

  // Only the event tells that a copy leaves the device; ROCm's may lack the size.
  Answer<Work> transfer = CountCopies(trace_, call.events);
  if (transfer || !work) return transfer;
  const auto* stream = std::get_if<cost::StreamShape>(&work->shape);
  return cost::CountMemcpy(stream != nullptr ? stream->written_bytes : work->bytes, link);
}

// Without kernels to tell, an op runs as PyTorch's default settings have it.
void Ledger::AssumeDefaults(Work& work) const {
  const auto& device = analysis_.device;
  if (!trace_.gpu_events.empty()) return;
  if (work.category == Category::kAttention) work.NoteInferred("one fused kernel, as on a GPU");
  if (work.category == Category::kConv && work.dtype == cost::DType::kFloat32 && device &&
      device->architecture != cost::Architecture::kCdna &&
      device->PeakFlopsPerSecond(cost::DType::kTFloat32)) {
    work.dtype = cost::DType::kTFloat32;
    work.NoteInferred("TF32, which cuDNN uses by default");
  }
}

const trace::Span* Ledger::CollectiveAnnotation(const OpCall& call) const {
  if (call.row != kNoRow && IsCollectiveAnnotation(trace_[call.name])) return &trace_.ops[call.row];
  for (const RowId row : call.events) {
    const trace::GpuEvent& event = trace_.gpu_events[row];
    if (!event.is_communication || event.launch == kNoRow || event.is_graph_replay) continue;
    const trace::RuntimeCall& launch = trace_.runtime_calls[event.launch];
    const RowId around = trace_.annotations.At(launch.thread, launch.start_ns);
    const bool found =
        around != kNoRow && IsCollectiveAnnotation(trace_[trace_.annotations[around].name]);
    return found ? &trace_.annotations[around] : nullptr;
  }
  return nullptr;
}

RowId Ledger::OfEvents(const OpCall& call) {
  const trace::Span* annotation = CollectiveAnnotation(call);
  Fingerprint fingerprint = FingerprintOf({.source = call.source, .events = call.events});
  if (annotation != nullptr) fingerprint.Add(annotation->name).Add(annotation->args);
  Entry& entry = entries_[fingerprint.Add(Question::kEvents).value()];
  if (entry.costing == kNoRow) {
    const auto main_event = std::ranges::max_element(call.events, {}, [&](RowId row) {
      return trace_.gpu_events[row].kind == GpuKind::kKernel;
    });
    entry.costing =
        Add(CategoryOfEvent(trace_, trace_.gpu_events[*main_event]), CountEvents(call, annotation));
  }
  return entry.costing;
}

Answer<Work> Ledger::CountEvents(const OpCall& call, const trace::Span* annotation) const {
  const auto is_kernel = [&](RowId row) { return trace_.gpu_events[row].kind == GpuKind::kKernel; };
  const auto kernels = std::ranges::count_if(call.events, is_kernel);
  if (kernels == 0) return CountCopies(trace_, call.events);

  const trace::GpuEvent& kernel = trace_.gpu_events[*std::ranges::find_if(call.events, is_kernel)];
  if (kernel.is_communication && kernels == 1) {
    const trace::RecordedArgs args = trace::DecodeArgs(trace_[kernel.args]);
    if (args.collective) return collectives_.OfRecord(*args.collective, trace_[kernel.name]);
  }
  if (annotation != nullptr) {
    return collectives_.OfAnnotation(trace_[annotation->name],
                                     trace::DecodeArgs(trace_[annotation->args]));
  }
  if (call.source != kNoRow && call.events.size() == 1) {
    const trace::KernelSource& source = analysis_.sources.sources[call.source];
    return cost::CountWork({.name = source.name, .triton = cost::TritonKernel{source.code}});
  }
  return {.reason = kernel.is_graph_replay ? "a graph replayed it, which records no op of its own"
                                           : "no op was recorded for it"};
}

RowId Ledger::Unknown(Category category, const char* reason) {
  const auto key = Fingerprint()
                       .Add(Question::kUnknown)
                       .Add(category)
                       .Add(std::hash<std::string_view>()(reason));
  Entry& entry = entries_[key.value()];
  if (entry.costing == kNoRow) entry.costing = Add(category, {.reason = reason});
  return entry.costing;
}

RowId Ledger::Add(Category category, Answer<Work> work) {
  Costing costing = {
      work ? work->category : category, std::move(work.value), {}, std::move(work.reason)};
  if (costing.work && analysis_.device) {
    auto estimate = cost::Price(*costing.work, *analysis_.device, analysis_.price);
    costing.estimate = std::move(estimate.value);
    costing.reason = std::move(estimate.reason);
  } else if (costing.work) {
    costing.reason = "the device is not known";
  }
  analysis_.costings.push_back(std::move(costing));
  return static_cast<RowId>(analysis_.costings.size() - 1);
}

}  // namespace tracecost
