#include "guests/hotspot/layout.h"

#include "guests/hotspot/vm_tables.h"

namespace tickwalk::internal {
namespace {

void ReadCodeCacheLayout(VmTables& vm, HotSpotLayout& out) {
  out.code_begin = vm.Get("CodeCache::_low_bound");
  out.code_end = vm.Get("CodeCache::_high_bound");
  out.heaps = vm.Get("CodeCache::_heaps");
  out.interpreter = vm.Get("AbstractInterpreter::_code");
  out.call_stub_return = vm.Get("StubRoutines::_call_stub_return_address");
  out.array = {vm.Get("GrowableArrayBase::_len"),
               vm.Get("GrowableArray<int>::_data")};
  const uintptr_t memory = vm.Get("CodeHeap::_memory");
  const uintptr_t map = vm.Get("CodeHeap::_segmap");
  const uintptr_t low = vm.Get("VirtualSpace::_low");
  const uintptr_t high = vm.Get("VirtualSpace::_high");
  out.heap = {
      memory + low,
      memory + high,
      map + low,
      map + high,
      vm.Get("CodeHeap::_log2_segment_size"),
      vm.Get("HeapBlock"),
      vm.Get("HeapBlock::_header") + vm.Get("HeapBlock::Header::_used")};
  out.stub_queue = {vm.Get("StubQueue::_stub_buffer"),
                    vm.Get("StubQueue::_buffer_limit")};
}

void ReadBlobLayout(VmTables& vm, HotSpotLayout& out) {
  const bool is_split = out.has_split_blobs();
  const auto either = [&](const char* whole, const char* split) {
    const char* name = is_split ? split : whole;
    return name != nullptr ? vm.Get(name) : 0;
  };
  out.blob = {vm.Get("CodeBlob::_name"),
              vm.Get("CodeBlob::_size"),
              vm.Get("CodeBlob::_header_size"),
              either("CodeBlob::_code_begin", "CodeBlob::_code_offset"),
              vm.Get("CodeBlob::_frame_complete_offset"),
              vm.Get("CodeBlob::_frame_size"),
              either(nullptr, "CodeBlob::_mutable_data"),
              either(nullptr, "CodeBlob::_relocation_size")};
  out.nmethod = {
      vm.Get("nmethod"),
      either("CompiledMethod::_method", "nmethod::_method"),
      {either("CompiledMethod::_deopt_handler_begin",
              "nmethod::_deopt_handler_offset"),
       either("CompiledMethod::_deopt_mh_handler_begin",
              "nmethod::_deopt_mh_handler_offset")},
      vm.Get("nmethod::_orig_pc_offset"),
      either("nmethod::_metadata_offset", nullptr),
      either(nullptr, "nmethod::_immutable_data"),
      vm.Get("nmethod::_scopes_pcs_offset"),
      either("nmethod::_dependencies_offset", "nmethod::_scopes_data_offset"),
      either("CompiledMethod::_scopes_data_begin",
             "nmethod::_scopes_data_offset")};
  out.pc_desc = {vm.Get("PcDesc"), vm.Get("PcDesc::_pc_offset"),
                 vm.Get("PcDesc::_scope_decode_offset")};
}

void ReadMethodLayout(VmTables& vm, HotSpotLayout& out) {
  out.method = {vm.Get("Method::_constMethod")};
  out.const_method = {
      vm.Get("ConstMethod"), vm.Get("ConstMethod::_constants"),
      vm.Get({"ConstMethod::_flags", "ConstMethod::_flags._flags"}),
      vm.Get("ConstMethod::_code_size"), vm.Get("ConstMethod::_name_index")};
  out.pool = {vm.Get("ConstantPool"), vm.Get("ConstantPool::_pool_holder"),
              vm.Get("ConstantPool::_length"),
              vm.Get("ConstantPool::_source_file_name_index")};
  out.klass = {vm.Get("Klass::_name")};
  out.symbol = {vm.Get("Symbol::_length"), vm.Get("Symbol::_body")};
}

void ReadMonitorLayout(VmTables& vm, HotSpotLayout& out) {
  const auto since = [&](int32_t version, const char* name) {
    return out.version >= version ? vm.Get(name) : 0;
  };
  const uintptr_t lock_stack = since(21, "JavaThread::_lock_stack");
  out.thread_list = vm.Get("ThreadsSMRSupport::_java_thread_list");
  out.list = {vm.Get("ThreadsList::_length"), vm.Get("ThreadsList::_threads")};
  out.thread = {vm.Get({"JavaThread::_osthread", "Thread::_osthread"}),
                vm.Get("JavaThread::_current_pending_monitor"),
                vm.Get("JavaThread::_stack_base"),
                vm.Get("JavaThread::_stack_size"),
                since(25, "JavaThread::_monitor_owner_id"),
                lock_stack + since(21, "LockStack::_top"),
                lock_stack + since(21, "LockStack::_base[0]")};
  out.os_thread = {vm.Get("OSThread::_thread_id")};
  out.monitor = {vm.Get("ObjectMonitor::_owner"),
                 vm.Get("ObjectMonitor::_object"),
                 since(25, "ObjectMonitor::_stack_locker")};
}

// The variable of a flag that still has its default, or 0.
uintptr_t FindUntouchedFlag(VmTables& vm, GuestReader reader,
                            const char* wanted) {
  constexpr uint32_t kOriginMask = 15;
  constexpr uintptr_t kMaxFlags = 5000;
  const uintptr_t first = reader.Read(vm.Get("JVMFlag::flags"));
  const uintptr_t count = reader.Read(vm.Get("JVMFlag::numFlags"));
  const uintptr_t size = vm.Get("JVMFlag");
  const uintptr_t name = vm.Get("JVMFlag::_name");
  for (uintptr_t i = 0; i < std::min(count, kMaxFlags); ++i) {
    const uintptr_t flag = first + i * size;
    if (vm.ReadText(reader.Read(flag + name)) == wanted &&
        (reader.Read<uint32_t>(flag + vm.Get("JVMFlag::_flags")) &
         kOriginMask) == 0)
      return reader.Read(flag + vm.Get("JVMFlag::_addr"));
  }
  return 0;
}

}  // namespace

std::string FindHotSpotLayout(GuestSymbols& symbols, GuestMemory& memory,
                              HotSpotLayout* layout) {
  layout->vm_code = symbols.CodeAround(symbols.Find("JNI_CreateJavaVM"));
  VmTables vm(symbols, memory);
  const GuestReader reader(memory, GuestReader::Access::kHeld);
  const int32_t version = layout->version =
      reader.Read<int32_t>(vm.Get("Abstract_VM_Version::_vm_major_version"));
  // The tables leave out a frame's slots and the encodings, which may change.
  if (version != 17 && version != 21 && version != 25)
    return "this is HotSpot " + std::to_string(version);
  ReadCodeCacheLayout(vm, *layout);
  ReadBlobLayout(vm, *layout);
  ReadMethodLayout(vm, *layout);
  ReadMonitorLayout(vm, *layout);
  layout->precise_debug_flag =
      FindUntouchedFlag(vm, reader, "DebugNonSafepoints");
  if (vm.missing().empty() && layout->pc_desc.size == 0)
    return "this JVM's tables are damaged";
  return vm.missing().empty() ? ""
                              : "this JVM does not describe " + vm.missing();
}

}  // namespace tickwalk::internal
