// The two value types that keep the tree of a large module small.
#pragma once

#include <compare>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>

namespace tessel::ptx {

/// Text in 16 bytes, of which up to 15 characters need no allocation.
class Name {
 public:
  Name() = default;
  template <std::convertible_to<std::string_view> S>
  Name(const S& text) {
    assign(text);
  }
  Name(const Name& other) { assign(other); }
  Name(Name&& other) noexcept { take(other); }
  Name& operator=(Name other) noexcept {
    release();
    take(other);
    return *this;
  }
  ~Name() { release(); }

  std::string_view view() const {
    if (length_ != on_heap) return {bytes_, length_};
    const char* first = nullptr;
    std::uint32_t size = 0;
    std::memcpy(static_cast<void*>(&first), bytes_, sizeof first);
    std::memcpy(&size, bytes_ + sizeof first, sizeof size);
    return {first, size};
  }
  operator std::string_view() const { return view(); }
  bool empty() const { return length_ == 0; }

  bool operator==(std::string_view other) const { return view() == other; }

 private:
  static constexpr std::uint8_t on_heap = 0xff;

  void assign(std::string_view text) {
    if (text.size() <= sizeof bytes_) {
      length_ = static_cast<std::uint8_t>(text.copy(bytes_, text.size()));
      return;
    }
    char* first = new char[text.size()];
    const auto size = static_cast<std::uint32_t>(text.copy(first, text.size()));
    std::memcpy(bytes_, static_cast<const void*>(&first), sizeof first);
    std::memcpy(bytes_ + sizeof first, &size, sizeof size);
    length_ = on_heap;
  }

  void take(Name& other) noexcept {
    std::memcpy(bytes_, other.bytes_, sizeof bytes_);
    length_ = std::exchange(other.length_, 0);
  }

  void release() noexcept {
    if (length_ == on_heap) delete[] view().data();
  }

  char bytes_[15] = {};
  std::uint8_t length_ = 0;
};

template <class T>
concept Node = std::is_class_v<T>;

/// A node on the heap, or none. Copies are deep.
template <Node T>
class Box {
 public:
  Box() = default;
  Box(T node) : node_(std::make_unique<T>(std::move(node))) {}
  Box(const Box& other) : node_(other ? std::make_unique<T>(*other) : nullptr) {}
  Box(Box&&) noexcept = default;
  Box& operator=(Box other) noexcept {
    node_.swap(other.node_);
    return *this;
  }

  explicit operator bool() const { return node_ != nullptr; }
  T* get() { return node_.get(); }
  const T* get() const { return node_.get(); }
  T& operator*() { return *node_; }
  const T& operator*() const { return *node_; }
  T* operator->() { return get(); }
  const T* operator->() const { return get(); }

 private:
  std::unique_ptr<T> node_;
};

}  // namespace tessel::ptx
