// Turns bitcode into checked code for the host, with as little optimisation as will do.
#include <cxxabi.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <mutex>

#include "stand_in/engine/address_spaces.hpp"
#include "stand_in/engine/clang.hpp"
#include "stand_in/engine/hooks.hpp"
#include "stand_in/engine/instrument.hpp"
#include "stand_in/engine/llvm.hpp"
#include "stand_in/finding.hpp"

namespace tessel::stand_in {
namespace {

void require(LLVMErrorRef error) {
  if (error == nullptr) return;
  const Owned<char*> message(LLVMGetErrorMessage(error), LLVMDisposeErrorMessage);
  throw Finding(Finding::Kind::compile, 0, message.get());
}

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

/// Leaves one function, whose variables are in registers. No pass here reorders blocks.
LLVMValueRef flatten(LLVMModuleRef module) {
  const auto kind = [](std::string_view name) {
    return LLVMGetEnumAttributeKindForName(name.data(), name.size());
  };
  constexpr auto itself = static_cast<LLVMAttributeIndex>(LLVMAttributeFunctionIndex);
  LLVMValueRef entry = LLVMGetNamedFunction(module, entry_name.data());
  for (LLVMValueRef function : functions_of(module)) {
    if (function == entry || LLVMIsDeclaration(function) != 0) continue;
    LLVMSetLinkage(function, LLVMInternalLinkage);
    LLVMRemoveEnumAttributeAtIndex(function, itself, kind("noinline"));
    LLVMAddAttributeAtIndex(
        function, itself,
        LLVMCreateEnumAttribute(LLVMGetModuleContext(module), kind("alwaysinline"), 0));
  }
  LLVMSetFunctionCallConv(entry, LLVMCCallConv);
  // Without features of its own, the function takes the host's.
  LLVMRemoveStringAttributeAtIndex(entry, itself, "target-features", 15);
  LLVMAddTargetDependentFunctionAttr(entry, "probe-stack", "inline-asm");
  const Owned<LLVMPassBuilderOptionsRef> options(LLVMCreatePassBuilderOptions(),
                                                 LLVMDisposePassBuilderOptions);
  require(LLVMRunPasses(
      module,
      "function(sroa<preserve-cfg>),always-inline,globaldce,function(sroa<preserve-cfg>,dce)",
      nullptr, options.get()));
  return entry;
}

class JitProgram final : public Program {
 public:
  JitProgram(Language language, const std::string& source) {
    const Owned<LLVMContextRef> context(LLVMContextCreate(), LLVMContextDispose);
    const Owned<LLVMModuleRef> module = parse(bitcode_of(language, source), context.get());
    if (language == Language::metal) check_address_spaces(module.get());
    code_.sites = instrument(flatten(module.get()));
    LLVMStripModuleDebugInfo(module.get());
    for (LLVMValueRef variable : variables_of(module.get())) {
      LLVMSetLinkage(variable, LLVMExternalLinkage);
      LLVMSetUnnamedAddress(variable, LLVMNoUnnamedAddr);
    }
    load(module.get());
    code_.entry = reinterpret_cast<void (*)()>(address_of(entry_name));
    for (LLVMValueRef variable : variables_of(module.get())) {
      const std::size_t size = LLVMABISizeOfType(LLVMGetModuleDataLayout(module.get()),
                                                 LLVMGlobalGetValueType(variable));
      code_.variables.push_back(
          {plain_name(name_of(variable)),
           LLVMIsGlobalConstant(variable) != 0 ? Space::constant : Space::threadgroup,
           {reinterpret_cast<std::byte*>(address_of(name_of(variable))), size}});
    }
  }

  void run(const Launch& launch) override {
    // Static threadgroup memory exists once.
    const std::scoped_lock lock(mutex_);
    run_grid(code_, launch);
  }

 private:
  static std::string plain_name(std::string_view symbol) {
    const std::string name(symbol);
    const std::unique_ptr<char, void (*)(void*)> plain(
        abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
    const std::string text = plain != nullptr && name.starts_with("_Z") ? plain.get() : name;
    return text.substr(text.rfind(':') + 1);
  }

  void load(LLVMModuleRef module) {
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
