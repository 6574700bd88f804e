// Writes the data that page/profile.js describes and reads.
#include "views/flame_graph.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "analysis/comparison.h"
#include "analysis/named_stacks.h"
#include "analysis/own_code.h"
#include "analysis/spans.h"
#include "analysis/timeline.h"
#include "analysis/values.h"
#include "formats/json_writer.h"
#include "model/origins.h"
#include "model/profile_editor.h"
#include "model/times.h"
#include "views/summary.h"

namespace tickwalk::internal {
namespace {

// The files of page/, joined by the build.
constexpr unsigned char kPage[] = {
#include "flame_graph_page.inc"
};

// A browser opens a page of this size in about a second.
constexpr double kMaxFrames = 3'000'000;
constexpr size_t kMaxEntries = 400'000;

// Each text once, in the order of first use.
struct TextTable {
  uint32_t IdOf(const std::string& text) {
    return FindOrAppend(ids, text, texts, text);
  }

  std::unordered_map<std::string, uint32_t> ids;
  std::vector<std::string> texts;
};

// The name of the program that began the profile.
std::string TitleOf(const ProfileData& data) {
  const ProfileData::Context* first = nullptr;
  for (const ProfileData::Context& context : data.contexts) {
    if (!context.command.empty() &&
        (first == nullptr || context.process < first->process))
      first = &context;
  }
  if (first != nullptr) return ProgramTitle(*first);
  return data.mappings.empty() ? ""
                               : Printable(BaseName(data.mappings[0].path));
}

// Writes a profile and its base, which share their names and texts.
class PageWriter {
 public:
  explicit PageWriter(std::string& out) : json_(out) {}

  void Write(const ProfileData& data, const ProfileData* base,
             double base_factor) {
    summary_ = Summarize(data);
    json_.Object([&] {
      json_.Key("now").Object([&] { WriteSamples(data, 1); });
      json_.Key("value").Value(Printable(data.quantity.type));
      json_.Key("others").Array([&] {
        if (base == nullptr) WriteOtherValues(data);
      });
      json_.Key("live").Array([&] {
        for (const auto& [time, bytes] : data.heap.live_bytes)
          json_.Value(
              std::array{Seconds(time.count()), static_cast<double>(bytes)});
      });
      json_.Key("path").Objects(
          data.critical_path, [&](const ProfileData::Step& step) {
            json_.Key("begin").Value(Seconds(step.begin.count()));
            json_.Key("end").Value(Seconds(step.end.count()));
            json_.Key("context").Value(step.context);
          });
      json_.Key("spans").Objects(
          base == nullptr ? ListSpansByName(data) : std::vector<SpansOfName>(),
          [&](const SpansOfName& spans) { WriteSpans(data, spans); });
      if (base != nullptr)
        json_.Key("base").Object([&] { WriteSamples(*base, base_factor); });
      json_.Key("title").Value(TitleOf(data));
      json_.Key("unit").Value(UnitOf(data.quantity));
      json_.Key("duration")
          .Value(std::chrono::duration<double>(data.stats.duration).count());
      json_.Key("summary").Value(summary_);
      json_.Key("origins").Array([&] {
        for (size_t origin = 0; origin < kOriginCount; ++origin) {
          json_.Object([&] {
            json_.Key("name").Value(LanguageOf(origin).name);
            json_.Key("hue").Value(LanguageOf(origin).hue);
          });
        }
      });
      WriteNames();
      json_.Key("sites").Value(sites_);
      json_.Key("texts").Value(texts_.texts);
    });
  }

 private:
  using Site = std::array<uint32_t, 3>;  // A function, a file and a line.
  struct Name {
    NamedStacks::Name name;
    bool is_of_library;
  };
  struct Function {
    std::string whole_name;
    uint32_t name;
  };

  // They have no times, and share the contexts of the value that is shown.
  void WriteOtherValues(const ProfileData& data) {
    for (const ProfileData::OtherValue& value : data.other_values) {
      std::vector<ProfileData::Sample> samples;
      for (size_t i = 0; i < data.samples.size(); ++i) {
        if (value.weights[i] > 0)
          samples.push_back({data.samples[i].stack, data.samples[i].context, 0,
                             value.weights[i]});
      }
      if (samples.empty()) continue;
      json_.Object([&] {
        json_.Key("name").Value(Printable(value.quantity.type));
        json_.Key("unit").Value(UnitOf(value.quantity));
        json_.Key("scale").Value(Amount(value.quantity, 1));
        WriteEntries(data, InTimeOrder(samples, {}));
      });
    }
  }

