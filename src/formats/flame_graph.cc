#include "formats/flame_graph.h"

#include <nlohmann/json.hpp>
#include <unordered_map>

#include "formats/named_stacks.h"
#include "formats/summary.h"

namespace tickwalk::internal {
namespace {

using nlohmann::json;

// The files of page/, joined by the build.
constexpr unsigned char kPage[] = {
#include "flame_graph_page.inc"
};

class PageData {
 public:
  json StacksOf(const ProfileData& data) {
    NamedStacks stacks(data);
    std::vector<uint32_t> ids;
    for (const NamedStacks::Name& name : stacks.names()) {
      const auto [entry, is_new] = name_ids_.try_emplace(
          name.text, static_cast<uint32_t>(names_.size()));
      if (is_new)
        names_.push_back(json::array({name.text, name.module, name.origin}));
      ids.push_back(entry->second);
    }
    std::vector<size_t> thread_of_context;
    for (const ProfileData::Context& context : data.contexts) {
      const auto [entry, is_new] =
          thread_ids_.try_emplace(ThreadTitle(context), threads_.size());
      if (is_new) threads_.push_back(entry->first);
      thread_of_context.push_back(entry->second);
    }
    json frames = json::array();
    json samples = json::array();  // In threes: where its frames end, its
                                   // thread, its weight.
    for (const ProfileData::Sample& sample : data.samples) {
      for (const uint32_t name : stacks.Expand(sample.stack))
        frames.push_back(ids[name]);
      samples.push_back(frames.size());
      samples.push_back(thread_of_context[sample.context]);
      samples.push_back(Amount(data, sample.weight));
    }
    return {{"frames", std::move(frames)}, {"samples", std::move(samples)}};
  }

  json& names() { return names_; }
  json& threads() { return threads_; }

 private:
  json names_ = json::array();
  json threads_ = json::array();
  std::unordered_map<std::string, uint32_t> name_ids_;
  std::unordered_map<std::string, size_t> thread_ids_;
};

}  // namespace

std::string WriteFlameGraph(const ProfileData& data, const ProfileData* base) {
  PageData shared;
  json profile = {{"summary", Summarize(data)}, {"hasTime", data.has_time}};
  profile["stacks"] = shared.StacksOf(data);
  profile["base"] = base != nullptr ? shared.StacksOf(*base) : json();
  profile["names"] = std::move(shared.names());
  profile["threads"] = std::move(shared.threads());

  constexpr std::string_view kPlace = "@PROFILE@";
  const std::string_view page(reinterpret_cast<const char*>(kPage),
                              sizeof kPage);
  std::string out(page.substr(0, page.find(kPlace)));
  // Only a '<' could end the script element that holds it.
  for (const char byte : profile.dump())
    byte == '<' ? out.append("\\u003c") : out += byte;
  return out.append(page.substr(page.find(kPlace) + kPlace.size()));
}

}  // namespace tickwalk::internal
