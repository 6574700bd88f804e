#include "views/json_report.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/blame.h"
#include "analysis/call_tree.h"
#include "analysis/groups.h"
#include "analysis/heap.h"
#include "analysis/locks.h"
#include "analysis/overview.h"
#include "analysis/short_name.h"
#include "analysis/spans.h"
#include "formats/json_writer.h"
#include "views/summary.h"

namespace tickwalk::internal {
namespace {

void WriteFunctions(JsonWriter& json, const ProfileData& data) {
  NamedStacks stacks(data);
  const std::vector<SelfAndTotal> weights = WeighFunctions(data, stacks);
  std::vector<uint32_t> order(weights.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](uint32_t id) { return weights[id].total == 0; });
  std::ranges::stable_sort(order, std::greater(),
                           [&](uint32_t id) { return weights[id].self; });
  json.Key("functions").Objects(order, [&](uint32_t id) {
    json.Key("name").Value(stacks.names()[id].text);
    json.Key("short_name").Value(ShortenName(stacks.names()[id].text));
    json.Key("module").Value(stacks.names()[id].module);
    json.Key("file").Value(stacks.names()[id].file);
    json.Key("self").Value(Amount(data, weights[id].self));
    json.Key("total").Value(Amount(data, weights[id].total));
  });
}

void WriteOverview(JsonWriter& json, const ProfileData& data) {
  const Overview overview = MakeOverview(data, OwnCode(data));
  json.Key("own_functions").Objects(overview.uses, [&](const OwnUse& use) {
    json.Key("name").Value(use.function);
    json.Key("doing").Value(use.doing);
    json.Key("self").Value(Amount(data, use.weight));
  });
  json.Key("runtimes")
      .Objects(overview.runtimes, [&](const RuntimeShare& share) {
        json.Key("name").Value(share.language);
        json.Key("collector").Value(Amount(data, share.collector));
        json.Key("compiler").Value(Amount(data, share.compiler));
      });
  json.Key("idle").Value(Amount(data, overview.idle_weight));
}

void WriteWaits(JsonWriter& json, const ProfileData& data) {
  const WaitCosts costs = WeighWaits(data);
  const auto write_uses = [&](const char* key,
                              const std::vector<LockUse>& uses) {
    json.Key(key).Objects(uses, [&](const LockUse& use) {
      json.Key("functions").Value(use.functions);
      json.Key("detail").Value(use.detail);
      json.Key("total").Value(Seconds(use.weight));
    });
  };
  json.Key("locks").Objects(costs.locks, [&](const LockCost& lock) {
    json.Key("name").Value(lock.name);
    json.Key("total").Value(Seconds(lock.waited));
    json.Key("blocking").Value(Seconds(lock.blocking));
    json.Key("holder_unknown").Value(Seconds(lock.unknown));
    json.Key("free").Value(Seconds(lock.free));
    write_uses("waiters", lock.waiters);
    write_uses("holders", lock.holders);
    write_uses("roots", lock.roots.empty() ? lock.holders : lock.roots);
  });
  write_uses("waits_without_holder", costs.without_holder);
}

void WriteHeap(JsonWriter& json, const ProfileData& data) {
  json.Key("interval").Value(data.heap.interval);
  json.Key("resident").Value(data.heap.resident);
  json.Key("live_at_resident").Value(data.heap.live_at_resident);
  json.Key("unseen").Value(ListUnseenHeaps(data));
  for (const char* value : {kInuseSpace, kPeakSpace, kAllocSpace}) {
    const HeapTable table = WeighHeap(data, value);
    json.Key(value).Object([&] {
      json.Key("total").Value(table.total.bytes);
      json.Key("error").Value(table.total.error);
      json.Key("uses").Objects(table.uses, [&](const HeapUse& use) {
        json.Key("functions").Value(use.functions);
        json.Key("total").Value(use.bytes);
        json.Key("error").Value(use.error);
      });
    });
  }
}

void WriteCriticalPath(JsonWriter& json, const ProfileData& data) {
  json.Key("critical_path")
      .Objects(data.critical_path, [&](const ProfileData::Step& step) {
        json.Key("start").Value(Seconds(step.begin.count()));
        json.Key("total").Value(Seconds((step.end - step.begin).count()));
        json.Key("process").Value(ProcessTitle(data.contexts[step.context]));
        json.Key("thread").Value(ThreadTitle(data.contexts[step.context]));
        json.Key("functions").Value(step.functions);
        json.Key("lock").Value(step.lock);
      });
}

void WriteSpans(JsonWriter& json, const ProfileData& data) {
  json.Key("spans").Objects(
      data.span_choice ? std::vector{data.span_choice->all}
                       : MeasureAllSpans(data),
      [&](const SpanFigures& figures) {
        json.Key("name").Value(Printable(figures.name));
        json.Key("count").Value(std::llround(std::min(figures.count, 1e18)));
        json.Key("kept").Value(figures.kept);
        json.Key("lost").Value(figures.lost);
        json.Key("is_estimated").Value(figures.is_estimated);
        json.Key("total").Value(figures.seconds);
        const Nanos* percentile = figures.percentiles;
        for (const char* key : {"p50", "p90", "p99", "p999", "max"})
          json.Key(key).Value(Seconds(percentile++->count()));
      });
  if (!data.span_choice) return;
  const SpanChoice& choice = *data.span_choice;
  if (choice.seconds_off_cpu)
    json.Key("spans_off_cpu").Value(*choice.seconds_off_cpu);
  if (!choice.percent) return;
  json.Key("slowest").Object([&] {
    json.Key("count").Value(std::llround(std::min(choice.count, 1e18)));
    json.Key("total").Value(choice.seconds);
    json.Key("is_estimated").Value(choice.is_estimated);
    json.Key("differences")
        .Objects(choice.differences, [&](const SpanChoice::Difference& place) {
          json.Key("functions").Value(place.functions);
          json.Key("doing").Value(place.doing);
          json.Key("slow").Value(place.slow * Amount(data, 1));
          json.Key("others").Value(place.rest * Amount(data, 1));
        });
    json.Key("spans").Objects(data.spans, [&](const KeptSpan& span) {
      json.Key("start").Value(Seconds((span.end - span.duration).count()));
      json.Key("duration").Value(Seconds(span.duration.count()));
      json.Key("trace_id").Value(Printable(span.trace_id));
    });
  });
}

void WriteChanges(JsonWriter& json, const Comparison& comparison) {
  const auto amount = [&](Nanos weight) {
    return Amount(comparison.data, weight.count());
  };
  json.Key("base_total").Value(amount(Nanos(comparison.base_total)));
  json.Key("within_noise").Value(comparison.is_within_noise);
  json.Key("changes").Objects(
      comparison.changes, [&](const FunctionChange& change) {
        json.Key("name").Value(change.function);
        json.Key("self").Value(amount(change.self));
        json.Key("total").Value(amount(change.total));
        json.Key("base_self").Value(amount(change.base_self));
        json.Key("base_total").Value(amount(change.base_total));
        json.Key("within_noise").Value(change.is_within_noise);
      });
}

}  // namespace