  void WriteSpans(const ProfileData& data, const SpansOfName& spans) {
    if (contexts_in_span_.empty()) {
      for (uint32_t i = 0; i < data.contexts.size(); ++i) {
        for (const SpanId id : data.contexts[i].spans)
          contexts_in_span_[id].push_back(i);
      }
    }
    json_.Key("name").Value(Printable(spans.figures.name));
    json_.Key("isEstimated").Value(spans.figures.is_estimated);
    json_.Key("durations").Array([&] {
      for (const auto& [duration, count] : spans.durations)
        json_.Value(std::array{Seconds(duration.count()), count});
    });
    json_.Key("kept").Array([&] {
      for (const KeptSpan* kept : spans.kept) {
        const KeptSpan& span = *kept;
        json_.Array([&] {
          json_.Value(Seconds(span.end.count()));
          json_.Value(Seconds(span.duration.count()));
          json_.Value(span.is_scaled ? 1 : span.stands_for);
          json_.Value(span.context);
          json_.Value(contexts_in_span_[span.id]);
          json_.Value(Printable(span.trace_id));
        });
      }
    });
  }

  void WriteNames() {
    json_.Key("names").Array([&] {
      for (const Name& entry : names_) {
        json_.Array([&] {
          json_.Value(entry.name.text);
          json_.Value(texts_.IdOf(entry.name.module));
          json_.Value(static_cast<int>(entry.name.origin));
          json_.Value(entry.is_of_library);
        });
      }
    });
    json_.Key("functions").Array([&] {
      for (const Function& function : functions_) {
        json_.Array([&] {
          json_.Value(function.whole_name == names_[function.name].name.text
                          ? ""
                          : function.whole_name);
          json_.Value(function.name);
        });
      }
    });
  }

  // Each location's sites, innermost first.
  std::vector<std::vector<uint32_t>> SitesOf(const ProfileData& data,
                                             const OwnCode& code) {
    using Kind = OwnCode::Kind;
    const NamedStacks stacks(data, NamedStacks::Naming::kShort);
    // With their files. They are numbered as they are met, so that a profile
    // gives the same page after it has been saved and read.
    std::vector<std::optional<std::array<uint32_t, 2>>> functions(
        data.functions.size());
    const auto add_function = [&](uint32_t i) -> std::array<uint32_t, 2> {
      const NamedStacks::Name& name = stacks.names()[stacks.NameOf(i)];
      const Kind kind = code.KindOf(i);
      const bool is_of_library = kind == Kind::kLanguageLibrary ||
                                 kind == Kind::kInstalledLibrary ||
                                 kind == Kind::kGuestLibrary ||
                                 (kind == Kind::kNameless &&
                                  name.module.find(".so") != std::string::npos);
      const Function function = {Printable(data.functions[i].name),
                                 FindOrAppend(name_ids_, name.text, names_,
                                              Name{name, is_of_library})};
      return {FindOrAppend(function_ids_, function.whole_name, functions_,
                           function),
              texts_.IdOf(Printable(data.functions[i].file))};
    };
    std::vector<std::vector<uint32_t>> all;
    for (const ProfileData::Location& location : data.locations) {
      std::vector<uint32_t>& sites = all.emplace_back();
      for (const ProfileData::Line& line : location.lines) {
        auto& function = functions[line.function];
        if (!function) function = add_function(line.function);
        const Site site = {(*function)[0], (*function)[1], line.number};
        sites.push_back(FindOrAppend(site_ids_, site, sites_, site));
      }
    }
    return all;
  }

  // Each context's entries in time order, few enough for a browser.
  SamplesByThread ChooseEntries(
      const ProfileData& data, const std::vector<TimedSample>& all,
      const std::vector<std::vector<uint32_t>>& sites) {
    SamplesByThread by_context;
    std::vector<uint32_t> uses(data.stacks.size());
    std::vector<std::vector<TimedSample>*> of_context(data.contexts.size());
    for (const TimedSample& entry : all) {
      std::vector<TimedSample>*& entries = of_context[entry.context];
      if (entries == nullptr)
        entries = &by_context[std::to_string(entry.context)];
      entries->push_back(entry);
      ++uses[entry.stack];
    }
    const std::string note =
        ThinOut(by_context, kMaxFrames, [&](uint32_t stack) {
          size_t frames = 0;
          for (const uint32_t location : data.stacks[stack])
            frames += sites[location].size();
          // A stack is written once, however many entries use it.
          return std::max(static_cast<double>(frames) / uses[stack],
                          kMaxFrames / kMaxEntries);
        });
    if (!note.empty() && std::ranges::count(summary_, note) == 0)
      summary_.push_back(note);
    return by_context;
  }

