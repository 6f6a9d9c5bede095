// The exceptions that Tessel throws, and the place in a user's source that they name.
#pragma once

#include <stdexcept>

namespace tessel {

/// A line of the user's program. As a default argument, it is the line of the call.
struct SourceLocation {
  const char* file = "";
  unsigned line = 0;

  /// The place where this function is called, or where a default argument calls it.
  static constexpr SourceLocation current(const char* file = __builtin_FILE(),
                                          unsigned line = __builtin_LINE()) {
    return {file, line};
  }
};

/// The base of every exception that Tessel throws.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The host passed something that cannot work, such as a block that is too large.
class ArgumentError : public Error {
 public:
  using Error::Error;
};

/// A kernel misused the language, which was seen while it was traced or compiled.
class TraceError : public Error {
 public:
  using Error::Error;
};

/// A running kernel indexed out of bounds or failed a `check`.
class KernelError : public Error {
 public:
  using Error::Error;
};

/// A device had no room for a buffer.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// A device is missing, or its driver refused something.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// A hardware fault ended the device and its buffers.
class DeviceLost : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// A bug in Tessel itself.
class InternalError : public Error {
 public:
  using Error::Error;
};

}  // namespace tessel
