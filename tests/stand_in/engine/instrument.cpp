#include "stand_in/engine/instrument.hpp"

#include <llvm-c/Target.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <unordered_map>

#include "stand_in/engine/hooks.hpp"
#include "stand_in/engine/llvm.hpp"
#include "stand_in/finding.hpp"

namespace tessel::stand_in {
namespace {

constexpr unsigned widest_alignment = 16;

LLVMOpcode opcode_of(LLVMValueRef value) {
  if (LLVMIsAConstantExpr(value) != nullptr) return LLVMGetConstOpcode(value);
  return LLVMGetInstructionOpcode(value);
}

/// The one value that `pointer` is offset from along every path, or null.
LLVMValueRef root_of(LLVMValueRef pointer) {
  LLVMValueRef root = nullptr;
  std::set<LLVMValueRef> seen;
  for (std::vector<LLVMValueRef> pending{pointer}; !pending.empty();) {
    LLVMValueRef value = pending.back();
    pending.pop_back();
    if (!seen.insert(value).second) continue;
    switch (opcode_of(value)) {
      case LLVMGetElementPtr:
      case LLVMAddrSpaceCast:
      case LLVMIntToPtr: pending.push_back(LLVMGetOperand(value, 0)); break;
      case LLVMSelect:
        pending.insert(pending.end(), {LLVMGetOperand(value, 1), LLVMGetOperand(value, 2)});
        break;
      case LLVMPHI:
        for (unsigned i = 0; i < LLVMCountIncoming(value); ++i)
          pending.push_back(LLVMGetIncomingValue(value, i));
        break;
      default:
        if (root != nullptr) return nullptr;
        root = value;
    }
  }
  return root;
}

unsigned alignment_of_argument(LLVMValueRef call, unsigned index) {
  static const unsigned align = LLVMGetEnumAttributeKindForName("align", 5);
  LLVMAttributeRef attribute = LLVMGetCallSiteEnumAttribute(call, index + 1, align);
  if (attribute == nullptr) return 1;
  const auto alignment = static_cast<unsigned>(LLVMGetEnumAttributeValue(attribute));
  LLVMRemoveCallSiteEnumAttribute(call, index + 1, align);
  return alignment;
}

class Instrumenter {
 public:
  explicit Instrumenter(LLVMValueRef function)
      : function_(function),
        module_(LLVMGetGlobalParent(function)),
        context_(LLVMGetModuleContext(module_)),
        builder_(LLVMCreateBuilderInContext(context_), LLVMDisposeBuilder),
        word_(LLVMInt64TypeInContext(context_)),
        variables_(variables_of(module_)) {}

  std::vector<Site> run() {
    const std::vector<LLVMValueRef> instructions = instructions_of(function_);
    LLVMPositionBuilderBefore(builder_.get(), instructions.front());
    stored_value_ = LLVMBuildAlloca(builder_.get(), LLVMArrayType2(word_, 8), "stored");
    for (LLVMValueRef instruction : instructions) {
      LLVMPositionBuilderBefore(builder_.get(), instruction);
      if (line_of(instruction) != 0) line_ = line_of(instruction);
      first_sites_.try_emplace(LLVMGetInstructionParent(instruction), sites_.size());
      visit(instruction);
    }
    for (const auto& [head, loop] : loops_) finish_loop(first_sites_.at(head), loop);
    return std::move(sites_);
  }

 private:
  struct Loop {
    std::vector<LLVMValueRef> back_branches;
    std::size_t end = 0;
  };

  LLVMValueRef word(std::size_t value) const { return LLVMConstInt(word_, value, 0); }
  LLVMValueRef size_of(LLVMTypeRef type) const {
    return word(LLVMStoreSizeOfType(LLVMGetModuleDataLayout(module_), type));
  }
  LLVMValueRef address_of(LLVMValueRef pointer) const {
    return LLVMBuildPtrToInt(builder_.get(), pointer, word_, "");
  }

  std::size_t add_site(Site site = {}) {
    site.line = line_;
    sites_.push_back(site);
    return sites_.size() - 1;
  }

  LLVMValueRef hook(std::string_view name) const {
    return LLVMConstIntToPtr(word(hook_named(name).address), LLVMPointerTypeInContext(context_, 0));
  }