  void WriteEntries(const ProfileData& data,
                    const std::vector<TimedSample>& all) {
    constexpr uint32_t kUnwritten = UINT32_MAX;
    const OwnCode code(data);
    const std::vector<std::vector<uint32_t>> sites = SitesOf(data, code);
    const SamplesByThread by_context = ChooseEntries(data, all, sites);
    const auto write_entries = [&](const char* key, auto write) {
      json_.Key(key).Array([&] {
        for (const auto& [context, entries] : by_context)
          std::ranges::for_each(entries, write);
      });
    };
    std::vector<uint32_t> stack_ids(data.stacks.size(), kUnwritten);
    std::vector<size_t> starts = {0};
    std::vector<size_t> own_frames;
    std::vector<OwnCode::Frame> frames;
    write_entries("frames", [&](const TimedSample& entry) {
      if (stack_ids[entry.stack] != kUnwritten) return;
      stack_ids[entry.stack] = static_cast<uint32_t>(starts.size() - 1);
      code.ListFrames(entry.stack, &frames);
      own_frames.push_back(code.FindOwn(frames));
      starts.push_back(starts.back() + frames.size());
      const SequenceTable::Sequence stack = data.stacks[entry.stack];
      auto frame = frames.begin();
      for (size_t i = stack.size(); i-- > 0;)
        std::for_each(sites[stack[i]].rbegin(), sites[stack[i]].rend(),
                      [&](int64_t site) {
                        json_.Value(frame++->is_plumbing ? ~site : site);
                      });
    });
    json_.Key("own").Value(own_frames);
    json_.Key("starts").Value(starts);
    write_entries("entries", [&](const TimedSample& entry) {
      json_.Value(stack_ids[entry.stack]);
      json_.Value(entry.context);
      json_.Value(entry.weight);
      json_.Value(entry.time ? entry.time->count() : -1);
    });
  }

  void WriteSamples(const ProfileData& data, double factor) {
    std::vector<ProfileData::Tick> timeline = data.timeline;
    // The page does not use holders, which would keep ticks from being joined.
    for (ProfileData::Tick& tick : timeline) tick.holder = {};
    CoarsenTimes(timeline, kMaxEntries * 3 / 4);
    WriteEntries(data, InTimeOrder(data.samples, timeline));
    json_.Key("scale").Value(Amount(data, 1) * factor);
    json_.Key("tick").Value(WeightOfTick(data));
    std::map<uint64_t, std::string> processes;
    for (const ProfileData::Context& context : data.contexts)
      processes[context.process] = ProcessTitle(context);
    json_.Key("parents").Array([&] {
      for (const auto& [child, parent] : data.parents) {
        if (processes.contains(child) && processes.contains(parent))
          json_.Value(std::array{texts_.IdOf(processes[child]),
                                 texts_.IdOf(processes[parent])});
      }
    });
    json_.Key("contexts").Array([&] {
      for (const ProfileData::Context& context : data.contexts)
        json_.Value(DescribeContext(context));
    });
  }

  std::vector<uint32_t> DescribeContext(const ProfileData::Context& context) {
    std::vector<uint32_t> ids = {
        texts_.IdOf(context.process != 0 ? ProcessTitle(context) : ""),
        texts_.IdOf(context.thread != 0 ? ThreadTitle(context) : ""),
        texts_.IdOf(kThreadStateNames[static_cast<int>(context.thread_state)])};
    for (const auto& [key, value] : context.labels)
      ids.push_back(texts_.IdOf(Printable(key) + "=" + Printable(value)));
    if (context.is_estimated)
      ids.push_back(texts_.IdOf(ProfileData::Context::kEstimateLabel));
    return ids;
  }

  JsonWriter json_;
  std::vector<std::string> summary_;
  TextTable texts_;
  std::vector<Name> names_;
  std::vector<Function> functions_;
  std::unordered_map<std::string, uint32_t> function_ids_;
  std::unordered_map<std::string, uint32_t> name_ids_;
  std::vector<Site> sites_;
  std::map<Site, uint32_t> site_ids_;
  std::unordered_map<SpanId, std::vector<uint32_t>> contexts_in_span_;
};

}  // namespace

std::string WriteFlameGraph(const ProfileData& data, const ProfileData* base,
                            double base_factor) {
  constexpr std::string_view kPlace = "@PROFILE@";
  const std::string_view page(reinterpret_cast<const char*>(kPage),
                              sizeof kPage);
  std::string out(page.substr(0, page.find(kPlace)));
  PageWriter(out).Write(data, base, base_factor);
  return out.append(page.substr(page.find(kPlace) + kPlace.size()));
}

}  // namespace tickwalk::internal
