// What a program may have written into the buffer, through a session to every
// view. Each record follows its size, in two bytes.
#include "session/ring_records.h"

#include <cstring>
#include <vector>

#include "base/byte_cursor.h"
#include "profiles.h"
#include "session/own_process.h"
#include "session/plans.h"
#include "session/session.h"

void tickwalk::internal::Fuzz(std::string_view bytes) {
  constexpr SampleBuffer::Shape kShape = {1, 128 << 10};
  static std::vector<std::byte> memory(kShape.bytes());
  const SampleBuffer buffer(memory.data(), kShape);
  buffer.Clear();
  ByteCursor in(bytes);
  const auto choices = in.Read<uint8_t>();
  while (!in.AtEnd()) {
    const size_t size = in.Read<uint16_t>();
    const std::string_view record = Slice(bytes, in.position(), size);
    in.Skip(size);
    buffer.Write(1, record.size(), [record](std::byte* place) {
      return record.copy(reinterpret_cast<char*>(place), record.size());
    });
  }

  ProfilerOptions options;
  options.clock = (choices & 1) != 0 ? ProfileClock::kWall : ProfileClock::kCpu;
  options.keep_times = (choices & 2) != 0;
  options.heap = (choices & 4) != 0;
  options.symbolize = false;
  SamplingPlan sampling;
  AggregationPlan aggregation;
  Check(MakePlans(options, &sampling, &aggregation).ok());
  OwnProcess process;
  Session session(aggregation, process);
  session.StartWindow(TimePoint(), Nanos());
  DecodeRecords(buffer, session);
  RawProfile raw = session.TakeWindow(std::chrono::seconds(1));
  Symbolize(*raw.data, raw.sources, Naming::kByAddress);
  WriteEveryFormat(*raw.data);
}