  void call(std::string_view name, std::vector<LLVMValueRef> arguments) {
    std::vector<LLVMTypeRef> words(arguments.size(), word_);
    const auto count = static_cast<unsigned>(words.size());
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(context_), words.data(), count, 0);
    LLVMBuildCall2(builder_.get(), type, hook(name), arguments.data(), count, "");
  }

  void visit(LLVMValueRef instruction) {
    switch (LLVMGetInstructionOpcode(instruction)) {
      case LLVMLoad: return visit_move(instruction, LLVMGetOperand(instruction, 0), nullptr);
      case LLVMStore:
        return visit_move(instruction, LLVMGetOperand(instruction, 1),
                          LLVMGetOperand(instruction, 0));
      case LLVMCall: return visit_call(instruction);
      case LLVMBr: return visit_branch(instruction);
      case LLVMSDiv:
      case LLVMSRem: return keep_from_trapping(instruction, true);
      case LLVMUDiv:
      case LLVMURem: return keep_from_trapping(instruction, false);
      default: return;
    }
  }

  /// A load, or a store of `value`.
  void visit_move(LLVMValueRef move, LLVMValueRef pointer, LLVMValueRef value) {
    const Site site{.alignment = LLVMGetAlignment(move),
                    .writes = value != nullptr,
                    .atomic = LLVMGetVolatile(move) != 0};
    LLVMSetAlignment(move, 1);
    check(site, pointer, size_of(LLVMTypeOf(value != nullptr ? value : move)), [&] {
      if (value == nullptr) return word(0);
      LLVMSetAlignment(LLVMBuildStore(builder_.get(), value, stored_value_), 1);
      return address_of(stored_value_);
    });
  }

  void visit_call(LLVMValueRef instruction) {
    const std::string_view name = callee_of(instruction);
    if (LLVMIsAMemIntrinsic(instruction) != nullptr) return visit_copy(instruction);
    if (LLVMIsDeclaration(LLVMGetCalledValue(instruction)) == 0)
      throw Finding(Finding::Kind::compile, line_, "the stand-in runs no recursion");
    if (!name.starts_with(hook_prefix)) return;
    const std::string_view short_name = name.substr(hook_prefix.size());
    if (hook_named(short_name).waits != Waits::never) {
      const std::size_t site = add_site();
      LLVMSetOperand(instruction, 0, LLVMConstInt(LLVMInt32TypeInContext(context_), site, 0));
      if (hook_named(short_name).waits == Waits::for_warp) warp_sites_.insert(site);
    }
  }

  void visit_copy(LLVMValueRef copy) {
    LLVMValueRef source = LLVMGetOperand(copy, 1);
    LLVMValueRef size = LLVMBuildZExtOrBitCast(builder_.get(), LLVMGetOperand(copy, 2), word_, "");
    const bool fills = LLVMIsAMemSetInst(copy) != nullptr;
    if (!fills)
      check({.alignment = alignment_of_argument(copy, 1)}, source, size, [&] { return word(0); });
    check({.alignment = alignment_of_argument(copy, 0), .writes = true}, LLVMGetOperand(copy, 0),
          size, [&] { return fills ? filled(source, size) : address_of(source); });
  }

  /// The address of `size` copies of `byte`, or zero if they are too many.
  LLVMValueRef filled(LLVMValueRef byte, LLVMValueRef size) {
    if (LLVMIsAConstantInt(size) == nullptr || LLVMConstIntGetZExtValue(size) > 64) return word(0);
    LLVMBuildMemSet(builder_.get(), stored_value_, byte, size, 1);
    return address_of(stored_value_);
  }

  /// `written` gives the address of the bytes that a write is about to store, or zero.
  void check(Site site, LLVMValueRef pointer, LLVMValueRef size, std::invocable auto written) {
    LLVMValueRef root = root_of(pointer);
    if (root != nullptr && callee_of(root) == "__stand_in_gather") return;
    if (root != nullptr && LLVMIsAAllocaInst(root) != nullptr) {
      if (root == pointer) return;
      LLVMValueRef offset = LLVMBuildSub(builder_.get(), address_of(pointer), address_of(root), "");
      return call("access_private",
                  {word(add_site(site)), offset, size, size_of(LLVMGetAllocatedType(root))});
    }
    site.alignment = std::min(site.alignment, widest_alignment);
    if (root != nullptr) site.origin = origin_of(root);
    call("access", {word(add_site(site)), address_of(pointer), size, written()});
  }

