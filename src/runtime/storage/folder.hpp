// The folder in which tuning results and compiled kernels outlive a process.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace tessel::storage {

/// Nothing if the settings turn it off, or name no home. It need not exist yet.
std::optional<std::filesystem::path> cache_folder();

/// Writes a warning to standard error, unless this process has written one on the same subject.
void warn_once(const std::string& subject, const std::string& text);

}  // namespace tessel::storage
