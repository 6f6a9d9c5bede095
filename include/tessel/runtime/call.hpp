// A kernel and its arguments with their types erased: where templates hand over to compiled code.
#pragma once

#include <tessel/runtime/keys.hpp>

namespace tessel::detail {

/// Refers to a callable of the caller's, for the length of one call.
template <Any... A>
class Callback {
 public:
  template <std::invocable<A...> F>
  Callback(const F& function)
      : object_(&function),
        invoke_([](const void* object, A... a) { (*static_cast<const F*>(object))(a...); }) {}

  void operator()(A... a) const { invoke_(object_, a...); }

 private:
  const void* object_;
  void (*invoke_)(const void*, A...);
};

struct Call {
  /// Identifies the kernel: a function, or what a lambda converts to.
  void (*function)();
  /// Identifies its parameters, since a linker may merge functions that have the same code.
  const void* signature;
  Callback<Arguments&> record;
  Callback<> trace;
};

template <Any P>
const char* signature_with() {
  return __PRETTY_FUNCTION__;
}

/// Calls a function with arguments that braces make in order, as parentheses would not.
template <Any... P>
struct InOrder {
  template <Any Function>
  InOrder(const Function& function, std::remove_cvref_t<P>... parameters) {
    function(static_cast<P&&>(parameters)...);
  }
};

template <Any R, Any... P, std::invocable<const Call&> Use, Any... A>
auto with_call(R (*kernel)(P...), const Use& use, const A&... arguments) {
  static_assert(std::is_void_v<R>, "a kernel returns void; write its results to a Slice");
  static_assert(sizeof...(P) == sizeof...(A), "a launch needs one argument for each parameter");
  const auto record = [&]([[maybe_unused]] Arguments& list) {
    ((Binding<std::remove_cvref_t<P>>::record(list, arguments),
      end_argument(list, signature_with<std::remove_cvref_t<P>>())),
     ...);
  };
  const auto trace = [&] {
    InOrder<P...>{kernel, Binding<std::remove_cvref_t<P>>::make(arguments)...};
  };
  return use(Call{reinterpret_cast<void (*)()>(kernel), &type_tag<P...>, record, trace});
}

/// Lambdas come here, and go on as function pointers.
template <class Kernel, std::invocable<const Call&> Use, Any... A>
  requires std::is_class_v<Kernel>
auto with_call(const Kernel& kernel, const Use& use, const A&... arguments) {
  static_assert(
      requires { +kernel; },
      "a kernel is a function, or a lambda that captures nothing and has no auto parameters; pass "
      "what it would capture as arguments");
  if constexpr (requires { +kernel; }) return with_call(+kernel, use, arguments...);
}

}  // namespace tessel::detail
