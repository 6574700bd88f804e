#include "code_files.h"

void tickwalk::internal::Fuzz(std::string_view bytes) {
  FuzzCodeFile(MakeJitDumpReader, bytes);
}
