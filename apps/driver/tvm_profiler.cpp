// TVM's functions are looked up by name, so that the library needs no TVM to build or to load.
// Those registered here are also what an RPC client gets with `get_function`.

#include "driver/tvm_profiler.hpp"

#include <dlfcn.h>

namespace vtakit::apps::driver {
namespace {

// Of TVM's C runtime interface.
using PackedFunction = int(void* arguments, int* type_codes, int count, void* result,
                           void* context);
using CreateFunction = int(PackedFunction* body, void* context, void (*release)(void*),
                           void** made);
using RegisterFunction = int(const char* name, void* function, int may_override);
using SetResult = int(void* result, const void* values, const int* type_codes, int count);
constexpr int string_type_code = 11;

template <class Function>
Function* exported(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

const void* library_holding(const void* address) {
  Dl_info place{};
  dladdr(address, &place);
  return place.dli_fbase;
}

int call_status(void* /*arguments*/, int* /*type_codes*/, int /*count*/, void* result,
                void* status) {
  const std::string text = reinterpret_cast<std::string (*)()>(status)();
  const char* value = text.c_str();
  return exported<SetResult>("TVMCFuncSetReturn")(result, static_cast<const void*>(&value),
                                                  &string_type_code, 1);
}

int call_clear(void* /*arguments*/, int* /*type_codes*/, int /*count*/, void* /*result*/,
               void* clear) {
  reinterpret_cast<void (*)()>(clear)();
  return 0;
}

}  // namespace

void replace_tvm_profiler(std::string (*status)(), void (*clear)()) {
  auto* const create = exported<CreateFunction>("TVMFuncCreateFromCFunc");
  auto* const register_as = exported<RegisterFunction>("TVMFuncRegisterGlobal");
  const bool is_the_driver =
      library_holding(exported<void>("VTADeviceRun")) == library_holding(&string_type_code);
  if (create == nullptr || register_as == nullptr || !is_the_driver) return;

  const auto replace = [&](const char* name, PackedFunction* body, auto* context) {
    void* function = nullptr;
    if (create(body, reinterpret_cast<void*>(context), nullptr, &function) != 0) return;
    register_as(name, function, 1);
  };
  replace("vta.simulator.profiler_status", call_status, status);
  replace("vta.simulator.profiler_clear", call_clear, clear);
}

}  // namespace vtakit::apps::driver
