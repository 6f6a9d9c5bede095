// Atomic operations on an element of a buffer or of shared memory. Each returns the old value.
#pragma once

#include <initializer_list>

#include <tessel/ir/features.hpp>
#include <tessel/lang/operators.hpp>

namespace tessel {

/// A type that has atomic operations: an integer or a float of 32 or 64 bits.
template <class T>
concept AtomicElement = Element<T> && (sizeof(T) >= 4);

namespace detail {

/// `combine` applies to Op::atomic_update; Op::store stands for an exchange.
Handle atomic(Op op, Operation combine, Handle place, std::initializer_list<Operand> operands,
              MemoryOrder order, Scope scope);

}  // namespace detail

// X(name, what the element must be, the operation on unsigned, signed and float elements).
#define TESSEL_DETAIL_ATOMIC_UPDATES(X)    \
  X(atomic_add, Element, add, add, fadd)   \
  X(atomic_sub, Element, sub, sub, fsub)   \
  X(atomic_min, Element, umin, smin, fmin) \
  X(atomic_max, Element, umax, smax, fmax) \
  X(atomic_and, std::integral, bit_and)    \
  X(atomic_or, std::integral, bit_or)      \
  X(atomic_xor, std::integral, bit_xor)    \
  X(atomic_exchange, Element, store)

#define TESSEL_DETAIL_ATOMIC(name, constraint, ...)                                             \
  template <AtomicElement T, Number V>                                                          \
    requires constraint<T>                                                                      \
  Val<T> name(Val<T>& element, const V& value, MemoryOrder order = MemoryOrder::relaxed,        \
              Scope scope = Scope::device) {                                                    \
    using enum detail::Op;                                                                      \
    return Val<T>(                                                                              \
        detail::atomic(atomic_update, {__VA_ARGS__}, element.handle(), {value}, order, scope)); \
  }
TESSEL_DETAIL_ATOMIC_UPDATES(TESSEL_DETAIL_ATOMIC)
#undef TESSEL_DETAIL_ATOMIC

/// Stores `desired` if the element has the same bits as `expected`.
template <AtomicElement T, Number E, Number D>
Val<T> atomic_compare_exchange(Val<T>& element, const E& expected, const D& desired,
                               MemoryOrder order = MemoryOrder::relaxed,
                               Scope scope = Scope::device) {
  return Val<T>(detail::atomic(detail::Op::compare_exchange, detail::Op::store, element.handle(),
                               {expected, desired}, order, scope));
}

/// Reads an element that other threads may be writing.
template <AtomicElement T>
Val<T> atomic_load(const Val<T>& element, MemoryOrder order = MemoryOrder::relaxed,
                   Scope scope = Scope::device) {
  return Val<T>(detail::atomic(detail::Op::atomic_load, detail::Op::store, element.handle(), {},
                               order, scope));
}

/// Writes an element that other threads may be using.
template <AtomicElement T, Number V>
void atomic_store(Val<T>& element, const V& value, MemoryOrder order = MemoryOrder::relaxed,
                  Scope scope = Scope::device) {
  detail::atomic(detail::Op::atomic_store, detail::Op::store, element.handle(), {value}, order,
                 scope);
}

}  // namespace tessel
