// An interpreter keeps its frames in a chain of its own. They come in runs, one
// for each native call of the interpreter. This puts each run inside that call.
#ifndef TICKWALK_GUESTS_INTERPRETER_RUNS_H_
#define TICKWALK_GUESTS_INTERPRETER_RUNS_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "guests/guest.h"

namespace tickwalk::internal {

// One frame of a guest's chain.
struct ChainLink {
  enum class Kind : uint8_t {
    kEnd,
    kWritten,
    kHidden,
    kDamaged,
  };
  Kind kind = Kind::kEnd;
  bool ends_run = false;
};

// The native frames that run one chain.
struct RunPlaces {
  AddressRange interpreter;  // The function that has a frame for each run.
  size_t begin = 0;
  size_t end = 0;
  // Every run has its native frame among these. That is not so if the walk was
  // cut short, or the chain goes on in another stack.
  bool has_all = false;
  // Set if generated code takes over the interpreter's frame. It is all that
  // may call the interpreter.
  AddressRange callers = {};
};

// Writes a chain, whose `Next(out)` gives each link from the innermost on.
// Returns false if it had to be cut. Signal-safe.
template <typename Chain>
bool WriteRuns(const Chain& start, const NativeStack& stack,
               const RunPlaces& places, GuestFrameWriter& out) {
  const auto find = [&](size_t index) {
    while (index < places.end &&
           !places.interpreter.Contains(ToAddress(stack.frames[index])) &&
           !stack.IsGeneratedFor(places.callers, index))
      ++index;
    return std::min(index, places.end);
  };
  const size_t start_size = out.size();
  size_t first_place = find(places.begin);
  bool skips_first = false;
  for (bool is_retry = false;; is_retry = true) {
    Chain chain = start;
    size_t place = first_place;
    size_t homeless_runs = 0;
    bool is_first_alone = false;  // The first frame is a run by itself.
    // The bound ends a loop of hidden frames.
    for (size_t step = 0, max_steps = out.scratch().size();; ++step) {
      const bool has_room = !out.is_full() && step < max_steps;
      const ChainLink link =
          has_room ? chain.Next(out) : ChainLink{ChainLink::Kind::kDamaged};
      if (link.kind == ChainLink::Kind::kEnd) break;
      // Only the innermost frame can be half built.
      if (link.kind == ChainLink::Kind::kDamaged && step > 0) {
        out.Place(place);
        out.Cut();
        return false;
      }
      if (step == 0) is_first_alone = link.ends_run;
      if (step == 0 && skips_first) {
        out.Rewind(start_size);
      } else if (link.ends_run) {
        out.Place(place);
        homeless_runs += place == places.end ? 1 : 0;
        place = find(place + 1);
      }
    }
    out.Place(place);
    // A run's frame is pushed a moment before the interpreter is called, and
    // popped a moment before that returns.
    const bool has_spare_place =
        place < places.end && find(place + 1) == places.end;
    skips_first = places.has_all && homeless_runs == 1 && is_first_alone;
    if (is_retry || (!has_spare_place && !skips_first)) return true;
    if (has_spare_place) first_place = find(first_place + 1);
    out.Rewind(start_size);
  }
}

// Leaves out the frames of generated code that `callers` has called, since the
// chain names what they run. Signal-safe.
void HideGeneratedFrames(const NativeStack& stack, AddressRange callers,
                         GuestFrameWriter& out) noexcept;

// For a JIT's frame that holds only a few saved registers: steps to the nearest
// return address in `callers`. Signal-safe.
std::optional<RuntimeStep> SearchForCaller(GuestMemory& memory,
                                           const Frame& frame,
                                           StackReader& stack,
                                           AddressRange callers,
                                           size_t max_words) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_INTERPRETER_RUNS_H_