  Origin origin_of(LLVMValueRef root) const {
    if (callee_of(root) == "__stand_in_region")
      return {Origin::bound, LLVMConstIntGetZExtValue(LLVMGetOperand(root, 0))};
    const auto variable = std::ranges::find(variables_, root);
    if (variable == variables_.end()) return {};
    return {Origin::variable, static_cast<std::size_t>(variable - variables_.begin())};
  }

  void visit_branch(LLVMValueRef branch) {
    for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); ++i) {
      LLVMBasicBlockRef target = LLVMGetSuccessor(branch, i);
      if (!first_sites_.contains(target)) continue;
      loops_[target].back_branches.push_back(branch);
      loops_[target].end = add_site();
    }
  }

  /// Lanes that finish an iteration early wait for the others, if anything could tell.
  void finish_loop(std::size_t first_site, const Loop& loop) {
    const bool lanes_meet =
        warp_sites_.lower_bound(first_site) != warp_sites_.lower_bound(loop.end);
    for (LLVMValueRef branch : loop.back_branches) {
      LLVMPositionBuilderBefore(builder_.get(), branch);
      call(lanes_meet ? "iterate_together" : "iterate", {word(loop.end)});
    }
  }

  /// A GPU gives some value where the host would trap.
  void keep_from_trapping(LLVMValueRef division, bool is_signed) {
    LLVMBuilderRef builder = builder_.get();
    LLVMTypeRef type = LLVMTypeOf(division);
    LLVMValueRef divisor = LLVMGetOperand(division, 1);
    if (LLVMIsAConstantInt(divisor) != nullptr && LLVMConstIntGetSExtValue(divisor) > 0) return;
    const auto equals = [&](LLVMValueRef value, unsigned long long number) {
      return LLVMBuildICmp(builder, LLVMIntEQ, value, LLVMConstInt(type, number, 0), "");
    };
    LLVMValueRef traps = equals(divisor, 0);
    if (is_signed) {
      LLVMValueRef least =
          equals(LLVMGetOperand(division, 0), 1ull << (LLVMGetIntTypeWidth(type) - 1));
      traps =
          LLVMBuildOr(builder, traps, LLVMBuildAnd(builder, least, equals(divisor, ~0ull), ""), "");
    }
    LLVMSetOperand(division, 1,
                   LLVMBuildSelect(builder, traps, LLVMConstInt(type, 1, 0), divisor, ""));
  }

  LLVMValueRef function_;
  LLVMModuleRef module_;
  LLVMContextRef context_;
  Owned<LLVMBuilderRef> builder_;
  LLVMTypeRef word_;
  std::vector<LLVMValueRef> variables_;
  LLVMValueRef stored_value_ = nullptr;
  int line_ = 0;
  std::vector<Site> sites_;
  std::set<std::size_t> warp_sites_;
  /// For each block so far, the number of sites before it.
  std::unordered_map<LLVMBasicBlockRef, std::size_t> first_sites_;
  std::map<LLVMBasicBlockRef, Loop> loops_;
};

}  // namespace

std::vector<Site> instrument(LLVMValueRef function) {
  std::vector<Site> sites = Instrumenter(function).run();
  LLVMModuleRef module = LLVMGetGlobalParent(function);
  LLVMTypeRef word = LLVMInt64TypeInContext(LLVMGetModuleContext(module));
  for (LLVMValueRef declared : functions_of(module)) {
    if (declared == function || !name_of(declared).starts_with(hook_prefix)) continue;
    const Hook& hook = hook_named(name_of(declared).substr(hook_prefix.size()));
    LLVMReplaceAllUsesWith(
        declared, LLVMConstIntToPtr(LLVMConstInt(word, hook.address, 0), LLVMTypeOf(declared)));
  }
  return sites;
}

}  // namespace tessel::stand_in
