// For viewers with a time axis. It shows CPU time, so waits leave no gap.
#ifndef TICKWALK_FORMATS_JSON_FORMATS_H_
#define TICKWALK_FORMATS_JSON_FORMATS_H_

#include "base/byte_sink.h"
#include "model/profile_data.h"

namespace tickwalk::internal {

void WriteSpeedscope(const ProfileData& data, const ByteSink& sink);
// The format has one thread, so each is an outermost frame, one after another.
void WriteCpuProfile(const ProfileData& data, const ByteSink& sink);

}  // namespace tickwalk::internal

#endif  // TICKWALK_FORMATS_JSON_FORMATS_H_
