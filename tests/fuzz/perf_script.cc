#include "formats/perf_script.h"

#include "profiles.h"

void tickwalk::internal::Fuzz(std::string_view bytes) {
  if (ProfileData data;
      IsPerfScript(bytes) && ReadPerfScript(bytes, &data).ok())
    WriteEveryFormat(data);
}
