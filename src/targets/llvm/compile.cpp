// Runs LLVM on a widened kernel.
#include <llvm-c/Analysis.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <mutex>

#include "targets/llvm/entry.hpp"
#include "targets/llvm/llvm.hpp"
#include "targets/llvm/zero_lanes.hpp"

namespace tessel::llvm {
namespace {

/// The kernel is optimised already. These tidy what widening adds.
constexpr const char* passes = "function(sroa,early-cse,simplifycfg,instsimplify,early-cse,adce)";

/// These narrow the lanes that C++ has promoted, join the shuffles of views, and give a loop one
/// counter for its test and its addresses.
constexpr const char* vector_passes =
    "function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,aggressive-instcombine,"
    "early-cse,instcombine<no-verify-fixpoint>,loop(indvars),adce)";

void register_each_target() {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmPrinter();
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64Target();
  LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64AsmPrinter();
}

LLVMTargetMachineRef new_machine(const Processor& processor) {
  register_targets();
  LLVMTargetRef target = nullptr;
  char* message = nullptr;
  if (LLVMGetTargetFromTriple(processor.triple.c_str(), &target, &message) != 0) {
    fail<DeviceError>({}, "LLVM has no target for {}: {}", processor.triple, take_message(message));
  }
  return LLVMCreateTargetMachine(target, processor.triple.c_str(), processor.name.c_str(),
                                 processor.features.c_str(), LLVMCodeGenLevelDefault, LLVMRelocPIC,
                                 LLVMCodeModelSmall);
}

class Compilation {
 public:
  Compilation(const ir::Function& kernel, const Processor& processor, const std::string& name)
      : machine_(new_machine(processor), LLVMDisposeTargetMachine), code_(name) {
    const Owned<LLVMTargetDataRef> layout(LLVMCreateTargetDataLayout(machine_.get()),
                                          LLVMDisposeTargetData);
    LLVMSetTarget(code_.module(), processor.triple.c_str());
    LLVMSetModuleDataLayout(code_.module(), layout.get());
    scratch_bytes_ = write_entry(code_, kernel, processor);

    char* message = nullptr;
    const bool broken = LLVMVerifyModule(code_.module(), LLVMReturnStatusAction, &message) != 0;
    if (const std::string fault = take_message(message); broken) internal_error(fault);
    const Owned<LLVMPassBuilderOptionsRef> options(LLVMCreatePassBuilderOptions(),
                                                   LLVMDisposePassBuilderOptions);
    require(LLVMRunPasses(code_.module(), kernel.body().summary.lanes > 1 ? vector_passes : passes,
                          machine_.get(), options.get()));
    mask_zero_factors(code_.module(), code_.builder());
  }

  std::size_t scratch_bytes() const { return scratch_bytes_; }
  std::string text() const { return take_message(LLVMPrintModuleToString(code_.module())); }

  std::string file(LLVMCodeGenFileType type) const {
    char* message = nullptr;
    LLVMMemoryBufferRef made = nullptr;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine_.get(), code_.module(), type, &message,
                                            &made) != 0) {
      internal_error(take_message(message));
    }
    const Owned<LLVMMemoryBufferRef> buffer(made, LLVMDisposeMemoryBuffer);
    return {LLVMGetBufferStart(made), LLVMGetBufferSize(made)};
  }

 private:
  Owned<LLVMTargetMachineRef> machine_;
  Code code_;
  std::size_t scratch_bytes_ = 0;
};

constexpr const char* listed_name = "tessel_kernel";

}  // namespace

void register_targets() {
  static std::once_flag registered;
  std::call_once(registered, register_each_target);
}

Object compile(const ir::Function& kernel, const Processor& processor, const std::string& name) {
  const Compilation compilation(kernel, processor, name);
  return {compilation.file(LLVMObjectFile), compilation.scratch_bytes()};
}

std::string write_ir(const ir::Function& kernel, const Processor& processor) {
  return Compilation(kernel, processor, listed_name).text();
}

std::string write_assembly(const ir::Function& kernel, const Processor& processor) {
  return Compilation(kernel, processor, listed_name).file(LLVMAssemblyFile);
}

}  // namespace tessel::llvm
