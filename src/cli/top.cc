#include "cli/top.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <atomic>
#include <deque>
#include <future>
#include <mutex>
#include <optional>

#include "base/guarded_call.h"
#include "cli/screen.h"
#include "model/merge.h"
#include "views/live_table.h"

namespace tickwalk::internal {

namespace {

constexpr char kSavedName[] = "tickwalk.pb.gz";

ProfileData MergeLast(const std::deque<Profile>& windows, Nanos length) {
  auto first = windows.end();
  for (Nanos sum{}; first != windows.begin() && sum < length;)
    sum += (--first)->stats().duration;
  Merger merger;
  // All are of one recording, so none is refused.
  for (; first != windows.end(); ++first)
    static_cast<void>(merger.Add(ProfileData::Of(*first)));
  return merger.Take();
}

class Top final : public RecordViewer {
 public:
  explicit Top(Console& console) : console_(console) {
    if (isatty(STDOUT_FILENO) != 0 && !screen_.emplace().is_open())
      screen_.reset();
    is_live_ = screen_.has_value();
  }
  virtual ~Top() = default;

  void Show(const Profile& profile) override {
    std::unique_lock lock(mutex_);
    windows_.push_back(profile);
    for (kept_ += profile.stats().duration;
         kept_ - windows_.front().stats().duration >= kKept;
         windows_.pop_front())
      kept_ -= windows_.front().stats().duration;
    const std::deque<Profile> windows = windows_;
    lock.unlock();
    LiveFigures figures =
        LiveFigures::Of(MergeLast(windows, is_live_ ? kShown : Nanos(1)));
    constexpr size_t kLinesInPipe = 20;
    if (!is_live_ && figures.whole != 0 &&
        !console_.Print(fmt::format(
            "{}\n\n",
            fmt::join(WriteLiveTable(figures, {}, kLinesInPipe), "\n"))))
      is_quitting_ = true;
    lock.lock();
    newest_ = std::move(figures);
  }

  bool Poll() override {
    if (screen_) Interact(*screen_);
    return !is_quitting_.exchange(false);
  }

  void Close() override {
    if (saving_.valid()) saving_.wait();
    screen_.reset();
    if (const LiveFigures& last = is_paused_ || !newest_ ? figures_ : *newest_;
        is_live_ && last.whole != 0)
      console_.Print(fmt::format(
          "{}\n", fmt::join(WriteLiveTable(last, choices_, 15), "\n")));
  }

 private:
  static constexpr Nanos kShown = std::chrono::seconds(3);
  static constexpr Nanos kKept = std::chrono::minutes(1);

  void Interact(Screen& screen) {
    bool has_changed = screen.FollowSize() || std::exchange(is_new_, false);
    for (std::optional<int> key; (key = screen.TakeKey()); has_changed = true)
      is_typing_ ? Type(*key) : Obey(*key);
    if (const std::lock_guard lock(mutex_); newest_ && !is_paused_) {
      figures_ = std::move(*newest_);
      newest_.reset();
      has_changed = true;
    }
    if (saving_.valid() &&
        saving_.wait_for(Nanos()) == std::future_status::ready) {
      message_ = saving_.get();
      has_changed = true;
    }
    if (has_changed)
      screen.Draw(WriteLiveTable(figures_, choices_, screen.height() - 1),
                  LastLine());
  }

  std::string LastLine() const {
    if (is_typing_) return "Filter: " + choices_.filter + '_';
    if (!message_.empty()) return message_;
    return fmt::format(
        "{}q quit  s sort  a all functions  / filter{}  p pause  w save",
        is_paused_ ? "PAUSED  " : "",
        choices_.filter.empty() ? "" : " (" + choices_.filter + ')');
  }

  void Obey(int key) {
    message_.clear();
    if (key == 'q') is_quitting_ = true;
    if (key == 's')
      choices_.order = static_cast<LiveChoices::Order>(
          (static_cast<int>(choices_.order) + 1) % 3);
    if (key == 'a')
      choices_.shows_all_functions = !choices_.shows_all_functions;
    if (key == 'p' || key == ' ') is_paused_ = !is_paused_;
    if (key == '/') is_typing_ = true;
    if (key == Screen::kEscape) choices_.filter.clear();
    if (key == 'w' && !saving_.valid()) Save();
  }

  void Type(int key) {
    std::string& text = choices_.filter;
    is_typing_ = key != Screen::kEnter && key != Screen::kEscape;
    if (key == Screen::kEscape) text.clear();
    if (key == Screen::kErase) {
      while (!text.empty() && (text.back() & 0xc0) == 0x80) text.pop_back();
      if (!text.empty()) text.pop_back();
    } else if (key >= ' ') {
      text += static_cast<char>(key);
    }
  }

  // On another thread, since samples keep coming.
  void Save() {
    const std::lock_guard lock(mutex_);
    saving_ = std::async(std::launch::async, [windows = windows_] {
      const Profile profile = ProfileData::Wrap(MergeLast(windows, kKept));
      const Status status = profile.Save(kSavedName);
      return status.ok()
                 ? fmt::format(
                       "Saved the last {:.0f} s in {}",
                       std::chrono::duration<double>(profile.stats().duration)
                           .count(),
                       kSavedName)
                 : status.message();
    });
  }

  Console& console_;
  std::optional<Screen> screen_;
  bool is_live_ = false;
  std::atomic<bool> is_quitting_{false};

  // Only the thread that polls uses these.
  LiveFigures figures_ = {.headline = "Waiting for the first samples"};
  LiveChoices choices_;
  std::string message_;
  std::future<std::string> saving_;
  bool is_new_ = true;
  bool is_paused_ = false;
  bool is_typing_ = false;

  std::mutex mutex_;  // It guards all below.
  std::deque<Profile> windows_;
  Nanos kept_{};
  std::optional<LiveFigures> newest_;
};

}  // namespace

int RunTop(RecordRequest request, Console& console) {
  Top top(console);
  request.viewer = &top;
  request.outputs.clear();
  return RunRecord(request, console);
}

}  // namespace tickwalk::internal
