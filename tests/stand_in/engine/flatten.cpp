#include "stand_in/engine/flatten.hpp"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include "stand_in/engine/llvm.hpp"
#include "stand_in/program.hpp"

namespace tessel::stand_in {
namespace {

constexpr auto function_itself = static_cast<LLVMAttributeIndex>(LLVMAttributeFunctionIndex);

unsigned attribute_kind(std::string_view name) {
  return LLVMGetEnumAttributeKindForName(name.data(), name.size());
}

/// The inliner moves a block that returns to the end, and a block up to the only jump to it, which
/// would put what follows a loop at its `break`. So returns are at the end already, and each jump
/// over other blocks depends on a call of `always`.
void pin_blocks(LLVMValueRef function, LLVMValueRef always) {
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
  const Owned<LLVMBuilderRef> builder(LLVMCreateBuilderInContext(context), LLVMDisposeBuilder);
  const std::vector<LLVMBasicBlockRef> blocks = blocks_of(function);
  LLVMBasicBlockRef nowhere = LLVMAppendBasicBlockInContext(context, function, "nowhere");
  LLVMPositionBuilderAtEnd(builder.get(), nowhere);
  LLVMBuildUnreachable(builder.get());

  for (LLVMBasicBlockRef block : blocks) {
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
    LLVMBasicBlockRef target = nullptr;
    if (LLVMIsAReturnInst(end) != nullptr && block != blocks.back()) {
      target = LLVMAppendBasicBlockInContext(context, function, "return");
      LLVMPositionBuilderAtEnd(builder.get(), target);
      LLVMInsertIntoBuilder(builder.get(), LLVMInstructionClone(end));
    } else if (LLVMIsABranchInst(end) != nullptr && LLVMIsConditional(end) == 0) {
      target = LLVMGetSuccessor(end, 0);
    }
    if (target == nullptr || target == LLVMGetNextBasicBlock(block)) continue;
    LLVMPositionBuilderBefore(builder.get(), end);
    LLVMValueRef condition =
        LLVMBuildCall2(builder.get(), LLVMGlobalGetValueType(always), always, nullptr, 0, "");
    LLVMBuildCondBr(builder.get(), condition, target, nowhere);
    LLVMInstructionEraseFromParent(end);
  }
}

void unpin_blocks(LLVMValueRef always) {
  while (LLVMUseRef use = LLVMGetFirstUse(always)) {
    LLVMValueRef call = LLVMGetUser(use);
    LLVMValueRef branch = LLVMGetUser(LLVMGetFirstUse(call));
    const Owned<LLVMBuilderRef> builder(
        LLVMCreateBuilderInContext(LLVMGetTypeContext(LLVMTypeOf(call))), LLVMDisposeBuilder);
    LLVMPositionBuilderBefore(builder.get(), branch);
    LLVMBuildBr(builder.get(), LLVMGetSuccessor(branch, 0));
    LLVMInstructionEraseFromParent(branch);
    LLVMInstructionEraseFromParent(call);
  }
}

}  // namespace

LLVMValueRef flatten(LLVMModuleRef module) {
  LLVMContextRef context = LLVMGetModuleContext(module);
  LLVMValueRef entry = LLVMGetNamedFunction(module, entry_name.data());
  LLVMValueRef always = LLVMAddFunction(
      module, "pinned", LLVMFunctionType(LLVMInt1TypeInContext(context), nullptr, 0, 0));
  for (LLVMValueRef function : functions_of(module)) {
    if (function == entry || LLVMIsDeclaration(function) != 0) continue;
    // The library has no lines, and no branch around a meeting of lanes.
    if (LLVMGetSubprogram(function) != nullptr) pin_blocks(function, always);
    LLVMSetLinkage(function, LLVMInternalLinkage);
    LLVMRemoveEnumAttributeAtIndex(function, function_itself, attribute_kind("noinline"));
    LLVMAddAttributeAtIndex(function, function_itself,
                            LLVMCreateEnumAttribute(context, attribute_kind("alwaysinline"), 0));
  }
  const Owned<LLVMPassBuilderOptionsRef> options(LLVMCreatePassBuilderOptions(),
                                                 LLVMDisposePassBuilderOptions);
  const auto run = [&](const char* passes) {
    require(LLVMRunPasses(module, passes, nullptr, options.get()));
  };
  run("function(sroa<preserve-cfg>),always-inline");
  unpin_blocks(always);
  run("globaldce,function(sroa<preserve-cfg>,dce)");
  return entry;
}

}  // namespace tessel::stand_in
