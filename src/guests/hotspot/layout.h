#ifndef TICKWALK_GUESTS_HOTSPOT_LAYOUT_H_
#define TICKWALK_GUESTS_HOTSPOT_LAYOUT_H_

#include <cstdint>
#include <string>

#include "guests/guest.h"

namespace tickwalk::internal {

// Where HotSpot keeps things. Each number is an offset, unless marked.
struct HotSpotLayout {
  // An interpreted frame's slots, in bytes below its frame pointer.
  static constexpr uintptr_t kCallersSp = 8;
  static constexpr uintptr_t kSpAtCall = 16;
  static constexpr uintptr_t kMethod = 24;
  static constexpr uintptr_t kBytecodePointer = 64;
  static constexpr uintptr_t kFixedFrameSize = 72;
  // r13, which has the bytecode pointer while the interpreter runs.
  static constexpr unsigned kBytecodeRegister = 13;

  // From 23 a compiled method's data lies outside the code cache, and some
  // pointers have become offsets.
  bool has_split_blobs() const { return version >= 23; }

  int32_t version;
  AddressRange vm_code;  // Its own, compiled from C++.
  // The addresses of static variables.
  uintptr_t code_begin, code_end, heaps, interpreter, call_stub_return;
  // The address of the flag DebugNonSafepoints, or 0 if the user has set it.
  uintptr_t precise_debug_flag;

  struct {
    uintptr_t length, data;
  } array;
  struct {
    uintptr_t low, high, map_low, map_high, segment_shift, block_size, is_used;
  } heap;
  struct {
    uintptr_t buffer, limit;
  } stub_queue;
  struct {
    uintptr_t name, size, header_size, code, frame_complete, frame_size;
    uintptr_t mutable_data, relocation_size;
  } blob;
  struct {
    uintptr_t header_size, method, deopt_handlers[2], original_pc, metadata;
    uintptr_t immutable_data, pcs, pcs_end, scopes;
  } nmethod;
  struct {
    uintptr_t size, pc, scope;
  } pc_desc;
  struct {
    uintptr_t const_method;
  } method;
  struct {
    uintptr_t size, pool, flags, code_size, name;
  } const_method;
  struct {
    uintptr_t size, holder, length, file;
  } pool;
  struct {
    uintptr_t name;
  } klass;
  struct {
    uintptr_t length, body;
  } symbol;

  // Monitors. A field that a version lacks is 0.
  uintptr_t thread_list;  // The address of a static variable.
  struct {
    uintptr_t length, threads;
  } list;
  struct {
    uintptr_t os_thread, pending_monitor, stack_base, stack_size, owner_id;
    uintptr_t lock_stack_top, lock_stack_base;
  } thread;
  struct {
    uintptr_t id;
  } os_thread;
  struct {
    uintptr_t owner, object, stack_locker;
  } monitor;
};

// Returns why there is none, or nothing.
std::string FindHotSpotLayout(GuestSymbols& symbols, GuestMemory& memory,
                              HotSpotLayout* layout);

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_HOTSPOT_LAYOUT_H_