std::string WriteJsonReport(const ProfileData& data, const std::string& by,
                            const Comparison* comparison) {
  std::string out;
  JsonWriter json(out);
  json.Object([&] {
    json.Key("type").Value(Printable(data.quantity.type));
    json.Key("unit").Value(UnitOf(data.quantity));
    json.Key("total").Value(Amount(data, data.total_weight));
    json.Key("samples").Value(data.stats.samples);
    json.Key("lost_samples").Value(data.stats.lost_samples);
    json.Key("truncated_samples").Value(data.stats.truncated_samples);
    json.Key("missed").Value(Amount(data, data.stats.missed_time.count()));
    json.Key("estimated").Value(Amount(data, EstimatedWeight(data)));
    json.Key("values").Objects(ListValues(data),
                               [&](const ProfileData::Quantity& value) {
                                 json.Key("name").Value(Printable(value.type));
                                 json.Key("unit").Value(UnitOf(value));
                               });
    json.Key("warnings").Value(Warnings(data, /*keeps_plumbing=*/true));
    WriteFunctions(json, data);
    WriteOverview(json, data);
    if (HasValue(data, kBlockingValue)) WriteWaits(json, data);
    if (data.heap.interval != 0)
      json.Key("heap").Object([&] { WriteHeap(json, data); });
    if (!data.critical_path.empty()) WriteCriticalPath(json, data);
    WriteSpans(json, data);
    if (!by.empty()) {
      json.Key("groups").Objects(
          GroupSamples(data, by), [&](const Group& group) {
            json.Key("name").Value(group.title);
            json.Key("total").Value(Amount(data, group.weight));
          });
    }
    if (comparison != nullptr) WriteChanges(json, *comparison);
  });
  return out + '\n';
}

}  // namespace tickwalk::internal
