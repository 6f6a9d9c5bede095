// The arguments of a kernel, each made by a function that is named for its attribute and that
// exists only for the types that the attribute allows.
#pragma once

template <class Parameter>
struct __Argument;

#define __BOUND_ARGUMENT(space, attribute)                                               \
  template <class T>                                                                     \
  struct __Argument<space T*> {                                                          \
    static space T* attribute(int index) { return (space T*)__stand_in_region(index); }  \
  };                                                                                     \
  template <class T>                                                                     \
  struct __Argument<space T&> {                                                          \
    static space T& attribute(int index) { return *(space T*)__stand_in_region(index); } \
  };
__BOUND_ARGUMENT(device, __buffer)
__BOUND_ARGUMENT(__global, __buffer)
__BOUND_ARGUMENT(threadgroup, __threadgroup)

inline uint3 __axes(int first) {
  return uint3(__stand_in_index(first), __stand_in_index(first + 1), __stand_in_index(first + 2));
}

template <class T>
struct __Position {
  static T __from(uint3 axes) {
    if constexpr (__is_one_of<T, uint, ushort>()) {
      return axes.x;
    } else {
      static_assert(__is_one_of<T, uint2, uint3, ushort2, ushort3>(), "not a type of position");
      return T(axes, metal::__Convert());
    }
  }
  static T __count(uint count) {
    static_assert(__is_one_of<T, uint, ushort>(), "this attribute takes uint or ushort");
    return count;
  }

  static T __thread_position_in_threadgroup() { return __from(__axes(0)); }
  static T __threadgroup_position_in_grid() { return __from(__axes(3)); }
  static T __threads_per_threadgroup() { return __from(__axes(6)); }
  static T __threadgroups_per_grid() { return __from(__axes(9)); }
  static T __threads_per_grid() { return __from(__axes(6) * __axes(9)); }
  static T __thread_position_in_grid() { return __from(__axes(3) * __axes(6) + __axes(0)); }
  static T __thread_index_in_threadgroup() { return __count(__stand_in_index(12)); }
  static T __thread_index_in_simdgroup() { return __count(__stand_in_index(12) % 32); }
  static T __simdgroup_index_in_threadgroup() { return __count(__stand_in_index(12) / 32); }
  static T __threads_per_simdgroup() { return __count(32); }
  static T __simdgroups_per_threadgroup() {
    uint3 size = __axes(6);
    return __count((size.x * size.y * size.z + 31) / 32);
  }
};

template <class Parameter>
struct __Argument : __Position<Parameter> {};
