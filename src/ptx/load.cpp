#include <tessel/ptx/syntax.hpp>

namespace tessel::ptx {

Module load(std::string text, std::string name) {
  auto [module, errors] = parse(std::move(text), std::move(name));
  // What a syntax error has lost would only give rise to false errors in the checker.
  if (errors.empty()) errors = check(module);
  if (errors.empty()) return std::move(module);
  std::string message = to_string(errors, *module.source);
  message.pop_back();
  throw InvalidModule(message);
}

}  // namespace tessel::ptx
