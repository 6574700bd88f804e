#include "outside/outside_scene.h"

#include <cstdlib>

namespace tickwalk::internal {

ThreadId OutsideScene::InnerIdOf(ThreadId thread) {
  struct InnerId {  // A thread's note.
    ThreadId id;
  };
  Notes& notes = processes_.table().threads.at(thread).notes;
  if (const auto* known = notes.Find<InnerId>()) return known->id;
  return notes.Get<InnerId>(InnerId{ReadInnerId(thread)}).id;
}

ThreadId OutsideScene::FindThread(uint32_t inner_id,
                                  bool may_be_in_other_process) {
  if (InnerIdOf(thread_) == thread_) {
    const Thread* thread = processes_.table().FindFollowedThread(inner_id);
    const bool is_there =
        (thread != nullptr && thread->process == process()) ||
        (may_be_in_other_process && AnyProcessHasThread(inner_id));
    return is_there ? inner_id : 0;
  }
  for (const ThreadId thread :
       processes_.table().processes.at(process()).followed_threads) {
    if (InnerIdOf(thread) == inner_id) return thread;
  }
  return 0;
}

}  // namespace tickwalk::internal
