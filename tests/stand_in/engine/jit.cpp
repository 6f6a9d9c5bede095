// Turns bitcode into checked code for the host, with as little optimisation as will do.
#include <cxxabi.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/LLJIT.h>

#include <mutex>

#include "stand_in/engine/address_spaces.hpp"
#include "stand_in/engine/clang.hpp"
#include "stand_in/engine/flatten.hpp"
#include "stand_in/engine/hooks.hpp"
#include "stand_in/engine/instrument.hpp"
#include "stand_in/engine/llvm.hpp"
#include "stand_in/finding.hpp"

namespace tessel::stand_in {
namespace {

LLVMTargetMachineRef host_machine() {
  static LLVMTargetRef target = [] {
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    return LLVMGetTargetFromName("x86-64");
  }();
  static const Owned<char*> features(LLVMGetHostCPUFeatures(), LLVMDisposeMessage);
  return LLVMCreateTargetMachine(target, "x86_64-pc-linux-gnu", "x86-64", features.get(),
                                 LLVMCodeGenLevelNone, LLVMRelocPIC, LLVMCodeModelSmall);
}

Owned<LLVMModuleRef> parse(const std::string& bitcode, LLVMContextRef context) {
  const Owned<LLVMMemoryBufferRef> buffer(
      LLVMCreateMemoryBufferWithMemoryRange(bitcode.data(), bitcode.size(), "shader", 0),
      LLVMDisposeMemoryBuffer);
  LLVMModuleRef module = nullptr;
  if (LLVMParseBitcodeInContext2(context, buffer.get(), &module) != 0)
    throw std::runtime_error("bad bitcode in " TESSEL_STAND_IN_CACHE);
  return {module, LLVMDisposeModule};
}

void call_from_host(LLVMValueRef entry) {
  LLVMSetFunctionCallConv(entry, LLVMCCallConv);
  // Without features of its own, the function takes the host's.
  const std::string_view features = "target-features";
  LLVMRemoveStringAttributeAtIndex(entry,
                                   static_cast<LLVMAttributeIndex>(LLVMAttributeFunctionIndex),
                                   features.data(), static_cast<unsigned>(features.size()));
  LLVMAddTargetDependentFunctionAttr(entry, "probe-stack", "inline-asm");
}

/// The name of a variable as the source has it.
std::string plain_name(LLVMValueRef variable) {
  const std::string name(name_of(variable));
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  const std::string text = plain != nullptr && name.starts_with("_Z") ? plain.get() : name;
  return text.substr(text.rfind(':') + 1);
}

/// Threadgroup memory is known by its lack of a first value.
Space space_of(LLVMValueRef variable) {
  if (LLVMIsGlobalConstant(variable) != 0) return Space::constant;
  if (LLVMIsAUndefValue(LLVMGetInitializer(variable)) != nullptr) return Space::threadgroup;
  throw Finding(Finding::Kind::compile, 0,
                "`" + plain_name(variable) + "` is neither a constant nor threadgroup memory");
}

class JitProgram final : public Program {
 public:
  JitProgram(Language language, const std::string& source) {
    const Owned<LLVMContextRef> context(LLVMContextCreate(), LLVMContextDispose);
    const Owned<LLVMModuleRef> module = parse(bitcode_of(language, source), context.get());
    if (language == Language::metal) check_address_spaces(module.get());
    LLVMValueRef entry = flatten(module.get());
    code_.sites = instrument(entry);
    call_from_host(entry);
    LLVMStripModuleDebugInfo(module.get());
    for (LLVMValueRef variable : variables_of(module.get())) {
      code_.variables.push_back({plain_name(variable), space_of(variable), {}});
      LLVMSetLinkage(variable, LLVMExternalLinkage);
      LLVMSetUnnamedAddress(variable, LLVMNoUnnamedAddr);
    }
    load(module.get());
    code_.entry = reinterpret_cast<void (*)()>(address_of(entry_name));
    auto region = code_.variables.begin();
    for (LLVMValueRef variable : variables_of(module.get())) {
      region++->bytes = {reinterpret_cast<std::byte*>(address_of(name_of(variable))),
                         LLVMABISizeOfType(LLVMGetModuleDataLayout(module.get()),
                                           LLVMGlobalGetValueType(variable))};
    }
  }

  void run(const Launch& launch) override {
    // Static threadgroup memory exists once.
    const std::scoped_lock lock(mutex_);
    run_grid(code_, launch);
  }

 private:
  void load(LLVMModuleRef module) {
    if (LLVMVerifyModule(module, LLVMPrintMessageAction, nullptr) != 0)
      throw std::logic_error("the stand-in has made invalid code of a shader");
    const Owned<LLVMTargetMachineRef> machine(host_machine(), LLVMDisposeTargetMachine);
    LLVMMemoryBufferRef object = nullptr;
    char* error = nullptr;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine.get(), module, LLVMObjectFile, &error,
                                            &object) != 0)
      throw std::runtime_error(Owned<char*>(error, LLVMDisposeMessage).get());
    LLVMOrcLLJITRef linker = nullptr;
    require(LLVMOrcCreateLLJIT(&linker, nullptr));
    linker_.reset(linker);
    require(LLVMOrcLLJITAddObjectFile(linker, LLVMOrcLLJITGetMainJITDylib(linker), object));
  }

  std::uintptr_t address_of(std::string_view symbol) const {
    LLVMOrcExecutorAddress address = 0;
    require(LLVMOrcLLJITLookup(linker_.get(), &address, std::string(symbol).c_str()));
    return address;
  }

  Owned<LLVMOrcLLJITRef> linker_{
      nullptr, [](LLVMOrcLLJITRef linker) { LLVMConsumeError(LLVMOrcDisposeLLJIT(linker)); }};
  Code code_;
  std::mutex mutex_;
};

}  // namespace

std::unique_ptr<Program> build_program(Language language, const std::string& source) {
  return std::make_unique<JitProgram>(language, source);
}

}  // namespace tessel::stand_in
